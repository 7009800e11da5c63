"""A whisper, which one character witnesses and which stays in a scope of its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from emorag.core.actions.caller import Caller, check_text, require_player
from emorag.core.actions.play import hearing, turns
from emorag.core.cast.character import Character
from emorag.core.cast.name_forms import is_part_of, phrase, whole_names
from emorag.core.conversation.message import PlayerMessage
from emorag.core.conversation.turn import Turn
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError, InputError, NotFoundError
from emorag.core.places.place import Place

_MOST_WORDS_IN_A_NAME = 8


@dataclass(frozen=True)
class Whispered:
    to: Character
    typed: str
    message: PlayerMessage


async def checked(
    engine: Engine, caller: Caller, name: str, text: str, message_id: str, name_runs_on: bool
) -> Whispered:
    """With `name_runs_on`, the first words of the text may be the rest of the name."""
    cast = await (await require_player(engine, caller)).cast()
    if name_runs_on:
        name, text = _longest_name(cast, name, text)
    to = _one_of(cast, name)
    await check_text(engine, text, hearing.MAX_MESSAGE_CHARACTERS)
    message = hearing.typed_by(caller.person, text)
    if not message.text:
        raise InputError("Write something first.")
    return Whispered(to, text, replace(message, id=message_id))


async def compose(
    engine: Engine, place: Place, whispered: Whispered, on_reply: turns.OnReply | None = None
) -> Turn:
    """Store it as any other turn."""
    to, person = whispered.to, whispered.message.sender.id
    heard = await hearing.hear(engine, place, [whispered.message])
    if to.key not in heard.scene.witnesses:
        raise ConflictError("That character has left the scene.")
    said = [replace(line, is_whisper=True) for line in heard.lines]
    scene = heard.scene.between(person, to)
    return await turns.write_reply(
        engine, scene, to, person, on_reply, said=said, asides=heard.asides
    )


def _longest_name(cast: Sequence[Character], first: str, text: str) -> tuple[str, str]:
    names = {name for each in cast for name in whole_names(each.profile)}
    words = list(re.finditer(r"\S+", text))[:_MOST_WORDS_IN_A_NAME]
    for word in reversed(words):
        name = f"{first} {text[: word.end()]}"
        # An asterisk or a dash after the name is part of the whisper.
        if phrase(word[0]) and phrase(name) in names:
            return name, text[word.end() :].strip()
    return first, text


def _one_of(cast: Sequence[Character], name: str) -> Character:
    """A secret must not reach the wrong one, so a name that fits two is refused."""
    typed = phrase(name)
    fitting = (
        [each for each in cast if each.id == name.casefold()]
        or [each for each in cast if typed and typed in whole_names(each.profile)]
        or [each for each in cast if is_part_of(typed, whole_names(each.profile))]
    )
    if len(fitting) != 1:
        raise NotFoundError(
            "Start with the one who is to hear it. Present: {names:list}.",
            names=[f"{each.id} ({each.name})" for each in cast],
        )
    return fitting[0]
