"""Guesses which square of a portrait or a sprite holds the head.

It knows no faces, so it errs on the wide side.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

if TYPE_CHECKING:
    from PIL import Image

    from emorag.core.arrays import Floats

Square: TypeAlias = tuple[float, float, float]
"""Its left, its top and its side."""
_PIXELS = 128
_LEAST_CLEAR = 0.1
# A picture that is less tall than this has been framed already, or is no portrait.
_UPRIGHT = 1.15
# Where portraits have the face and how far that varies, as shares of the width and the height.
_USUAL, _SPREAD = (0.5, 0.3), (0.2, 0.13)
_SHARE_OF_WIDTH = 0.75
# Hair and hats have more detail than the face under them.
_BELOW_THE_HAIR = 0.03
_ROOM_AROUND_A_HEAD = 1.5


class Frame(NamedTuple):
    """A chosen square. Each is in per cent, of the way that it can move or of the shorter side."""

    across: int = 50
    down: int = 10
    size: int = 75


def box_of(image: Image.Image, frame: Frame) -> tuple[int, int, int, int]:
    side = max(1, min(image.size) * frame.size // 100)
    left, top = (
        (image.width - side) * frame.across // 100,
        (image.height - side) * frame.down // 100,
    )
    return left, top, left + side, top + side


def head_of(image: Image.Image) -> tuple[int, int, int, int]:
    """A box to crop an RGBA picture to. For a cut-out, it may reach outside."""
    small = image.copy()
    small.thumbnail((_PIXELS, _PIXELS))
    pixels = np.asarray(small, np.float32) / np.float32(255)
    solid = pixels[..., 3] > 0.5
    is_clear_above = solid[: len(solid) // 2 + 1].mean() < 1 - _LEAST_CLEAR
    is_cut_out = solid.any() and is_clear_above and not _is_badge(solid)
    square = _atop_the_figure(solid) if is_cut_out else _around_the_subject(pixels[..., :3])
    scale = max(image.size) / max(small.size)
    left, top, side = (round(each * scale) for each in square)
    if not is_cut_out:
        side = min(side, *image.size)
        left, top = min(left, image.width - side), min(top, image.height - side)
    return left, top, left + max(1, side), top + max(1, side)


def _is_badge(solid: np.ndarray) -> bool:
    height, width = solid.shape
    return bool(height < _UPRIGHT * width and solid.mean() > 0.75)


def _atop_the_figure(solid: np.ndarray) -> Square:
    """The smallest square at the top of a cut-out that is wider than the figure is there."""
    widths = solid.sum(axis=1)
    rows, columns = np.flatnonzero(widths), np.flatnonzero(solid.any(axis=0))
    height = rows[-1] - rows[0] + 1
    # A raised staff or a feather is not the top of the head.
    top = int(np.argmax(widths >= 0.2 * widths[: rows[0] + height // 3 + 1].max()))
    whole = max(height, columns[-1] - columns[0] + 1)
    for side in range(max(2, int(height) // 5), int(whole)):
        band = solid[top + side // 5 : top + 3 * side // 5 + 1]
        if band.any() and side >= _ROOM_AROUND_A_HEAD * np.median(band.sum(axis=1)):
            return float(np.median(np.nonzero(band)[1])) + 0.5 - side / 2, top - side / 12, side
    return (columns[0] + columns[-1] + 1 - whole) / 2, (rows[0] + rows[-1] + 1 - whole) / 2, whole


def _around_the_subject(colours: Floats) -> Square:
    """Near the usual place, where there is most detail in colours that the edges lack."""
    height, width, _ = colours.shape
    if height < _UPRIGHT * width or width < 8:
        side = min(width, height)
        return (width - side) / 2, 0, side
    edges = np.concatenate([colours[0], colours[:, 0], colours[:, -1]])
    unlike = np.linalg.norm(colours[:, :, None] - edges[::4], axis=3)
    detail = np.linalg.norm(np.gradient(colours, axis=(0, 1)), axis=(0, 3))
    y, x = np.mgrid[0:height, 0:width] + 0.5
    across, down = (x / width - _USUAL[0]) / _SPREAD[0], (y / height - _USUAL[1]) / _SPREAD[1]
    standing_out = np.quantile(unlike, 0.1, axis=2) * detail
    weights = (standing_out**2 + 1e-9) * np.exp(-(across**2 + down**2) / 2)
    side = _SHARE_OF_WIDTH * width
    left, top = (float(np.average(each, weights=weights)) - side / 2 for each in (x, y))
    top += _BELOW_THE_HAIR * side
    return min(max(0, left), width - side), min(max(0, top), height - side), side
