"""The memory file: JSON Lines of `text`, and optionally `id`, `speaker` and `time`."""

import re
from typing import Any

from emorag.core.errors import InputError
from emorag.core.importing.formats.limits import (
    MAX_MEMORY_CHARACTERS,
    MAX_MEMORY_FILE_MEMORIES,
    at_most,
    check_lines,
)
from emorag.core.importing.formats.times import dated
from emorag.core.importing.material import Material
from emorag.core.memory.memory import Memory
from emorag.core.text.decoding import Records, Where, json_items, json_lines, parse_json
from emorag.core.text.language import Text
from emorag.core.text.words import excerpt

_ARRAY = re.compile(r"\s*\[\s*[{\]]")
# Each field's own name comes first, then what other programs call it.
_NAMES = {
    "text": ("text", "content", "message"),
    "id": ("id",),
    "speaker": ("speaker", "character", "author"),
    "time": ("time", "date", "timestamp", "datetime", "when", "created_at"),
}
_FIELDS_NAMED = 20


def read_memory_file(text: str, name: str) -> Material:
    if _ARRAY.match(text):
        return read_records(json_items(parse_json(text, name), name), name, None)
    check_lines(text, name)
    return read_records(json_lines(text, name), name, None)


def read_records(records: Records, name: str, speaker: str | None) -> Material:
    spare: set[str] = set()
    lines = ((where, _memory(record, where, spare)) for where, record in records)
    return Material(
        memories=dated(at_most(lines, name, MAX_MEMORY_FILE_MEMORIES)),
        warnings=[Text("--speaker does not apply to a memory file: every line was kept.")]
        * bool(speaker),
        format=Text("a memory file"),
        unused=[
            Text("the field `{field}`", field=excerpt(key, 40))
            for key in sorted(spare)[:_FIELDS_NAMED]
        ],
    )


def _memory(record: Any, where: Where, spare: set[str]) -> Memory:
    """Adds the names of the fields that it does not use to `spare`."""
    if not isinstance(record, dict):
        raise InputError('{place} must be an object such as {{"text": "..."}}.', place=where)
    fields = {key.strip().lower(): value for key, value in record.items() if value is not None}
    text, source_id, speaker, time = (_take(fields, names, where) for names in _NAMES.values())
    if not text:
        raise InputError("{place} has no `text`. Add it, or remove the line.", place=where)
    if len(text) > MAX_MEMORY_CHARACTERS:
        raise InputError(
            "{place} is over {most:,} characters. Split it.",
            place=where,
            most=MAX_MEMORY_CHARACTERS,
        )
    spare.update(fields)
    return Memory(text, speaker, time_label=time, source_id=source_id)


def _take(fields: dict[str, Any], names: tuple[str, ...], where: Where) -> str | None:
    for name in filter(fields.__contains__, names):
        if not isinstance(fields[name], dict | list | bool):
            return str(fields.pop(name)).replace("\0", "").strip() or None
        if name == names[0]:
            raise InputError("{place}: `{field}` must be text.", place=where, field=name)
    return None
