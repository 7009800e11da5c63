"""Sprites that can be told apart, built without the code under test."""

import io
import zipfile

from PIL import Image, ImageDraw

from tests.support.cards import archive

COLOURS = {"neutral": (90, 120, 150), "fear": (40, 140, 90), "joy": (230, 170, 40)}


def sprite(label, kind="PNG"):
    """A figure on a clear ground, whose coat and cap have the label's colour."""
    image = Image.new("RGBA", (400, 600))
    draw = ImageDraw.Draw(image)
    draw.ellipse((30, 330, 370, 900), COLOURS.get(label, (150, 60, 60)))
    draw.ellipse((80, 40, 320, 350), (245, 215, 190))
    draw.chord((80, 40, 320, 350), 205, 335, COLOURS.get(label, (150, 60, 60)))
    draw.text((200, 200), label, "black", anchor="mm", font_size=48)
    file = io.BytesIO()
    image.save(file, kind, lossless=True)
    return file.getvalue()


def pack(*labels):
    return archive({f"{label}.png": sprite(label) for label in labels})


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        return {name: packed.read(name) for name in packed.namelist()}
