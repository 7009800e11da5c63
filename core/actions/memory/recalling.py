"""Looking at what a character recalls and feels. Nothing here writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from emorag.core.actions.caller import Caller, require_admin, require_member, require_owner
from emorag.core.actions.cast import authored, characters
from emorag.core.actions.memory.rights import rights_of
from emorag.core.actions.play import personas
from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line
from emorag.core.conversation.pipeline import Explanation
from emorag.core.conversation.recall import query_for_unstored
from emorag.core.emotion.mood import Mood
from emorag.core.emotion.negotiation.outcome import StoredNegotiation
from emorag.core.emotion.relationship import Relationship
from emorag.core.engine import Engine
from emorag.core.errors import NotFoundError
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.query import Recollection
from emorag.core.memory.scope import CANON
from emorag.core.storage.memory import memories, mutes, negotiations
from emorag.core.storage.people.context import located
from emorag.core.storage.story import lines, participants
from emorag.core.text.words import fold

_LISTED, _REASONS = 10, 3


@dataclass(frozen=True)
class Behind(Explanation):
    hidden: int
    """How many more memories were recalled, which their author keeps from the caller."""
    reply_id: int
    character: Character | None
    """Who gave the reply, unless they have been deleted."""


@dataclass(frozen=True)
class Standing:
    relationship: Relationship
    reasons: Sequence[StoredMemory]


@dataclass(frozen=True)
class Feelings:
    character: Character
    mood: Mood
    causes: Mapping[int, Line]
    """The lines that the mood is about, by id."""
    standing: Standing
    """With the caller."""


async def last_recall(engine: Engine, caller: Caller, reply_id: int | None = None) -> Behind | None:
    """Only a player and the admins see the notes on that player."""
    here = await require_member(engine, caller)
    place = here.place
    reply = await lines.reply_in(engine.database, place, reply_id, caller.whisperer)
    found = await engine.pipeline.explain(place, reply.id, caller.whisperer) if reply else None
    if not (reply and found):
        return None
    speaker = await engine.characters.with_key(place.community, reply.character_key or 0)
    shows_lore = speaker and (await authored.sight(engine, caller, speaker)).profile
    shown = await authored.readable(engine, caller, (each.stored for each in found.recalled))
    recalled = [each for each in found.recalled if each.stored.id in shown]
    notes = found.notes and filter((await rights_of(engine, caller, here)).may_read, found.notes)
    seen = replace(
        found,
        recalled=_with_later_words_in_place(recalled),
        lore=found.lore if shows_lore else [],
        notes=list(notes),
    )
    return Behind(
        **vars(seen),
        hidden=len(found.recalled) - len(recalled),
        reply_id=reply.id or 0,
        character=speaker,
    )


def _with_later_words_in_place(recalled: Sequence[Recollection]) -> list[Recollection]:
    """What may change a memory comes right after it, so that a short list shows both."""
    rank = {each.stored.id: at for at, each in enumerate(recalled)}
    return sorted(recalled, key=lambda each: rank.get(each.hit.follows or 0, rank[each.stored.id]))


async def feelings(engine: Engine, caller: Caller, name: str = "") -> Feelings:
    """Without a name, they are those of the first character present who has any."""
    character = await characters.find(engine, caller, name)
    if character.profile.narrator and not name:
        cast = await (await engine.settings_at(caller.place)).cast()
        character = next((each for each in cast if not each.profile.narrator), character)
    gatherer = engine.pipeline.gatherer
    mood = await gatherer.mood(await located(engine.database, caller.place), character)
    playing = (await personas.of(engine, caller)).playing
    standing = await _standing(engine, caller, character, caller.person.id, playing)
    return Feelings(character, mood, await gatherer.causes(mood), standing)


async def relationships(
    engine: Engine, caller: Caller, character: Character, person: str
) -> dict[str, Standing]:
    """With each persona that they have played, by name. Only an admin sees someone else's."""
    await (require_member if person == caller.person.id else require_admin)(engine, caller)
    played = await participants.personas_played(engine.database, caller.place.community, person)
    found = {name: await _standing(engine, caller, character, person, name) for name in played}
    return {name: each for name, each in found.items() if each.relationship.exchanges}


async def _standing(
    engine: Engine, caller: Caller, character: Character, person: str, persona: str
) -> Standing:
    db = engine.database
    place = await located(db, caller.place)
    muted = set(await mutes.muted(db, place.community))
    felt = await engine.pipeline.gatherer.relationship(place, character, person, persona, muted)
    ids = felt.reasons(_REASONS)
    found = await memories.visible(db, ids, place.visible_scopes)
    return Standing(felt, [found[each] for each in ids if each in found])


async def recall_canon(
    engine: Engine,
    caller: Caller,
    character: Character,
    said: Sequence[tuple[str, str]],
    strategy: str,
    k: int,
) -> list[Recollection]:
    """The k best for the last of a scene's speakers and texts, and then any later words."""
    require_owner(engine, caller)
    own = set(map(fold, (character.id, *character.profile.names)))
    scene = [
        Line(speaker, text, "", 0, character.key if fold(speaker) in own else None)
        for speaker, text in said
    ]
    # Whoever says the last line is the one who is answered.
    scene[-1] = replace(scene[-1], character_key=None)
    query = await query_for_unstored(engine.encoder, character, scene)
    return await engine.bank.recall(character.key, [CANON], query, strategy, k, with_later=True)


async def recent_negotiations(engine: Engine, caller: Caller) -> list[StoredNegotiation]:
    scopes = (await require_admin(engine, caller)).place.visible_scopes
    found = await negotiations.recent(engine.database, scopes, _LISTED)
    shown = await _readable(engine, caller, scopes, [each.memory_id for each in found])
    return [each for each in found if each.memory_id in shown]


async def negotiation(engine: Engine, caller: Caller, memory_id: int) -> StoredNegotiation:
    scopes = (await require_admin(engine, caller)).place.visible_scopes
    stored = await negotiations.about(engine.database, memory_id, scopes)
    if stored is None or not await _readable(engine, caller, scopes, [memory_id]):
        # The same words whether or not it exists in another scope.
        raise NotFoundError("There is no negotiation with that number here. See /negotiation.")
    return stored


async def _readable(
    engine: Engine, caller: Caller, scopes: Sequence[str], ids: Sequence[int]
) -> Mapping[int, StoredMemory]:
    found = await memories.visible(engine.database, ids, scopes)
    return await authored.readable(engine, caller, found.values())
