"""A copy of the semantic vectors at one byte a number, which is a quarter as much to scan."""

import numpy as np
import simsimd
from numpy.typing import NDArray

from emorag.core.arrays import Floats, Indices, Mask
from emorag.core.memory.index.column import Column

_LEVELS = 127
# Codes are shifted to be unsigned, whose kernel is nearly twice as fast with AVX2.
_ZERO = 128
# Covers float32's own rounding, in the estimate and in the product that it stands for.
_ROUNDING_PER_NUMBER = 2e-6


def _quantised(vectors: Floats) -> tuple[NDArray[np.uint8], Floats, float]:
    """Codes, each row's step between codes, and the furthest that rounding moved a row."""
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / _LEVELS
    scaled = vectors / steps[:, None]
    levels = np.rint(scaled)
    scaled -= levels
    levels += _ZERO
    return levels.astype(np.uint8), steps, float((_lengths(scaled) * steps).max())


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)))


class Probe:
    """A vector that is rounded once, to be compared with any number of sketches."""

    def __init__(self, vector: Floats) -> None:
        self.step = np.maximum(np.abs(vector).max(), 1e-12) / _LEVELS
        scaled = vector / self.step
        levels = np.rint(scaled)
        scaled -= levels
        self.code = (levels + _ZERO).astype(np.uint8)[None]
        self.shift = _ZERO * int(levels.sum())
        self.moved = float(self.step) * float(scaled @ scaled) ** 0.5
        self.length = float(vector @ vector) ** 0.5


class Sketch:
    """Its owner sizes the columns, along with its own."""

    def __init__(self) -> None:
        self.codes = Column(np.uint8)
        self.steps = Column(np.float32)
        self._shifts = Column(np.float32)
        self.columns = [self.codes, self.steps, self._shifts]
        self._furthest_moved = 0.0
        self._longest = 0.0

    def write(self, rows: Indices, vectors: Floats) -> None:
        codes, steps, moved = _quantised(vectors)
        self.codes.values[rows], self.steps.values[rows] = codes, steps
        self._shifts.values[rows] = _ZERO * codes.sum(axis=1, dtype=np.int64)
        self._furthest_moved = max(self._furthest_moved, moved)
        self._longest = max(self._longest, float(_lengths(vectors).max()))

    def erase(self, rows: Mask) -> None:
        self.steps.values[rows] = 0

    def products(self, probe: Probe) -> tuple[Floats, float]:
        """Each row's estimated dot product with the vector, and the most that any is off by."""
        sums = simsimd.cdist(self.codes.values, probe.code, "dot", out_dtype="float32")
        estimates: Floats = np.asarray(sums).reshape(-1) - self._shifts.values
        estimates -= probe.shift
        estimates *= self.steps.values
        estimates *= probe.step
        # Cauchy-Schwarz, once for the rows' rounding and once for the vector's.
        error = self._furthest_moved * (probe.length + probe.moved) + self._longest * probe.moved
        return estimates, error + _ROUNDING_PER_NUMBER * probe.code.size
