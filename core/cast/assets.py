"""A card's files. Whichever container they came in, a stored card says `embeded://path`."""

import base64
import re
from collections.abc import Collection, Mapping
from typing import Any

from emorag.core.cast.card_limits import check_files
from emorag.core.cast.lore.book import Json, mapping, objects
from emorag.core.text.language import Text

CARD_FILE = "card.json"
EMBEDDED = "embeded://"  # The specification's spelling.
IN_CHUNK = "__asset:"
THE_PICTURE = "ccdefault:"
AVATAR = "assets/icon/images/main.png"
_INSIDE = re.compile(rf"(?:embedd?ed://|{IN_CHUNK})(.*)", re.DOTALL)
_UNSAFE = re.compile(r"[\x00-\x1f\\:]|(?:^|/)[. ]*(?:/|$)")
_MAX_PATH = 255


def is_safe(path: str) -> bool:
    """Whether it stays inside the folder that someone unpacks the card into."""
    return len(path) <= _MAX_PATH and path.lower() != CARD_FILE and not _UNSAFE.search(path)


def from_base64(text: str | bytes) -> bytes | None:
    try:
        # Some writers leave the padding out; too much of it does no harm.
        return base64.b64decode((text.encode() if isinstance(text, str) else text) + b"==")
    except ValueError:
        return None


def inner_path(asset: Json) -> str | None:
    match = _INSIDE.fullmatch(str(asset.get("uri")))
    return match[1] if match else None


def avatar_path(listed: list[Json], files: Collection[str]) -> str | None:
    icons = [asset for asset in listed if asset.get("type") == "icon"]
    paths = [*(inner_path(a) for a in icons if is_main(a)), AVATAR, *map(inner_path, icons)]
    return next((path for path in paths if path in files), None)


def avatar_of(card: Json, files: Collection[str]) -> str | None:
    return avatar_path(objects(mapping(card.get("data")).get("assets")), files)


def with_main_icon(listed: list[Json], files: Mapping[str, bytes]) -> list[Json]:
    if AVATAR not in files or any(map(is_main, listed)):
        return listed
    return [*listed, {"type": "icon", "uri": EMBEDDED + AVATAR, "name": "main", "ext": "png"}]


def gather(
    written: Any, index: Json, packed: Mapping[str, bytes], picture: bytes | None, name: str
) -> tuple[list[Json], dict[str, bytes], list[Text]]:
    """The asset list, the files and warnings.

    `index` is from our own export. It gives each file's path the URI of its content, or the
    number of the asset that has that URI.
    """
    listed = objects(written)
    check_files(max(len(listed), len(packed), len(index)), name)
    files: dict[str, bytes] = {}
    paths: dict[str, str] = {}

    def content(uri: str) -> bytes | None:
        if uri.startswith("data:"):
            return from_base64(uri.partition(";base64,")[2]) if ";base64," in uri else None
        return picture if uri == THE_PICTURE else packed.get(inner_path({"uri": uri}) or "")

    def keep(uri: str, path: str) -> None:
        if uri not in paths and (found := content(uri)) is not None:
            paths[uri] = path
            files[path] = found

    claimed: dict[int, str] = {}
    for path, source in index.items():
        uri, place = str(source), None
        # An app that edits the card may have dropped the asset that a number stood for.
        if isinstance(source, int) and 0 <= source < len(listed) and source not in claimed:
            uri, place = str(listed[source].get("uri")), source
        # Only inline content may repeat: one packed file under many paths would multiply.
        if is_safe(path) and (uri.startswith("data:") or uri not in paths):
            if (found := content(uri)) is None:
                continue
            files[path] = found
            paths.setdefault(uri, path)
            if place is not None:
                claimed[place] = path
    listed = [
        asset | {"uri": EMBEDDED + claimed[place]} if place in claimed else asset
        for place, asset in enumerate(listed)
    ]
    for number, asset in enumerate(listed):
        uri, own = str(asset.get("uri")), inner_path(asset)
        if uri == THE_PICTURE and asset.get("type") == "icon":
            keep(uri, AVATAR)
        elif uri != THE_PICTURE:
            suffix = re.sub(r"[^a-z0-9]", "", str(asset.get("ext", "")).lower())[:8] or "bin"
            usable = own and is_safe(own) and not uri.startswith(IN_CHUNK)
            keep(uri, own if own and usable else f"assets/other/other/{number}.{suffix}")

    used = {inner_path({"uri": uri}) for uri in paths}
    loose = {path: found for path, found in packed.items() if path not in used}
    files = {path: found for path, found in loose.items() if is_safe(path)} | files
    listed = [
        asset | {"uri": EMBEDDED + paths[uri]} if (uri := str(asset.get("uri"))) in paths else asset
        for asset in listed
    ]
    has_main = any(is_main(asset) and inner_path(asset) in files for asset in listed)
    if picture and not (has_main or THE_PICTURE in paths or (index and avatar_path(listed, files))):
        files.setdefault(AVATAR, picture)

    outside = sum(not is_safe(path) for path in loose)
    remote = sum(str(asset.get("uri")).lower().startswith("http") for asset in listed)
    missing = sum(path is not None and path not in files for path in map(inner_path, listed))
    warnings = {
        Text(
            "Files left out because their paths lead outside the card: {count}.", count=outside
        ): outside,
        Text(
            "Assets at web addresses, which are kept but never fetched: {count}.", count=remote
        ): remote,
        Text("Assets that the card lists but does not hold: {count}.", count=missing): missing,
    }
    listed = [asset for asset in listed if is_safe(inner_path(asset) or AVATAR)]
    return with_main_icon(listed, files), files, [each for each in warnings if warnings[each]]


def is_main(asset: Json) -> bool:
    return asset.get("type") == "icon" and asset.get("name") == "main"
