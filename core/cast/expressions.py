"""Which sprite a feeling shows. It is worked out from the replies that stand, and never stored."""

import zlib
from collections.abc import Collection, Iterable, Sequence

import regex

from emorag.core.arrays import Floats
from emorag.core.emotion.vector import EMOTIONS, NEUTRAL, NOTICEABLE

MILD, PLAIN, STRONG = STRENGTHS = range(3)
LABELS = {
    "joy": ("amusement relief smile", "joy happy pride", ""),
    "acceptance": ("approval", "acceptance caring gratitude admiration", "love"),
    "fear": ("nervousness nervous embarrassment embarrassed", "fear scared afraid", ""),
    "surprise": ("realization confusion confused", "surprise surprised", "shocked"),
    "sadness": ("disappointment remorse", "sadness sad", "grief crying"),
    "disgust": ("disapproval", "disgust disgusted", ""),
    "anger": ("annoyance annoyed", "anger angry", ""),
    "anticipation": ("curiosity curious", "anticipation optimism desire", "excitement excited"),
    NEUTRAL: ("", "neutral default normal", ""),
}
"""For each strength, the labels that can show it, the best first."""
FEELING_OF = {
    label: feeling for feeling, strengths in LABELS.items() for label in " ".join(strengths).split()
}
REPLIES_THAT_COUNT = 100

_NEAREST = {
    MILD: (MILD, PLAIN, STRONG),
    PLAIN: (PLAIN, MILD, STRONG),
    STRONG: (STRONG, PLAIN, MILD),
}
_ALIKE = {"joy": "acceptance", "acceptance": "joy", "anger": "disgust", "disgust": "anger"}
_CALMEST_FIRST = (
    NEUTRAL,
    "acceptance",
    "anticipation",
    "joy",
    "surprise",
    "sadness",
    "fear",
    "disgust",
    "anger",
)
_STARTS_AT = (NOTICEABLE, 4.0, 7.5)
# A face stays until the scores are this far past the point at which it would have appeared.
_MARGIN = 0.5
_LABEL_LENGTH = 40


def label_of(name: str) -> str:
    """`joy` of `Joy-2.png`, `joy.expressive` or `Ivy_joy`. It is safe in a file's name."""
    text = name[:200].lower()
    first = found[0][:_LABEL_LENGTH] if (found := regex.search(r"\w+", text)) else "unnamed"
    words = [first, *reversed(regex.findall(r"\p{L}+", text))]
    return next((word for word in words if word in FEELING_OF), first)


def usable(labels: Iterable[str]) -> list[str]:
    return sorted(FEELING_OF.keys() & labels)


def label_for(feeling: str, strength: int, labels: Collection[str]) -> str | None:
    """The nearest of the labels. None if no feeling has any of them."""
    wanted = [(each, strength) for each in (feeling, _ALIKE.get(feeling)) if each]
    return next(
        (
            label
            for each, aim in (*wanted, *((each, MILD) for each in _CALMEST_FIRST))
            for near in _NEAREST[aim]
            for label in LABELS[each][near].split()
            if label in labels
        ),
        None,
    )


def shown_after(replies: Sequence[Floats], labels: Collection[str]) -> tuple[str | None, int]:
    """The last reply's label, and a number that picks its variant and lasts as long as it does."""
    state, draw = (NEUTRAL, PLAIN), 0
    label = label_for(*state, labels)
    for number, scores in enumerate(replies[-REPLIES_THAT_COUNT:]):
        before, state = state, _next(*state, dict(zip(EMOTIONS, scores.tolist(), strict=True)))
        if state != before and (new := label_for(*state, labels)) != label:
            # The oldest reply that counts is another one at each turn, so it must not choose.
            label, draw = new, number and zlib.crc32(scores.astype("<f4").tobytes())
    return label, draw


def _next(feeling: str, strength: int, scores: dict[str, float]) -> tuple[str, int]:
    leader = max(scores, key=scores.__getitem__)
    held = scores.get(feeling, 0.0)
    if held >= max(scores[leader], NOTICEABLE) - _MARGIN:
        return feeling, min(max(strength, _strength(held - _MARGIN)), _strength(held + _MARGIN))
    if scores[leader] < NOTICEABLE + _MARGIN:
        return NEUTRAL, PLAIN
    return leader, _strength(scores[leader])


def _strength(score: float) -> int:
    return sum(score >= start for start in _STARTS_AT[PLAIN:])
