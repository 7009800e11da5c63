"""The memory file: JSON Lines of `text`, and optionally `id`, `speaker` and `time`."""

from typing import Any

from emorag.core.cast.formats.decoding import parse_json
from emorag.core.cast.formats.times import read_time
from emorag.core.errors import InputError
from emorag.core.memory.memory import Memory

MAX_MEMORY_CHARACTERS = 100_000


def read_memories(text: str, name: str) -> list[Memory]:
    # Not `splitlines`, which also breaks at characters that a JSON string may hold.
    numbered = enumerate(text.split("\n"), start=1)
    lines = [(f"{name}, line {number}", line) for number, line in numbered if line.strip()]
    return [memory_from(parse_json(line, where), where) for where, line in lines]


def memory_from(record: Any, where: str) -> Memory:
    if not isinstance(record, dict):
        raise InputError(f'{where} must be an object such as {{"text": "..."}}.')
    fields = {key.strip().lower(): value for key, value in record.items()}
    text = _scalar(fields, "text", where)
    if not text:
        raise InputError(f"{where} has no `text`. Add it, or remove the line.")
    if len(text) > MAX_MEMORY_CHARACTERS:
        raise InputError(f"{where} is over {MAX_MEMORY_CHARACTERS:,} characters. Split it.")
    time, label = read_time(_scalar(fields, "time", where), where)
    return Memory(
        text,
        speaker=_scalar(fields, "speaker", where),
        time=time,
        time_label=label,
        source_id=_scalar(fields, "id", where),
    )


def _scalar(fields: dict[str, Any], name: str, where: str) -> str | None:
    value = fields.get(name)
    if isinstance(value, dict | list | bool):
        raise InputError(f"{where}: `{name}` must be text.")
    return None if value is None else str(value).replace("\0", "").strip() or None
