"""Writes a character as a card. Where a profile was edited, its fields win over the old card's."""

import base64
import mimetypes
import time
from collections.abc import Mapping, Sequence

from pydantic_core import to_json

from emorag.core.cast import sprites
from emorag.core.cast.assets import (
    AVATAR,
    CARD_FILE,
    IN_CHUNK,
    THE_PICTURE,
    avatar_path,
    inner_path,
    is_main,
    is_safe,
    with_main_icon,
)
from emorag.core.cast.card_fields import frame_in, with_frame
from emorag.core.cast.card_limits import MAX_CARD_BYTES
from emorag.core.cast.character import Profile
from emorag.core.cast.lore.book import NAMESPACE, Json, mapping, objects
from emorag.core.cast.lore.entry import undecorated
from emorag.core.errors import InputError
from emorag.core.importing.formats.cards import charx, lorebooks, png
from emorag.core.importing.formats.cards.fields import REQUIRED, TEXTS, CanonMemory, tagged_adult
from emorag.core.importing.material import Marks
from emorag.core.media import pictures
from emorag.core.memory.memory import Memory
from emorag.core.text.language import Text

SUFFIXES = (".png", ".json", ".charx")
_AVATAR_PIXELS = 1536
_BACKFILL = "This is the V2 copy of a V3 card. An app that reads V3 will show all of it."


def write_card(
    profile: Profile,
    assets: Mapping[str, bytes],
    canon: Sequence[Memory],
    suffix: str,
    marks: Mapping[int, Marks] | None = None,
) -> tuple[bytes, list[Text]]:
    """The file, and warnings. `marks` go by the memory's position."""
    kind = suffix.lower()
    if kind not in SUFFIXES:
        raise InputError(
            "A card cannot be written as {extension!r}. Use .png, .json or .charx, "
            "or .zip for the faces alone.",
            extension=suffix[:20],
        )
    files = {path: content for path, content in assets.items() if is_safe(path)}
    warnings = []
    if len(files) < len(assets):
        warnings.append(Text("Files whose paths lead outside the card were left out."))
    data = _data(profile, files, canon, marks or {})
    if kind == ".png":
        written = _as_png(profile, data, files, warnings)
    elif kind == ".charx":
        written = charx.zipped({CARD_FILE: _document(profile, data), **files})
    else:
        uris = {path: _data_uri(path, content) for path, content in files.items()}
        written = _document(profile, _relocated(data, uris), indent=2)
    if len(written) > MAX_CARD_BYTES:
        warnings.append(
            Text(
                "The card is over {most} MiB, too large to import again.", most=MAX_CARD_BYTES >> 20
            )
        )
    return written, warnings


def avatar_png(profile: Profile, assets: Mapping[str, bytes], size: int = 256) -> bytes | None:
    """A square of `size` pixels, or None if the character has no readable avatar."""
    path = avatar_path(objects(mapping(profile.card.get("data")).get("assets")), assets)
    return pictures.as_png(assets[path], size, frame=frame_in(profile.card)) if path else None


def with_avatar(
    profile: Profile, assets: Mapping[str, bytes], picture: bytes
) -> tuple[Profile, dict[str, bytes]]:
    """The picture is decoded and drawn anew, so nothing else that its file held is kept."""
    if (drawn := pictures.as_png(picture, within=_AVATAR_PIXELS)) is None:
        raise InputError("That is not a picture that can be used. Choose a PNG, JPEG, WebP or GIF.")
    profile = profile.model_copy(update={"card": with_frame(profile.card, None)})
    data = mapping(profile.card.get("data"))
    old = avatar_path(listed := objects(data.get("assets")), assets)
    if listed:
        others = [
            asset for asset in listed if not (is_main(asset) or (old and inner_path(asset) == old))
        ]
        card = profile.card | {"data": data | {"assets": others}}
        profile = profile.model_copy(update={"card": card})
    return profile, {path: file for path, file in assets.items() if path != old} | {AVATAR: drawn}


def _data(
    profile: Profile,
    files: Mapping[str, bytes],
    canon: Sequence[Memory],
    marks: Mapping[int, Marks],
) -> Json:
    kept = mapping(profile.card.get("data"))
    data = {field: getattr(profile, ours) for field, ours in TEXTS.items()}
    others = REQUIRED | {"tags": list(profile.tags)} | kept
    data |= {field: value for field, value in others.items() if field not in TEXTS}
    if not profile.nickname:
        del data["nickname"]
    data["alternate_greetings"] = profile.alternate_greetings
    data["modification_date"] = int(time.time())
    if profile.lorebook:
        data["character_book"] = lorebooks.normalised(profile.lorebook)
    if listed := sprites.with_entries(with_main_icon(objects(kept.get("assets")), files), files):
        data["assets"] = listed
    memories = [
        CanonMemory.of(memory, marks.get(at, Marks())).model_dump(exclude_defaults=True)
        for at, memory in enumerate(canon)
    ]
    own: Json = {"aliases": profile.aliases, "language": profile.language, "memories": memories}
    own = {field: value for field, value in own.items() if value}
    # False is written only to overrule a tag, so that a tag added later still counts.
    if profile.adult or tagged_adult(data["tags"]):
        own["adult"] = profile.adult
    if profile.narrator:
        own["narrator"] = True
    if profile.open:
        own["open"] = True
    return _with_own(data, own)


def _with_own(data: Json, own: Json) -> Json:
    extensions = mapping(data.get("extensions"))
    if own:
        extensions = extensions | {NAMESPACE: mapping(extensions.get(NAMESPACE)) | own}
    return data | {"extensions": extensions}


def _relocated(data: Json, uris: Mapping[str, str]) -> Json:
    """Point assets at where this container holds them, and note the paths that they had."""
    index: Json = dict(uris)
    listed = objects(data.get("assets"))
    for number, asset in enumerate(listed):
        path = inner_path(asset) or ""
        # A second asset with the same file keeps its path, so the content is written once.
        if isinstance(index.get(path), str):
            listed[number], index[path] = asset | {"uri": uris[path]}, number
    moved = data | {"assets": listed} if listed else data
    return _with_own(moved, {"files": index} if index else {})


def _data_uri(path: str, content: bytes) -> str:
    kind = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _as_png(
    profile: Profile, data: Json, files: Mapping[str, bytes], warnings: list[Text]
) -> bytes:
    path = avatar_path(objects(data.get("assets")), files)
    picture = _bare_png(files[path]) if path else None
    if path and not picture:
        warnings.append(Text("The avatar is unreadable, so the card has a plain picture."))
    uris, chunks = {}, {}
    for number, (other, content) in enumerate(files.items()):
        if other == path and content == picture:
            uris[other] = THE_PICTURE
        else:
            # Numbered, since a chunk's keyword is too short for a path.
            uris[other] = f"{IN_CHUNK}{number}"
            chunks[f"{png.ASSET_KEYWORD}:{number}"] = content
    data = _relocated(data, uris)
    cards = {"chara": _document(profile, _backfilled(data), 2), "ccv3": _document(profile, data)}
    return png.join(picture or pictures.placeholder(profile.name), cards | chunks)


def _bare_png(avatar: bytes) -> bytes | None:
    converted = pictures.as_png(avatar, 1 if avatar.startswith(png.SIGNATURE) else None)
    if not converted or not avatar.startswith(png.SIGNATURE):
        return converted
    try:
        return png.split(avatar, "The avatar")[0]
    except InputError:
        return pictures.as_png(avatar)


def _backfilled(data: Json) -> Json:
    """V2 readers would send decorators to the model."""
    book = mapping(data.get("character_book"))
    entries = [e | {"content": undecorated(e["content"])} for e in book.get("entries", [])]
    if entries == book.get("entries", []):
        return data
    notes = f"{data['creator_notes']}\n\n{_BACKFILL}".strip()
    return data | {"character_book": book | {"entries": entries}, "creator_notes": notes}


def _document(profile: Profile, data: Json, version: int = 3, indent: int | None = None) -> bytes:
    header = {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": data}
    return to_json(mapping(profile.card.get("top")) | header, indent=indent, inf_nan_mode="null")
