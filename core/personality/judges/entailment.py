"""An embedded judge: which end of a dimension does the answer entail?"""

import asyncio
import math
import tomllib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from typing import Any

from emorag.core.models import tokens
from emorag.core.models.hub import load_pretrained
from emorag.core.personality.judges.assent import assent
from emorag.core.personality.judges.judge import Exchange
from emorag.core.personality.questionnaire import Dimension

MODELS = {
    "en": "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "zh": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
}
_SETTING = "EMORAG_JUDGE"
_ANSWER_TOKENS = 160
# These are in log-odds of the high end over the low.
_ASSENT = 2.5
_NO_EVIDENCE = 0.05
_SCALE = 5.0


@cache
def hypotheses() -> dict[str, dict[str, list[list[str]]]]:
    return tomllib.loads((files(__package__) / "hypotheses.toml").read_text("utf-8"))


class EntailmentJudge:
    # Raise the number whenever scores would change, so that old baselines are not compared.
    name = "entailment-1"
    batch_size = 1
    calls_per_batch = 0

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="judge")
        self._loaded: dict[str, tuple[Any, Any]] = {}

    def cannot_judge(self, dimension: Dimension, language: str) -> str | None:
        if language not in MODELS:
            limit = f"reads only English and Chinese, not `{language}`"
        elif dimension.key not in hypotheses()[language]:
            limit = f"knows only the Big Five traits and the MBTI axes, not {dimension.key}"
        else:
            return None
        return f"The entailment judge {limit}; set {_SETTING} to a chat model."

    async def score(
        self, dimension: Dimension, exchanges: Sequence[Exchange], language: str
    ) -> list[float | None]:
        if self.cannot_judge(dimension, language):
            return [None] * len(exchanges)
        loop = asyncio.get_running_loop()
        return [
            await loop.run_in_executor(self._thread, self._score, dimension, exchange, language)
            for exchange in exchanges
        ]

    def _score(self, dimension: Dimension, exchange: Exchange, language: str) -> float | None:
        # The question stays out of the premise, or its own leaning would be scored.
        agreed, rest = assent(exchange.question, exchange.answer)
        lean = _ASSENT * (agreed if exchange.keyed_high else -agreed)
        if any(character.isalpha() for character in rest):
            read = self._lean(rest, hypotheses()[language][dimension.key], language)
            # After a yes or no, a word or two ("Yes, always.") says little without the question.
            lean += read * min(1, tokens.estimate(rest) / 12) if agreed else read
        if abs(lean) < _NO_EVIDENCE:
            return None
        return dimension.midpoint + math.tanh(lean / _SCALE) * dimension.span / 2

    def _lean(self, answer: str, pairs: list[list[str]], language: str) -> float:
        import torch

        tokenizer, model = self._load(language)
        statements = [statement for pair in pairs for statement in pair]
        premises = [tokens.clip(answer, _ANSWER_TOKENS)] * len(statements)
        inputs = tokenizer(
            premises, statements, padding=True, truncation=True, max_length=256, return_tensors="pt"
        )
        with torch.inference_mode():
            logits = model(**inputs).logits
        # Both models list entailment first.
        odds = logits[:, 0] - logits[:, 1:].logsumexp(dim=1)
        return float((odds[0::2] - odds[1::2]).mean())

    def _load(self, language: str) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        if language not in self._loaded:
            name = MODELS[language]
            self._loaded[language] = (
                load_pretrained(AutoTokenizer.from_pretrained, name, _SETTING),
                # The weights are stored in float16, which is slow on a CPU.
                load_pretrained(
                    AutoModelForSequenceClassification.from_pretrained,
                    name,
                    _SETTING,
                    dtype="float32",
                ),
            )
        return self._loaded[language]
