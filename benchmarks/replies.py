"""How often the reply check touches good replies: python -m benchmarks.replies DATA [--show]

DATA holds `campaign/*.jsonl` and `realtalk/` (see `campaign` and `recall_sets`), and for Chinese
`charactereval/test_data.jsonl` from github.com/morecry/CharacterEval. Each reply is checked with
the lines that came before it. Wherever there are two sides, each plays the character in turn.
A message that follows one by the same speaker is checked as a continuation.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks import campaign, recall_sets
from benchmarks.material import print_row
from emorag.core.cast.character import Character, Profile
from emorag.core.chronicle.line import Line
from emorag.core.conversation.prompt.builder import Background, PromptBuilder
from emorag.core.conversation.prompt.present import time_now
from emorag.core.conversation.reply.check import ReplyCheck
from emorag.core.text.clock import Clock

AIM = 0.01
_LINES, _BUDGET = 100, 7792


class Case(NamedTuple):
    character: Character
    lines: Sequence[Line]
    reply: str


def _cases(said: Sequence[tuple[str, str]], name: str, narrator: bool = False) -> Iterator[Case]:
    character = Character(1, "speaker", "", 1, Profile(name=name, narrator=narrator))
    lines = [Line(who, text, who, 0, 1 if who == name else None) for who, text in said if text]
    for at, line in enumerate(lines):
        if at and line.character_key:
            yield Case(character, lines[max(0, at - _LINES) : at], line.text.strip())


def of_campaign(data: Path) -> Iterator[Case]:
    for path in sorted((data / "campaign").glob("*.jsonl")):
        turns = campaign.read(path, "turn")
        pairs = (((e["speaker"], e["text"]), ("Narrator", e["reply"])) for e in turns)
        yield from _cases([line for pair in pairs for line in pair], "Narrator", narrator=True)


def of_realtalk(data: Path) -> Iterator[Case]:
    for chat in recall_sets.realtalk(data):
        said = [(each.speaker or "", each.text) for sitting in chat.sittings for each in sitting]
        for name in sorted({who for who, _ in said}):
            yield from _cases(said, name)


def of_charactereval(data: Path) -> Iterator[Case]:
    """Its scenes overlap, so each reply is taken once."""
    cases = {}
    for scene in json.loads((data / "charactereval" / "test_data.jsonl").read_bytes()):
        parts = (line.partition("：") for line in scene["context"].splitlines())
        for case in _cases([(who, text) for who, _, text in parts], scene["role"]):
            cases[case.lines[-1].text, case.reply] = case
    return iter(cases.values())


def measure(cases: Iterator[Case], show: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    clock = Clock(1_800_000_000)
    background = Background(present=[time_now("", None, clock)], clock=clock)
    for character, lines, reply in cases:
        prompt = PromptBuilder(character, lines[-4:], "", _BUDGET, background).finish([])
        checked = ReplyCheck(character, lines, notes=prompt.notes).finished(reply)
        outcome = "asked_again" if checked.fault else "kept" if checked.text == reply else "changed"
        counts[outcome] += 1
        if show and outcome != "kept":
            print(f"{outcome}: {lines[-1].text!r}\n  was {reply!r}\n  now {checked!r}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description="How often the reply check touches good replies.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print each reply that it touches")
    options = parser.parse_args()
    sets = {"campaign": of_campaign, "realtalk": of_realtalk, "charactereval": of_charactereval}
    for name, read in sets.items():
        counts = measure(read(options.data), options.show)
        touched = 1 - counts["kept"] / counts.total()
        figure = f"{counts['changed']} changed, {counts['asked_again']} asked again ({touched:.2%})"
        print_row(f"{name}, {counts.total():,} replies", figure, f"under {AIM:.0%}", touched < AIM)


if __name__ == "__main__":
    main()
