"""Who can recall what was imported, and whose words it counts as."""

import json
from dataclasses import replace

import pytest

from emorag.core.actions.account import privacy
from emorag.core.actions.caller import Caller
from emorag.core.importing.fingerprints import fingerprinted
from emorag.core.importing.formats.recognise import read_upload
from emorag.core.memory.scope import CANON
from emorag.core.storage.migrate import bundled_migrations
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, OWNER, VAULT, dm
from tests.support.importing import bring, discord_export, exported, whatsapp_export

pytestmark = pytest.mark.usefixtures("dialect")

SECRET = "The door code is 4417."
SAID = [(MARA, "My owl is Hoots."), (NOOR, "My cat is Biscuit."), (ADMIN, "My fish is Admiral.")]
OWN_LOG = [
    {"name": "Vey", "is_user": True, "mes": "My horse is Thunder."},
    {"name": "Sherlock Holmes", "is_user": False, "mes": "A fine name."},
]
WAYS = {
    "typed": lambda club, place, who, wide: club.say(
        place, ADMIN, f"/edit {who} {'community-' * wide}memory {SECRET}"
    ),
    **{
        kind: lambda club, place, who, wide, content=content: bring(
            club, place, content, f"into={who}" + " scope=community" * wide
        )
        for kind, content in {
            "script": f"Tom: Well?\nIvy: {SECRET}\nTom: Thanks.\nIvy: Hush.".encode(),
            "chat": whatsapp_export((NOOR, SECRET)),
        }.items()
    },
}


async def knows(club, model, place):
    await club.say(place, MARA, "What is the door code?")
    return "4417" in model.prompt()


async def pets(club):
    remembered = str(await club.remembered())
    return [pet for pet in ("Hoots", "Biscuit", "Admiral", "Thunder") if pet in remembered]


@pytest.mark.parametrize("who", ["holmes", "ivy"])
@pytest.mark.parametrize("way", WAYS)
async def test_text_stays_in_its_room_until_it_is_shared(club, model, way, who):
    await club.say(HALL, ADMIN, "/create Ivy")
    await club.say(HALL, ADMIN, f"/character switch {who} community")
    assert "only in this channel" in await WAYS[way](club, VAULT, who, False)
    assert [await knows(club, model, place) for place in (VAULT, HALL)] == [True, False]
    assert b"4417" not in await exported(club, HALL, who)

    await WAYS[way](club, VAULT, who, True)
    assert [await knows(club, model, place) for place in (HALL, ELSEWHERE)] == [True, False]
    assert (
        len(await club.engine.database.fetch("SELECT 1 FROM memories WHERE text = $1", SECRET)) == 1
    )
    assert (b"4417" in await exported(club, HALL, who)) == (who == "ivy" and way != "chat")


@pytest.mark.parametrize("way", WAYS)
async def test_text_stays_in_its_story(club, model, way):
    await club.say(HALL, ADMIN, "/story new The Door")
    assert "only in this story" in await WAYS[way](club, HALL, "holmes", False)
    assert [await knows(club, model, place) for place in (HALL, GARDEN)] == [True, False]
    await club.say(HALL, ADMIN, "/story archive")
    assert not await knows(club, model, HALL)


@pytest.mark.parametrize("arguments", ["", "speaker=Noor"])
async def test_erasure_takes_a_person_s_own_messages_for_good(club, arguments):
    chat, arguments = discord_export(*SAID), f"into=holmes {arguments}"
    await bring(club, HALL, chat, arguments)
    await club.say(dm(NOOR), NOOR, "/privacy erase yes")
    assert await pets(club) == ["Hoots", "Admiral"]
    assert "left out 1 message" in await bring(club, HALL, chat, arguments)
    await club.say(dm(ADMIN), ADMIN, "/privacy erase yes")
    assert await pets(club) == ["Hoots"]


async def test_someone_who_opted_out_is_not_imported(club):
    await club.say(HALL, MARA, "/privacy opt-out")
    await bring(club, HALL, discord_export(*SAID), "into=holmes")
    assert "opted out" in await bring(club, dm(MARA), OWN_LOG, person=MARA)
    assert await pets(club) == ["Biscuit", "Admiral"]


async def test_someone_who_erases_during_an_import_is_not_stored(club, monkeypatch):
    encode = club.engine.encoder.memories

    async def erase_meanwhile(*arguments):
        monkeypatch.setattr(club.engine.encoder, "memories", encode)
        await privacy.erase(club.engine, Caller(MARA, dm(MARA)))
        return await encode(*arguments)

    monkeypatch.setattr(club.engine.encoder, "memories", erase_meanwhile)
    assert "nothing was imported" in await bring(club, HALL, discord_export(*SAID), "into=holmes")
    assert await pets(club) == []


async def test_an_importer_s_erasure_takes_their_log_and_leaves_the_group_s_history(club):
    await bring(club, HALL, whatsapp_export(*SAID[:2]), "into=holmes")
    await bring(club, HALL, OWN_LOG)
    await club.say(dm(ADMIN), ADMIN, "/privacy erase yes")
    assert await pets(club) == ["Hoots", "Biscuit"]


async def test_a_chat_without_ids_is_still_no_author_s_text(club, model):
    await bring(club, HALL, whatsapp_export((NOOR, f"{SECRET} {{{{char}}}}")), "into=holmes")
    assert await knows(club, model, HALL) and "{{char}}" in model.prompt()
    await club.say(GARDEN, ADMIN, "/story new Apart")
    assert not await knows(club, model, GARDEN)


async def store_as_before(club, content, scope, author, speaker=None):
    """As version 0.1 stored a chat."""
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    paired = read_upload(data, "upload", speaker).paired
    items = fingerprinted([replace(each, author=author) for each in paired])
    engine = club.engine
    holmes = await engine.characters.with_id(HALL.community, "holmes")
    encodings = await engine.encoder.memories(items)
    async with engine.database.transaction() as tx:
        await engine.bank.add(tx, holmes.key, scope, list(zip(items, encodings, strict=True)))


async def test_the_upgrade_takes_a_group_s_history_off_its_importer(club, dialect):
    await club.say(HALL, ADMIN, "Good evening.")
    for content in (discord_export(*SAID), OWN_LOG):
        await store_as_before(club, content, HALL.scope, ADMIN.id)
    script = next(each for each in bundled_migrations(dialect) if "'guest:'" in str(each))
    async with club.engine.database.transaction() as tx:
        await tx.execute(script[script.index("UPDATE memories") :])
    await club.say(dm(ADMIN), ADMIN, "/privacy erase yes")
    assert await pets(club) == ["Hoots", "Biscuit"]


@pytest.mark.parametrize(("scope", "author"), [(CANON, None), (HALL.scope, OWNER.id)])
async def test_importing_an_old_chat_again_gives_it_its_authors(club, scope, author):
    chat = discord_export(*SAID)
    await store_as_before(club, chat, scope, author, "Noor")
    said = await bring(club, HALL, chat, "into=holmes speaker=Noor", person=OWNER)
    assert "3 memories (3 new, 2 removed)" in said
    await club.say(dm(MARA), MARA, "/privacy erase yes")
    assert await pets(club) == ["Biscuit", "Admiral"]
    assert not await club.engine.database.fetch("SELECT 1 FROM memories WHERE text LIKE '%Hoots%'")
