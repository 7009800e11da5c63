"""Reads texts with their sentiment from a table or JSON Lines, as people save them."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from emorag.core.emotion.negotiation.task import NEGATIVE, POSITIVE, Example
from emorag.core.errors import InputError
from emorag.core.text.decoding import parse_json, read_text
from emorag.core.text.words import excerpt, fold

log = logging.getLogger(__name__)

_LABELS = {
    **dict.fromkeys((POSITIVE, "pos", "1", "+1"), POSITIVE),
    **dict.fromkeys((NEGATIVE, "neg", "0", "-1"), NEGATIVE),
}
# The most telling first, for a file that has more than one of them.
_LABEL_NAMES = ("label", "sentiment", "polarity", "class", "target")
_TEXT_NAMES = ("text", "text_a", "sentence", "review", "tweet", "comment", "content", "phrase")
_SEPARATORS = "\t,;|"
# With the space, so that a spreadsheet's #N/A is reported rather than skipped.
_COMMENT = ("# ", "//", "```")
_EXAMPLE = '{"text": "…", "label": "positive"}'


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class _Entry(NamedTuple):
    where: str
    text: str
    label: str


def read_labelled(path: Path) -> list[Example]:
    text, name = read_text(path), path.name
    opening = "".join(line for line in text.split("\n") if not line.startswith(_COMMENT))
    is_json = re.match(r'\s*(\[\s*)?\{\s*"', opening)
    entries = _from_json(text, name) if is_json else _from_table(text, name)
    for entry in entries:
        if _spelling(entry.label) not in _LABELS:
            raise InputError(
                "{where}: the label {label!r} is not positive, negative, 1 or 0. "
                "Correct it or remove it.",
                where=entry.where,
                label=excerpt(entry.label, 30),
            )
        if not entry.text:
            raise InputError("{where}: the text is empty.", where=entry.where)
    if {"0", "-1"} <= {_spelling(entry.label) for entry in entries}:
        raise InputError(
            "{file} has both -1 and 0, so 0 may mean neutral. Use two labels only.", file=name
        )
    return [Example(entry.text, _LABELS[_spelling(entry.label)]) for entry in entries]


def _spelling(label: str) -> str:
    """Spreadsheets and data frames write 1 as 1.0, 1,00, 1.0E+00 or '1."""
    return re.sub(
        r"(?<=\d)([.,]0+)?(e\+?0+)?$", "", fold(label).strip("'\" ").rstrip(".").replace("−", "-")
    )


def _column(names: Sequence[str], wanted: Sequence[str]) -> int | None:
    tidy = [re.sub(r"[\s-]+", "_", name.strip("#*: ").lower()).removesuffix("s") for name in names]
    known = (name.removesuffix("s") for name in wanted)
    return next((tidy.index(name) for name in known if name in tidy), None)


def _from_json(text: str, name: str) -> list[_Entry]:
    if text.lstrip().startswith("["):
        records = {
            f"{name}, item {n}": item for n, item in enumerate(parse_json(text, name), start=1)
        }
    else:
        records = {
            f"{name}, line {n}": parse_json(line, f"{name}, line {n},")
            for n, line in enumerate(text.split("\n"), start=1)
            if line.strip() and not line.startswith(_COMMENT)
        }
    entries = []
    for where, record in records.items():
        keys = list(record) if isinstance(record, dict) else []
        said, label = _column(keys, _TEXT_NAMES), _column(keys, _LABEL_NAMES)
        if said is None or label is None or not isinstance(record[keys[said]], str):
            raise InputError("{where}: write it as {example}.", where=where, example=_EXAMPLE)
        entries.append(_Entry(where, record[keys[said]].strip(), str(record[keys[label]])))
    return entries


def _from_table(text: str, name: str) -> list[_Entry]:
    readings = [_rows(text, separator) for separator in _SEPARATORS]
    rows = max(readings, key=lambda reading: sum(map(_has_label, reading)))
    start = next((index for index, row in enumerate(rows) if _has_label(row)), None)
    if start is None:
        raise InputError(
            "{file} has no labelled texts. Give each line a text and a label (positive, "
            "negative, 1 or 0), with a tab or a comma between them.",
            file=name,
        )
    # The header is looked for past the first label too, since a title may hold a number.
    header = next((row for row in rows[: start + 5] if _is_header(row)), None)
    if header:
        body = [row for row in rows if row.line > header.line and row.cells != header.cells]
    else:
        body = rows[start:]
        for row in rows[:start]:
            log.warning("%s, line %d has no label; taking it for a heading.", name, row.line)
    body = [row for row in body if _has_label(row) or not row.cell(0).startswith(_COMMENT)]
    if not body:
        raise InputError("{file} has nothing under its header.", file=name)
    said, label = _columns(header.cells if header else [], body, name)
    usual = Counter(len(row.cells) for row in body).most_common(1)[0][0]
    for row in body:
        if len(row.cells) > (len(header.cells) if header else usual):
            raise InputError(
                "{file}, line {line} has too many columns. "
                "Put double quotes around a text that holds the separator.",
                file=name,
                line=row.line,
            )
    return [_Entry(f"{name}, line {row.line}", row.cell(said), row.cell(label)) for row in body]


def _rows(text: str, separator: str) -> list[_Row]:
    # Tab-separated corpora quote nothing, so there a quotation mark may just be part of a text.
    try:
        rows = _quoted_rows(text, separator, strict=separator == "\t")
        if separator != "\t" or not any("\t" in c and "\n" in c for r in rows for c in r.cells):
            return rows
    except csv.Error:
        pass
    lines = enumerate(text.split("\n"), start=1)
    return [row for n, line in lines if (row := _tidy(n, line.split(separator))).cells]


def _quoted_rows(text: str, separator: str, strict: bool) -> list[_Row]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    return [row for cells in reader if (row := _tidy(reader.line_num, cells)).cells]


def _tidy(line: int, cells: Sequence[str]) -> _Row:
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return _Row(line, stripped)


def _has_label(row: _Row) -> bool:
    return sum(map(bool, row.cells)) > 1 and any(_spelling(c) in _LABELS for c in row.cells)


def _is_header(row: _Row) -> bool:
    named = _column(row.cells, _LABEL_NAMES + _TEXT_NAMES) is not None
    return named and sum(map(bool, row.cells)) > 1 and not _has_label(row)


def _columns(header: Sequence[str], body: Sequence[_Row], name: str) -> tuple[int, int]:
    """The text's column and the label's: by name, or else the only one that looks the part."""
    columns = {i: [row.cell(i) for row in body] for i in range(max(len(r.cells) for r in body))}

    def only(what: str, candidates: Sequence[int]) -> int:
        if len(candidates) != 1:
            raise InputError(
                "Cannot tell which column of {file} is the {column}. "
                "Add a header row that names the columns `text` and `label`.",
                file=name,
                column=what,
            )
        return candidates[0]

    def most(matches: Sequence[bool]) -> bool:
        return 2 * sum(matches) > len(matches)

    label = _column(header, _LABEL_NAMES)
    if label is None:
        like = [i for i, cells in columns.items() if most([_spelling(c) in _LABELS for c in cells])]
        label = only("label", like)
    said = _column(header, _TEXT_NAMES)
    if said is None:
        like = [
            i for i, cells in columns.items() if most([any(map(str.isalpha, c)) for c in cells])
        ]
        said = only("text", [i for i in like if i != label])
    return said, label
