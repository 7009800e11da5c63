"""Separate stories: a channel's own continuity, which shares nothing but canon."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from emorag.core.actions.audit import Did, audited
from emorag.core.actions.caller import Caller, check_text, require_admin, require_member
from emorag.core.chronicle import timing
from emorag.core.engine import Engine
from emorag.core.errors import InputError, NotFoundError
from emorag.core.importing.stories import hidden_stories
from emorag.core.places.place import Place
from emorag.core.places.settings import CHARACTER, REAL_TIME, ZONE
from emorag.core.storage.database import Reader, Transaction
from emorag.core.storage.people import personas, preferences
from emorag.core.storage.people.context import located
from emorag.core.storage.story import lines, stories
from emorag.core.storage.story.stories import Story as Story
from emorag.core.text.words import fold

MAX_NAME_CHARACTERS = 60
MAX_STORIES = 50


@dataclass(frozen=True)
class Shelf:
    running: Story | None
    """In a thread, it may be the channel's."""
    archived: Sequence[Story]


async def shelf(engine: Engine, caller: Caller) -> Shelf:
    await require_member(engine, caller)
    told = await stories.told_in(engine.database, [caller.place.conversation])
    return Shelf(
        await _running_in(engine, caller.place), [story for story in told if not story.running]
    )


async def begin(engine: Engine, caller: Caller, name: str = "") -> Story:
    """Any story that was running here is archived."""
    await require_admin(engine, caller)
    await check_text(engine, name := " ".join(name.split()), MAX_NAME_CHARACTERS)
    async with audited(engine, caller, Did.BEGAN_STORY) as tx:
        story = await add(engine, tx, caller, name)
        await switch(tx, caller, story)
    return story


async def archive(engine: Engine, caller: Caller) -> Story:
    """The channel goes back to the memories that the community shares, and to its own settings."""
    await require_admin(engine, caller)
    story = await running(engine, caller)
    if story.conversation != caller.place.conversation:
        raise InputError("This thread is part of its channel's story. Give that command there.")
    async with audited(engine, caller, Did.ARCHIVED_STORY, story.id) as tx:
        await switch(tx, caller, None)
    return story


async def resume(engine: Engine, caller: Caller, typed: str) -> Story:
    """Only where it was told, because other channels may have another audience."""
    await require_admin(engine, caller)
    story = await named(engine, caller, typed)
    if not story.running:
        async with audited(engine, caller, Did.RESUMED_STORY, story.id) as tx:
            await switch(tx, caller, story)
    return story


async def delete(engine: Engine, caller: Caller, typed: str, confirmed: bool) -> Story:
    """Unless it is `confirmed`, this only returns the story that would go."""
    await require_admin(engine, caller)
    story = await named(engine, caller, typed)
    if story.running:
        raise InputError("That story is being played. Archive it first: /story archive")
    if confirmed:
        async with audited(engine, caller, Did.DELETED_STORY, story.id) as tx:
            await stories.hide(tx, story.id)
            await hidden_stories.discard_later(tx, story.id)
        await hidden_stories.discard(engine.database, str(story.id))
        engine.worker.wake()
    return story


async def require_room(db: Reader, place: Place) -> None:
    if len(await stories.told_in(db, [place.conversation])) >= MAX_STORIES:
        raise InputError("A channel keeps {most} stories. Delete one first.", most=MAX_STORIES)


async def add(engine: Engine, tx: Transaction, caller: Caller, name: str) -> Story:
    """It starts with the channel's own cast, clock and personas, and nothing of another story's."""
    channel = caller.place.outside_story
    await tx.lock(channel.community)
    await require_room(tx, channel)
    story = await stories.add(tx, channel, caller.person.id, name)
    place = replace(channel, story=story.id)
    chosen = {CHARACTER: engine.defaults.character} | await preferences.resolve(tx, channel.chain)
    for setting in (CHARACTER, REAL_TIME, ZONE):
        await choose(tx, place, setting, chosen.get(setting))
    await personas.choose(tx, place, await personas.choices(tx, channel))
    return story


async def choose(
    tx: Transaction, place: Place, setting: str, value: str | None, author: str | None = None
) -> None:
    """For the place's story, which need not be running."""
    at = place.story_chain[-1 if setting == ZONE else 0]
    await preferences.put(tx, at, setting, value, place.community, author)


async def switch(tx: Transaction, caller: Caller, story: Story | None) -> None:
    await tx.lock(caller.place.community)
    await stories.run(tx, caller.place.conversation, story.id if story else None)
    await lines.start_scene(tx, caller.place.conversation)
    await timing.ask_now(tx, caller.place.conversation)


async def running(engine: Engine, caller: Caller) -> Story:
    story = await _running_in(engine, caller.place)
    if story is None:
        raise NotFoundError("This channel has no story of its own. /story new begins one.")
    return story


async def _running_in(engine: Engine, place: Place) -> Story | None:
    place = await located(engine.database, place)
    told = await stories.told_in(engine.database, place.outside_story.chain)
    return next((story for story in told if story.id == place.story), None)


async def named(engine: Engine, caller: Caller, typed: str) -> Story:
    told = await stories.told_in(engine.database, [caller.place.conversation])
    found = [story for story in told if str(story.id) == typed.removeprefix("#")]
    found = found or [story for story in told if typed and fold(story.name) == fold(typed)]
    if len(found) != 1:
        raise NotFoundError("Give one of this channel's stories by its number. /story lists them.")
    return found[0]
