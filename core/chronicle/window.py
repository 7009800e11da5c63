"""Which of a scene's lines a prompt holds.

A server reuses its work on the start of a prompt for as long as that start stays the same. So the
window does not slide a line at a time: it grows until it is full, and then drops many at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

MOST_LINES = 2000
_KEPT_IN_A_STEP = 0.65
# With long posts or a small context, every line that fits is worth more than the server's time.
_FEWEST_AFTER_A_STEP = 8


@dataclass(frozen=True)
class Bookmark:
    """What a character's reply leaves for its next one in the same conversation."""

    first_line: int = 0
    """Where its window began, or 0 if that held the whole scene."""
    context_tokens: int = 0

    @property
    def from_the_start(self) -> bool:
        return not self.first_line


def lines_to_keep(costs: Sequence[int], room: int) -> int:
    """How many of the latest lines stay. The last always does."""
    if sum(costs) <= room and len(costs) < MOST_LINES:
        return len(costs)
    totals = list(accumulate(reversed(costs)))
    fitting = sum(total <= room for total in totals)
    stepped = sum(total <= _KEPT_IN_A_STEP * room for total in totals)
    stepped = min(stepped, int(_KEPT_IN_A_STEP * MOST_LINES))
    return max(1, stepped, min(fitting, _FEWEST_AFTER_A_STEP))
