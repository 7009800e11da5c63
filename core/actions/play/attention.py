"""Whether the characters hear a message, and which of them answer it."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line
from emorag.core.conversation.message import PlayerMessage
from emorag.core.conversation.speaker_picker import named_in
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.places.place import Person
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.storage.story import lines

FOLLOW_UP_SECONDS = 60
_MENTION = re.compile(r"(?<!\w)@\w")

Attention: TypeAlias = Literal["private", "everything", "addressed", "overheard", "considered"]
"""A message that is considered is kept only if a character joins in on it."""


async def attention_for(
    engine: Engine, here: PlaceSettings, message: PlayerMessage
) -> Attention | None:
    """Returns why the characters would hear a message, or None if they pass over it."""
    if here.place.private:
        return "private"
    mode = here.switch("answer")
    if mode == "everything":
        return "everything"
    if message.addressed or await _replied_to(engine, [message]):
        return "addressed"
    try:
        if named_in(message.text, await here.cast()):
            return "addressed"
    except InputError:
        return None  # With no character that may play here, there is nobody to hear it.
    if await _followed_up(engine, here, message):
        return "addressed"
    if mode == "listening":
        return "overheard"
    return "considered" if here.switch("join-in") == "on" else None


def hears_bot(here: PlaceSettings, bot: Person) -> bool:
    """Only the dice bots that an admin named are heard, and no bot is ever answered."""
    named = [f"{here.place.platform}:{number}" for number in here.switch("dice").split(",")]
    return bot.id in named and here.switch("answer") != "addressed"


async def speakers(
    engine: Engine,
    here: PlaceSettings,
    cast: Sequence[Character],
    messages: Sequence[PlayerMessage],
    last: Line,
) -> list[Character]:
    """Those who were replied to, named or followed up, or else the one who fits the line best."""
    if len(cast) == 1:
        return list(cast)
    keys = await _replied_to(engine, messages)
    keys += (each.key for each in named_in("\n".join(m.text for m in messages), cast))
    if not (keys or messages[-1].addressed):
        keys = await _followed_up(engine, here, messages[-1])
    if asked := [each for key in dict.fromkeys(keys) for each in cast if each.key == key]:
        return asked
    reply = await lines.last_reply(engine.database, here.place)
    spoke_last = reply["character_key"] if reply else None
    (encoding,) = await engine.encoder.texts([last.text])
    return [await engine.speaker_picker.best_fit(cast, encoding, spoke_last)]


async def _replied_to(engine: Engine, messages: Sequence[PlayerMessage]) -> list[int]:
    """Returns the keys of the characters whose lines the messages reply to."""
    quoted = [await lines.shown_by(engine.database, m.replied_to) for m in messages if m.replied_to]
    return [line.character_key for line in quoted if line and line.character_key]


async def _followed_up(engine: Engine, here: PlaceSettings, message: PlayerMessage) -> list[int]:
    """The character who has just answered the sender, unless they have turned to someone else."""
    if here.switch("follow-up") == "off" or here.switch("answer") == "everything":
        return []
    if message.replied_to or _MENTION.search(message.text):
        return []
    since = message.said_at - FOLLOW_UP_SECONDS
    reply = await lines.last_reply_to(engine.database, here.place, message.sender.id, since)
    follows = reply and reply.said_at <= message.said_at
    return [reply.character_key] if reply and reply.character_key and follows else []
