"""Train the local emotion rater: python -m training.rater --data PATH

PATH holds three public corpora, all CC BY 4.0:

    xed/en-annotated.tsv, xed/neu_en.txt
        from github.com/Helsinki-NLP/XED
    goemotions/train.tsv, goemotions/emotions.txt
        from github.com/google-research/google-research, under goemotions/data
    brighter/train/{eng,chn,ptbr,esp,deu,rus}.csv
        from github.com/emotion-analysis-project/SemEval2025-Task11, track B

A tenth of XED is left out for benchmarks.rater, which also reads brighter/dev/.

The first stage fits training/base.npz, and runs only with --base since it embeds every public
line. The second adapts that head to training/scenes.toml and writes the weights that ship.
"""

import argparse
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from emorag.core.arrays import Floats
from emorag.core.emotion.head import EmotionHead
from training import adaptation, corpora, network, roleplay, scenes
from training.calibration import calibrate
from training.check import aucs
from training.corpora import Line
from training.embedding import embed

WEIGHTS = Path(__file__).parent.parent / "core" / "emotion" / "weights" / "head.npz"
BASE = Path(__file__).with_name("base.npz")
MEMBERS = scenes.FOLDS
# How many of each source's lines hold the second stage in place.
HELD = {"xed": 9000, "goemotions": 3000} | dict.fromkeys(corpora.LANGUAGES, 900)


def public_lines(data: Path) -> list[Line]:
    xed = corpora.xed(data)
    lines = xed + corpora.goemotions(data)
    for language in corpora.LANGUAGES:
        lines += corpora.brighter(data, "train", language)
    # Short lines such as "Thank you." recur across the corpora, so all of them are filtered.
    held_out = {corpora.wording(line.text) for line in xed if corpora.split(line.text) == "test"}
    return [line for line in lines if corpora.wording(line.text) not in held_out]


def train_base(public: Sequence[Line], settings: network.Settings) -> EmotionHead:
    """Average several networks, calibrated on the role-play lines that each one never saw."""
    families = roleplay.families()
    members, evidence, unseen = [], [], []
    for member in range(MEMBERS):
        seen = [line for i, kin in enumerate(families) if i % MEMBERS != member for line in kin]
        left = [line for kin in families[member::MEMBERS] for line in kin]
        lines = [*public, *seen]
        head = network.fit(lines, _vectors(lines), settings, seed=member)
        members.append(head)
        evidence.append(head.evidence([line.text for line in left], _vectors(left)))
        unseen += left
    return calibrate(_average(members), np.concatenate(evidence), corpora.levels(unseen))


def adapt(base: EmotionHead, public: Sequence[Line], settings: adaptation.Settings) -> EmotionHead:
    """Average several corrections, calibrated on the role-play lines that each one never saw."""
    held = _held(public)
    families = roleplay.families()
    parts = [
        [*fold, *(line for kin in families[member::MEMBERS] for line in kin)]
        for member, fold in enumerate(scenes.folds())
    ]
    lines = [*held, *(line for part in parts for line in part)]
    owners = np.repeat(np.arange(-1, MEMBERS), [len(held), *map(len, parts)])
    vectors = _vectors(lines)
    before = base.evidence([line.text for line in lines], vectors)
    members, evidence = [], []
    for member, left in enumerate(parts):
        seen = np.flatnonzero(owners != member)
        head = adaptation.adapt(
            base, [lines[i] for i in seen], vectors[seen], before[seen], settings, seed=member
        )
        members.append(head)
        evidence.append(head.evidence([line.text for line in left], vectors[owners == member]))
    merged = adaptation.merge(base, members)
    return calibrate(merged, np.concatenate(evidence), corpora.levels(lines[len(held) :]))


def _held(public: Sequence[Line]) -> list[Line]:
    shuffled = sorted(public, key=lambda line: zlib.crc32(line.text.encode()))
    return [
        line
        for source, count in HELD.items()
        for line in [line for line in shuffled if line.source == source][:count]
    ]


def _save(head: EmotionHead, path: Path) -> None:
    halved = {name: weights.astype(np.float16) for name, weights in asdict(head).items()}
    np.savez_compressed(path, allow_pickle=False, **halved)
    print(f"Wrote {path}.")


def _vectors(lines: Sequence[Line]) -> Floats:
    return embed([line.text for line in lines])


def _average(members: Sequence[EmotionHead]) -> EmotionHead:
    """Side by side, the members' hidden layers are one wider network."""
    return EmotionHead(
        hidden=np.hstack([member.hidden for member in members]),
        hidden_bias=np.hstack([member.hidden_bias for member in members]),
        output=np.vstack([member.output / len(members) for member in members]),
        table=np.mean([member.table for member in members], axis=0),
        thresholds=members[0].thresholds,
    )


def _tune(public: Sequence[Line], settings: network.Settings) -> None:
    head = train_base([line for line in public if corpora.split(line.text) != "tune"], settings)
    tuning = [line for line in public if corpora.split(line.text) == "tune"]
    for source in dict.fromkeys(line.source for line in tuning):
        lines = [line for line in tuning if line.source == source]
        scores = head.scores([line.text for line in lines], _vectors(lines))
        print(f"{source:<12}{np.mean(list(aucs(lines, scores).values())):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True, help="folder of the corpora")
    parser.add_argument("--base", action="store_true", help="run the first stage too")
    parser.add_argument(
        "--tune", action="store_true", help="report the first stage on held-out lines; save nothing"
    )
    arguments = parser.parse_args()
    # The matrices are too small to gain from threads.
    torch.set_num_threads(1)
    public = public_lines(arguments.data)
    if arguments.tune:
        _tune(public, network.Settings())
        return
    if arguments.base:
        _save(train_base(public, network.Settings()), BASE)
    _save(adapt(EmotionHead.load(BASE), public, adaptation.Settings()), WEIGHTS)


if __name__ == "__main__":
    main()
