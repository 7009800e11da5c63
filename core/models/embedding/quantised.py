"""A mean-pooled BERT sentence model on ONNX Runtime, in 8 bits and without torch."""

import json
import math
import os
import threading
import weakref
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

from emorag.core.arrays import Floats, unit
from emorag.core.models.embedding.bert_graph import BertGraph
from emorag.core.models.embedding.vocabulary import Vocabulary

_LENGTH_BYTES = 8
# Texts lie end to end in one row, so nothing is padded. Attention costs the square of the row.
_ROW_TOKENS = 96
_THREADS_PER_ROW = 2
_UNSEEN = np.float32(-1e4)
# Each read lets go of the GIL and must queue for it again, so common words are kept: 12 MB.
_KEPT_WORDS = 8000


class QuantisedModel:
    """One call runs every layer without the GIL, for which torch would queue at each operation."""

    def __init__(self, name: str, revision: str, local_files_only: bool = False) -> None:
        def fetch(file: str) -> Path:
            return Path(
                hf_hub_download(name, file, revision=revision, local_files_only=local_files_only)
            )

        limits = json.loads(fetch("sentence_bert_config.json").read_bytes())
        self.max_tokens: int = limits["max_seq_length"]
        vocabulary = Vocabulary(fetch("tokenizer.json"))
        self._opening, self._closing = vocabulary.special["<s>"], vocabulary.special["</s>"]
        # A text is counted and then encoded.
        self._ids = lru_cache(maxsize=256)(vocabulary.ids)
        weights = Weights(fetch("model.safetensors"))
        # Most of the file is this table, and it stays on disk.
        self._word = lru_cache(_KEPT_WORDS)(
            partial(weights.row, "embeddings.word_embeddings.weight")
        )
        self._positions = (
            weights.array("embeddings.position_embeddings.weight")
            + weights.array("embeddings.token_type_embeddings.weight")[0]
        )
        config = json.loads(fetch("config.json").read_bytes())
        self._session = _session(BertGraph(config, weights.array))

    def count_tokens(self, text: str) -> int:
        return len(self._ids(text))

    def encode(self, texts: Sequence[str]) -> Floats:
        room = self.max_tokens - 2
        framed = [[self._opening, *self._ids(text)[:room], self._closing] for text in texts]
        return unit(np.concatenate([self._run(row) for row in _rows(framed)]))

    def _run(self, row: Sequence[Sequence[int]]) -> Floats:
        lengths = [len(ids) for ids in row]
        tokens = np.array([self._word(token) for ids in row for token in ids])
        tokens += np.concatenate([self._positions[:length] for length in lengths])
        owners = np.repeat(np.arange(len(row)), lengths)
        apart = (owners[:, None] != owners) * _UNSEEN
        (states,) = self._session.run(None, {"tokens": tokens[None], "apart": apart[None, None]})
        return np.asarray(np.add.reduceat(states[0], np.cumsum([0, *lengths[:-1]])))


def _rows(texts: Sequence[list[int]]) -> Iterator[list[list[int]]]:
    row: list[list[int]] = []
    for ids in texts:
        if row and sum(map(len, row)) + len(ids) > _ROW_TOKENS:
            yield row
            row = []
        row.append(ids)
    yield row


def _session(graph: BertGraph) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # A lone text gets a helper, and a busy bot runs batches side by side. A helper that spins
    # between operations would crawl whenever something else wants a core.
    options.intra_op_num_threads = min(os.cpu_count() or 1, _THREADS_PER_ROW)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Plans are kept by shape, and rows come in every length.
    options.enable_mem_pattern = False
    serialised = graph.serialised()
    matrices = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in graph.matrices.values()]
    options.add_external_initializers(list(graph.matrices), matrices)
    return onnxruntime.InferenceSession(
        serialised,
        options,
        providers=["CPUExecutionProvider"],
        # The fused operator is several times slower than the two that it replaces.
        disabled_optimizers=["SkipLayerNormFusion"],
    )


class Weights:
    """Reads float32 arrays from a safetensors file. Any thread may call it.

    The library maps the file, and far more of a mapping counts as resident than was read.
    """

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
