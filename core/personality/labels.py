"""Known personalities in InCharacter's layout, and how close predictions come to them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError

from emorag.core.cast.character import Character, id_from_name
from emorag.core.errors import InputError
from emorag.core.personality.questionnaire import BFI, MBTI, Questionnaire
from emorag.core.personality.results import Reading
from emorag.core.text.decoding import invalid, parse_json, read_text

_KINDS = {"bfi": BFI, "16personalities": MBTI, "mbti": MBTI}


class Label(BaseModel):
    score: float | None = None
    type: Annotated[Literal["H", "L", "X"], BeforeValidator(lambda v: str(v).strip().upper())]


Labels: TypeAlias = Mapping[str, Mapping[str, Mapping[str, Label]]]
"""By character, questionnaire and dimension."""


def read_labels(path: Path, source: str | None) -> Labels:
    data = parse_json(read_text(path), path.name)
    if _depth_of_labels(data) == 4:
        sources = {name.lower(): labels for name, labels in data.items()}
        wanted = (source or ("pdb" if "pdb" in sources else next(iter(sources)))).lower()
        if wanted not in sources:
            raise InputError(
                "{file} has these sources: {names:list}.", file=path.name, names=sources
            )
        data = sources[wanted]
    try:
        labels: Labels = TypeAdapter(Labels).validate_python(data)
    except ValidationError as error:
        raise invalid(path.name, error) from error
    return labels


def _depth_of_labels(data: Any) -> int:
    if not isinstance(data, dict) or not data or "type" in data:
        return 0
    return 1 + max(map(_depth_of_labels, data.values()))


def label_name(labels: Labels, character: Character) -> str | None:
    known = {id_from_name(name) for name in (character.id, *character.profile.names)}
    spellings = {name: (name, re.sub(r"-(en|zh)$", "", name)) for name in labels}
    return next(
        (n for n, forms in spellings.items() if known & set(map(id_from_name, forms))), None
    )


def labels_for(labels: Labels, name: str, questionnaire: Questionnaire) -> dict[str, Label]:
    """By lower-case dimension, without the `X` ones, which no metric counts."""
    return {
        dimension.lower(): label
        for title, dimensions in labels[name].items()
        if _KINDS.get(title.lower(), title.lower()) == questionnaire.kind.lower()
        for dimension, label in dimensions.items()
        if label.type != "X"
    }


@dataclass(frozen=True)
class Metrics:
    acc_dim: float
    acc_full: float
    mse: float | None
    mae: float | None
    characters: int
    missing: int


def measure(cases: Sequence[tuple[Sequence[Reading], Mapping[str, Label]]]) -> Metrics | None:
    """One case per character. A missing score counts as wrong, and has no error to average."""
    right, errors, missing = [], [], 0
    for readings, labels in cases:
        own = []
        for reading in readings:
            dimension, score = reading.dimension, reading.score
            if label := labels.get(dimension.key.lower()):
                missing += score is None
                own.append(
                    score is not None and (score > dimension.midpoint) == (label.type == "H")
                )
                if score is not None and label.score is not None:
                    errors.append((score - label.score) / dimension.span)
        if own:
            right.append(own)
    if not right:
        return None
    return Metrics(
        acc_dim=fmean(hit for own in right for hit in own),
        acc_full=fmean(all(own) for own in right),
        mse=fmean(error**2 for error in errors) if errors else None,
        mae=fmean(map(abs, errors)) if errors else None,
        characters=len(right),
        missing=missing,
    )
