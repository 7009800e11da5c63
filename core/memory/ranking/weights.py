"""What each signal of the default strategy counts for, in standard deviations of meaning."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    words: float = 9.0
    context: float = 6.0
    """The words of the lines before a short message that has no subject of its own."""
    own: float = 0.8
    """Against other players' lines."""
    substance: float = 1.0
    """Scales what a memory gains for its length, and loses for only asking."""
    emotion: float = 6.0
    neighbours: float = 0.6

    # These count only as far as the message is a question.
    speaker: float = 2.5
    date: float = 4.0


WEIGHTS = Weights()
