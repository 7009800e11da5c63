"""Finds the macros of a card or lorebook that would stay as written."""

from collections.abc import Iterator

from emorag.core.cast.lore.book import mapping, objects
from emorag.core.cast.macros.evaluation import FIELDS, is_known
from emorag.core.cast.macros.syntax import COMMENT, Macro, Nodes, branches, parse
from emorag.core.importing.material import Material
from emorag.core.text.language import Text, some_of
from emorag.core.text.words import excerpt

MAX_CHARACTERS = 2_000_000
"""Of the texts that hold macros, for one file."""
_MOST_NAMED = 8


def warnings_of_unknown(material: Material) -> list[Text]:
    names: dict[str, str] = {}
    room = MAX_CHARACTERS
    for text in _texts(material):
        if "{{" in text and room > 0:
            for macro in _unknown(parse(text[:room])):
                names.setdefault(macro.name, excerpt(macro.head.strip(": \n"), 40))
            room -= len(text)
    macros = some_of([f"{{{{{name}}}}}" for name in names.values()], _MOST_NAMED)
    return (
        [Text("Unknown or unfinished macros stay as written: {macros}.", macros=macros)]
        if names
        else []
    )


def _texts(material: Material) -> Iterator[str]:
    book = material.lorebook
    if profile := material.profile:
        book = profile.lorebook
        yield from (getattr(profile, name) for name in dict.fromkeys(FIELDS.values()))
        yield from profile.greetings
        extensions = mapping(mapping(profile.card.get("data")).get("extensions"))
        yield str(mapping(extensions.get("depth_prompt")).get("prompt"))
    yield from (str(entry.get("content")) for entry in objects(mapping(book).get("entries")))


def _unknown(nodes: Nodes) -> Iterator[Macro]:
    for node in nodes:
        if isinstance(node, str) or node.name in (COMMENT, "comment"):
            continue
        if node.name and not is_known(node):
            yield node
        for inside in (node.arguments, node.body or ()):
            for part in branches(inside) if node.name in ("if", "unless") else [inside]:
                yield from _unknown(part)
