"""Turns a story's contents into a file, and reads and checks such a file."""

import bz2
import io
from graphlib import CycleError, TopologicalSorter

from emorag.core.errors import InputError
from emorag.core.importing.formats.limits import (
    MAX_MEMORIES,
)
from emorag.core.importing.stories import earlier
from emorag.core.importing.stories.contents import StoryFile
from emorag.core.text.decoding import decode, parse_json, validated

FORMAT, VERSION = "emorag-story", 4
_FIRST_WITH_RECORDS = 3
MAX_SENT_BYTES = 10 * 2**20
"""The most that Discord takes, so that a file can go to either platform."""
MAX_UNPACKED_BYTES = 64 * 2**20
_MAX_VALUES = 8_000_000
_FIRST_WITH_OWN_TIME = 4
_PACKED = b"BZh"


def write_story(file: StoryFile) -> tuple[bytes, str]:
    """Returns the file and its name's ending. It is packed only if it is too large to send."""
    said = {line.id: line.text for line in file.lines}
    replies = {(e.answers, e.character, e.text): e.id for e in file.lines if e.character}
    short = []
    for each in file.memories:
        reply_line = replies.get((each.line, each.character, each.reply or ""))
        left_out = {
            "text": "" if said.get(each.line or 0) == each.text else each.text,
            "reply": None if reply_line else each.reply,
            "reply_line": reply_line,
        }
        short.append(each.model_copy(update=left_out))
    data = (
        file.model_copy(update={"memories": short}).model_dump_json(exclude_defaults=True).encode()
    )
    readable = len(data) <= MAX_UNPACKED_BYTES and sum(map(data.count, b",[{")) <= _MAX_VALUES
    if readable and file.longest_list <= MAX_MEMORIES:
        if len(data) <= MAX_SENT_BYTES:
            return data, ".json"
        if len(packed := bz2.compress(data)) <= MAX_SENT_BYTES:
            return packed, ".json.bz2"
    raise InputError(
        "That story is too long to send: a file can be {most} MiB, or "
        "{unpacked} MiB before it is packed. The bot's owner can make a backup.",
        most=MAX_SENT_BYTES >> 20,
        unpacked=MAX_UNPACKED_BYTES >> 20,
    )


def read_story(data: bytes, name: str) -> StoryFile:
    record = parse_json(decode(_unpacked(data, name), name), name, _MAX_VALUES)
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(
            "{file} is not from /story export. Cards and chat logs go to /import.", file=name
        )
    if isinstance(version := record.get("version"), int) and version > VERSION:
        raise InputError(
            "{file} is from a newer release. Ask the bot's owner to upgrade.", file=name
        )
    if any(isinstance(part, list) and len(part) > MAX_MEMORIES for part in record.values()):
        raise InputError(
            "{file} has over {most:,} lines, memories or records.", file=name, most=MAX_MEMORIES
        )
    file = validated(StoryFile, record, name)
    said: dict[int | None, str] = {line.id: line.text for line in file.lines}
    if len(said) < len(file.lines) or len({e.id for e in file.memories}) < len(file.memories):
        raise InputError(
            "{file} is damaged: two of its lines or memories have the same id.", file=name
        )
    for each in file.memories:
        each.text = each.text or said.get(each.line, "")
        each.reply = each.reply or said.get(each.reply_line)
        if not (each.text or each.reply):
            raise InputError("{file} is damaged: memory {id} has no text.", file=name, id=each.id)
    if file.version < _FIRST_WITH_RECORDS:
        earlier.convert(file, record, name)
    if file.version < _FIRST_WITH_OWN_TIME and file.real_time:
        # It was written whether or not anyone had chosen it.
        file.real_time = None
    _check_records(file, name)
    return file


def _check_records(file: StoryFile, name: str) -> None:
    """One may name what the file lacks, since an export leaves out what others cannot see."""
    if len({each.id for each in file.records}) < len(file.records):
        raise InputError("{file} is damaged: two of its records have the same id.", file=name)
    try:
        TopologicalSorter({each.id: each.replaces for each in file.records}).prepare()
    except CycleError as error:
        raise InputError(
            "{file} is damaged: record {id} replaces itself.", file=name, id=error.args[1][0]
        ) from None


def _unpacked(data: bytes, name: str) -> bytes:
    if not data.startswith(_PACKED):
        return data
    try:
        with bz2.open(io.BytesIO(data)) as stream:
            data = stream.read(MAX_UNPACKED_BYTES + 1)
    except (OSError, EOFError) as error:
        raise InputError(
            "{file} is damaged or cut short. Export the story again.", file=name
        ) from error
    if len(data) > MAX_UNPACKED_BYTES:
        raise InputError(
            "{file} unpacks to over {most} MiB.", file=name, most=MAX_UNPACKED_BYTES >> 20
        )
    return data
