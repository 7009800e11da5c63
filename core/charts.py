"""What all pictures share: a size that reads on a phone, and names in any script."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from matplotlib import font_manager, rc_context
from matplotlib.figure import Figure, SubFigure
from matplotlib.ft2font import FT2Font

from emorag.core.text.language import ENGLISH, Text, current_language, speaking
from emorag.core.text.words import excerpt

INK, GREY, PALE, ACCENT, ALARM = "#22252a", "#7b828c", "#e4e7eb", "#2563b8", "#c8372d"
WIDTH_INCHES = 5.0
_DEFAULT_FONT = "DejaVu Sans"
# Matplotlib's settings and font cache belong to the whole process.
_DRAWING = threading.Lock()


@contextmanager
def canvas(height_inches: float) -> Iterator[Figure]:
    """Words that are drawn inside are in English, if no font has the reader's letters."""
    with _DRAWING:
        family = font_for(str(Text("personality")))
    with (
        _DRAWING,
        speaking(current_language() if family else ENGLISH),
        rc_context(
            {
                "font.family": [_DEFAULT_FONT, family or _DEFAULT_FONT],
                "font.size": 11,
                "text.color": INK,
                # A name with dollar signs is not a formula.
                "text.parse_math": False,
                "axes.edgecolor": GREY,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.titlesize": 12,
                "axes.titlelocation": "left",
            }
        ),
    ):
        yield Figure((WIDTH_INCHES, height_inches), dpi=170, layout="constrained")


def rows(figure: Figure, *heights: float) -> list[SubFigure]:
    """Stacked, each with its own margins, so that one's long labels do not narrow the others."""
    grid = figure.add_gridspec(len(heights), 1, height_ratios=heights)
    return [figure.add_subfigure(grid[row]) for row in range(len(heights))]


def as_png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", metadata={"Software": None})
    return picture.getvalue()


def set_title(figure: Figure, name: str, character_id: str, subject: str) -> None:
    """Uses the id if no installed font can draw the name: better than a row of empty boxes."""
    for label in (excerpt(name, 22), excerpt(character_id, 22)):
        if family := font_for(label):
            figure.suptitle(f"{label}: {subject}", fontsize=14, family=[_DEFAULT_FONT, family])
            return
    figure.suptitle(subject, fontsize=14)


@lru_cache(1024)
def font_for(text: str) -> str | None:
    """The name of an installed font that has all of the letters."""
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != _DEFAULT_FONT)
    for font in fonts:
        if font.style == "normal" and "Last Resort" not in font.name:
            try:
                face = FT2Font(font.fname)
            except (OSError, RuntimeError):
                continue
            if all(face.get_char_index(ord(letter)) for letter in text):
                return font.name
    return None
