"""A card's sprites: its emotion assets, and any other file in the folder that is meant for them.

A file there needs no entry in the card, so a community's edited profile still gets the sprites
that are later given to the shared character.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from emorag.core.cast.assets import EMBEDDED, from_base64, inner_path
from emorag.core.cast.card_limits import MAX_FILES, MAX_SPRITES, MAX_UNPACKED_BYTES
from emorag.core.cast.character import Profile
from emorag.core.cast.expressions import FEELING_OF, label_of
from emorag.core.cast.lore.book import Json, mapping, objects
from emorag.core.errors import InputError, NotFoundError
from emorag.core.media import pictures

Changed: TypeAlias = tuple[Profile, dict[str, bytes]]
FOLDER = "assets/emotion/"
_TYPES = ("emotion", "expression")
_RISU, _RISU_SPRITES, _RISU_OTHERS = "risuai", "emotions", "additionalAssets"


def key_of(picture: bytes) -> str:
    return hashlib.sha256(picture).hexdigest()[:16]


def path_for(label: str, picture: bytes) -> str | None:
    """None for what is no picture."""
    header = pictures.header(picture)
    return f"{FOLDER}images/{label}-{key_of(picture)}.{header.suffix}" if header else None


def as_files(sprites: Iterable[tuple[str, bytes]]) -> dict[str, bytes]:
    return {path: picture for label, picture in sprites if (path := path_for(label, picture))}


def labelled(listed: list[Json], paths: Collection[str]) -> list[tuple[str, str]]:
    """Each sprite's label and path."""
    found = ((_label(asset), inner_path(asset)) for asset in with_entries(listed, paths))
    return sorted({(label, path) for label, path in found if label and path and path in paths})


def with_entries(listed: list[Json], paths: Iterable[str]) -> list[Json]:
    """Other apps find only the sprites that a card lists."""
    known = set(map(inner_path, listed))
    unlisted = sorted(path for path in paths if path.startswith(FOLDER) and path not in known)
    return [*listed, *(_entry(label_of(PurePosixPath(path).name), path) for path in unlisted)]


def lifted(data: Json, files: Mapping[str, bytes]) -> tuple[Json, dict[str, bytes]]:
    """Turns the pairs of a name and base64 that old RisuAI cards hold into assets."""
    extensions = mapping(data.get("extensions"))
    risu, listed, found = dict(mapping(extensions.get(_RISU))), objects(data.get("assets")), {}
    for field in (_RISU_SPRITES, _RISU_OTHERS):
        if not isinstance(pairs := risu.get(field), list):
            continue
        risu[field] = pairs[MAX_FILES:]
        for pair in pairs[:MAX_FILES]:
            picture = _picture_in(pair, by_label=field == _RISU_OTHERS)
            if picture and (path := path_for(label_of(pair[0]), picture)):
                listed, found[path] = [*listed, _entry(pair[0], path)], picture
            else:
                risu[field].append(pair)
    changes = {"assets": listed, "extensions": extensions | {_RISU: risu}}
    return data | changes if found else data, {**files, **found}


def sprites_of(profile: Profile, files: Mapping[str, bytes]) -> list[tuple[str, bytes]]:
    """Each one's label and picture."""
    data, files = lifted(mapping(profile.card.get("data")), files)
    found = labelled(objects(data.get("assets")), files)
    return list(dict.fromkeys((label, files[path]) for label, path in found))


def with_pack(
    profile: Profile, files: Mapping[str, bytes], pack: Sequence[tuple[str, bytes]]
) -> Changed:
    """The pack replaces the labels that it has, and leaves the others."""
    labels = {label for label, _ in pack}
    old = [each for each in sprites_of(profile, files) if each[0] in labels]
    return _changed(profile, files, old, pack)


def with_sprite(
    profile: Profile, files: Mapping[str, bytes], label: str, picture: bytes, replaces: str | None
) -> Changed:
    old = [_found(profile, files, label, replaces)] if replaces else []
    return _changed(profile, files, old, [(label, picture)])


def without_sprite(profile: Profile, files: Mapping[str, bytes], label: str, key: str) -> Changed:
    return _changed(profile, files, [_found(profile, files, label, key)], [])


def _found(profile: Profile, files: Mapping[str, bytes], label: str, key: str) -> tuple[str, bytes]:
    for each, picture in sprites_of(profile, files):
        if each == label and key_of(picture) == key:
            return label, picture
    raise NotFoundError("That face is gone. Someone else may have just changed it.")


def _changed(
    profile: Profile,
    files: Mapping[str, bytes],
    old: Collection[tuple[str, bytes]],
    new: Sequence[tuple[str, bytes]],
) -> Changed:
    data, files = lifted(before := mapping(profile.card.get("data")), files)
    every = with_entries(listed := objects(data.get("assets")), files)

    def stays(asset: Json) -> bool:
        path = inner_path(asset) or ""
        return (_label(asset), files.get(path)) not in old

    # One file may also be the avatar, or another label's sprite.
    gone = {*map(inner_path, every)} - {inner_path(asset) for asset in every if stays(asset)}
    kept = {path: file for path, file in files.items() if path not in gone}
    kept |= as_files(new)
    data = data | {"assets": list(filter(stays, listed))} if listed else data
    if new:
        _check_room(objects(data.get("assets")), kept, profile.name)
    card = profile.card if data == before else profile.card | {"data": data}
    return profile.model_copy(update={"card": card}), kept


def _check_room(listed: list[Json], files: Mapping[str, bytes], character: str) -> None:
    if len(labelled(listed, files)) > MAX_SPRITES:
        raise InputError(
            "With those, {character} has over {most} sprites. Remove some.",
            character=character,
            most=MAX_SPRITES,
        )
    if len(files) > MAX_FILES:
        raise InputError(
            "With those, {character} holds over {most:,} files. Remove some.",
            character=character,
            most=MAX_FILES,
        )
    if sum(map(len, files.values())) > MAX_UNPACKED_BYTES:
        raise InputError(
            "With those, {character} has over {most} MiB of files. Remove some.",
            character=character,
            most=MAX_UNPACKED_BYTES >> 20,
        )


def _label(asset: Json) -> str | None:
    name = asset.get("name") or PurePosixPath(inner_path(asset) or "").name
    return label_of(str(name)) if asset.get("type") in _TYPES else None


def _picture_in(pair: Any, by_label: bool) -> bytes | None:
    match pair:
        case [str(name), str(text), *_] if not by_label or label_of(name) in FEELING_OF:
            return from_base64(text.rpartition(",")[2])
    return None


def _entry(name: str, path: str) -> Json:
    suffix = PurePosixPath(path).suffix.lstrip(".").lower() or "unknown"
    return {"type": _TYPES[0], "uri": EMBEDDED + path, "name": name, "ext": suffix}
