"""A character speaks first after a silence, or joins in on talk that touches a strong memory.

Both are off by default. They keep to quiet hours and a daily cap, never come twice without an
answer, and are decided without a model call.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from emorag.core.actions.caller import Caller, require_player
from emorag.core.actions.play import hearing, turns
from emorag.core.cast.character import Character
from emorag.core.chronicle.line import MAX_ASIDE_CHARACTERS, Aside, Line
from emorag.core.conversation import salience
from emorag.core.conversation.message import PlayerMessage
from emorag.core.conversation.turn import Turn, Unasked
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError
from emorag.core.memory.query import Query
from emorag.core.places.place import Person, Place
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.places.setting_values import is_quiet, seconds_in
from emorag.core.storage.story import initiatives, lines
from emorag.core.text.clock import DAY, HOUR
from emorag.core.text.words import excerpt

_LOOK_AGAIN_SECONDS, _AFTER_A_FAILURE_SECONDS = 600, HOUR
_UNTIL_THE_NEXT_TURN = 2.0**40
_PLACES_AT_ONCE = 20
_LINES_TO_RAISE, _STALE_SECONDS = 80, 45 * DAY
# A character does not join in about what has only just been said.
_FRESH_LINES, _FRESH_SECONDS = 20, 6 * HOUR
_MEMORIES_WEIGHED = 3


@dataclass(frozen=True)
class Reason:
    place: Place
    character: Character
    unasked: Unasked
    about: Aside | PlayerMessage


async def waiting_places(engine: Engine, platform: str) -> list[Place]:
    """Those to call `reason_to_speak_first` for."""
    return await initiatives.to_look_at(engine.database, platform, _PLACES_AT_ONCE)


async def reason_to_speak_first(engine: Engine, place: Place) -> Reason | None:
    """It also notes when to look at the place again."""
    now = time.time()
    await _put_off(engine, place, now + _AFTER_A_FAILURE_SECONDS)
    here = await engine.settings_at(place)
    if here.switch("speak-first") == "on":
        last = await lines.last_said_at(engine.database, place.conversation)
        due = last + seconds_in(here.switch("silence"))
        if due > now or not (allowed := await _allowance(engine, here)):
            await _put_off(engine, place, now + _LOOK_AGAIN_SECONDS)
            return None
        if found := await _topic(engine, here, allowed.raised):
            character, line = found
            text = excerpt(line.text, MAX_ASIDE_CHARACTERS)
            topic = Aside("topic", line.author, line.speaker, text, line_id=line.id)
            return Reason(place, character, allowed._replace(raised=line.id or 0), topic)
    await _put_off(engine, place, _UNTIL_THE_NEXT_TURN)
    return None


async def reason_to_join_in(engine: Engine, place: Place, message: PlayerMessage) -> Reason | None:
    here, database = await engine.settings_at(place), engine.database
    if here.switch("join-in") != "on" or not (allowed := await _allowance(engine, here)):
        return None
    (encoding,) = await engine.encoder.texts([message.text])
    muted, pulls = here.context.muted, []
    for character in await _companions(here):
        latest = await lines.recent(database, here.place, character.key, _FRESH_LINES)
        fresh = [e.memory_id or 0 for e in latest if e.said_at > time.time() - _FRESH_SECONDS]
        query = Query(message.text, encoding, [*fresh, *muted], author=message.sender.id)
        recalled = await engine.bank.recall(
            character.key, here.place.visible_scopes, query, "adaptive", _MEMORIES_WEIGHED
        )
        pulls.append((salience.pull(message.text, recalled), character))
    if not pulls:
        return None
    strength, character = max(pulls, key=lambda pair: pair[0])
    return Reason(place, character, allowed, message) if strength else None


async def compose(engine: Engine, reason: Reason) -> Turn:
    """No player asked for it, so in a group only the community pays."""
    place, about = reason.place, reason.about
    said: Sequence[Line] = ()
    if isinstance(about, Aside):
        scene, asides = await (await engine.settings_at(place, [about.author])).scene(), [about]
    else:
        heard = await hearing.hear(engine, place, [about], answering=False)
        scene, said, asides = heard.scene, heard.lines, [Aside("joining", "", "", "")]
    payer = place.community if place.private else ""
    turn = await turns.write_reply(engine, scene, reason.character, payer, None, said, None, asides)
    return replace(turn, unasked=reason.unasked)


async def _companions(here: PlaceSettings) -> list[Character]:
    """A narrator takes no interest in a player's life."""
    return [each for each in await here.cast() if not each.profile.narrator]


async def _allowance(engine: Engine, here: PlaceSettings) -> Unasked | None:
    """None if no character may speak unasked here just now."""
    local = datetime.fromtimestamp(time.time(), ZoneInfo(here.zone))
    day = local.date().isoformat()
    record = await initiatives.record_of(engine.database, here.place.conversation, day)
    spent = record.unanswered or record.today >= int(here.switch("unasked"))
    if spent or is_quiet(here.switch("quiet"), local.hour):
        return None
    return Unasked(day, record.raised_through)


async def _topic(engine: Engine, here: PlaceSettings, after: int) -> tuple[Character, Line] | None:
    """A line of this scene that a character remembers, by someone who may still play."""
    database, place = engine.database, here.place
    muted = set(here.context.muted)
    heard: dict[int | None, tuple[Character, Line]] = {}
    for character in await _companions(here):
        scene = await lines.recent(database, place, character.key, _LINES_TO_RAISE, None, after)
        answered = {line.answers for line in scene if line.character_key == character.key}
        for line in scene:
            # Only what was said to a character is its business.
            remembered = line.id in answered and line.memory_id and line.memory_id not in muted
            if (
                remembered
                and not line.character_key
                and line.said_at > time.time() - _STALE_SECONDS
            ):
                heard.setdefault(line.id, (character, line))
    people = {line.author for _, line in heard.values()}
    playing = {person for person in people if await _may_play(engine, place, person)}
    found = [pair for pair in heard.values() if pair[1].author in playing]
    best = await salience.most_worth_raising(engine.encoder, [line.text for _, line in found])
    return None if best is None else found[best]


async def _may_play(engine: Engine, place: Place, person: str) -> bool:
    try:
        await require_player(engine, Caller(Person(person, ""), place))
    except ForbiddenError:
        return False
    return True


async def _put_off(engine: Engine, place: Place, until: float) -> None:
    async with engine.database.transaction() as tx:
        await initiatives.put_off(tx, place.conversation, until)
