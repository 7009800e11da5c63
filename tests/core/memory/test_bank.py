import asyncio
import errno
import itertools
import threading
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emorag.bot.app import open_engine
from emorag.bot.settings import Settings
from emorag.core.errors import StorageError
from emorag.core.memory.bank import Bank
from emorag.core.memory.index.column import Column
from emorag.core.memory.index.features import features_of
from emorag.core.memory.memory import Memory
from emorag.core.memory.query import Query
from emorag.core.memory.reencoding import reindex
from emorag.core.memory.scope import CANON
from emorag.core.places.place import Place
from emorag.core.storage.memory import memories

OTHER_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


async def remember(engine, scope, text):
    holmes = await engine.characters.named("", "holmes")
    (encoding,) = await engine.encoder.texts([text])
    async with engine.database.transaction() as tx:
        return await engine.bank.add(tx, holmes.key, scope, [(Memory(text), encoding)])


async def recall(engine, scopes, text, bank=None):
    holmes = await engine.characters.named("", "holmes")
    query = Query(text, await engine.encoder.query(text))
    found = await (bank or engine.bank).recall(holmes.key, scopes, query, "semantic", 5)
    return [recollection.stored.memory.text for recollection in found]


names = st.sampled_from("123")
places = st.one_of(
    names.map(lambda person: Place(f"dm{person}", person, private=True)),
    names.map(lambda community: Place(f"{community}/open", community)),
    st.tuples(names, names).map(lambda n: Place("/".join(n), n[0], room="/".join(n))),
)


@given(places, places)
def test_a_memory_is_seen_only_where_the_scope_table_says(formed, asked):
    if formed.private or formed.room:
        allowed = formed == asked
    else:
        allowed = not asked.private and asked.community == formed.community
    assert (formed.scope in asked.visible_scopes) == allowed
    assert CANON in asked.visible_scopes


def test_appending_rarely_moves_the_matrix():
    column, addresses = Column(np.float32, 4), set()
    for row in range(5000):
        column.add_zeros(1)
        column.values[-1] = row
        addresses.add(column.values.ctypes.data)
    assert column.values[:, 0].tolist() == list(range(5000))
    assert len(addresses) < 30


async def test_another_process_sees_additions_and_removals(engine):
    async with open_engine(Settings()) as other:
        await remember(engine, "private:a", "The cat is called Biscuit.")
        assert await recall(other, ["private:a"], "cat") == ["The cat is called Biscuit."]
        ids = await remember(engine, "private:a", "The dog is called Rex.")
        assert (await recall(other, ["private:a"], "dog"))[0] == "The dog is called Rex."
        async with engine.database.transaction() as tx:
            await memories.remove(tx, ids)
        assert await recall(other, ["private:a"], "dog") == ["The cat is called Biscuit."]


async def test_a_cache_too_small_for_anything_still_recalls(engine, caplog):
    bank = Bank(engine.database, engine.defaults.embedder, cache_bytes=1)
    for scope in "abc":
        await remember(engine, scope, f"note {scope}")
    for scope in "abcabc":
        assert await recall(engine, [scope], "note", bank) == [f"note {scope}"]
    assert caplog.text.count("Raise EMORAG_CACHE_MB") == 3


async def test_a_bank_is_whole_again_after_a_full_disk(engine, monkeypatch):
    await remember(engine, "a", "An owl.")
    await recall(engine, ["a"], "owl")
    await remember(engine, "a", "A cat.")
    monkeypatch.setattr("emorag.core.memory.index.vectors.IN_A_FILE_FROM", 2)
    full = OSError(errno.ENOSPC, "No space left on device")
    with patch("tempfile.TemporaryFile", side_effect=full), pytest.raises(StorageError) as raised:
        await recall(engine, ["a"], "cat")
    assert "TMPDIR" in str(raised.value)
    assert await recall(engine, ["a"], "cat") == ["A cat.", "An owl."]


async def test_the_end_of_a_long_text_counts(engine):
    opening = "The committee met again and discussed the minutes of the last meeting. " * 12
    texts = [opening + ending * 10 for ending in ("A tiger escaped the zoo. ", "Taxes rose. ")]
    tiger, taxes, query = await engine.encoder.embedder.embed([*texts, "an escaped tiger"])
    assert tiger @ query > taxes @ query + 0.1
    assert np.linalg.norm(tiger) == pytest.approx(1, abs=1e-5)


async def test_a_new_embedder_is_refused_until_an_interrupted_reindex_is_finished(engine):
    await remember(engine, "private:a", "I am so happy about the new puppy!")
    (row,) = await engine.database.fetch("SELECT COUNT(*) AS total FROM memories")
    changed = Settings(embedder=OTHER_EMBEDDER)
    with pytest.raises(StorageError, match="emorag reindex"):
        await open_engine(changed).__aenter__()

    checkpoints = itertools.count()

    def interrupt(done, total):
        if next(checkpoints) == 0:
            raise InterruptedError

    async with open_engine(changed, any_embedder=True) as moving:
        with pytest.raises(InterruptedError):
            await reindex(moving.database, moving.encoder, interrupt)
        assert "puppy" in (await recall(engine, ["private:a"], "dog"))[0]
        assert await reindex(moving.database, moving.encoder) == row["total"] - 128

    async with open_engine(changed) as moved:
        assert "puppy" in (await recall(moved, [CANON, "private:a"], "a young dog"))[0]
        text = "I am terrified!"
        old, new = await engine.encoder.query(text), await moved.encoder.query(text)
        assert new.emotion == pytest.approx(old.emotion, abs=1e-3)
    with pytest.raises(StorageError, match="emorag reindex"):
        await remember(engine, "private:a", "written by a process that missed the change")


async def test_a_bank_that_is_loading_holds_up_no_other(dialect, engine, monkeypatch):
    holmes = await engine.characters.named("", "holmes")
    await remember(engine, "small", "My owl is called Hoots.")
    (encoding,) = await engine.encoder.texts(["Rain."])
    texts = [f"It rained on day {day}. " * 20 + f"Zebra{day}" for day in range(100)]
    async with engine.database.transaction() as tx:
        await engine.bank.add(tx, holmes.key, "large", [(Memory(t), encoding) for t in texts])
    entered, let_go = threading.Event(), threading.Event()

    def held(memory, *encoded):
        if "Zebra" in memory.text:
            entered.set()
            assert let_go.wait(30)
        return features_of(memory, *encoded)

    monkeypatch.setattr("emorag.core.memory.index.reading.features_of", held)
    query = Query("99 " * 1000, encoding)
    loading = asyncio.create_task(engine.bank.recall(holmes.key, ["large"], query, "adaptive", 1))
    assert await asyncio.to_thread(entered.wait, 30)
    assert await recall(engine, ["small"], "Owls") == ["My owl is called Hoots."]
    let_go.set()
    assert [found.stored.memory.text for found in await loading] == texts[-1:]
