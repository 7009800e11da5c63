"""Measures work in steps, which a busy machine does not change."""

import sys


def steps(work):
    """How many calls and returns it makes."""
    count, before = 0, sys.getprofile()

    def step(*_):
        nonlocal count
        count += 1

    sys.setprofile(step)
    try:
        work()
    finally:
        sys.setprofile(before)
    return count


def repeated(piece, characters):
    return piece * (characters // len(piece))


def is_linear(work, piece, flood=50_000):
    """Whether ten times as much of the piece takes about ten times the steps, and no more.

    A pattern's backtracking has no steps to count, so the work must also end on a `flood`.
    """
    work(repeated(piece, flood))
    short, long = repeated(piece, 2000), repeated(piece, 20_000)
    return steps(lambda: work(long)) < 15 * steps(lambda: work(short))
