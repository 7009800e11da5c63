"""Measure the shipped emotion rater: python -m benchmarks.rater --data PATH

PATH is laid out as training.rater describes, and also holds meld/ (see recall_sets).
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks import recall_sets
from emorag.core.arrays import Floats
from emorag.core.emotion.head import EmotionHead
from emorag.core.emotion.vector import NOTICEABLE, intensities
from training import corpora
from training.check import aucs, check_set, mean, rate, role_play
from training.embedding import embed

HEADLINE = ("eng", "chn", "ptbr", "esp")
MELD_DIALOGUES = range(400)
_TOP = 10


def meld_precision(head: EmotionHead, meld: recall_sets.RecallSet) -> float:
    """The share of each query's nearest lines, by dot product of intensities, with its label."""
    bank, queries = (
        intensities(head.scores(texts, embed(texts)))
        for texts in ([m.text for m in meld.memories], [probe.text for probe in meld.probes])
    )
    nearest = np.argsort(-queries @ bank.T, axis=1, kind="stable")[:, :_TOP]
    hits = [
        meld.memories[index].source_id in probe.relevant
        for probe, row in zip(meld.probes, nearest, strict=True)
        for index in row
    ]
    return float(np.mean(hits))


def evaluate(head: EmotionHead, data: Path) -> dict[str, dict[str, float]]:
    """Figures by measure, then by language or emotion. `mean` is over the HEADLINE languages."""
    auc, correlation, levels, scores = {}, {}, [], []
    for language in corpora.LANGUAGES:
        lines = corpora.brighter(data, "dev", language)
        levels.append(corpora.levels(lines))
        scores.append(rate(head, lines))
        auc[language] = mean(aucs(lines, scores[-1]))
        correlation[language] = _correlation(levels[-1], scores[-1])
    for figures in (auc, correlation):
        figures["mean"] = mean({language: figures[language] for language in HEADLINE})
    level, score = np.concatenate(levels), np.concatenate(scores)

    xed = [line for line in corpora.xed(data) if corpora.split(line.text) == "test"]
    rated = rate(head, xed)
    xed_auc = aucs(xed, rated)
    neutral = rated[~corpora.levels(xed).any(axis=1)].max(axis=1)
    checks = check_set()
    meld = recall_sets.meld(data, "train", MELD_DIALOGUES)
    return {
        "role_play_tune": role_play(head, [c for c in checks if c.half == "tune"]),
        "role_play_test": role_play(head, [c for c in checks if c.half == "test"]),
        "role_play_not_english": role_play(head, [c for c in checks if c.language != "en"]),
        "meld_same_label": {f"top_{_TOP}": meld_precision(head, meld)},
        "brighter_auc": auc,
        "brighter_intensity_pearson": correlation,
        "brighter_score_by_intensity": {str(n): float(score[level == n].mean()) for n in range(4)},
        "xed_auc": xed_auc | {"mean": mean(xed_auc)},
        "xed_neutral_top_score": {
            "median": float(np.median(neutral)),
            "share_noticeable": float(np.mean(neutral >= NOTICEABLE)),
        },
    }


def _correlation(levels: Floats, scores: Floats) -> float:
    labelled = np.flatnonzero(~np.isnan(levels).any(axis=0))
    return float(np.mean([np.corrcoef(levels[:, i], scores[:, i])[0, 1] for i in labelled]))


def report(data: Path) -> None:
    for measure, figures in evaluate(EmotionHead.load(), data).items():
        print(f"{measure}: " + ", ".join(f"{name} {value:.3f}" for name, value in figures.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder of the corpora")
    report(parser.parse_args().data)


if __name__ == "__main__":
    main()
