"""Whether the characters hear a message, and which of them answer it."""

import re
from collections.abc import Sequence
from typing import Literal, TypeAlias

from emorag.core.cast.address import Post
from emorag.core.cast.character import Character, Profile
from emorag.core.chronicle.line import Line
from emorag.core.conversation.addressee import EVERYONE, Named
from emorag.core.conversation.message import PlayerMessage
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.places.place import Person
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.storage.story import lines, participants

FOLLOW_UP_SECONDS = 60
MOST_ANSWERS_TO_ALL = 3
_MENTION = re.compile(r"(?<!\w)@\w")
# Another bot's command, as in `!roll`, or nothing but signs.
_NO_POST = re.compile(r"\A[!/$?][a-z]|\A\W+\Z")

Attention: TypeAlias = Literal["private", "everything", "addressed", "overheard", "considered"]
"""`everything` is answered though it calls nobody. What is `considered` is kept only if a character
joins in on it."""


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
        cast = await here.cast()
    except InputError:
        return None  # With no character that may play here, there is nobody to hear it.
    named = await _named(engine, Post(message.text), cast)
    if named.called:
        return "addressed"
    if mode == "listening" and here.has_narrator and here.is_table:
        return "everything" if await _is_for_the_table(engine, here, message) else "overheard"
    if await _followed_up(engine, here, message):
        return "addressed"
    if mode == "listening" or named.spoken_of:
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
    """Those whom the messages are said to. Messages that call nobody get one stand-in."""
    if len(cast) == 1:
        return list(cast)
    by_sender: dict[str, list[PlayerMessage]] = {}
    for message in messages:
        by_sender.setdefault(message.sender.id, []).append(message)
    has_narrator = any(each.profile.narrator for each in cast)
    asked: list[Character] = []
    spoken_of: set[int] = set()
    for own in by_sender.values():
        post = Post("\n".join(message.text for message in own))
        named = await _named(engine, post, cast)
        spoken_of.update(cast[n].key for n in named.spoken_of)
        meant = await _meant(engine, here, cast, own, post, named)
        # One player's word to a character does not leave another's action untold.
        if has_narrator and not meant and len(by_sender) > 1:
            is_open = await _is_for_the_table(engine, here, own[0])
            meant = _narrators(cast)[:1] if is_open else []
        asked += meant
    if asked:
        return list({each.key: each for each in asked}.values())
    free = [each for each in cast if each.key not in spoken_of] or cast
    return (await _best_first(engine, here, _narrators(cast) or free, last.text))[:1]


async def called_by_reply(
    engine: Engine, reply: str, speaker: Character, cast: Sequence[Character]
) -> list[Character]:
    """The others to whom a character's reply speaks or turns."""
    named = await _named(engine, Post(reply), cast)
    return [cast[n] for n in named.called if cast[n].key != speaker.key]


async def _meant(
    engine: Engine,
    here: PlaceSettings,
    cast: Sequence[Character],
    messages: Sequence[PlayerMessage],
    post: Post,
    named: Named,
) -> list[Character]:
    """Those whom one player's messages reply to, address, ask all together or follow up."""
    replied_to = await _replied_to(engine, messages)
    asked = [each for key in replied_to for each in cast if each.key == key]
    if named.called:
        return [*asked, *(cast[n] for n in named.called)]
    free = [each for n, each in enumerate(cast) if n not in named.spoken_of]
    manner = await engine.addressees.manner(post)
    if manner.is_to_everyone or any(EVERYONE.search(message.text) for message in messages):
        players = [each for each in free if not each.profile.narrator]
        ranked = await _best_first(engine, here, players, messages[-1].text)
        group = {each.key: each for each in (*asked, *ranked) if not each.profile.narrator}
        return list(group.values())[:MOST_ANSWERS_TO_ALL] or asked
    # A narrator would otherwise cut into every talk, so there a follow-up always counts.
    if _narrators(cast):
        may_follow_up = not manner.is_action
    else:
        may_follow_up = not messages[-1].addressed and here.switch("answer") != "everything"
    if asked or not may_follow_up:
        return asked
    keys = await _followed_up(engine, here, messages[-1])
    return [each for each in free if each.key in keys]


async def _named(engine: Engine, post: Post, cast: Sequence[Character]) -> Named:
    return await engine.addressees.named(post, [each.profile for each in cast])


def _narrators(cast: Sequence[Character]) -> list[Character]:
    return [each for each in cast if each.profile.narrator]


async def _best_first(
    engine: Engine, here: PlaceSettings, cast: Sequence[Character], text: str
) -> list[Character]:
    if len(cast) < 2:
        return list(cast)
    reply = await lines.last_reply(engine.database, here.place)
    spoke_last = reply["character_key"] if reply else None
    (encoding,) = await engine.encoder.texts([text])
    return await engine.speaker_picker.best_first(cast, encoding, spoke_last)


async def _is_for_the_table(engine: Engine, here: PlaceSettings, message: PlayerMessage) -> bool:
    """Whether it is a post in the story, and is not said to another person."""
    sender, quote = message.sender.id, message.quote
    if message.is_roll or _NO_POST.search(message.text) or (quote and quote.forwarded):
        return False
    if _MENTION.search(EVERYONE.sub("", message.text)):
        return False
    # A reply to one's own post or to a roll goes on from it.
    if message.replied_to and not (
        quote and (quote.author.id == sender or hears_bot(here, quote.author))
    ):
        return False
    players = await participants.latest_players(engine.database, here.place.conversation)
    others = [Profile(name=name) for person, name in players if person != sender]
    post = Post(message.text)
    named = await engine.addressees.named(post, others)
    # What is done to a player without a word, such as a shove, still needs an outcome.
    return not named.called or (named.by_gesture and not post.has_speech)


async def _replied_to(engine: Engine, messages: Sequence[PlayerMessage]) -> list[int]:
    """Returns the keys of the characters whose lines the messages reply to."""
    quoted = [await lines.shown_by(engine.database, m.replied_to) for m in messages if m.replied_to]
    return [line.character_key for line in quoted if line and line.character_key]


async def _followed_up(engine: Engine, here: PlaceSettings, message: PlayerMessage) -> list[int]:
    """The character who has just answered the sender, unless they have turned to someone else."""
    if here.switch("follow-up") == "off":
        return []
    if message.replied_to or _MENTION.search(message.text):
        return []
    since = message.said_at - FOLLOW_UP_SECONDS
    reply = await lines.last_reply_to(engine.database, here.place, message.sender.id, since)
    follows = reply and reply.said_at <= message.said_at
    return [reply.character_key] if reply and reply.character_key and follows else []
