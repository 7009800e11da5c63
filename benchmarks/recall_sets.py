"""LoCoMo and MELD as banks with queries. Neither is ever trained on.

`locomo/*.json` is from github.com/snap-research/locomo (CC BY-NC 4.0), and
`meld/*_sent_emo.csv` from github.com/declare-lab/MELD (GPL-3.0).
"""

import csv
import json
import re
from dataclasses import dataclass
from pathlib import Path

from emorag.core.cast.formats.times import read_time
from emorag.core.memory.memory import Memory

_UNANSWERABLE = 5


@dataclass(frozen=True)
class Probe:
    text: str
    relevant: frozenset[str]
    """The source ids of the memories that count as right."""


@dataclass(frozen=True)
class RecallSet:
    memories: list[Memory]
    probes: list[Probe]


def locomo(data: Path) -> list[RecallSet]:
    """One bank per conversation, one memory per turn. Evidence that names no turn is dropped."""
    sets = []
    for sample in json.loads(min((data / "locomo").glob("*.json")).read_bytes())[:5]:
        conversation = sample["conversation"]
        memories = [
            Memory(
                turn["text"],
                turn["speaker"],
                time=read_time(conversation[f"{session}_date_time"], session)[0],
                source_id=turn["dia_id"],
            )
            for session, turns in conversation.items()
            if re.fullmatch(r"session_\d+", session)
            for turn in turns
        ]
        known = {memory.source_id for memory in memories}
        probes = [
            Probe(question["question"], evidence)
            for question in sample["qa"]
            if question["category"] != _UNANSWERABLE
            and (evidence := frozenset(question["evidence"]) & known)
        ]
        sets.append(RecallSet(memories, probes))
    return sets


def meld(data: Path, part: str, dialogues: range = range(10_000)) -> RecallSet:
    """The bank is the even dialogues, and the queries are the odd ones' non-neutral lines."""
    with (data / "meld" / f"{part}_sent_emo.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if int(row["Dialogue_ID"]) in dialogues]
    bank = [row for row in rows if int(row["Dialogue_ID"]) % 2 == 0]
    by_emotion = {
        emotion: frozenset(row["Sr No."] for row in bank if row["Emotion"] == emotion)
        for emotion in {row["Emotion"] for row in rows}
    }
    return RecallSet(
        [Memory(row["Utterance"], source_id=row["Sr No."]) for row in bank],
        [
            Probe(row["Utterance"], by_emotion[row["Emotion"]])
            for row in rows
            if int(row["Dialogue_ID"]) % 2 and row["Emotion"] != "neutral"
        ],
    )
