"""Books, stories and notes, as plain text or markdown."""

from collections.abc import Iterator

from emorag.core.cast.character import id_from_name
from emorag.core.errors import InputError
from emorag.core.importing.formats.front_matter import without_contents, without_markup
from emorag.core.importing.formats.limits import at_most
from emorag.core.importing.formats.paragraphs import chapters
from emorag.core.importing.formats.speakers import mentions, name_parts
from emorag.core.importing.material import Material
from emorag.core.memory.memory import Memory
from emorag.core.text import cutting
from emorag.core.text.language import Count, Text
from emorag.core.text.words import excerpt, tidy_name

FORMAT = Text("prose")
_SIZES, _DENSE_SIZES = (400, 900), (130, 300)


def passages(chapter: str) -> Iterator[str]:
    """Pieces about the size of a scene."""
    sizes = _DENSE_SIZES if cutting.is_dense(chapter) else _SIZES
    return filter(None, (chapter[a:b].strip() for a, b in cutting.spans(chapter, *sizes)))


def read_prose(text: str, name: str, speaker: str | None) -> Material:
    work = without_contents(plain := without_markup(text))
    unused = [Text("the table of contents")] if work != plain else []
    cut = at_most((passage for chapter in chapters(work) for passage in passages(chapter)), name)
    if not speaker:
        return Material(memories=[Memory(passage) for passage in cut], format=FORMAT, unused=unused)
    parts = name_parts(speaker)
    kept = [Memory(passage) for passage in cut if mentions(passage, parts)]
    if not kept:
        raise InputError(
            "No passage of {file} mentions {typed!r}. "
            "Check the spelling, or leave out --speaker to keep them all.",
            file=name,
            typed=excerpt(speaker, 60),
        )
    if rest := len(cut) - len(kept):
        unused.append(
            Count(
                "{count} passage with no mention of {character}",
                "{count} passages with no mention of {character}",
                rest,
                character=tidy_name(speaker),
            )
        )
    return Material(
        None, kept, id_from_name(speaker), name=tidy_name(speaker), format=FORMAT, unused=unused
    )
