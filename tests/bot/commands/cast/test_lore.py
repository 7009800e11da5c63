"""Lore is listed, added, changed and removed from a chat."""

import re

import pytest

from tests.support.cards import card, entry, json_card
from tests.support.club import ADMIN, HALL, MARA, OWNER, attached, dm
from tests.support.live import ask, command, live

MILL = "The mill burnt down.\nThe miller fled."


def code_in(text):
    return re.search(r"\b[0-9a-f]{6}\b", text)[0]


async def lore(club, typed, unseen=True):
    return await club.say(HALL, ADMIN, f"/lore {typed}", unseen=unseen)


async def test_an_entry_is_added_changed_and_removed(dialect, club, model):
    code = code_in(await lore(club, f"add holmes keys=mill, miller\n{MILL}"))
    await club.say(HALL, MARA, "Good day.")
    assert MILL not in model.prompt()
    await club.say(HALL, MARA, "And the miller?")
    assert MILL in model.prompt()
    assert code in await lore(club, f"change holmes {code} keys=- always=yes title=Fire")
    await lore(club, "append holmes fire Nobody saw him go.")
    shown = await lore(club, f"show holmes {code}")
    assert shown == f"`{code}` · **Fire** · Always included\n{MILL}\nNobody saw him go."
    assert "for good" in await lore(club, f"remove holmes {code}")
    await club.say(HALL, MARA, "Good day.")
    assert MILL in model.requests[-1]["messages"][0]["content"]
    assert "Removed" in await lore(club, f"remove holmes {code} yes")
    await club.say(HALL, MARA, "And the miller?")
    assert MILL not in model.prompt()
    audit = await club.say(HALL, ADMIN, "/audit")
    assert audit.count("lore") == 4 and "mill" not in audit


async def test_a_long_book_is_paged_and_searched(club):
    book = [entry([f"key{n}"], f"Fact {n}. " + "Long. " * 600) for n in range(25)]
    await club.say(HALL, ADMIN, "/import", attachment=attached(json_card(card(lore=book))))
    first, last = await lore(club, "list ivy"), await lore(club, "list ivy page=3")
    assert "25 lore entries" in first and len(first) < 2000
    assert (first.count("•"), last.count("•")) == (10, 5)
    code = code_in(found := await lore(club, "list ivy FACT 17."))
    assert found.count("•") == 1
    assert "Page 2 of 2" in await lore(club, f"show ivy {code} page=2")
    # These entries have no ids, and their codes must outlast a neighbour's removal.
    await lore(club, f"remove ivy {code_in(first)} confirm=yes")
    assert "Fact 17." in await lore(club, f"show ivy {code}")


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ("add", "Say whose"),
        ("add nobody Text. keys=a", "no character"),
        ("add holmes", "Give the text"),
        ("add holmes Text.", "Give a key"),
        ("add holmes keys=a", "Write what"),
        ("add holmes Text. always=maybe", "yes"),
        ("add holmes See page=3 of it. keys=a", "Only list and show"),
        (f"add holmes Text. keys={'a' * 2001}", "2,000"),
        ("change holmes abcdef Text.", "code or title"),
        ("remove holmes", "code or title"),
        ("list holmes page=2", "from 1 to 1"),
    ],
    ids=lambda value: value[:30],
)
async def test_a_mistake_is_explained_and_stores_nothing(club, typed, error):
    assert error in await lore(club, typed)
    assert "no lore" in await lore(club, "list holmes")


async def test_players_see_no_lore_and_admins_none_of_the_owners(club):
    secret = json_card(card(lore=[entry(["hive"], "The owner's twist.")]))
    await club.say(dm(OWNER), OWNER, "/import", attachment=attached(secret))
    await club.engine.database.fetch("UPDATE characters SET owner = '' WHERE id = 'ivy'")
    await club.restart()
    added = await lore(club, "add ivy The admin's twist. keys=well", unseen=False)
    assert "Players can read what you typed" in added
    club.deliveries.clear()
    for typed in ("list ivy", f"show ivy {code_in(added)}", f"remove ivy {code_in(added)}"):
        said = await lore(club, typed, unseen=False)
        assert "admin's twist" in said and "owner's twist" not in said
    assert not any("twist" in sent.text for place, sent in club.deliveries if place == HALL)
    assert "No entry" in await lore(club, "list ivy owner's")


async def test_lore_of_several_lines_through_the_real_clients(home, model, platforms):
    async with live(*platforms):
        for platform in platforms:
            admin, group = platform.user("Ada", admin=True), platform.group()
            if platform.platform == "discord":
                options = {"character": "gm", "text": MILL.replace("\n", "\\n"), "keys": "mill"}
                added = await command(platform, group, admin, "lore", action="add", **options)
                assert added.ephemeral
            else:
                added = await command(platform, group, admin, "lore", a=f"add gm {MILL} keys=mill")
            assert "Added entry" in added.text
            await command(platform, group, admin, "character", action="switch", name="gm")
            await ask(platform, group, admin, "I walk to the mill.")
            assert MILL in model.prompt()
            model.requests.clear()
