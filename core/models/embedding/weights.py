"""Reads float32 arrays from a safetensors file.

The library maps the file, and the system counts far more of a mapping as resident than was read.
"""

import json
import math
import threading
import weakref
from pathlib import Path

import numpy as np

from emorag.core.arrays import Floats

_LENGTH_BYTES = 8


class Weights:
    """Any thread may call it."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._reading = threading.Lock()
        length = int.from_bytes(self._file.read(_LENGTH_BYTES), "little")
        self._layout = json.loads(self._file.read(length))
        self._start = _LENGTH_BYTES + length

    def array(self, name: str) -> Floats:
        shape = self._layout[name]["shape"]
        return self._read(name, 0, math.prod(shape)).reshape(shape)

    def row(self, name: str, number: int) -> Floats:
        _, width = self._layout[name]["shape"]
        return self._read(name, number * width, width)

    def _read(self, name: str, first: int, count: int) -> Floats:
        values = np.empty(count, "<f4")
        with self._reading:
            self._file.seek(
                self._start + self._layout[name]["data_offsets"][0] + first * values.itemsize
            )
            if self._file.readinto(values.data) != values.nbytes:
                raise OSError(f"{self._file.name} is cut short.")
        return values
