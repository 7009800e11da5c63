"""Finds a questionnaire by name, or reads one from a file in InCharacter's JSON layout."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from emorag.core.errors import InputError
from emorag.core.personality.questionnaire import BFI, MBTI, Dimension, Item, Questionnaire
from emorag.core.personality.questionnaires import built_in
from emorag.core.text.decoding import decode, invalid, parse_json, read_bytes
from emorag.core.text.language import Text
from emorag.core.text.words import tidy_name

BUILT_IN = (BFI, MBTI, f"{BFI}-short", f"{MBTI}-short")
MAX_FILE_BYTES = 2 * 2**20
MAX_QUESTIONS = 1000
MAX_QUESTION_CHARACTERS = 1000
_SHORT_FORM = 4
_SPELLINGS = {"extroversion": "extraversion", "openness to experience": "openness"}


class _Layout(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)


class _Question(_Layout):
    # Some instruments have filler questions, which belong to no dimension.
    dimension: str | None = Field(max_length=100)
    category: str | None = None
    rewritten_en: str | None = Field(None, max_length=MAX_QUESTION_CHARACTERS)
    rewritten_zh: str | None = Field(None, max_length=MAX_QUESTION_CHARACTERS)


class _Prompts(_Layout):
    dim_desc: dict[str, str] = {}


class _File(_Layout):
    name: str = Field("", max_length=100)
    range: tuple[FiniteFloat, FiniteFloat] | None = None
    questions: dict[str, _Question] = Field(max_length=MAX_QUESTIONS)
    prompts: _Prompts = _Prompts()


def load_questionnaire(name_or_path: str) -> Questionnaire:
    if (name := name_or_path.strip().lower()) in BUILT_IN:
        kind, _, short = name.partition("-")
        return built_in(kind).short() if short else built_in(kind)
    path = _existing(name_or_path)
    file = _read(path)
    dimensions: dict[str, Dimension] = {}
    items = []
    for number, question in file.questions.items():
        if question.dimension:
            dimension = _own(question.dimension) or _foreign(question.dimension, file, path)
            dimensions[dimension.key] = dimension
            items.append(_item(number, question, dimension, path))
    if not items:
        raise InputError("{file} has no questions with a `dimension`.", file=path.name)
    name = tidy_name(file.name or path.stem)
    for kind in (BFI, MBTI):
        if set(dimensions.values()) == set(built_in(kind).dimensions):
            return Questionnaire(name, kind, built_in(kind).dimensions, _mark_short_form(items))
    # A file that only calls itself `bfi` must not pass for one with the five traits.
    kind = f"{name}-custom" if name.lower() in BUILT_IN else name
    return Questionnaire(name, kind, tuple(dimensions.values()), _mark_short_form(items))


def _existing(typed: str) -> Path:
    try:
        if (path := Path(typed).expanduser()).is_file():
            return path
    except (OSError, RuntimeError):
        pass  # The name is too long for a file, or starts with an unknown `~user`.
    raise InputError(
        "There is no questionnaire `{typed}`. "
        "Use {names:list}, or the path of a file in InCharacter's JSON layout.",
        typed=typed,
        names=BUILT_IN,
    )


def _read(path: Path) -> _File:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            "{file} is over {most} MiB: not a questionnaire.",
            file=path.name,
            most=MAX_FILE_BYTES >> 20,
        )
    content = parse_json(decode(read_bytes(path), path.name), path.name)
    if not isinstance(content, dict):
        raise InputError("{file} should be a JSON object with `questions`.", file=path.name)
    try:
        return _File.model_validate(content)
    except ValidationError as error:
        raise invalid(path.name, error) from error


def _own(name: str) -> Dimension | None:
    """Ours of that name, so that scores compare whoever wrote the questions."""
    key = _SPELLINGS.get(name.lower(), name.lower())
    for dimension in (*built_in(BFI).dimensions, *built_in(MBTI).dimensions):
        if sorted(key.split("/")) == sorted(dimension.key.lower().split("/")):
            return dimension
    return None


def _foreign(name: str, file: _File, path: Path) -> Dimension:
    if not (description := file.prompts.dim_desc.get(name)):
        raise InputError(
            "{file}: describe the dimension `{name}` in `prompts.dim_desc`.",
            file=path.name,
            name=name,
        )
    if file.range is None or file.range[0] >= file.range[1]:
        raise InputError(
            "{file}: `range` should be the lowest score, then the highest.", file=path.name
        )
    return Dimension(name, f"low {name}", f"high {name}", description, *file.range)


def _item(number: str, question: _Question, dimension: Dimension, path: Path) -> Item:
    where = Text("{file}, question {number}", file=path.name, number=number)
    written = {"en": question.rewritten_en, "zh": question.rewritten_zh}
    if not (texts := {language: text for language, text in written.items() if text}):
        raise InputError(
            "{where}: give its open form in `rewritten_en` or `rewritten_zh`.", where=where
        )
    leanings = {"positive": True, "negative": False}
    if dimension.is_axis:
        first, _, second = dimension.key.lower().partition("/")
        leanings |= {first: True, second: False}
    if (keyed_high := leanings.get((question.category or "positive").lower())) is None:
        raise InputError(
            "{where}: `category` should be one of {names:list}.", where=where, names=leanings
        )
    return Item(number, dimension.key, texts, keyed_high)


def _mark_short_form(items: list[Item]) -> tuple[Item, ...]:
    """The first few of each dimension, as evenly keyed as the file allows."""
    seen: Counter[tuple[str, bool]] = Counter()
    turn = {}
    for item in items:
        seen[item.dimension, item.keyed_high] += 1
        turn[item.id] = seen[item.dimension, item.keyed_high]
    taken: Counter[str] = Counter()
    short = {}
    for item in sorted(items, key=lambda item: turn[item.id]):
        taken[item.dimension] += 1
        short[item.id] = taken[item.dimension] <= _SHORT_FORM
    return tuple(replace(item, in_short_form=short[item.id]) for item in items)
