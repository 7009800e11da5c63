"""SRT and WebVTT subtitles."""

import html
import re
from itertools import groupby

from emorag.core.importing.formats.dialogue import script_material
from emorag.core.importing.formats.paragraphs import unwrapped
from emorag.core.importing.formats.prose import read_prose
from emorag.core.importing.formats.script import is_name
from emorag.core.importing.material import Material
from emorag.core.memory.memory import Memory
from emorag.core.text.language import Text

_TIME = r"(?:\d{1,3}:)?\d\d?:\d\d(?:[,.]\d{1,3})?"
# A cue's number may follow the cue before it with no blank line between them.
_TIMING = re.compile(rf"(?m)^(?: *+\d++ *+\n++)? *+{_TIME} *--> *{_TIME}[^\n]*")
_VOICE = re.compile(r"<v(?:\.[\w.-]+)? ([^<>\n]{1,60})>")
_STYLE = re.compile(r"</?(?:[biuvc]|font|lang|ruby|rt|\d+:)\b[^<>\n]{0,200}>|\{\\[^{}\n]{0,200}\}")


def read_subtitles(text: str, name: str, speaker: str | None) -> Material | None:
    if not _TIMING.search(text, 0, 5000):
        return None
    # After a blank line come WebVTT's notes and the next cue's name.
    cues = (cue.lstrip("\n").partition("\n\n")[0] for cue in _TIMING.split(text)[1:])
    lines = [line for cue in cues for line in _lines(cue)]
    if lines and sum(bool(line.speaker) for line in lines) >= 0.75 * len(lines):
        material = script_material([lines], name, speaker, Text("subtitles with speakers"))
    else:
        # Automatic captions show each line again as the next one rolls in.
        rows = groupby(row for line in lines for row in line.spoken.split("\n"))
        material = read_prose("\n".join(row for row, _ in rows), name, speaker)
        material.format = Text("subtitles")
    material.unused.append(Text("the time codes"))
    return material


def _lines(cue: str) -> list[Memory]:
    turns: list[tuple[str | None, list[str]]] = []
    for row in html.unescape(_STYLE.sub("", _VOICE.sub(r"\1: ", cue))).split("\n"):
        who, colon, said = row.strip().removeprefix("-").strip().partition(": ")
        if colon and is_name(who):
            turns.append((who, [said.strip()]))
        elif who and turns:
            turns[-1][1].append(row.strip())
        elif who:
            turns.append((None, [row.strip()]))
    return [Memory(unwrapped(rows) if who else "\n".join(rows), who) for who, rows in turns]
