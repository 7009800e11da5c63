"""LoCoMo, REALTALK, MADial-Bench and MELD as banks with queries. None is ever trained on.

`locomo/*.json` is from github.com/snap-research/locomo (CC BY-NC 4.0), `realtalk/chat_N.json` from
github.com/danny911kr/REALTALK (Lee et al. 2025), `madial/{en,zh}-{dialogue,memory}.jsonl` from
github.com/hejunqing/MADial-Bench (MIT), and `meld/*_sent_emo.csv` from
github.com/declare-lab/MELD (GPL-3.0).
"""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from typing import Any

from emorag.core.importing.formats.times import read_time
from emorag.core.memory.memory import Memory

_SEVERAL_TURNS, _UNANSWERABLE = 1, 5
_LINES_BEFORE = 8
_MADIAL_LINE = re.compile(r'\s*<(.+?)>\s*[:：]\s*"?(.*?)"?\s*', re.DOTALL)


@dataclass(frozen=True)
class Probe:
    text: str
    relevant: frozenset[str]
    """The source ids of the memories that count as right."""
    speaker: str = ""
    before: Sequence[Memory] = ()
    """The lines that were said before it."""


@dataclass(frozen=True)
class RecallSet:
    memories: list[Memory]
    probes: list[Probe]


@dataclass(frozen=True)
class Conversation:
    """One memory for each turn. Evidence that names no turn is dropped."""

    sittings: list[list[Memory]]
    quiz: Sequence[Mapping[str, Any]]

    @property
    def turns(self) -> list[Memory]:
        return [turn for sitting in self.sittings for turn in sitting]

    def questions(self) -> RecallSet:
        known = {turn.source_id for turn in self.turns}
        probes = [
            Probe(question["question"], evidence)
            for question in self.quiz
            if question["category"] != _UNANSWERABLE
            and (evidence := frozenset(question["evidence"]) & known)
        ]
        return RecallSet(self.turns, probes)

    def callbacks(self) -> RecallSet:
        """Later chat messages, which should bring back earlier ones on the same subject."""
        turns = self.turns
        starts = list(accumulate(map(len, self.sittings), initial=0))
        cut = max(start for start in starts if start <= len(turns) // 2)
        earlier = {turn.source_id or "" for turn in turns[:cut]}
        relevant: defaultdict[str | None, set[str]] = defaultdict(set)
        for question in self.quiz:
            if question["category"] == _SEVERAL_TURNS:
                for cited in question["evidence"]:
                    relevant[cited] |= earlier & set(question["evidence"])
        probes = [
            Probe(
                turn.text,
                frozenset(relevant[turn.source_id]),
                turn.speaker or "",
                before=sitting[:at][-_LINES_BEFORE:],
            )
            for sitting, start in zip(self.sittings, starts, strict=False)
            if start >= cut
            for at, turn in enumerate(sitting)
            if relevant[turn.source_id]
        ]
        return RecallSet(turns[:cut], probes)


def _sittings(source: Mapping[str, Any]) -> dict[str, Any]:
    return {name: turns for name, turns in source.items() if re.fullmatch(r"session_\d+", name)}


def locomo(data: Path) -> list[Conversation]:
    conversations = []
    for sample in json.loads(min((data / "locomo").glob("*.json")).read_bytes()):
        source, sittings = sample["conversation"], []
        for name, turns in _sittings(source).items():
            time = read_time(source[f"{name}_date_time"], name)[0]
            sittings.append(
                [Memory(t["text"], t["speaker"], time=time, source_id=t["dia_id"]) for t in turns]
            )
        conversations.append(Conversation(sittings, sample["qa"]))
    return conversations


def realtalk(data: Path) -> list[Conversation]:
    def memory(turn: Mapping[str, str]) -> Memory:
        said = datetime.strptime(turn["date_time"], "%d.%m.%Y, %H:%M:%S").replace(tzinfo=UTC)
        return Memory(
            turn["clean_text"], turn["speaker"], time=said.timestamp(), source_id=turn["dia_id"]
        )

    sources = [json.loads(path.read_bytes()) for path in sorted((data / "realtalk").glob("*.json"))]
    return [
        Conversation([list(map(memory, turns)) for turns in _sittings(each).values()], each["qa"])
        for each in sources
    ]


def madial(data: Path, language: str) -> RecallSet:
    """One user's remembered events, and conversations up to where one should come to mind."""

    def rows(kind: str) -> list[Any]:
        text = (data / "madial" / f"{language}-{kind}.jsonl").read_text("utf-8")
        return list(map(json.loads, text.splitlines()))

    events = {key: event for row in rows("memory") for key, event in row.items()}
    memories = [
        Memory(event["event"], time=read_time(event["time"], key)[0], source_id=key)
        for key, event in events.items()
    ]
    probes = []
    for case in rows("dialogue"):
        found = map(_MADIAL_LINE.fullmatch, case["dialogue"][: case["test-turn"][0]])
        *before, last = (Memory(line[2], line[1]) for line in found if line)
        if relevant := frozenset(map(str, case["relevant-id"])).intersection(events):
            probes.append(Probe(last.text, relevant, last.speaker or "", before))
    return RecallSet(memories, probes)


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
