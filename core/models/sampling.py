"""How freely a model chooses its words for one character."""

import re
from dataclasses import replace

from emorag.core.errors import InputError
from emorag.core.models.chat import ChatModel, Completion, Request, Sampling
from emorag.core.models.server.providers import OTHER_NAMES
from emorag.core.models.wrapper import ModelWrapper

RANGES = {
    "temperature": (0, 2),
    "top_p": (0.01, 1),
    "top_k": (1, 1000),
    "min_p": (0, 1),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
    "repetition_penalty": (0.5, 2),
}
_USUAL_NAMES = {own: usual for usual, own in OTHER_NAMES.items()}
_PAIR = re.compile(r"([a-z]+(?:[ _-][a-z]+)?) ?[=: ] ?(-?[0-9]{0,4}[.,]?[0-9]{1,6})[ ,;]*")


def read_sampling(typed: str) -> dict[str, float]:
    """Reads `temperature 0.7, top_p=0.9`."""
    text = " ".join(typed[:500].lower().split())
    if _PAIR.sub("", text):
        raise InputError("Give sampling as names with numbers, such as temperature 0.7, top_p 0.9.")
    chosen = {}
    for written, number in _PAIR.findall(text):
        name, value = re.sub("[ -]", "_", written), float(number.replace(",", "."))
        name = _USUAL_NAMES.get(name, name)
        if name not in RANGES:
            raise InputError("{name} is not one of: {known:list}.", name=name, known=RANGES)
        low, high = RANGES[name]
        if not low <= value <= high:
            raise InputError("Give {name} from {low} to {high}.", name=name, low=low, high=high)
        chosen[name] = round(value) if name == "top_k" else value
    return chosen


def sampling_in_words(sampling: Sampling) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in sampling.items())


class Sampled(ModelWrapper):
    def __init__(self, model: ChatModel, sampling: Sampling) -> None:
        super().__init__(model)
        self._sampling = sampling

    async def _call(self, request: Request) -> Completion:
        return await super()._call(replace(request, sampling=self._sampling))
