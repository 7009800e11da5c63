"""A throwaway PostgreSQL on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

# Below the ports that the system gives to outgoing connections, which could take one meanwhile.
# Each process of a parallel run has its own range.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS = itertools.cycle(range(20_000 + 500 * _WORKER, 20_500 + 500 * _WORKER))


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def find_programs():
    """The folder of an installation that has pgvector: `POSTGRES_BIN`, or pg_config's."""
    config = shutil.which("pg_config", path=os.environ.get("POSTGRES_BIN"))
    if config:
        output = subprocess.check_output([config, "--bindir", "--sharedir"], text=True)
        programs, share = map(Path, output.splitlines())
        if (programs / "initdb").exists() and (share / "extension/vector.control").exists():
            return programs
    return None


class Postgres:
    def __init__(self, programs):
        self._programs = programs
        # The server refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._names = itertools.count()
        self._port = free_port()

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp())
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-D", "data", "-U", "test", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    @property
    def pid(self):
        return int((self._folder / "data/postmaster.pid").read_text().split()[0])

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        """Without a checkpoint, as in a crash."""
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")

    def new_database(self, dump=None):
        name = f"test{next(self._names)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self._port), "-U", "test", name)
        url = f"postgresql://test@127.0.0.1:{self._port}/{name}"
        if dump:
            self._run("psql", "-v", "ON_ERROR_STOP=1", url, stdin=dump.read_bytes())
        return url

    def dump(self, url, file):
        self._run("pg_dump", "--no-owner", "--file=dump.sql", url)
        shutil.move(self._folder / "dump.sql", file)

    def _run(self, program, *arguments, stdin=b""):
        subprocess.run(
            [self._programs / program, *arguments],
            cwd=self._folder,
            input=stdin,
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=True,
        )
