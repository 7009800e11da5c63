"""Decoding and drawing avatars."""

from __future__ import annotations

import io
import zlib
from typing import TYPE_CHECKING

from emorag.core.errors import InputError
from emorag.core.media import pictures

if TYPE_CHECKING:
    from PIL import Image
    from PIL.PngImagePlugin import PngInfo

_PLACEHOLDER = "emorag placeholder"
_CARD_SIZE = (400, 600)


def as_png(data: bytes, square: int | None = None, within: int | None = None) -> bytes | None:
    """None for what is no picture, is damaged or has too many pixels."""
    from PIL import ImageOps

    try:
        image = pictures.read(data, within)
    except InputError:
        return None
    if square:
        # Cards are portraits, with the face near the top.
        image = ImageOps.fit(image, (square, square), centering=(0.5, 0.2))
    return _saved(image)


def placeholder(name: str) -> bytes:
    """Marked, so that it is not taken for an avatar when the card comes back."""
    from PIL import Image
    from PIL.PngImagePlugin import PngInfo

    info = PngInfo()
    info.add_text("Comment", _PLACEHOLDER)
    colour = f"hsl({zlib.crc32(name.encode()) % 360}, 35%, 45%)"
    return _saved(Image.new("RGB", _CARD_SIZE, colour), info)


def is_placeholder(png: bytes) -> bool:
    return f"tEXtComment\0{_PLACEHOLDER}".encode() in png[:200]


def _saved(image: Image.Image, info: PngInfo | None = None) -> bytes:
    buffer = io.BytesIO()
    image.info.clear()
    image.save(buffer, "PNG", pnginfo=info)
    return buffer.getvalue()
