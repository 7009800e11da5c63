"""The face that a character shows with a reply, whichever take or words it has by now."""

from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.arrays import Floats
from emorag.core.cast.character import Character
from emorag.core.cast.expressions import FEELING_OF, REPLIES_THAT_COUNT, shown_after
from emorag.core.cast.sprite_store import Format, Sprites
from emorag.core.conversation.turn import Turn
from emorag.core.emotion.local import answering
from emorag.core.engine import Engine
from emorag.core.places.place import Place
from emorag.core.storage.people.context import located
from emorag.core.storage.story import lines


@dataclass(frozen=True)
class Face:
    name: str
    """The sprite's label, such as `fear`."""
    key: str
    """The same for the same picture, and safe in a file's name."""
    changed: bool
    """Whether the character's previous reply here had another picture, or there was none."""

    @property
    def feeling(self) -> str:
        return FEELING_OF[self.name]


def emotion_of(turn: Turn) -> Floats:
    """What is stored with the reply: its own feeling, with a share of the line that it answers."""
    return answering(turn.of_reply.emotion, turn.of_query.emotion)


async def face_for(
    engine: Engine, place: Place, character: Character, emotion: Floats, replaces: int | None = None
) -> Face | None:
    """For a reply that is about to be stored. `emotion` is `emotion_of` its turn."""
    if not (sprites := await engine.characters.sprites.of(character)):
        return None
    return _face(sprites, [*await _replies(engine, place, character, replaces), emotion])


async def present_face(engine: Engine, place: Place, character: Character) -> Face | None:
    """That of the latest stored reply, or the neutral one before any."""
    if not (sprites := await engine.characters.sprites.of(character)):
        return None
    return _face(sprites, await _replies(engine, place, character))


async def picture(
    engine: Engine,
    owner: str,
    character_id: str,
    key: str,
    format: Format,
    within: int,
    only_head: bool = False,
) -> bytes | None:
    """No side is over `within` pixels. None if the sprite is gone or cannot be decoded."""
    store = engine.characters
    character = await store.with_id(owner, character_id)
    return (
        await store.sprites.drawn(character, key, format, within, only_head) if character else None
    )


async def _replies(
    engine: Engine, place: Place, character: Character, before: int | None = None
) -> list[Floats]:
    place = await located(engine.database, place)
    # One more than count, so that the previous face comes out as it did in its own turn.
    felt = await lines.feelings(
        engine.database, place, character.key, REPLIES_THAT_COUNT + 1, before
    )
    return [each.scores for each in felt]


def _face(sprites: Sprites, replies: Sequence[Floats]) -> Face | None:
    def shown(after: Sequence[Floats]) -> tuple[str, str] | None:
        label, draw = shown_after(after, sprites)
        return (label, sprites[label][draw % len(sprites[label])].key) if label else None

    now, before = shown(replies), shown(replies[:-1]) if len(replies) > 1 else None
    return Face(*now, changed=before is None or before[1] != now[1]) if now else None


async def reply_face(
    engine: Engine, place: Place, reply_id: int, within: int, is_sticker: bool
) -> tuple[str, bytes] | None:
    """The picture's key and a WebP. The reply's turn was authorised.

    A sticker is whole, and comes only when the face has changed. A thumbnail shows the head.
    """
    place = await located(engine.database, place)
    reply = await lines.reply_in(engine.database, place, reply_id)
    if reply is None or reply.character_key is None:
        return None
    character = await engine.characters.with_key(place.community, reply.character_key)
    felt = await lines.feelings(engine.database, place, reply.character_key, 1, reply_id + 1)
    if character is None or not felt:
        return None
    face = await face_for(engine, place, character, felt[0].scores, reply_id)
    if face is None or (is_sticker and not face.changed):
        return None
    webp = await picture(
        engine, character.owner, character.id, face.key, "webp", within, not is_sticker
    )
    return (face.key, webp) if webp else None
