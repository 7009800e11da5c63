import asyncio
import threading
from contextlib import nullcontext

import numpy as np
import pytest
from semantic_text_splitter import TextSplitter

from emorag.bot.app import embedder_named
from emorag.core.emotion.head import EMBEDDER, EmotionHead
from emorag.core.importing.bundled import read_bundled
from emorag.core.models.embedding.batching import OLDEST_EVERY, Batcher, Chunk, in_bulk
from emorag.core.models.embedding.embedder import SentenceEmbedder

TEXTS = [
    "I dread the moor at night!",
    "Что за чудесное утро, я так рада.",
    "你好，今天天气很好。",
    "héllo  😀\n\tｆｕｌｌ width ",
    "The hound had been seen twice that week, and nobody would cross the mire after dark. " * 4,
]


def digits(text, tokens=1):
    return [Chunk(digit, tokens) for digit in text]


class Gate:
    """Work that holds its first batch until it is let go. A batch takes eight tokens."""

    def __init__(self):
        self.batches = []
        self.entered, self.open = threading.Event(), threading.Event()
        self.batcher = Batcher(self.work, 8, 1, "test")

    def work(self, texts):
        self.batches.append("".join(texts))
        if not self.entered.is_set():
            self.entered.set()
            assert self.open.wait(30)
        return np.array([[float(text)] for text in texts], np.float32)

    def start(self, chunks, bulk=False):
        with in_bulk() if bulk else nullcontext():
            return asyncio.create_task(self.batcher.run(chunks))

    async def hold(self, chunks, bulk=False):
        task = self.start(chunks, bulk)
        await asyncio.to_thread(self.entered.wait)
        return task

    async def queue(self, first, *others):
        tasks = [await self.hold(digits(first)), *(self.start(digits(each)) for each in others)]
        await asyncio.sleep(0)
        return tasks

    async def results(self, tasks):
        await asyncio.sleep(0)
        self.open.set()
        got = await asyncio.gather(*tasks, return_exceptions=True)
        return [type(x) if isinstance(x, BaseException) else x.ravel().tolist() for x in got]


async def test_callers_who_wait_share_a_batch():
    gate = Gate()
    tasks = await gate.queue("1", "234", "45678", "56")
    assert await gate.results(tasks) == [[1], [2, 3, 4], [4, 5, 6, 7, 8], [5, 6]]
    assert gate.batches == ["1", "23445678", "56"]


@pytest.mark.parametrize("bulk", [False, True], ids=["a long text", "an import"])
async def test_a_short_turn_does_not_wait_for_longer_work(bulk):
    gate = Gate()
    held = await gate.hold(digits("111111", tokens=4), bulk)
    assert (await gate.start(digits("2"))).tolist() == [[2]]
    assert not held.done()
    assert await gate.results([held]) == [[1] * 6]
    assert gate.batches == ["11", "2", "11", "11"]


async def test_live_goes_before_bulk_and_short_before_long():
    gate = Gate()
    tasks = [await gate.hold(digits("1")), gate.start(digits("4"), bulk=True)]
    tasks += [gate.start(digits("33", tokens=8)), gate.start(digits("2", tokens=8))]
    await gate.results(tasks)
    assert gate.batches == ["1", "2", "3", "3", "4"]


async def test_an_import_moves_on_in_a_bot_that_is_never_quiet():
    gate = Gate()
    tasks = [await gate.hold(digits("1")), gate.start(digits("9"), bulk=True)]
    await gate.results(tasks + [gate.start(digits("2", tokens=8)) for _ in range(30)])
    assert gate.batches.index("9") < OLDEST_EVERY


async def test_a_failure_or_a_cancellation_harms_nobody_else():
    gate = Gate()
    tasks = await gate.queue("1", "2", "x", "3", "4")
    for task in (tasks[0], tasks[3]):
        task.cancel()
    await asyncio.wait([tasks[0], tasks[3]])
    cancelled = asyncio.CancelledError
    assert await gate.results(tasks) == [cancelled, [2], ValueError, cancelled, [4]]
    assert not any("3" in batch for batch in gate.batches)


@pytest.mark.parametrize(
    "unit", ["\ufdfa", "㌖", "⑴", "\u0301\u0316", "a", "😀", "今天", "Rain. "], ids=range(8)
)
def test_cutting_any_text_takes_work_in_proportion_to_it(unit, monkeypatch):
    embedder = embedder_named(EMBEDDER)
    model, counted = embedder._load()[0], []
    count = model.count_tokens
    monkeypatch.setattr(model, "count_tokens", lambda t: counted.append(len(t)) or count(t))
    text = unit * (8000 // len(unit))
    chunks = embedder.chunks(text)
    assert sum(counted) < 60 * len(text)
    assert sum(map(count, chunks)) < 1.1 * len(text)


def test_ordinary_text_is_cut_as_an_exact_count_would_cut_it():
    embedder = embedder_named(EMBEDDER)
    model, _ = embedder._load()
    exact = TextSplitter.from_callback(model.count_tokens, model.max_tokens - 4)
    for material in (each for each in read_bundled().values() if each.memories):
        text = "\n".join(memory.text for memory in material.memories)[:6000]
        assert embedder.chunks(text) == exact.chunks(text)


@pytest.fixture(scope="module")
def published():
    from sentence_transformers import SentenceTransformer

    # The 8-bit encoder downloads only some of the model's files, so this fetches the rest.
    return SentenceTransformer(EMBEDDER, device="cpu")


async def test_eight_bits_stay_close_to_the_published_model(published):
    ours = await embedder_named(EMBEDDER).embed(TEXTS)
    theirs = published.encode(TEXTS, normalize_embeddings=True)
    assert (ours * theirs).sum(axis=1).min() > 0.995
    head = EmotionHead.load()
    assert np.abs(head.scores(TEXTS, ours) - head.scores(TEXTS, theirs)).max() < 0.5


async def test_texts_that_round_worst_stay_close_too(published):
    texts = ["", "?", "*", "😀", "<s>", "Wha???", "READ THE FAQ", "01.01.2024, 08:54:53"]
    ours = await embedder_named(EMBEDDER).embed(texts)
    assert (ours * published.encode(texts, normalize_embeddings=True)).sum(axis=1).min() > 0.985


async def test_a_long_text_differs_from_the_published_vector_only_by_being_read_whole(published):
    embedder = embedder_named(EMBEDDER)
    text = "We talked of the weather and the trains. " * 12 + "My violin was stolen. " * 12
    [ours], passages = await embedder.embed([text]), embedder.chunks(text)
    whole = [*map(len, passages)] @ published.encode(passages, normalize_embeddings=True)
    assert ours @ published.encode(text, normalize_embeddings=True) < 0.95
    assert ours @ whole / np.linalg.norm(whole) > 0.995


async def test_a_vector_does_not_depend_on_its_company():
    embedder = embedder_named(EMBEDDER)
    alone = np.concatenate([await embedder.embed([text]) for text in TEXTS])
    assert (alone * await embedder.embed(TEXTS)).sum(axis=1).min() > 0.999


async def test_any_other_model_runs_as_published(published, monkeypatch):
    monkeypatch.setattr("emorag.core.models.embedding.embedder._QUANTISED", set())
    ours = await SentenceEmbedder(EMBEDDER).embed(TEXTS)
    assert ours == pytest.approx(published.encode(TEXTS, normalize_embeddings=True), abs=1e-4)


async def test_the_end_of_a_long_text_counts_and_blank_text_has_a_vector():
    start = "We talked of the weather and the trains. " * 20
    ending = "My violin was stolen from the opera house. " * 20
    plain, longer, topic, *blank = await embedder_named(EMBEDDER).embed(
        [start, start + ending, "A stolen violin", "", " \n" * 500]
    )
    assert longer @ topic > plain @ topic + 0.2
    assert np.linalg.norm(blank, axis=1) == pytest.approx(1, abs=1e-5)
