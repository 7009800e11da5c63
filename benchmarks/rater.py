"""Measure the shipped emotion rater: python -m benchmarks.rater --data PATH

PATH is laid out as training.rater describes.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from emorag.core.arrays import Floats
from emorag.core.emotion.head import EmotionHead
from emorag.core.emotion.vector import EMOTIONS, NOTICEABLE
from training import corpora
from training.corpora import Line
from training.embedding import embed

HEADLINE = ("eng", "chn", "ptbr", "esp")


def aucs(lines: Sequence[Line], scores: Floats) -> dict[str, float]:
    """ROC AUC of present against absent, for each emotion that the lines label."""
    found = {}
    for name, levels, rated in zip(EMOTIONS, corpora.levels(lines).T, scores.T, strict=True):
        known = ~np.isnan(levels)
        present = levels[known] != 0
        if present.any() and not present.all():
            found[name] = float(roc_auc_score(present, rated[known]))
    return found


def evaluate(data: Path) -> dict[str, dict[str, float]]:
    """Figures by measure, then by language or emotion. `mean` is over the HEADLINE languages."""
    head = EmotionHead.load()
    auc, correlation, levels, scores = {}, {}, [], []
    for language in corpora.LANGUAGES:
        lines = corpora.brighter(data, "dev", language)
        levels.append(corpora.levels(lines))
        scores.append(_rate(head, lines))
        auc[language] = _mean(aucs(lines, scores[-1]))
        correlation[language] = _correlation(levels[-1], scores[-1])
    for figures in (auc, correlation):
        figures["mean"] = _mean({language: figures[language] for language in HEADLINE})
    level, score = np.concatenate(levels), np.concatenate(scores)

    xed = [line for line in corpora.xed(data) if corpora.split(line.text) == "test"]
    rated = _rate(head, xed)
    xed_auc = aucs(xed, rated)
    neutral = rated[~corpora.levels(xed).any(axis=1)].max(axis=1)
    return {
        "brighter_auc": auc,
        "brighter_intensity_pearson": correlation,
        "brighter_score_by_intensity": {str(n): float(score[level == n].mean()) for n in range(4)},
        "xed_auc": xed_auc | {"mean": _mean(xed_auc)},
        "xed_neutral_top_score": {
            "median": float(np.median(neutral)),
            "share_noticeable": float(np.mean(neutral >= NOTICEABLE)),
        },
    }


def _rate(head: EmotionHead, lines: Sequence[Line]) -> Floats:
    texts = [line.text for line in lines]
    return head.scores(texts, embed(texts))


def _mean(figures: dict[str, float]) -> float:
    return float(np.mean(list(figures.values())))


def _correlation(levels: Floats, scores: Floats) -> float:
    labelled = np.flatnonzero(~np.isnan(levels).any(axis=0))
    return float(np.mean([np.corrcoef(levels[:, i], scores[:, i])[0, 1] for i in labelled]))


def report(data: Path) -> None:
    for measure, figures in evaluate(data).items():
        print(f"{measure}: " + ", ".join(f"{name} {value:.3f}" for name, value in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of the corpora")
    report(parser.parse_args().data)


if __name__ == "__main__":
    main()
