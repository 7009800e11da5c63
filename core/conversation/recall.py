"""Turns a scene into what recall is asked."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from emorag.core.arrays import Floats
from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line, last_player
from emorag.core.memory.encoder import Encoder, joined
from emorag.core.memory.memory import Encoding
from emorag.core.memory.query import Query, Said

_LINES_BEFORE = 8
LINES_READ = _LINES_BEFORE + 2
"""With the message, and the line whose memory may hold the oldest of those before it."""


def query_for(
    character: Character,
    lines: Sequence[Line],
    subject: str,
    encoding: Encoding,
    meanings: Mapping[int, Floats],
) -> Query:
    """For the last of the lines. `meanings` has the vectors of the others' memories, by id."""
    *history, last = lines[-LINES_READ:]
    before = []
    for at, line in enumerate(history):
        # A character's own reply is in the memory of the line that it answers.
        is_reply = line.character_key == character.key and not line.memory_id
        holder = history[at - 1] if at and is_reply else line
        before.append(Said(line.text, meanings.get(holder.memory_id or 0)))
    return Query(
        subject or last.text,
        encoding,
        asker=last_player(lines),
        author=last.author,
        listener=" ".join(character.profile.names),
        before=before[-_LINES_BEFORE:],
    )


async def query_for_unstored(
    encoder: Encoder, character: Character, lines: Sequence[Line]
) -> Query:
    """The same for a scene that was never played. Its lines get the vectors of play."""
    *history, last = lines[-LINES_READ:]
    encodings = await encoder.texts([line.text for line in history])
    meanings: dict[int, Floats] = {}
    for at, (line, encoding) in enumerate(zip(history, encodings, strict=True)):
        if at and line.character_key == character.key != history[at - 1].character_key:
            meanings[at] = joined(encodings[at - 1], encoding).semantic
        else:
            meanings[at + 1], history[at] = encoding.semantic, replace(line, memory_id=at + 1)
    return query_for(character, [*history, last], "", await encoder.query(last.text), meanings)
