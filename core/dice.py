"""Dice as players write them: `2d6+3`, `d20`, `4d6kh3`, `d%`, `4dF`."""

import random
import re
from dataclasses import dataclass

from emorag.core.errors import InputError
from emorag.core.text.language import Text, in_english

MAX_DICE, MAX_SIDES, MAX_TERMS = 100, 1_000_000, 20
_TERM = r"(?:(\d{0,9})[dдкw](\d{1,9}|%|f)(?:(kh|kl|k)(\d{0,9}))?|(\d{1,9}))"
_SIGNED = re.compile(rf"([+-]?)\s*{_TERM}", re.IGNORECASE)
_FORMULA = re.compile(rf"-?{_TERM}(?:\s*[+-]\s*{_TERM})*(?=\Z|[\s#:,])", re.IGNORECASE)
_HOW = Text("Give dice such as 2d6+3, d20 or 4d6kh3.")


@dataclass(frozen=True)
class Roll:
    formula: str
    purpose: str
    """The words that followed the formula."""
    shown: Text
    """Such as `(4, 2) + 3`."""
    total: int

    @property
    def workings(self) -> str:
        """The same, for the story."""
        return in_english(self.shown)


def roll(typed: str, chance: random.Random | None = None) -> Roll:
    """With no formula at its start, the text is the purpose of a d20."""
    typed = typed.strip().replace("−", "-")
    found = _FORMULA.match(typed)
    formula, rest = (found[0], typed[found.end() :]) if found else ("d20", typed)
    # What looks like more of a formula is a slip, and must not pass for a purpose.
    if re.match(r"\s*[-+*/]" if found else r"\S*\d", rest):
        raise InputError(_HOW)
    terms = _SIGNED.findall(formula := f"d{formula}" if formula.isdecimal() else formula)
    count = sum(int(number or 1) for _, number, sides, *_ in terms if sides)
    if not count:
        raise InputError(_HOW)
    if count > MAX_DICE or len(terms) > MAX_TERMS:
        raise InputError(
            "Roll at most {dice} dice, in at most {parts} parts.", dice=MAX_DICE, parts=MAX_TERMS
        )
    parts: list[str | Text] = []
    total = 0
    for sign, *dice, fixed in terms:
        text, value = (fixed, int(fixed)) if fixed else _thrown(chance or random.Random(), *dice)
        parts += [sign, text] if parts else [Text("{sign}{dice}", sign=sign, dice=text)]
        total += -value if sign == "-" else value
    shown = Text("{parts:sentences}", parts=parts)
    return Roll("".join(formula.lower().split()), rest.lstrip(" \t\n#:,"), shown, total)


def _thrown(
    chance: random.Random, count: str, sides: str, keep: str, kept: str
) -> tuple[Text, int]:
    low, high = {"%": (1, 100), "f": (-1, 1)}.get(sides.lower()) or (1, int(sides))
    number, keeping = int(count or 1), int(kept or 1) if keep else int(count or 1)
    if not 1 <= high <= MAX_SIDES or not 1 <= keeping <= number:
        raise InputError(
            "A die has 1 to {most:,} sides, and you can keep only what you roll.", most=MAX_SIDES
        )
    faces = [chance.randint(low, high) for _ in range(number)]
    best = sorted(faces, reverse=keep.lower() != "kl")[:keeping]
    if keep:
        return Text("({faces:list}, keeping {kept:list})", faces=faces, kept=best), sum(best)
    return Text("({faces:list})", faces=faces), sum(best)
