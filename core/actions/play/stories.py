"""Separate stories: the continuity of one channel or a few, which shares nothing but canon."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from emorag.core.actions.audit import Did, audited
from emorag.core.actions.caller import Caller, check_text, require_admin, require_member
from emorag.core.chronicle import timing
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError, InputError, NotFoundError
from emorag.core.importing.stories import hidden_stories, keeping
from emorag.core.places.place import Place
from emorag.core.places.settings import CHARACTER, NOTE, REAL_TIME, ZONE
from emorag.core.storage.database import Reader, Transaction
from emorag.core.storage.people import personas, preferences
from emorag.core.storage.people.context import located
from emorag.core.storage.story import gathering, lines, stories
from emorag.core.storage.story.stories import Story as Story
from emorag.core.text.language import Text
from emorag.core.text.words import fold

MAX_NAME_CHARACTERS = 60
MAX_STORIES = 50
_NOT_HERE = Text("Give one of this channel's stories by its number. /story lists them.")
_NOT_IN_SIGHT = Text("Give a story that this channel can join, by its number. /story lists them.")

FindThreads = Callable[[Sequence[str]], Awaitable[Sequence[str]]]
"""Asks the platform which of those conversations are threads of the caller's channel."""


@dataclass(frozen=True)
class Shelf:
    running: Story | None
    """In a thread, it may be the channel's."""
    archived: Sequence[Story]
    elsewhere: Sequence[Story]
    """Those that other channels are playing, and this one can join."""


@dataclass(frozen=True)
class Kept:
    name: str
    lines: int
    threads: int
    story: Story | None = None
    """None until it is confirmed."""
    is_whole: bool = False
    """Whether all has moved. Otherwise a job moves the rest."""


async def shelf(engine: Engine, caller: Caller) -> Shelf:
    db, place = engine.database, (await require_member(engine, caller)).place
    elsewhere = await _joinable(db, place)
    listed = {place.story, *(each.id for each in elsewhere)}
    told = await stories.told_in(db, [place.conversation])
    return Shelf(
        await _running_in(db, place), [each for each in told if each.id not in listed], elsewhere
    )


async def begin(engine: Engine, caller: Caller, name: str = "") -> Story:
    """The channel leaves any story that it was playing."""
    await require_admin(engine, caller)
    await check_text(engine, name := " ".join(name.split()), MAX_NAME_CHARACTERS)
    async with audited(engine, caller, Did.BEGAN_STORY) as tx:
        story = await add(engine, tx, caller, name)
        await switch(tx, caller, story)
    return story


async def keep(
    engine: Engine, caller: Caller, name: str, confirmed: bool, find_threads: FindThreads
) -> Kept:
    """Makes a story of the play so far, here and in the threads. The present scene goes on.

    Unless it is `confirmed`, this only says what would move.
    """
    db, place = engine.database, (await require_admin(engine, caller)).place
    _require_no_story(place)
    await check_text(engine, name := " ".join(name.split()), MAX_NAME_CHARACTERS)
    await require_room(db, place)
    others = await gathering.known_conversations(db, place.community) - {place.conversation}
    threads = await find_threads(sorted(others)) if others and not place.private else []
    played = [place.conversation, *threads]
    said = len(await gathering.line_ids(db, played))
    if not (said or await gathering.memory_ids(db, place.community, played)):
        raise InputError("Nothing has been played here yet. /story new begins a story.")
    if not confirmed:
        return Kept(name, said, len(threads))
    async with audited(engine, caller, Did.KEPT_STORY) as tx:
        await tx.lock(place.community)
        _require_no_story(place := await located(tx, place))
        story = await add(engine, tx, caller, name)
        await stories.play(tx, place, story.id)
        await keeping.begin(tx, place.within(story.id), story.id, threads)
    is_whole = await keeping.gather(db, str(story.id)) is None
    engine.worker.wake()
    return Kept(name, said, len(threads), story, is_whole)


def _require_no_story(place: Place) -> None:
    if place.story:
        raise InputError("What is played here is already a story of its own. /story shows it.")


async def join(engine: Engine, caller: Caller, typed: str) -> Story:
    """A story that is only played out of this channel's sight is as unknown as one that is not."""
    place = (await require_admin(engine, caller)).place
    story = _pick(await _joinable(engine.database, place), typed, _NOT_IN_SIGHT)
    async with audited(engine, caller, Did.JOINED_STORY, story.id) as tx:
        await tx.lock(place.community)
        _pick(await _joinable(tx, await located(tx, place)), str(story.id), _NOT_IN_SIGHT)
        await require_room(tx, place)
        await switch(tx, caller, story)
    return story


async def _joinable(db: Reader, place: Place) -> list[Story]:
    return [each for each in await stories.running_in_sight(db, place) if each.id != place.story]


async def leave(engine: Engine, caller: Caller) -> Story:
    """The story keeps what was said here, and goes on in its other channels."""
    story = await _own_running(engine, caller)
    async with audited(engine, caller, Did.LEFT_STORY, story.id) as tx:
        await switch(tx, caller, None)
    return story


async def archive(engine: Engine, caller: Caller) -> Story:
    """Its channels go back to the memories that the community shares, and to their own settings."""
    story = await _own_running(engine, caller)
    async with audited(engine, caller, Did.ARCHIVED_STORY, story.id) as tx:
        await tx.lock(caller.place.community)
        await require_whole(tx, story)
        await _start_scenes(tx, await stories.archive(tx, story.id))
    return story


async def _own_running(engine: Engine, caller: Caller) -> Story:
    await require_admin(engine, caller)
    story = await running(engine, caller)
    if story.conversation != caller.place.conversation:
        raise InputError("This thread is part of its channel's story. Give that command there.")
    return story


async def resume(engine: Engine, caller: Caller, typed: str) -> Story:
    """Only where it was told, because other channels may have another audience."""
    place = (await require_admin(engine, caller)).place
    story = await named(engine, caller, typed)
    if story.running:
        async with engine.database.transaction() as tx:
            await stories.note_room(tx, place)
        return story
    async with audited(engine, caller, Did.RESUMED_STORY, story.id) as tx:
        await switch(tx, caller, story)
        await _start_scenes(tx, await stories.bring_back(tx, story.id))
    return story


async def is_shared(engine: Engine, caller: Caller, story: Story) -> bool:
    """Whether it has been told in another channel, as far as this one can see."""
    place = await located(engine.database, caller.place)
    return any(
        each.conversation != story.conversation and each.is_seen_from(place)
        for each in await stories.channels(engine.database, story.id)
    )


async def delete(engine: Engine, caller: Caller, typed: str, confirmed: bool) -> Story:
    """Unless it is `confirmed`, this only returns the story that would go."""
    await require_admin(engine, caller)
    story = await named(engine, caller, typed)
    await _require_archived(engine.database, story)
    if confirmed:
        async with audited(engine, caller, Did.DELETED_STORY, story.id) as tx:
            await tx.lock(caller.place.community)
            await _require_archived(tx, story)
            await stories.hide(tx, story.id)
            await hidden_stories.discard_later(tx, story.id)
        await hidden_stories.discard(engine.database, str(story.id))
        engine.worker.wake()
    return story


async def _require_archived(db: Reader, story: Story) -> None:
    if story.running:
        raise InputError("That story is being played. Archive it first: /story archive")
    if any(each.is_playing for each in await stories.channels(db, story.id)):
        raise InputError("That story is being played in another channel. Archive it there first.")


async def require_whole(db: Reader, story: Story) -> None:
    if await gathering.under_way(db, story.id):
        raise ConflictError("Earlier play is still moving into that story. Try again in a minute.")


async def require_room(db: Reader, place: Place) -> None:
    if len(await stories.told_in(db, [place.conversation])) >= MAX_STORIES:
        raise InputError("A channel keeps {most} stories. Delete one first.", most=MAX_STORIES)


async def add(engine: Engine, tx: Transaction, caller: Caller, name: str) -> Story:
    """It starts with the channel's own cast, clock and personas, and nothing of another story's."""
    await tx.lock(caller.place.community)
    channel = (await located(tx, caller.place)).outside_story
    await require_room(tx, channel)
    story = await stories.add(tx, channel, caller.person.id, name)
    place = channel.within(story.id)
    chosen = {CHARACTER: engine.defaults.character} | await preferences.resolve(tx, channel.chain)
    if channel.character:
        own = await preferences.resolve(tx, [channel.conversation])
        chosen[CHARACTER] = own.get(CHARACTER, channel.character)
    for setting in (CHARACTER, REAL_TIME, ZONE):
        await choose(tx, place, setting, chosen.get(setting))
    await personas.choose(tx, place, await personas.choices(tx, channel))
    return story


async def choose(
    tx: Transaction, place: Place, setting: str, value: str | None, author: str | None = None
) -> None:
    """For the place's story, which need not be running."""
    at = place.key_for_words if setting == NOTE else place.key_for_choices
    await preferences.choose(tx, place, at, setting, value, author)


async def switch(tx: Transaction, caller: Caller, story: Story | None) -> None:
    """For this channel alone. A story that no channel is playing any more is archived."""
    await tx.lock(caller.place.community)
    place = await located(tx, caller.place)
    for old in await stories.told_in(tx, [place.conversation]):
        if old.running:
            await require_whole(tx, old)
            await stories.leave(tx, old)
    if story and not await stories.play(tx, place, story.id):
        raise NotFoundError(_NOT_HERE)
    await _start_scenes(tx, [place.conversation])


async def _start_scenes(tx: Transaction, conversations: Sequence[str]) -> None:
    for each in conversations:
        await lines.start_scene(tx, each)
        await timing.ask_now(tx, each)


async def running(engine: Engine, caller: Caller) -> Story:
    story = await _running_in(engine.database, await located(engine.database, caller.place))
    if story is None:
        raise NotFoundError("This channel has no story of its own. /story new begins one.")
    return story


async def _running_in(db: Reader, place: Place) -> Story | None:
    channel = place.parent if place.follows_parent else None
    told = await stories.told_in(db, [channel or place.conversation])
    return next((story for story in told if story.id == place.story), None)


async def named(engine: Engine, caller: Caller, typed: str) -> Story:
    told = await stories.told_in(engine.database, [caller.place.conversation])
    return _pick(told, typed, _NOT_HERE)


def _pick(among: Sequence[Story], typed: str, refusal: Text) -> Story:
    found = [story for story in among if str(story.id) == typed.removeprefix("#")]
    found = found or [story for story in among if typed and fold(story.name) == fold(typed)]
    if len(found) != 1:
        raise NotFoundError(refusal)
    return found[0]
