"""A segment's full vectors. A large one keeps them in a file, as a recall reads only a few."""

import hashlib
import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO

import numpy as np
from numpy.typing import NDArray

from emorag.core.arrays import Floats, Indices
from emorag.core.errors import StorageError
from emorag.core.memory.index.column import Column

IN_A_FILE_FROM = 25_000
# Copying a row out costs several times as much as multiplying it where it lies.
_MOST_TO_PICK = 1 / 8
_STEP_ROWS = 2000


class Vectors:
    def __init__(self) -> None:
        self._held = Column(np.float32)
        self._file: _VectorFile | None = None
        self._size = 0

    @property
    def nbytes(self) -> int:
        return self._held.nbytes

    def grow(self, size: int, width: int, expected: int) -> None:
        """Adds rows of zeros up to `size`. `expected` is the size to make room for."""
        if not self._size:
            self._held.widen(width)
        if self._file is None and max(size, expected) >= IN_A_FILE_FROM:
            file = _VectorFile(width)
            for rows in _steps(np.arange(self._size)):
                file.write(rows, self._held.values[rows])
            self._file = file
            self._held.widen(width)
        if self._file is None:
            self._held.reserve(expected - self._size)
            self._held.add_zeros(size - self._size)
        self._size = size

    def write(self, rows: Indices, vectors: Floats) -> None:
        if self._file:
            self._file.write(rows, vectors)
        else:
            self._held.values[rows] = vectors

    def read(self, rows: Indices) -> Floats:
        return self._file.read(rows) if self._file else self._held.values[rows]

    def erase(self, rows: Indices) -> NDArray[np.float64]:
        """Returns the sum of what was there."""
        total = np.zeros(self._held.values.shape[1:])
        for step in _steps(rows):
            vectors = self.read(step)
            total += vectors.sum(axis=0, dtype=np.float64)
            self.write(step, np.zeros_like(vectors))
        return total

    def products(self, vector: Floats, rows: Indices | None = None) -> Floats:
        """The dot product with each of the rows, or with all."""
        if self._file:
            steps = _steps(np.arange(self._size) if rows is None else rows)
            return np.concatenate([vector[:0], *(self.read(step) @ vector for step in steps)])
        if rows is None:
            return np.asarray(self._held.values @ vector)
        if len(rows) > _MOST_TO_PICK * self._size:
            return self.products(vector)[rows]
        return self.read(rows) @ vector


class _VectorFile:
    """It has no name, and is masked with a key that is never stored.

    So the blocks that it leaves on the disk tell nothing about a memory that is erased later.
    """

    def __init__(self, width: int) -> None:
        with _explained():
            self._file: FileIO = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._width, self._row_bytes = width, 4 * width
        self._key = os.urandom(16)

    def write(self, rows: Indices, vectors: Floats) -> None:
        masked = vectors.view(np.uint32) ^ self._masks(rows)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1)
        with _explained():
            for row, run in zip(rows[starts].tolist(), np.split(masked, starts)[1:], strict=True):
                self._file.seek(row * self._row_bytes)
                left = memoryview(run.tobytes())
                while left:
                    left = left[self._file.write(left) :]

    def read(self, rows: Indices) -> Floats:
        found = []
        for row in rows.tolist():
            self._file.seek(row * self._row_bytes)
            found.append(self._file.read(self._row_bytes))
        return (self._matrix(found) ^ self._masks(rows)).view(np.float32)

    def _masks(self, rows: Indices) -> NDArray[np.uint32]:
        seeds = (self._key + row.to_bytes(8) for row in rows.tolist())
        return self._matrix([hashlib.shake_128(seed).digest(self._row_bytes) for seed in seeds])

    def _matrix(self, rows: list[bytes]) -> NDArray[np.uint32]:
        return np.frombuffer(b"".join(rows), np.uint32).reshape(len(rows), self._width)


def _steps(rows: Indices) -> Iterator[Indices]:
    return (rows[start : start + _STEP_ROWS] for start in range(0, len(rows), _STEP_ROWS))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"Cannot keep a large memory bank in the temporary folder: {error.strerror}. "
            "Free some disk space, or set TMPDIR to another folder."
        ) from error
