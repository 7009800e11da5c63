"""Turns make a round, and rounds make an outcome. docs/negotiation.md has the rules as a table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

GENERATOR, DISCRIMINATOR = "generator", "discriminator"


@dataclass(frozen=True)
class Stance:
    label: str
    reason: str = ""
    scores: Mapping[str, float] = field(default_factory=dict)
    """Every scale of the task, or none."""


@dataclass(frozen=True)
class Turn:
    model: str
    role: str
    answer: str = ""
    """Empty if the model gave none."""
    stance: Stance | None = None
    error: str | None = None
    calls: int = 0
    """Its own call, and those that wrote reasoning for its demonstrations."""


@dataclass(frozen=True)
class Round:
    """One generator against one discriminator."""

    turns: tuple[Turn, ...]

    @property
    def agreed(self) -> str | None:
        labels = [turn.stance.label for turn in self.turns[-2:] if turn.stance]
        return labels[0] if len(labels) == 2 and labels[0] == labels[1] else None


@dataclass(frozen=True)
class Outcome:
    label: str | None
    """None only if no model gave a usable decision."""
    resolved: bool
    basis: str
    """In a few words, how it ended."""
    rounds: tuple[Round, ...]

    @property
    def turns(self) -> list[Turn]:
        return [turn for round_ in self.rounds for turn in round_.turns]

    @property
    def calls(self) -> int:
        return sum(turn.calls for turn in self.turns)

    @property
    def outage(self) -> str | None:
        """The cause, if no model answered at all."""
        return None if any(turn.answer for turn in self.turns) else self.turns[0].error

    @property
    def transcript(self) -> list[dict[str, Any]]:
        return [
            {
                "round": number,
                "model": turn.model,
                "role": turn.role,
                "answer": turn.answer,
                "label": turn.stance.label if turn.stance else None,
                "error": turn.error,
            }
            for number, round_ in enumerate(self.rounds, start=1)
            for turn in round_.turns
        ]


@dataclass(frozen=True)
class StoredNegotiation:
    memory_id: int
    line: str
    label: str | None
    resolved: bool
    basis: str
    calls: int
    transcript: list[dict[str, Any]]


def conflict(rounds: Sequence[Round]) -> bool:
    return len({round_.agreed for round_ in rounds} - {None}) > 1


def conclude(rounds: Sequence[Round]) -> Outcome:
    turns = [turn for round_ in rounds for turn in round_.turns]
    votes = Counter(round_.agreed for round_ in rounds if round_.agreed)
    leaders = [label for label, count in votes.items() if count == max(votes.values())]
    if not votes:
        basis = "no agreement"
    elif len(votes) == 1:
        basis = "agreement" if votes.total() == len(rounds) else "one agreement"
    elif len(rounds) == 2:
        basis = "no third model"
    else:
        basis = "vote" if len(leaders) == 1 else "tied vote"
    # The best guess is the leader said most often; `max` gives a tie to the one said first.
    said = Counter(turn.stance.label for turn in turns if turn.stance)
    candidates = [label for label in said if label in leaders or not leaders]
    label = max(candidates, key=said.__getitem__, default=None)
    if faulty := next((turn for turn in turns if turn.error), None):
        basis = "malformed answer" if faulty.answer else "no answer"
    return Outcome(label, len(leaders) == 1 and not faulty, basis, tuple(rounds))
