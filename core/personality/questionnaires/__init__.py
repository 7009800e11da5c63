"""The project's own questionnaires."""

import tomllib
from functools import cache
from importlib.resources import files

from emorag.core.personality.questionnaire import Dimension, Item, Questionnaire


@cache
def built_in(kind: str) -> Questionnaire:
    """`bfi` or `mbti`, in full."""
    tables = tomllib.loads((files(__name__) / f"{kind}.toml").read_text("utf-8"))["dimensions"]
    dimensions: list[Dimension] = []
    items: list[Item] = []
    for table in tables:
        items.extend(Item(dimension=table["key"], **item) for item in table.pop("items"))
        dimensions.append(Dimension(**table))
    return Questionnaire(kind, kind, tuple(dimensions), tuple(items))
