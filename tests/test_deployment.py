"""Checks what the build files state. Nothing here starts Docker."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from emorag.bot.settings import Settings

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = SpecifierSet(PROJECT["requires-python"])


@pytest.mark.parametrize("minor", [10, 11, 14, 15])
def test_make_accepts_the_pythons_that_the_package_does(minor):
    check = re.search(r"-c '(import sys; .*)'", (ROOT / "Makefile").read_text())[1]
    pretending = check.replace("sys.version_info", f"(3, {minor}, 0)")
    result = subprocess.run([sys.executable, "-c", pretending], capture_output=True, text=True)
    assert (result.returncode == 0) == (f"3.{minor}" in PYTHONS)
    assert result.returncode == 0 or "needs Python" in result.stderr


@pytest.mark.parametrize(
    ("machine", "refused"),
    [(("Darwin", "x86_64"), True), (("Darwin", "arm64"), False), (("Linux", "x86_64"), False)],
)
def test_make_sends_an_intel_mac_to_docker(machine, refused):
    check = re.search(r"-c '(import platform.*)'", (ROOT / "Makefile").read_text())[1]
    pretending = check.replace("(p.system(), p.machine())", repr(machine))
    result = subprocess.run([sys.executable, "-c", pretending], capture_output=True, text=True)
    assert (result.returncode, "Docker" in result.stderr) == (refused, refused)


def test_the_image_has_one_of_those_pythons():
    assert re.match(r"FROM python:([\d.]+)", (ROOT / "Dockerfile").read_text())[1] in PYTHONS


def test_the_stated_ranges_hold_what_is_tested():
    ranges = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}
    assert [name for name in ranges if version(name) not in ranges[name]] == []
    # Earlier ones take no hook that gives the time to wait.
    assert "25.1.0" not in ranges["stamina"]


def test_compose_lets_the_webhook_in_and_names_the_host():
    bot = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["bot"]
    port = f"${{EMORAG_TELEGRAM_WEBHOOK_PORT:-{Settings().telegram_webhook_port}}}"
    assert bot["environment"]["EMORAG_TELEGRAM_WEBHOOK_HOST"] == "0.0.0.0"
    assert bot["environment"]["EMORAG_TELEGRAM_WEBHOOK_PORT"] == port
    assert any(published.endswith(f":{port}") for published in bot["ports"])
    assert "host.docker.internal:host-gateway" in bot["extra_hosts"]


def test_compose_publishes_the_web_app_to_this_machine_alone():
    bot = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["bot"]
    assert bot["environment"]["EMORAG_WEB_HOST"] == "0.0.0.0"
    (published,) = (each for each in bot["ports"] if "EMORAG_WEB_PORT" in each)
    assert published.startswith(f"${{EMORAG_WEB_HOST:-{Settings().web_host}}}:")


def test_compose_needs_no_settings_file_and_gives_ollama_the_bots_context():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    assert services["bot"]["env_file"] == [{"path": ".env", "required": False}]
    assert services["bot"]["environment"]["EMORAG_WEB_PORT"] == "${EMORAG_WEB_PORT-8470}"
    context = services["ollama"]["environment"]["OLLAMA_CONTEXT_LENGTH"]
    assert f"${{EMORAG_CONTEXT_TOKENS:-{Settings().context_tokens}}}" in context
