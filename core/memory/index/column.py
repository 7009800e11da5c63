"""An array that grows in place."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

# From this many rows, a quarter to spare would be tens of megabytes.
_LARGE = 20_000


class Column:
    """Keeps spare rows, so that an append costs its own size rather than the column's."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._buffer = np.empty((0, *row_shape), dtype=dtype)
        self.values: NDArray[Any] = self._buffer

    def widen(self, width: int) -> None:
        """Give an empty column its width, where only the first row can tell it."""
        self.values = self._buffer = np.empty((0, width), self._buffer.dtype)

    def reserve(self, extra_rows: int) -> None:
        size = len(self.values)
        if size + extra_rows > len(self._buffer):
            needed = size + extra_rows
            capacity = needed + needed // (4 if needed < _LARGE else 16) + 8
            self._buffer = np.empty((capacity, *self._buffer.shape[1:]), self._buffer.dtype)
            self._buffer[:size] = self.values
            self.values = self._buffer[:size]

    def add_zeros(self, rows: int) -> None:
        size = len(self.values)
        self.reserve(rows)
        self.values = self._buffer[: size + rows]
        self.values[size:] = 0

    @property
    def nbytes(self) -> int:
        """Spare rows are left out, because the system gives them no memory until they are used."""
        return self.values.nbytes
