import io
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw

from emorag.core.media import framing, pictures

SKIN = (240, 200, 170, 255)


def standing(size, x, top, head, ground):
    """A full-length figure. Returns it with the box of its head."""
    image = Image.new("RGBA", size, ground)
    draw, box = ImageDraw.Draw(image), (x - head // 2, top, x + head // 2, top + head)
    draw.rectangle((x - head * 3 // 4, top + head, x + head * 3 // 4, size[1]), (70, 80, 100))
    draw.ellipse(box, SKIN, "black", 3)
    return image, box


@pytest.mark.parametrize("ground", [(0, 0, 0, 0), (90, 110, 120, 255)])
def test_the_head_of_a_full_length_figure_is_in_the_square(ground):
    draws = random.Random(1)
    for _ in range(20):
        x, top, head = draws.randint(140, 260), draws.randint(20, 130), draws.randint(60, 110)
        image, face = standing((400, 800), x, top, head, ground)
        left, upper, right, lower = framing.head_of(image)
        assert left <= face[0] and upper <= face[1] and right >= face[2] and lower >= face[3]
        assert right - left == lower - upper < 310


def test_a_square_or_round_picture_stays_whole():
    image = Image.new("RGBA", (300, 300))
    ImageDraw.Draw(image).ellipse((0, 0, 300, 300), SKIN)
    assert framing.head_of(image) == framing.head_of(Image.new("RGBA", (300, 300), SKIN))
    assert framing.head_of(image) == (0, 0, 300, 300)


def test_any_picture_gives_a_square():
    draws = np.random.default_rng(1)
    for size in ((1, 1), (1, 900), (900, 1), (9, 30), (3000, 20), (200, 300)):
        for alpha in (0, 130, 256):
            pixels = draws.integers(0, [256, 256, 256, alpha + 1], (*size, 4)).astype(np.uint8)
            png = pictures.as_png(pictures.encoded(Image.fromarray(pixels), "png"), 32)
            assert Image.open(io.BytesIO(png)).size == (32, 32)
