"""Keeps a torch model's 16-bit weights as they lie in the mapped file, and computes in 32 bits.

Most CPUs have no 16-bit arithmetic, but widening a whole model would double its memory.
"""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch.nn import functional

from emorag.core.models.local.hub import load_pretrained

_HALVES = (torch.float16, torch.bfloat16)
# Weights are widened this many at a time, so that they are still in the processor's cache.
_BLOCK = 2**20
_opening = threading.Lock()


def mapped_model(loader: Callable[..., Any], name: str, setting: str) -> Any:
    """Ask for it at each use. Only the last is kept, since mapping one again takes a moment."""
    with _opening:
        return _last_model(loader, name, setting)


@lru_cache(maxsize=1)
def _last_model(loader: Callable[..., Any], name: str, setting: str) -> Any:
    return computing_in_float32(load_pretrained(loader, name, setting, dtype="auto"))


def computing_in_float32(model: Any) -> Any:
    for parent in list(model.modules()):
        for name, layer in list(parent.named_children()):
            if (kind := _KINDS.get(type(layer))) and layer.weight.dtype in _HALVES:
                setattr(parent, name, kind(layer))
    return model.float()


class _Half(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, layer: Any) -> None:
        super().__init__()
        # Not a parameter, so that widening the rest of the model leaves it alone.
        self._stored = layer.weight.detach()

    @property
    def weight(self) -> Any:
        """Some architectures use a layer's weights without calling it."""
        return self._stored.float()


class _Embedding(_Half):
    def forward(self, ids: Any) -> Any:
        return functional.embedding(ids, self._stored).float()


class _Linear(_Half):
    def __init__(self, layer: Any) -> None:
        super().__init__(layer)
        self.bias = layer.bias
        self.out_features, self.in_features = self._stored.shape

    def forward(self, values: Any) -> Any:
        if values.numel() == self.in_features and self._stored.dtype == torch.bfloat16:
            # Writing is one token at a time, for which torch widens the weights as it reads them.
            product = functional.linear(values.bfloat16(), self._stored).float()
        else:
            blocks = self._stored.split(max(_BLOCK // self.in_features, 1))
            product = torch.cat([functional.linear(values, each.float()) for each in blocks], -1)
        return product if self.bias is None else product + self.bias


_KINDS = {torch.nn.Linear: _Linear, torch.nn.Embedding: _Embedding}
