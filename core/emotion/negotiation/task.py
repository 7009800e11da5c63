"""What a negotiation is about. Everything else in this package works for any task."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files

from emorag.core.emotion.vector import EMOTIONS

POSITIVE, NEGATIVE, NEUTRAL = "positive", "negative", "neutral"


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    scores: Mapping[str, float] = field(default_factory=dict)
    """The scales that stand above their lowest value."""


@dataclass(frozen=True)
class Task:
    name: str
    question: str
    labels: tuple[str, ...]
    specimen: Example
    specimen_reason: str
    """Shows a model how short the reasoning for a demonstration should be."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    scales: tuple[str, ...] = ()
    """What an answer scores from 1 to 10, besides choosing a label."""
    answer_tokens: int = 120

    def shipped_examples(self) -> list[Example]:
        """Model-written and model-labelled."""
        file = files("emorag.core.emotion.negotiation") / "examples" / f"{self.name}.jsonl"
        return [Example(**json.loads(line)) for line in file.read_text("utf-8").splitlines()]


SENTIMENT = Task(
    "sentiment",
    "Is the sentiment of the text positive or negative?",
    (POSITIVE, NEGATIVE),
    Example("The soup was cold.", NEGATIVE),
    "It complains about cold soup.",
)
EMOTION = Task(
    "emotion",
    f"What does the speaker of the text feel most: {', '.join(EMOTIONS)} or {NEUTRAL}?",
    (*EMOTIONS, NEUTRAL),
    Example("Don't leave me alone in here!", "fear"),
    "The speaker begs not to be left alone.",
    synonyms={
        "happy": "joy",
        "happiness": "joy",
        "joyful": "joy",
        "trust": "acceptance",
        "afraid": "fear",
        "fearful": "fear",
        "surprised": "surprise",
        "sad": "sadness",
        "disgusted": "disgust",
        "angry": "anger",
    },
    scales=EMOTIONS,
    answer_tokens=200,
)
