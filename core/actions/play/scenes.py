"""Opening a scene, and starting a new one."""

import asyncio
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from emorag.core.actions.audit import Did, audit
from emorag.core.actions.caller import Caller, require_admin, require_member, require_player
from emorag.core.actions.cast import authored
from emorag.core.actions.play import personas
from emorag.core.arrays import Floats
from emorag.core.cast.character import Character
from emorag.core.cast.macros.expansion import Circumstances, Macros
from emorag.core.chronicle import timing
from emorag.core.chronicle.line import Line
from emorag.core.chronicle.sources import Sources, Written, record
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.removal import changes
from emorag.core.storage.story import lines, takes, variables
from emorag.core.storage.story.sources import LINE, Ref, refs
from emorag.core.text.language import Text

_LINES_SHOWN = 60
_SHARED = Text("Others have played in this scene. To end it for them too, use /reset yes.")


@dataclass(frozen=True)
class Greeting:
    cast: Sequence[Character]
    text: str
    """What the first of the cast says. It is empty if that character has no greeting."""


@dataclass(frozen=True)
class Transcript:
    character: Character
    lines: Sequence[Line]
    felt: Mapping[int, Floats]
    """What the character felt in each reply, by line."""
    has_earlier: bool
    take: int
    takes: int
    """How many the last reply has, or 0 if it was written once."""
    shows_comments: bool
    """Whether the caller may read what the author has hidden in a greeting."""


async def transcript(engine: Engine, caller: Caller, before: int | None = None) -> Transcript:
    """The end of the present scene, as its first character has seen it."""
    db, here = engine.database, await require_member(engine, caller)
    character = await here.character()
    found = await lines.recent(
        db, here.place, character.key, _LINES_SHOWN + 1, before, with_whispers=here.place.private
    )
    shown = found[-_LINES_SHOWN:]
    kept = await takes.of(db, shown[-1].id or 0) if shown else []
    chosen = next((number for number, take in enumerate(kept, start=1) if take.chosen), 0)
    felt = await lines.emotions(db, [line.id for line in shown if line.id])
    may = await authored.sight(engine, caller, character)
    return Transcript(
        character,
        shown,
        felt,
        has_earlier=len(found) > len(shown),
        take=chosen,
        takes=len(kept),
        shows_comments=may.profile,
    )


async def start(engine: Engine, caller: Caller, number: int = 1) -> Greeting:
    """The greeting becomes the scene's opening line, unless play has begun."""
    return await _greet(
        engine, caller, await require_player(engine, caller), number, new_scene=False
    )


async def reset(engine: Engine, caller: Caller, confirmed: bool = False) -> Greeting:
    """Starts a new scene. Memories are kept. Ending others' play needs an admin or `confirmed`."""
    here = await require_member(engine, caller)
    players = await lines.players_in_scene(engine.database, caller.place.conversation)
    if players - {caller.person.id} and not confirmed:
        await require_admin(engine, caller, _SHARED)
    return await _greet(engine, caller, here, 1, new_scene=True)


async def _greet(
    engine: Engine, caller: Caller, settings: PlaceSettings, number: int, new_scene: bool
) -> Greeting:
    place, cast = settings.place, await settings.cast()
    host, greetings = cast[0], cast[0].profile.greetings or ("",)
    if not 1 <= number <= len(greetings):
        raise InputError("Choose a greeting from 1 to {last}.", last=len(greetings))
    player = personas.played(settings.context, caller.person, cast)
    standing = await engine.pipeline.gatherer.relationship(
        place, host, caller.person.id, player.playing
    )
    circumstances = Circumstances(
        persona=player.description or "",
        zone=settings.zone,
        last_spoke=standing.last_met,
        cast=[each.name for each in cast],
        conversation=place.conversation,
    )
    profile = await authored.behind_greeting(engine, host, greetings[number - 1])
    macros = await asyncio.to_thread(Macros, profile, player.name, circumstances)
    shown, text = await asyncio.to_thread(macros.shown, greetings[number - 1])
    line = Line(host.name, text, caller.person.id, time.time(), host.key, turn=uuid.uuid4().hex)
    async with engine.database.transaction() as tx:
        if new_scene:
            await lines.start_scene(tx, place.conversation)
            await timing.ask_now(tx, place.conversation)
            if not place.private:
                await audit(tx, caller, Did.RESET_SCENE)
        so_far = await lines.recent(tx, place, host.key, limit=2, with_whispers=True)
        opens = all(each.character_key and each.answers is None for each in so_far)
        # A reply whose line was deleted answers nothing either, and is no greeting.
        opens = opens and not await lines.last_turn(tx, place, caller.person.id)
        if opens:
            await variables.open_scene(tx, place, line.author, macros.variables)
        if opens and text:
            await changes.discard(tx, place.community, refs(each.id or 0 for each in so_far))
            line_id = await lines.add(tx, place, line, [each.key for each in cast])
            persona = (
                [Written(line.author, f"{player.name}: {circumstances.persona}")]
                if player.playing
                else []
            )
            await record(tx, Ref(LINE, line_id), Sources(place, written=persona))
    engine.worker.wake()
    return Greeting(cast, shown)
