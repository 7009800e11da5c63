"""An embedded judge: which end of a dimension does the answer entail?"""

import math
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from emorag.core.models import tokens
from emorag.core.personality.judges.assent import assent, is_refusal
from emorag.core.personality.judges.judge import Exchange
from emorag.core.personality.judges.readers import EntailmentReader, SimilarityReader
from emorag.core.personality.questionnaire import Dimension

ENGLISH_MODEL = "MoritzLaurer/deberta-v3-large-zeroshot-v2.0"
ENGLISH_EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
# On indirect Chinese answers, a multilingual entailment model did little better than chance.
CHINESE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SENTENCE_TOKENS = 12
# Similarity is the weaker reader, so it only settles what entailment leaves close.
_SIMILARITY_WEIGHT = 0.5
# A cosine. Real answers, however oblique, were all above 0.18.
_OFF_TOPIC = 0.15
# These three are in log-odds of the high end over the low.
_ASSENT = 2.5
_NO_EVIDENCE = 0.05
_SCALE = 5.0


@cache
def _hypotheses() -> dict[str, dict[str, list[list[str]]]]:
    return tomllib.loads((files(__package__) / "hypotheses.toml").read_text("utf-8"))


def _statements(dimension: Dimension, language: str) -> list[str]:
    # The multilingual model reads the English ones too, which makes its direction steadier.
    tables = (_hypotheses()[each] for each in dict.fromkeys(("en", language)))
    return [statement for table in tables for pair in table[dimension.key] for statement in pair]


@cache
def _facets(key: str) -> list[str]:
    table = tomllib.loads((files(__package__) / "facets.toml").read_text("utf-8"))
    pairs = table["extraversion" if key == "E/I" else key] + _hypotheses()["en"][key]
    return [statement for pair in pairs for statement in pair]


class EntailmentJudge:
    # Raise the number whenever scores would change, so that old baselines are not compared.
    name = "entailment-2"
    batch_size = 1
    calls_per_batch = 0

    def __init__(self) -> None:
        self._entailment = EntailmentReader(ENGLISH_MODEL)
        self._english = SimilarityReader(ENGLISH_EMBEDDER)
        self._chinese = SimilarityReader(CHINESE_MODEL)

    def cannot_judge(self, dimension: Dimension, language: str) -> str | None:
        if language not in _hypotheses():
            limit = f"reads only English and Chinese, not `{language}`"
        elif dimension.key not in _hypotheses()[language]:
            limit = f"knows only the Big Five traits and the MBTI axes, not {dimension.key}"
        else:
            return None
        return f"The entailment judge {limit}; set EMORAG_JUDGE to a chat model."

    async def score(
        self, dimension: Dimension, exchanges: Sequence[Exchange], language: str
    ) -> list[float | None]:
        if self.cannot_judge(dimension, language):
            return [None] * len(exchanges)
        return [await self._score(dimension, exchange, language) for exchange in exchanges]

    async def _score(self, dimension: Dimension, exchange: Exchange, language: str) -> float | None:
        if is_refusal(exchange.answer):
            return None
        agreed, rest = assent(exchange.question, exchange.answer)
        lean = _ASSENT * (agreed if exchange.keyed_high else -agreed)
        if any(character.isalpha() for character in rest):
            if language == "en" and not agreed and await self._is_off_topic(dimension, exchange):
                return None
            # The readers never see the question, or the question's own leaning would be scored.
            read = await self._read(dimension, rest, language)
            # After a yes or no, a word or two ("Yes, always.") says little on its own.
            lean += read * min(1, tokens.estimate(rest) / _SENTENCE_TOKENS) if agreed else read
        if abs(lean) < _NO_EVIDENCE:
            return None
        return dimension.midpoint + math.tanh(lean / _SCALE) * dimension.span / 2

    async def _is_off_topic(self, dimension: Dimension, exchange: Exchange) -> bool:
        facets = _facets(dimension.key)
        relevance = await self._english.relevance(exchange.answer, exchange.question, facets)
        return relevance < _OFF_TOPIC

    async def _read(self, dimension: Dimension, answer: str, language: str) -> float:
        if language == "zh":
            return await self._chinese.lean(answer, _statements(dimension, language))
        entailed = await self._entailment.lean(answer, _hypotheses()["en"][dimension.key][-1])
        similar = await self._english.lean(answer, _facets(dimension.key))
        return entailed + _SIMILARITY_WEIGHT * similar
