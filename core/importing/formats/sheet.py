"""A character sheet as people post them: lines such as `Name: Ivy` and `Age: 54`."""

import re
from collections import Counter

from emorag.core.errors import InputError
from emorag.core.importing.formats.cards.dialects import standard_name
from emorag.core.importing.formats.cards.fields import TEXTS, spelling

MAX_SHEET_CHARACTERS = 20_000
_LABELLED = re.compile(
    r"[\s>#*_•-]*+(?P<label>[^\W\d_][\w /&'’()-]{0,30}?)[*_]*+ ?[:：](?:\*\*|__)?(?!//)(?P<text>.*)"
)
_HEADING = re.compile(r"(?:#+ |\*\*|\[)(?P<label>[\w ]{1,30})(?:\*\*|\])?(?P<text>)")
_NAME = re.compile("nombre|nome?|имя|姓名|名字|名前")
_TRAIT = re.compile(
    "age|gender|sex|pronouns|species|race|class|occupation|job|role|height|appearance|looks"
    "|likes|dislikes|traits|history|edad|âge|idade|alter|возраст|年龄|年齢|性别|性格"
)
_FIELDS = (*TEXTS, "aliases", "language")
# A title may stand above the first label.
_MOST_LINES_ABOVE = 2


def sheet_fields(text: str, name: str) -> dict[str, str] | None:
    """Each label's text, or None if this is not a sheet."""
    if len(text) > MAX_SHEET_CHARACTERS:
        return None
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in text.strip().split("\n"):
        found = _LABELLED.fullmatch(line.rstrip()) or _HEADING.fullmatch(line.rstrip())
        label = found["label"].strip() if found else ""
        label = "name" if _NAME.fullmatch(spelling(label)) else label
        # Examples are dialogue, whose speakers look like labels.
        is_open = len(sections) > 1 and standard_name(sections[-1][0]) != "mes_example"
        if found and (_is_known(label) or (is_open and found.re is _LABELLED)):
            sections.append((label, [found["text"]]))
        else:
            sections[-1][1].append(line)
    (_, above), *labelled = sections
    labels = Counter(label for label, _ in labelled)
    names = [label for label, _ in labelled if standard_name(label) == "name"]
    spoken = sum(count for label, count in labels.items() if count > 1 and not _is_known(label))
    if (
        not names
        or sum(map(_is_known, labels)) < 2
        or 2 * spoken > len(labelled)
        or sum(map(bool, above)) > _MOST_LINES_ABOVE
    ):
        return None
    if len(names) > len(set(names)):
        raise InputError(
            "{file} describes several characters. Give each a file of its own.", file=name
        )
    fields: dict[str, str] = {}
    for label, lines in labelled:
        fields[label] = f"{fields.get(label, '')}\n{_joined(lines)}".strip()
    # What follows the name's own line is about the character.
    fields[names[0]], _, below = fields[names[0]].partition("\n")
    loose = "\n".join([*(line for line in above if not line.startswith("#")), below]).strip()
    return fields | {"bio ": loose} if loose else fields


def _is_known(label: str) -> bool:
    return standard_name(label) in _FIELDS or bool(_TRAIT.fullmatch(spelling(label)))


def _joined(lines: list[str]) -> str:
    """`|` and `>` open a block in YAML, which people also save as plain text."""
    opening = [] if lines[0].strip() in ("|", "|-", ">", ">-") else lines[:1]
    text = "\n".join(line.strip() for line in (*opening, *lines[1:])).strip()
    return text[1:-1] if re.fullmatch(r'"[^"]*"', text) else text
