"""Backyard's `.byaf` archive, which spreads one card over several files."""

import posixpath
from collections.abc import Mapping
from typing import Any

from emorag.core.cast.card_limits import MAX_TEXT_BYTES, check_files
from emorag.core.cast.lore.book import Json, mapping, objects
from emorag.core.errors import InputError
from emorag.core.media import pictures
from emorag.core.text.decoding import decode, parse_json
from emorag.core.text.language import Text

MANIFEST = "manifest.json"
_AVATAR_PIXELS = 1536


def is_archive(paths: list[str]) -> bool:
    return MANIFEST in paths and any(path.startswith("characters/") for path in paths)


def gathered(files: Mapping[str, bytes], name: str) -> tuple[Json, bytes | None, list[Text]]:
    """The card, its avatar, and what was left out."""
    if sum(len(file) for path, file in files.items() if path.endswith(".json")) > MAX_TEXT_BYTES:
        raise InputError(
            "{file} has over {most} MiB of text.", file=name, most=MAX_TEXT_BYTES >> 20
        )

    def part(path: str) -> Json:
        if path not in files or not path.endswith(".json"):
            raise InputError(
                "{file} lacks its {path}. Export it from Backyard again.",
                file=name,
                path=path[:100],
            )
        where = Text("{path} in {file}", path=path[:100], file=name)
        return mapping(parse_json(decode(files[path], where), where))

    def paths(field: str) -> list[str]:
        found = manifest.get(field)
        check_files(len(found := found if isinstance(found, list) else []), name)
        return list(dict.fromkeys(map(str, found)))

    manifest = part(MANIFEST)
    path, *others = paths("characters") or ["character"]
    character = dict(part(path))
    first, *later = [*map(part, paths("scenarios"))] or [{}]
    greetings = [text for each in (first, *later) for text in _texts(each.get("firstMessages"))]
    images = [
        files.get(posixpath.join(posixpath.dirname(path), str(image.get("path"))), b"")
        for image in objects(character.pop("images", None))
    ]
    card = character | {
        "loreItems": character.get("loreItems"),
        "narrative": first.get("narrative"),
        "formattingInstructions": first.get("formattingInstructions"),
        "examples": "\n".join(_texts(first.get("exampleMessages"))),
        "greeting": greetings[0] if greetings else "",
        "alternate_greetings": greetings[1:],
        "creator": mapping(manifest.get("author")).get("name"),
    }
    avatar = pictures.as_png(images[0], within=_AVATAR_PIXELS) if images else None
    left_out = {
        Text("the characters after the first"): others,
        Text("the later scenarios, apart from their greetings"): later,
        Text("the saved chats"): any(each.get("messages") for each in (first, *later)),
        Text("pictures other than the avatar"): len(images) > bool(avatar),
        Text("the model settings"): "temperature" in first,
    }
    return card, avatar, [what for what, present in left_out.items() if present]


def _texts(messages: Any) -> list[str]:
    return [str(message["text"]) for message in objects(messages) if message.get("text")]
