"""From finished rounds to one label. docs/negotiation.md has these rules as a table."""

from collections import Counter
from collections.abc import Sequence

from emorag.core.emotion.negotiation.outcome import Outcome, Round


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
