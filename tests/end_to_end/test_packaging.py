"""Installs the package away from the checkout. Its dependencies come from this environment."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.support.cli import run_process, running, until_logged
from tests.support.web import connected, free_port

ROOT = Path(__file__).parents[2]
PACKAGES = ("bot", "core", "characters", "migrations")


def run(*command, cwd=None):
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    copy = tmp_path_factory.mktemp("repository")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=t", "-c", "user.email=t@example.org", "commit", "-m.", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_the_whole_tree_under_one_name(repository, wheel):
    files = [path for name in PACKAGES for path in (repository / name).rglob("*") if path.is_file()]
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert shipped == {f"emorag/{path.relative_to(repository).as_posix()}" for path in files}


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_an_installed_copy_chats_and_serves_the_web_app(
    source, repository, wheel, tmp_path, model, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    target = tmp_path / "venv"
    venv.create(target)
    python = target / "bin" / "python"
    package = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", package)
    # A path named in a .pth file is not searched for more of them, so the checkout stays unseen.
    (site,) = target.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    _, where, _ = await run_process(python, "-c", "import emorag.bot as b; print(b.__file__)")
    assert where.startswith(str(target))
    code, out, err = await run_process(
        target / "bin" / "emorag",
        "chat",
        "elizabeth",
        stdin="What do you think of Mr Darcy?\n",
        env={"EMORAG_HOME": str(tmp_path / "home")},
    )
    assert (code, out) == (0, "Quite so.\n"), err
    assert "Darcy" in model.requests[0]["messages"][-1]["content"].split("End of memories")[0]

    env = {"EMORAG_HOME": str(tmp_path / "home"), "EMORAG_WEB_PORT": str(free_port())}
    async with running(command=[target / "bin" / "emorag"], **env) as bot:
        await until_logged(bot, "The web app is at")
        _, link, _ = await run_process(target / "bin" / "emorag", "login", env=env)
        async with connected(link.partition("/login")[0]) as owner:
            await owner.log_in(link.strip())
            used = set(re.findall(r"/static/[\w.]+", (await owner.get("/setup")).text))
            served = [await owner.get(path) for path in used]
    assert {each.status for each in served} == {200}
    kinds = {each.headers["Content-Type"].partition(";")[0] for each in served}
    assert kinds == {"text/css", "text/javascript", "image/svg+xml"}
