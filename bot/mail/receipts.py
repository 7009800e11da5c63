"""The ids of messages that a platform has taken and the database does not know of yet.

A crash before the database knows would send the message again, and a transaction may queue for a
long while. A write to a mapped file takes no time, needs no free disk space and outlives a crash.
"""

import hashlib
import logging
import mmap
import os
from pathlib import Path

log = logging.getLogger(__name__)

_SLOTS, _SLOT_BYTES, _KEY_BYTES = 1024, 128, 32
_SIZE = _SLOTS * _SLOT_BYTES


class Receipts:
    def __init__(self, path: Path | None = None) -> None:
        """Blocks if given a path, which only one process may use. Without one, nothing is kept."""
        self._map = (path and _map_file(path)) or mmap.mmap(-1, _SIZE)
        self._used: dict[bytes, int] = {}
        self._free: list[int] = []
        for at in range(0, _SIZE, _SLOT_BYTES):
            if any(digest := self._map[at : at + _KEY_BYTES]):
                self._used[digest] = at
            else:
                self._free.append(at)

    def keep(self, key: str, message_id: str) -> None:
        self.drop(key)
        digest = _digest(key)
        if len(record := digest + message_id.encode()) <= _SLOT_BYTES:
            at = self._free.pop() if self._free else self._used.pop(next(iter(self._used)))
            self._map[at : at + _SLOT_BYTES] = record.ljust(_SLOT_BYTES, b"\0")
            self._used[digest] = at

    def get(self, key: str) -> str | None:
        if (at := self._used.get(_digest(key))) is None:
            return None
        return self._map[at + _KEY_BYTES : at + _SLOT_BYTES].rstrip(b"\0").decode()

    def drop(self, key: str) -> None:
        if (at := self._used.pop(_digest(key), None)) is not None:
            self._map[at : at + _SLOT_BYTES] = bytes(_SLOT_BYTES)
            self._free.append(at)


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()


def _map_file(path: Path) -> mmap.mmap | None:
    try:
        with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            # Real zeros claim the space now. Filling a hole on a full disk would end the process.
            file.write(bytes(max(0, _SIZE - file.tell())))
            file.flush()
            return mmap.mmap(file.fileno(), _SIZE)
    except OSError as error:
        log.warning("Cannot use %s (%s), so a crash may repeat a reply.", path, error.strerror)
        return None
