"""Copies of a SQLite database, and putting one back. These block, so call them in a thread."""

import logging
import os
import re
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path

from emorag.core.errors import InputError, StorageError
from emorag.core.storage.migrate import bundled_migrations
from emorag.core.storage.people import withdrawals

log = logging.getLogger(__name__)

OWN_COPY_DAYS = 14
_COMPANIONS = ("", "-wal", "-shm")
_FOLDER, _TIME = "backups", "%Y%m%d-%H%M%S-%f"
_OWN_COPY = re.compile(
    r"(?:schema-\d+|before-restore|stray)-(\d{8}-\d{6}-\d{6})\.db(?:-wal|-shm|\.partial)?"
)


def dated_path(database: Path, label: str) -> Path:
    return database.parent / _FOLDER / f"{label}-{datetime.now(UTC):{_TIME}}.db"


def remove_own_copies(home: Path, made_before: float) -> None:
    """Removes what the bot set aside unasked. A backup that someone made or renamed stays."""
    cutoff = f"{datetime.fromtimestamp(made_before, UTC):{_TIME}}"
    for path in (home / _FOLDER).glob("*"):
        # The name says when it was set aside. A file that was moved has an older time of its own.
        if (found := _OWN_COPY.fullmatch(path.name)) and found[1] < cutoff:
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                log.error("Cannot delete the expired copy %s: %s.", path, error.strerror)
            else:
                log.info("Deleted the expired copy %s.", path)


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy, also while the source is written. `target` appears whole or not at all."""
    partial = target.with_name(f"{target.name}.partial")
    try:
        target.parent.mkdir(0o700, parents=True, exist_ok=True)
        partial.unlink(missing_ok=True)
        partial.touch(0o600)
        with closing(_open_existing(source)) as connection:
            connection.execute("VACUUM INTO ?", [str(partial)])
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(target)
    except (sqlite3.Error, OSError) as error:
        if partial.is_file():
            partial.unlink()
        raise StorageError(f"Cannot copy {source} to {target}: {error}.") from error


def restore(backup: Path, database: Path) -> Path | None:
    """Returns where the replaced database was put, if there was one."""
    _check_backup(backup)
    check_unused(database)
    _keep_withdrawals(database)
    incoming = database.with_name(f"{database.name}.restoring")
    copy_database(backup, incoming)
    aside = dated_path(database, "before-restore") if database.exists() else None
    for suffix in _COMPANIONS:
        # Moved rather than copied, because it may be too damaged to read.
        if (old := Path(f"{database}{suffix}")).exists():
            kept = aside or dated_path(database, "stray")
            kept.parent.mkdir(0o700, exist_ok=True)
            old.replace(f"{kept}{suffix}")
    incoming.replace(database)
    return aside


def _keep_withdrawals(database: Path) -> None:
    """The file lacks some only if the disk was full when they were made, or if it was deleted."""
    with suppress(sqlite3.Error), closing(_open_existing(database)) as connection:
        rows = connection.execute("SELECT person, kind, time FROM withdrawals")
        withdrawals.add_to_file(database.parent, [withdrawals.Withdrawal(*row) for row in rows])


def _open_existing(path: Path, timeout: float = 30) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", timeout, uri=True)


def _check_backup(backup: Path) -> None:
    try:
        with closing(_open_existing(backup)) as connection:
            (health,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            (version,) = connection.execute("SELECT MAX(version) FROM schema_version").fetchone()
    except sqlite3.Error as error:
        raise InputError(
            "{file} is not a readable emorag backup ({cause}).", file=backup, cause=error
        ) from error
    if health != "ok":
        raise InputError("{file} is damaged. Use another backup.", file=backup)
    if version > len(bundled_migrations("sqlite")):
        raise InputError("{file} was made by a newer release. Upgrade emorag.", file=backup)


def check_unused(database: Path) -> None:
    try:
        with closing(_open_existing(database, timeout=0)) as connection:
            connection.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
    except sqlite3.Error as error:
        # Any other fault means missing or damaged, which is what a restore is for.
        if error.sqlite_errorname.startswith("SQLITE_BUSY"):
            raise StorageError("The database is in use. Stop the bot first.") from error
