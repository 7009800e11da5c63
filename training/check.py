"""Measures a rater on labelled lines, and on role-play lines that it is never taught."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from emorag.core.arrays import Floats
from emorag.core.emotion.head import EmotionHead
from emorag.core.emotion.vector import EMOTIONS, NOTICEABLE
from training import corpora
from training.corpora import Line
from training.embedding import embed

CHECK_SET = Path(__file__).with_name("check.tsv")
_HOSTILE = ("insult", "threat", "betrayal")
_WARM = ("forgiveness", "comfort", "warmth")
_HOSTILITY = [EMOTIONS.index("anger"), EMOTIONS.index("disgust")]
_WARMTH = [EMOTIONS.index("joy"), EMOTIONS.index("acceptance")]


@dataclass(frozen=True)
class Check:
    half: str
    kind: str
    language: str
    line: Line


def check_set() -> list[Check]:
    rows = [row for row in CHECK_SET.read_text(encoding="utf-8").splitlines() if row[0] != "#"]
    checks = []
    for half, kind, language, emotions, text in (row.split("\t") for row in rows[1:]):
        levels = tuple(corpora.UNGRADED if name in emotions.split() else 0.0 for name in EMOTIONS)
        checks.append(Check(half, kind, language, Line(text, "check", levels)))
    return checks


def role_play(head: EmotionHead, checks: Sequence[Check]) -> dict[str, float]:
    """Shares of lines by what the rater notices in them, and the mean AUC."""
    lines = [check.line for check in checks]
    scores, present = rate(head, lines), corpora.levels(lines) != 0
    kinds = np.array([check.kind for check in checks])
    noticed, hostility, warmth = (
        np.asarray(some.max(axis=1) >= NOTICEABLE)
        for some in (scores, scores[:, _HOSTILITY], scores[:, _WARMTH])
    )
    leading = present[np.arange(len(lines)), scores.argmax(axis=1)] & noticed
    outcomes = {
        "flat_noticed": noticed[kinds == "flat"],
        "false_hostility": hostility[~present[:, _HOSTILITY].any(axis=1)],
        "hostility_found": hostility[np.isin(kinds, _HOSTILE)],
        "false_warmth": warmth[np.isin(kinds, _HOSTILE)],
        "warmth_found": warmth[np.isin(kinds, _WARM)],
        "leading_right": leading[kinds != "flat"],
    }
    shares = {name: float(outcome.mean()) for name, outcome in outcomes.items()}
    return shares | {"auc": mean(aucs(lines, scores))}


def aucs(lines: Sequence[Line], scores: Floats) -> dict[str, float]:
    """ROC AUC of present against absent, for each emotion that the lines label."""
    found = {}
    for name, levels, rated in zip(EMOTIONS, corpora.levels(lines).T, scores.T, strict=True):
        known = ~np.isnan(levels)
        present = levels[known] != 0
        if present.any() and not present.all():
            found[name] = float(roc_auc_score(present, rated[known]))
    return found


def rate(head: EmotionHead, lines: Sequence[Line]) -> Floats:
    texts = [line.text for line in lines]
    return head.scores(texts, embed(texts))


def mean(figures: dict[str, float]) -> float:
    return float(np.mean(list(figures.values())))
