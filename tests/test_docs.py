import re
from pathlib import Path

from emorag.bot.cli.reference import reference

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == reference() + "\n", "Run: make docs"


def test_every_page_is_listed_and_every_link_leads_somewhere():
    readme = ROOT / "README.md"
    assert [page.name for page in PAGES if f"docs/{page.name}" not in readme.read_text()] == []
    for page in (readme, *PAGES):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
