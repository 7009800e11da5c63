"""Books, stories and notes, as plain text or markdown."""

from emorag.core.cast.character import id_from_name
from emorag.core.cast.formats.front_matter import without_contents, without_markup
from emorag.core.cast.formats.limits import at_most
from emorag.core.cast.formats.paragraphs import chapters
from emorag.core.cast.formats.passages import passages
from emorag.core.cast.formats.speakers import mentions, name_parts
from emorag.core.cast.material import Material
from emorag.core.errors import InputError
from emorag.core.memory.memory import Memory
from emorag.core.text import excerpt, tidy_name


def read_prose(text: str, name: str, speaker: str | None) -> Material:
    work = without_contents(without_markup(text))
    cut = at_most((passage for chapter in chapters(work) for passage in passages(chapter)), name)
    if not speaker:
        return Material(memories=[Memory(passage) for passage in cut])
    parts = name_parts(speaker)
    kept = [Memory(passage) for passage in cut if mentions(passage, parts)]
    if not kept:
        raise InputError(
            f"No passage of {name} mentions {excerpt(speaker, 60)!r}. "
            "Check the spelling, or leave out --speaker to keep them all."
        )
    return Material(memories=kept, suggested_id=id_from_name(speaker), name=tidy_name(speaker))
