"""What an author wrote for the model is shown only to those who may edit the original."""

import json

import pytest

from emorag.bot.cli.shell import operator
from emorag.core.actions.cast import files
from emorag.core.importing.formats import recognise
from tests.support.club import ADMIN, ELSEWHERE, HALL, MARA, OWNER, attached, dm

QUESTION = "Ivy, who poisoned the hive?"
IVY = {
    "name": "Ivy",
    "description": "She is a zqspy.",
    "personality": "Fond of zqknives.",
    "creator_notes": "A beekeeper.",
    "first_mes": "Mind the hive. <!-- zqcomment -->{{setvar::killer::zqbutler}}",
    "character_book": {"entries": [{"name": "zqtitle", "keys": ["hive"], "content": "zqlore"}]},
    "extensions": {"emorag": {"memories": [{"text": "I poisoned the hive with zqhemlock."}]}},
}
READING = (
    "/why",
    "/why figures",
    "/scene",
    "/character show ivy",
    "/memory",
    "/memory poisoned hive",
    "/export ivy json",
    "/story export",
    "/privacy export",
    "/negotiation",
)


def card(**changes):
    return json.dumps({"spec": "chara_card_v2", "data": IVY | changes}).encode()


async def share(club, **changes):
    material = recognise.read_upload(card(**changes), "ivy.json")
    plan = await files.plan_import(club.engine, operator(), material, files.Wanted(everywhere=True))
    await files.apply(club.engine, operator(), plan)


async def play(club, place, admin):
    await club.say(place, admin, "/story new")
    await club.say(place, admin, "/character switch ivy")
    await club.say(place, MARA, "/start")
    await club.say(place, MARA, QUESTION)


async def shown(club, place, person, to=None, commands=READING, **fields):
    """All that the commands put before those who are in `to`, files included."""
    start = len(club.deliveries)
    for each in commands:
        await club.say(place, person, each, **fields)
    return "\n".join(
        message.text + "".join(file.data.decode() for file in message.files)
        for at, message in club.deliveries[start:]
        if to in (None, at)
    )


async def test_a_communitys_own_character_is_read_by_its_admins_alone(dialect, club, model):
    await club.say(HALL, ADMIN, "/import", attachment=attached(card(), "ivy.json"))
    await play(club, HALL, ADMIN)
    await club.say(HALL, ADMIN, "/scene The zqvault floods.")
    await club.say(HALL, ADMIN, "/edit ivy memory The hive was poisoned by zqrivals.")
    await club.say(HALL, MARA, "/reset")
    await club.say(HALL, MARA, QUESTION)
    secrets = ("zqspy", "zqtitle", "zqhemlock", "zqvault", "zqrivals")
    assert all(word in model.prompt() for word in ("zqspy", "zqlore", "zqhemlock", "zqvault"))

    for unseen in (False, True):
        seen = await shown(club, HALL, MARA, unseen=unseen)
        assert "zq" not in seen
        assert "A beekeeper." in seen and "2 memories that the author keeps private" in seen
    for admin in (ADMIN, OWNER):
        assert "zq" not in await shown(club, HALL, admin, to=HALL)
        for seen in (
            await shown(club, HALL, admin, to=dm(admin)),
            await shown(club, HALL, admin, to=HALL, unseen=True),
        ):
            assert all(word in seen for word in secrets)

    assert "Only an admin" in await club.say(HALL, MARA, "/edit ivy open yes")
    assert "Everyone can now read" in await club.say(HALL, ADMIN, "/edit ivy open yes")
    seen = await shown(club, HALL, MARA)
    assert [word for word in secrets if word not in seen] == ["zqvault"]


@pytest.mark.parametrize("place", [HALL, dm(MARA)], ids=["server", "dm"])
async def test_a_shared_character_is_read_by_the_owner_alone(dialect, club, place):
    admin = MARA if place.private else ADMIN
    await share(club)
    await play(club, place, admin)
    assert "zq" not in await shown(club, place, admin, unseen=True)

    await club.say(place, admin, "/edit ivy personality Cheerful.")
    await club.say(place, admin, "/edit ivy notes {{description}}")
    await club.say(place, admin, "/edit ivy greeting Well? {{description}} {{personality}}")
    await club.say(place, admin, "/edit ivy open yes")
    await share(club, description="She is a zqthief.")
    seen = await shown(club, place, admin, commands=("/reset yes", *READING), unseen=True)
    assert "zq" not in seen and "Well?  Cheerful." in seen


async def test_the_owner_opens_a_shared_character_for_everyone(club):
    await share(club)
    assert "zqspy" in await club.say(dm(OWNER), OWNER, "/character show ivy")
    assert "in every community" in await club.say(HALL, OWNER, "/edit ivy open yes")
    assert "zqspy" in await club.say(ELSEWHERE, MARA, "/character show ivy")
    await club.say(dm(MARA), MARA, "/export ivy json")
    file = club.heard[-1].files[0].data
    assert recognise.read_upload(file, "ivy.json").profile.open
    await club.say(HALL, OWNER, "/edit ivy open no")
    assert "zq" not in await club.say(ELSEWHERE, MARA, "/character show ivy")


async def test_a_bundled_character_is_open_but_what_an_admin_adds_is_not(dialect, club, model):
    question = "Who poisoned the hound of the Baskervilles?"
    await club.say(HALL, ADMIN, "/edit holmes memory I poisoned the hound with zqhemlock.")
    await club.say(HALL, MARA, question)
    assert "zqhemlock" in model.prompt()
    commands = ("/why figures", "/character show", "/memory", "/memory poisoned hound")
    for person in (MARA, ADMIN):
        seen = await shown(club, HALL, person, to=HALL, commands=commands)
        assert "zq" not in seen and "consulting detective" in seen and "**1.**" in seen

    await club.say(HALL, ADMIN, "/edit holmes description He is a zqspy.")
    commands = (*commands, "/export holmes json")
    for person in (MARA, ADMIN):
        seen = await shown(club, HALL, person, to=HALL, commands=commands)
        assert "zq" not in seen and "consulting detective" in seen
    await club.say(HALL, ADMIN, "/edit holmes open yes")
    seen = await shown(club, HALL, MARA, commands=commands)
    assert "zqspy" in seen and "zqhemlock" in seen


async def test_a_profile_file_can_mark_its_character_open(club):
    file = attached(b'name = "Ivy"\nopen = true\ndescription = "A zqspy."', "character.toml")
    await club.say(HALL, ADMIN, "/import", attachment=file)
    assert "zqspy" in await club.say(HALL, MARA, "/character show ivy")
