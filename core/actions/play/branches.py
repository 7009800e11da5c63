"""Branching a web chat: a new chat, with a story of its own, that goes on from one line."""

import secrets
from contextlib import suppress
from dataclasses import replace

from emorag.core.actions.account import places
from emorag.core.actions.audit import Did, audited
from emorag.core.actions.caller import Caller, require_player
from emorag.core.actions.play import scenes, stories
from emorag.core.chronicle.sources import scene_note
from emorag.core.engine import Engine
from emorag.core.errors import InputError, StorageError
from emorag.core.importing.stories import branching, hidden_stories, story_file
from emorag.core.importing.stories.branching import Fork
from emorag.core.importing.stories.contents import StoryFile
from emorag.core.importing.stories.writing import StoryWriter
from emorag.core.places.place import Place
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.places.settings import CHARACTER, NOTE, REAL_TIME, SETTINGS, ZONE
from emorag.core.removal import changes
from emorag.core.storage.database import Transaction
from emorag.core.storage.mail import jobs
from emorag.core.storage.people import erasure, preferences
from emorag.core.storage.story import stories as stored_stories

MAX_BRANCHES = 500
"""Each is a conversation of its own, so none counts towards a conversation's stories."""


async def branch(engine: Engine, caller: Caller, line_id: int) -> Place:
    """Nobody sees the new chat until all of it is stored. The original is only read."""
    db, person = engine.database, caller.person.id
    here = await require_player(engine, caller)
    scene, line = await scenes.of_line(engine, here, line_id)
    place = await scenes.place_of(engine, here, scene)
    if len(await stored_stories.ids_in(db, person)) >= MAX_BRANCHES:
        raise InputError(
            "You have {most} branches and stories. Delete one first.", most=MAX_BRANCHES
        )
    cast = await scenes.cast_at(engine, place, scene, line_id)
    file = StoryFile(format="emorag-story", version=story_file.VERSION, cast=[e.id for e in cast])
    listed = await engine.characters.listings(person)
    known = [await engine.characters.with_id(person, each.id) for each in listed]
    ids = {each.key: each.id for each in known if each}
    await changes.drop_copies(db)
    fork = Fork(place, scene.number, line)
    untold = await branching.read_out(db, fork, ids, file)
    encodings = await branching.encodings(db, engine.encoder, file)
    there = places.alone_with(caller, f"{cast[0].id}{places.BRANCH}{secrets.token_hex(6)}")
    async with db.transaction() as tx:
        story = await stories.add(engine, tx, there, "")
        await hidden_stories.discard_later(tx, story.id)
    writer = StoryWriter(
        db,
        engine.bank,
        story,
        there.place.within(story.id),
        file,
        keys={name: key for key, name in ids.items()},
        left_out=(),
        erasures=here.context.erasures,
    )
    try:
        await writer.write(encodings)
        await branching.copy_the_rest(writer)
        async with audited(engine, there, Did.BEGAN_STORY) as tx:
            await erasure.lock_people(tx, [person])
            await tx.lock(person)
            await writer.check(tx)
            await stories.switch(tx, there, story)
            await writer.take_up_scene(tx, person)
            await branching.chronicle_again(tx, writer, untold)
            await stories.choose(tx, writer.place, CHARACTER, ",".join(file.cast))
            await _copy_settings(tx, replace(here, place=place), writer.place)
            await jobs.withdraw(tx, hidden_stories.DISCARD, str(story.id))
    except Exception:
        # On a full disk this can fail too, and is then left to its job.
        with suppress(StorageError):
            await hidden_stories.discard(db, str(story.id))
        raise
    engine.worker.wake()
    return there.place


async def _copy_settings(tx: Transaction, old: PlaceSettings, new: Place) -> None:
    """The branch plays as its original did, though a story has other defaults."""
    rows = await preferences.rows_at(tx, old.place.chain)
    old = replace(old, chosen={name: row["value"] for name, row in rows.items()})
    own = await preferences.resolve(tx, [old.place.conversation])
    for name in own.keys() & SETTINGS.keys() - set(preferences.OF_A_STORY):
        await preferences.put(tx, new.conversation, name, own[name], new.community)
    for name in (REAL_TIME, ZONE):
        await stories.choose(tx, new, name, old.switch(name))
    for note in scene_note(rows):
        await stories.choose(tx, new, NOTE, note.text, note.author)
