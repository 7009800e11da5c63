"""Reading a reply aloud, in its character's voice and mood."""

import asyncio

from emorag.core.actions.caller import Caller, require_member
from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line
from emorag.core.conversation.reply.aloud import spoken_words
from emorag.core.emotion.mood import Mood
from emorag.core.emotion.vector import EMOTIONS
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError, NotFoundError
from emorag.core.media.sent import is_spoken
from emorag.core.media.sound import Sound
from emorag.core.places.budget import Work, billed_to
from emorag.core.places.place import Place
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.storage.story import lines

# How much faster an emotion makes speech when it is as strong as it gets.
_HASTE = {"joy": 0.15, "fear": 0.3, "surprise": 0.15, "sadness": -0.3, "anger": 0.2}
_SLOWEST, _FASTEST = 0.8, 1.25


async def is_possible(engine: Engine, place: Place, character: Character) -> bool:
    return bool(engine.media.synthesiser and (await engine.settings_at(place)).voice_of(character))


async def is_wanted(engine: Engine, place: Place, character: Character, answered_text: str) -> bool:
    """Whether the character's reply to that line of a player is to be read aloud."""
    if engine.media.synthesiser is None:
        return False
    return _wants(await engine.settings_at(place), character, is_spoken(answered_text))


async def read_aloud(engine: Engine, caller: Caller, reply_id: int) -> Sound:
    """For a reply in the caller's chat, whatever the chat's `speech` setting."""
    here = await require_member(engine, caller)
    if (found := await _reply(engine, here, reply_id)) is None:
        raise NotFoundError("There is no such reply in this chat.")
    if (sound := await _speak(engine, here, *found, caller.person.id)) is None:
        raise NotFoundError("That reply is all action, so there is nothing to read aloud.")
    return sound


async def accompany(
    engine: Engine, place: Place, reply_id: int, payer: str
) -> tuple[Line, Sound] | None:
    """A reply as it stands and its sound, if the chat wants one. Its turn was authorised."""
    here = await engine.settings_at(place)
    if (found := await _reply(engine, here, reply_id)) is None:
        return None
    reply, character = found
    exchange = await lines.by_id(
        engine.database, await lines.same_exchange(engine.database, reply_id)
    )
    by_voice = any(is_spoken(line.text) for line in exchange.values() if not line.character_key)
    if not _wants(here, character, by_voice):
        return None
    sound = await _speak(engine, here, reply, character, payer)
    return (reply, sound) if sound else None


def _wants(here: PlaceSettings, character: Character, by_voice: bool) -> bool:
    when = here.switch("speech")
    return bool(here.voice_of(character)) and (when == "always" or (when == "answer" and by_voice))


async def _reply(
    engine: Engine, here: PlaceSettings, reply_id: int
) -> tuple[Line, Character] | None:
    reply = await lines.reply_in(engine.database, here.place, reply_id)
    if reply is None or reply.character_key is None:
        return None
    character = await engine.characters.with_key(here.place.community, reply.character_key)
    return (reply, character) if character else None


async def _speak(
    engine: Engine, here: PlaceSettings, reply: Line, character: Character, payer: str
) -> Sound | None:
    if (synthesiser := engine.media.synthesiser) is None:
        raise ConflictError("I cannot speak until my owner sets EMORAG_SPEECH_MODEL.")
    if not (voice := here.voice_of(character)):
        raise ConflictError(
            "{character} has no voice yet. An admin can choose one.", character=character.name
        )
    words = await asyncio.to_thread(spoken_words, reply.text, here.switch("style") == "prose")
    if not words:
        return None
    mood = await engine.pipeline.gatherer.mood(here.place, character, (reply.id or 0) + 1)
    with billed_to(here.place.community, payer, work=Work.MEDIA):
        async with engine.ledger.metering():
            return await synthesiser.speak(words, voice, *_delivery(mood))


def _delivery(mood: Mood) -> tuple[str, float]:
    """The manner and the speed."""
    if (felt := mood.in_words()) is None:
        return "", 1
    stirred = dict(zip(EMOTIONS, mood.stirred.tolist(), strict=True))
    speed = 1 + sum(haste * stirred[emotion] for emotion, haste in _HASTE.items())
    return f"Speak as someone who is {felt}.", round(min(max(speed, _SLOWEST), _FASTEST), 2)
