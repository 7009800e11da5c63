"""What the turn benchmarks share: seeded talk, filled banks and the plain encoder to beat."""

import random
import re
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from emorag.bot.app import open_engine
from emorag.bot.settings import DEFAULT_EMBEDDER, Settings
from emorag.core.arrays import unit
from emorag.core.cast.character import EVERYWHERE
from emorag.core.emotion.local import LOCAL
from emorag.core.emotion.vector import EMOTIONS, HIGHEST, LOWEST
from emorag.core.importing.bundled import install_bundled
from emorag.core.memory.memory import Encoding, Memory
from emorag.core.places.place import Place

_PAGE = 2000
_YEAR_SECONDS = 365 * 86400


class Talk:
    """Words drawn from running text, so that common and rare ones come at natural rates."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._random = random.Random(0)

    def line(self, fewest: int, most: int) -> str:
        words = self._random.choices(self._words, k=self._random.randint(fewest, most))
        return f"{' '.join(words).capitalize()}."

    def message(self) -> str:
        return self.line(8, 16)

    def reply(self) -> str:
        return self.line(40, 60)


class PlainEncoder:
    """sentence-transformers as it comes, one text a call."""

    def __init__(self) -> None:
        from sentence_transformers import SentenceTransformer

        from emorag.core.models.local.hub import load_pretrained

        self._model = load_pretrained(SentenceTransformer, DEFAULT_EMBEDDER, "EMORAG_EMBEDDER")
        self._model.encode("The first call is slow.")

    def turn_seconds(self, message: str, reply: str) -> float:
        """To encode a turn's query, and then its memory."""
        start = time.perf_counter()
        self._model.encode(message, show_progress_bar=False)
        self._model.encode(f"{message}\n{reply}", show_progress_bar=False)
        return time.perf_counter() - start


async def furnish(
    home: Path, places: Sequence[Place] = (), each: int = 0, database_url: str | None = None
) -> Talk:
    """Installs the bundled characters, and gives the default one past turns in every place."""
    async with open_engine(
        Settings.model_validate({"home": home, "database_url": database_url})
    ) as engine:
        await install_bundled(engine.database, engine.importer)
        key = (await engine.characters.named(EVERYWHERE, engine.defaults.character)).key
        rows = await engine.database.fetch(
            "SELECT text FROM memories WHERE character_key = $1 ORDER BY id", key
        )
        talk = Talk(re.findall(r"\b[a-z]+\b", " ".join(row["text"] for row in rows)))
        width = (await engine.encoder.embedder.embed(["How wide?"])).shape[1]
        generator = np.random.default_rng(0)
        for place in places:
            for start in range(0, each, _PAGE):
                count = min(_PAGE, each - start)
                vectors = unit(generator.standard_normal((count, width), np.float32))
                feelings = generator.uniform(LOWEST, HIGHEST, (count, len(EMOTIONS)))
                items = [
                    (_past_turn(talk, place, 1 - (start + at) / each), Encoding(*pair, LOCAL))
                    for at, pair in enumerate(
                        zip(vectors, feelings.astype(np.float32), strict=True)
                    )
                ]
                async with engine.database.transaction() as tx:
                    await engine.bank.add(tx, key, place.scope, items)
        return talk


def _past_turn(talk: Talk, place: Place, years_ago: float) -> Memory:
    return Memory(
        talk.message(),
        "Noor",
        talk.reply(),
        time=time.time() - years_ago * _YEAR_SECONDS,
        story=place.conversation,
        author=f"{place.platform}:4",
    )


def print_row(measure: str, figure: str, target: str = "", met: bool = True) -> None:
    print(f"| {measure} | {figure} | {target}{'' if met else ' (missed)'} |", flush=True)
