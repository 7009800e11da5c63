"""Names each imported memory by its content, so that no file is stored twice."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from emorag.core.memory.memory import Memory


def digest_of(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:32]


def content_of(m: Memory) -> str:
    return digest_of(repr((m.source_id, m.spoken, m.reply, m.time, m.time_label, m.author)))


def is_corrected(memory: Memory) -> bool:
    """A stored memory keeps the digest of the words that it came with."""
    return memory.digest is not None and not memory.digest.startswith(content_of(memory))


def fingerprinted(items: Sequence[Memory], given: Mapping[int, str] | None = None) -> list[Memory]:
    """A line that one file repeats is counted, and so kept. `given` has digests by position."""
    # An entry of a card may have been copied as the pattern for another.
    first_with = {digest: at for at, digest in sorted((given or {}).items(), reverse=True)}
    own = {at: digest for digest, at in first_with.items()}
    seen: Counter[str] = Counter()
    digests = []
    for at, memory in enumerate(items):
        content, digest = content_of(memory), own.get(at)
        while at not in own and (digest is None or digest in first_with):
            seen[content] += 1
            digest = f"{content}{seen[content]}"
        digests.append(digest)
    return [
        replace(memory, digest=digest, story=memory.story or f"import:{digests[0]}")
        for memory, digest in zip(items, digests, strict=True)
    ]
