"""A small chat model run in this process, for trying the bot without a server."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import takewhile
from typing import Any

from emorag.core.errors import ContextOverflowError, ModelSetupError, UnusableAnswerError
from emorag.core.models import spending, tokens
from emorag.core.models.chat import CEILING_IN_TIMEOUTS, ChatModel, Completion, Request
from emorag.core.models.local.hub import load_pretrained
from emorag.core.models.reasoning import ReasoningFilter
from emorag.core.models.template_marks import find_answer

# Small models ramble, and on a CPU every token is waited for.
MAX_NEW_TOKENS = 400
MAX_TEMPERATURE = 0.6
_SETTING = "EMORAG_EMBEDDED_MODEL"


class EmbeddedModel(ChatModel):
    """Its context's size is not known before it is loaded. An overflow tells it."""

    is_small = True

    def __init__(self, name: str, timeout_seconds: float) -> None:
        self.name = name
        self._deadline_seconds = timeout_seconds * CEILING_IN_TIMEOUTS
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="chat-model")
        self._reasoning = ReasoningFilter(name)
        self._read: tuple[list[int], Any] = ([], None)

    async def _call(self, request: Request) -> Completion:
        loop, abandoned = asyncio.get_running_loop(), threading.Event()
        on_text, written = request.on_text, ""

        def watch(text: str) -> bool:
            nonlocal written
            written = text
            if on_text and not abandoned.is_set():
                loop.call_soon_threadsafe(on_text, lambda: self._reasoning.showable(text))
            return abandoned.is_set()

        try:
            content, cut, used = await loop.run_in_executor(
                self._thread, self._generate, request, watch
            )
        except asyncio.CancelledError:
            spending.spend(tokens.estimate_prompt(request.messages) + tokens.estimate(written))
            raise
        finally:
            # An answer that nobody waits for stops by itself.
            abandoned.set()
        spending.spend(used)
        answer = find_answer(content, cut)
        cut = cut and not answer.ended
        self._reasoning.observe(answer, cut)
        if not answer.text or (cut and self._reasoning.suspects(answer)):
            raise UnusableAnswerError(f"{self.name} gave an empty answer.")
        return Completion(answer.text, cut, used)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = load_pretrained(AutoTokenizer.from_pretrained, self.name, _SETTING)
        if not tokenizer.chat_template:
            raise ModelSetupError(
                f"{self.name} is not a chat model. Set {_SETTING} to one that is."
            )
        return tokenizer

    def _model(self) -> Any:
        from transformers import AutoModelForCausalLM

        from emorag.core.models.local.half_weights import mapped_model

        return mapped_model(AutoModelForCausalLM.from_pretrained, self.name, _SETTING)

    def _cache_for(self, ids: list[int], config: Any) -> Any:
        """Keeps the work done on the last prompt, as far as this one starts alike."""
        from transformers import DynamicCache

        earlier, cache = self._read
        pairs = zip(earlier, ids[:-1], strict=False)
        shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if shared and cache.get_seq_length() > shared and not any(cache.is_sliding):
            cache.crop(shared - cache.get_seq_length())
        else:
            cache = DynamicCache(config=config)
        self._read = (ids, cache)
        return cache

    def _generate(self, request: Request, watch: Callable[[str], bool]) -> tuple[str, bool, int]:
        """Returns the text, whether a limit ended it, and the tokens used."""
        prompt = self._tokenizer.apply_chat_template(
            list(request.messages),
            add_generation_prompt=True,
            return_tensors="pt",
            return_dict=True,
        )
        model, length = self._model(), prompt["input_ids"].shape[1]
        max_tokens = min(request.max_tokens, MAX_NEW_TOKENS)
        if length + max_tokens > model.config.max_position_embeddings:
            raise ContextOverflowError(f"The prompt is too long for {self.name}.")

        def written(ids: Any) -> str:
            # One character can take several tokens, of which the last may be yet to come.
            text = self._tokenizer.decode(ids[length:], skip_special_tokens=True)
            return str(text).rstrip("\ufffd")

        chosen = request.sampling or {}
        temperature = chosen.get("temperature", request.temperature)
        sampling = {
            "temperature": float(min(temperature, MAX_TEMPERATURE)),
            "top_p": chosen.get("top_p", 0.9),
        }
        output = model.generate(
            **prompt,
            cache=self._cache_for(prompt["input_ids"][0].tolist(), model.config),
            **(sampling if temperature else {}),
            do_sample=temperature > 0,
            repetition_penalty=1.1 if temperature else 1.0,
            min_new_tokens=2,
            max_new_tokens=max_tokens,
            max_time=self._deadline_seconds,
            stopping_criteria=[lambda ids, *_, **__: watch(written(ids[0]))],
        )[0]
        return written(output), int(output[-1]) != self._tokenizer.eos_token_id, len(output)
