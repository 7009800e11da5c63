"""Reads cards and standalone lorebooks."""

from typing import Any

from emorag.core.cast.material import Material


def read_container(data: bytes, name: str) -> Material | None:
    return None


def read_card_json(value: Any, name: str) -> Material | None:
    return None
