"""How much one import may hold."""

import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from emorag.core.errors import InputError
from emorag.core.memory.memory import Memory
from emorag.core.text.decoding import check_size
from emorag.core.text.language import Text
from emorag.core.text.words import excerpt

MAX_MEMORIES = 200_000
MAX_MEMORY_FILE_MEMORIES = 1_000_000
MAX_MEMORY_CHARACTERS = 100_000
MAX_LABEL_CHARACTERS = 1000
MAX_FOLDER_FILES = 20_000
_Item = TypeVar("_Item")


def at_most(
    items: Iterable[_Item], name: str, limit: int = MAX_MEMORIES, unit: str = "memories"
) -> list[_Item]:
    """Stops at the first item too many, so that the rest is never made."""
    taken = list(islice(items, limit + 1))
    if len(taken) > limit:
        values = {"file": name, "most": limit}
        refusals = {
            "memories": Text("{file} has over {most:,} memories. Split it into parts.", **values),
            "messages": Text("{file} has over {most:,} messages. Split it into parts.", **values),
            "lines": Text("{file} has over {most:,} lines. Split it into parts.", **values),
            "rows": Text("{file} has over {most:,} rows. Split it into parts.", **values),
            "files": Text("{file} has over {most:,} files. Split it into parts.", **values),
        }
        raise InputError(refusals[unit])
    return taken


def check_memories(memories: Iterable[Memory], name: str) -> None:
    for memory in memories:
        if max(len(memory.text), len(memory.reply or "")) > MAX_MEMORY_CHARACTERS:
            raise InputError(
                "{file}: the exchange that starts {start!r} has a line "
                "of over {most:,} characters. Shorten or split it.",
                file=name,
                start=excerpt(memory.text[:200], 40),
                most=MAX_MEMORY_CHARACTERS,
            )
        labels = (memory.speaker, memory.time_label, memory.source_id, memory.story)
        for field, label in zip(("speaker", "time", "id", "story"), labels, strict=True):
            if label and len(label) > MAX_LABEL_CHARACTERS:
                raise InputError(
                    "{file}: the exchange that starts {start!r} has a `{field}` "
                    "of over {most:,} characters. Shorten or split it.",
                    file=name,
                    start=excerpt(memory.text[:200], 40),
                    field=field,
                    most=MAX_LABEL_CHARACTERS,
                )


def check_lines(text: str, name: str) -> None:
    """Counting is far quicker than parsing a million lines only to refuse the next."""
    if text.count("\n") >= MAX_MEMORY_FILE_MEMORIES:
        starts = (match.start() for match in re.finditer(r"(?m)^[^\S\n]*+\S", text))
        at_most(starts, name, MAX_MEMORY_FILE_MEMORIES, "lines")


def files_in(folder: Path) -> list[Path]:
    """The visible files, in the order in which people number them."""
    entries = at_most(folder.iterdir(), str(folder), MAX_FOLDER_FILES, "files")
    files = [file for file in entries if file.is_file() and not file.name.startswith(".")]
    check_size(sum(file.stat().st_size for file in files), str(folder))
    return sorted(files, key=lambda f: (re.sub(r"\d+", lambda n: n[0].zfill(12), f.name), f.name))
