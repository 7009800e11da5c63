"""Turns scenes of spoken lines into memories."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from emorag.core.cast.character import id_from_name
from emorag.core.importing.formats.limits import at_most
from emorag.core.importing.formats.speakers import choose
from emorag.core.importing.material import Material
from emorag.core.memory.memory import Memory
from emorag.core.text.language import Count, Text
from emorag.core.text.words import fold

Scene = list[Memory]
"""One memory a line. A line with no speaker is narration or a stage direction."""
_LABELLED = re.compile(r"([^:：]{0,60})[:：](.*)")


def labelled_lines(text: str) -> Scene:
    """For data sets, where whatever stands before a line's first colon is its speaker."""
    pairs = (
        match.groups() if (match := _LABELLED.match(line)) else ("", line)
        for line in text.replace("\0", "").split("\n")
    )
    return [Memory(said.strip(), who.strip() or None) for who, said in pairs if said.strip()]


def exchanges(scene: Scene, character: str) -> Iterator[Memory]:
    """Each of the character's lines, with the line that it answers."""
    wanted = fold(character)
    cue: Memory | None = None
    for line in scene:
        if fold(line.speaker or "") == wanted:
            dated = line if line.date or not cue else cue
            yield (
                replace(dated, text=cue.text, speaker=cue.speaker, reply=line.text) if cue else line
            )
            cue = None
        elif line.speaker or not (cue and cue.speaker):
            # A stage direction does not come between a question and its answer.
            cue = line


def as_story(memories: Iterable[Memory]) -> list[Memory]:
    scene = list(memories)
    content = repr([(memory.spoken, memory.reply) for memory in scene])
    story = f"scene:{hashlib.sha256(content.encode()).hexdigest()[:16]}"
    return [replace(memory, story=story) for memory in scene]


def without_repeats(scenes: Iterable[Iterable[Memory]]) -> list[Memory]:
    first: dict[tuple[str, str | None], Memory] = {}
    for scene in scenes:
        for memory in as_story(scene):
            first.setdefault((memory.spoken, memory.reply), memory)
    return list(first.values())


def memories_of(character: str, memories: list[Memory], kind: Text) -> Material:
    return Material(None, memories, id_from_name(character), name=character, format=kind)


def script_material(
    scenes: Sequence[Scene], name: str, speaker: str | None, kind: Text
) -> Material:
    material = Material(format=kind)
    if speaker:
        lines = [line.speaker for scene in scenes for line in scene]
        material = memories_of(choose(speaker, lines, name), [], kind)
        scenes = [list(exchanges(scene, material.name)) for scene in scenes]
        if rest := len(lines) - sum(1 + bool(one.reply) for scene in scenes for one in scene):
            material.unused.append(
                Count(
                    "{count} line that {character} neither says nor answers",
                    "{count} lines that {character} neither says nor answers",
                    rest,
                    character=material.name,
                )
            )
    for scene in scenes:
        material.memories += as_story(scene) if len(scenes) > 1 else scene
    at_most(material.memories, name)
    return material
