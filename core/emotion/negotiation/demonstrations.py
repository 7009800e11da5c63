"""Finds a text's nearest labelled examples, and has each model reason about them once."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from emorag.core.arrays import Floats
from emorag.core.emotion.negotiation import prompts
from emorag.core.emotion.negotiation.parsing import read_reason
from emorag.core.emotion.negotiation.task import Example, Task
from emorag.core.models.chat import ChatModel
from emorag.core.models.embedding.embedder import Embedder
from emorag.core.progress import Progress, silent
from emorag.core.storage.database import Database
from emorag.core.storage.memory import negotiations
from emorag.core.text.words import fold

DEFAULT_COUNT = 4
_BATCH = 32
_REASON_TOKENS = 40


class Demonstrations:
    def __init__(
        self,
        database: Database,
        embedder: Embedder,
        task: Task,
        examples: Sequence[Example] | None = None,
        count: int = DEFAULT_COUNT,
    ) -> None:
        self.task = task
        self._database = database
        self._embedder = embedder
        # Batches of like length waste the least work on padding.
        self._examples = sorted(examples or task.shipped_examples(), key=lambda e: len(e.text))
        self._count = count
        self._vectors: Floats | None = None

    async def index(self, progress: Progress = silent) -> Floats:
        if self._vectors is None:
            texts = [example.text for example in self._examples]
            batches = []
            for start in range(0, len(texts), _BATCH):
                batches.append(await self._embedder.embed(texts[start : start + _BATCH]))
                progress(min(start + _BATCH, len(texts)), len(texts))
            self._vectors = np.concatenate(batches)
        return self._vectors

    async def nearest(self, text: str, held_out: bool = False) -> list[Example]:
        """The nearest comes last, next to the question. `held_out` leaves out the text itself."""
        (vector,) = await self._embedder.embed([text])
        found: list[Example] = []
        for row in np.argsort(-(await self.index() @ vector), kind="stable"):
            if len(found) == self._count:
                break
            example = self._examples[row]
            if not held_out or fold(example.text).split() != fold(text).split():
                found.append(example)
        return found[::-1]

    async def reasoning(self, model: ChatModel, example: Example) -> str:
        """Raises `ModelError`."""
        prompt = prompts.for_reasoning(self.task, example)
        # Keyed by the whole prompt, so a new label or wording is never given stale reasoning.
        digest = hashlib.sha256(json.dumps(prompt).encode()).hexdigest()
        reason = await negotiations.reasoning(self._database, model.name, self.task.name, digest)
        if reason is None:
            answer = await model.complete(prompt, max_tokens=_REASON_TOKENS, temperature=0)
            reason = read_reason(answer.text)
            async with self._database.transaction() as tx:
                await negotiations.keep_reasoning(tx, model.name, self.task.name, digest, reason)
        return reason
