"""Decoding a stranger's picture. Pillow is imported late, since text-only play never needs it."""

from __future__ import annotations

import io
import warnings
import zlib
from typing import TYPE_CHECKING, NamedTuple

from emorag.core.errors import InputError
from emorag.core.media import framing

if TYPE_CHECKING:
    from PIL import Image

MAX_PIXELS = 40_000_000
# Naming them keeps a stranger's file away from the rarely used decoders.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "AVIF")
_PLACEHOLDER, _PLACEHOLDER_SIZE = "emorag placeholder", (400, 600)

# The limit here is lower than the one that the library warns of.
warnings.filterwarnings("ignore", "Image size .* decompression bomb", module="PIL")


def check_pixels(pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise InputError("it is over {most} megapixels", most=MAX_PIXELS // 10**6)


class Header(NamedTuple):
    suffix: str
    pixels: int


def header(data: bytes) -> Header | None:
    """Decodes nothing. None for what does not begin as a picture."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as opened:
            kind = str(opened.format).lower()
            return Header("jpg" if kind in ("jpeg", "mpo") else kind, opened.width * opened.height)
    except Image.DecompressionBombError:
        return Header("bin", MAX_PIXELS + 1)
    except Exception:  # As in `read`.
        return None


def read(data: bytes, within: int | None = None) -> Image.Image:
    """Upright, in RGBA, with no metadata. An error's text is a clause, to follow `because`."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as opened:
            check_pixels(opened.width * opened.height)
            if within:
                opened.draft(None, (within, within))
            image = (ImageOps.exif_transpose(opened) or opened).convert("RGBA")
    except InputError:
        raise
    except Image.DecompressionBombError:
        check_pixels(MAX_PIXELS + 1)
    except Exception:  # The decoders raise many kinds of error on damaged files.
        raise InputError("it is damaged, or is not a PNG, JPEG, WebP or GIF") from None
    if within:
        image.thumbnail((within, within))
    image.info.clear()
    return image


def encoded(image: Image.Image, format: str) -> bytes:
    """As PNG or WebP, which keep what is transparent."""
    file = io.BytesIO()
    image.save(file, format, quality=88)
    return file.getvalue()


def as_jpeg(image: Image.Image) -> bytes:
    """What is transparent becomes white."""
    from PIL import Image

    file, paper = io.BytesIO(), Image.new("RGBA", image.size, "white")
    Image.alpha_composite(paper, image).convert("RGB").save(file, "JPEG", quality=88)
    return file.getvalue()


def as_png(
    data: bytes,
    square: int | None = None,
    within: int | None = None,
    frame: framing.Frame | None = None,
) -> bytes | None:
    """A `square` shows the head. None for what is no picture, is damaged or has too many pixels."""
    try:
        image = read(data, within)
    except InputError:
        return None
    if square:
        box = framing.box_of(image, frame) if frame else framing.head_of(image)
        image = image.crop(box).resize((square, square))
    return encoded(image, "png")


def as_webp(data: bytes, within: int) -> bytes | None:
    """Uncropped. None as for `as_png`."""
    try:
        return encoded(read(data, within), "webp")
    except InputError:
        return None


def placeholder(name: str) -> bytes:
    """A card's plain picture. It is marked, so that it is no avatar when the card comes back."""
    from PIL import Image
    from PIL.PngImagePlugin import PngInfo

    file, info = io.BytesIO(), PngInfo()
    info.add_text("Comment", _PLACEHOLDER)
    colour = f"hsl({zlib.crc32(name.encode()) % 360}, 35%, 45%)"
    Image.new("RGB", _PLACEHOLDER_SIZE, colour).save(file, "PNG", pnginfo=info)
    return file.getvalue()


def is_placeholder(png: bytes) -> bool:
    return f"tEXtComment\0{_PLACEHOLDER}".encode() in png[:200]
