"""SillyTavern's sprite pack: a ZIP of pictures that are named after expressions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from emorag.core.cast.card_limits import MAX_PACK_PIXELS, check_assets, check_sprites
from emorag.core.cast.expressions import FEELING_OF, label_of
from emorag.core.errors import InputError
from emorag.core.importing.formats.cards import charx
from emorag.core.importing.material import Material
from emorag.core.media import pictures
from emorag.core.text.language import Text, some_of
from emorag.core.text.words import excerpt

SUFFIX = ".zip"
_PICTURE_SUFFIXES = (".png", ".apng", ".jpg", ".jpeg", ".jfif", ".webp", ".gif", ".avif")
_CLUTTER = ("thumbs.db", "desktop.ini")
_MOST_NAMED = 8


def is_pack(paths: Iterable[str]) -> bool:
    return any(
        path.suffix.lower() in _PICTURE_SUFFIXES and _label(path) in FEELING_OF
        for path in map(_as_path, paths)
    )


def read_pack(files: Mapping[str, bytes], size: int, name: str) -> Material:
    """`size` is that of the archive."""
    wanted = {path: file for each, file in files.items() if not _is_clutter(path := _as_path(each))}
    headers = {path: found for path, file in wanted.items() if (found := pictures.header(file))}
    check_sprites(len(headers), name)
    check_assets({str(path): wanted[path] for path in headers}, size, name)
    pixels = (each.pixels for each in headers.values() if each.pixels <= pictures.MAX_PIXELS)
    if sum(pixels) > MAX_PACK_PIXELS:
        raise InputError(
            "{file} has over {most} megapixels in all. Use smaller pictures.",
            file=name,
            most=MAX_PACK_PIXELS // 10**6,
        )
    kept, left_out = {}, defaultdict(list)
    for path, file in sorted(wanted.items()):
        try:
            pictures.read(file, 1)
            kept[path] = (_label(path), file)
        except InputError as error:
            left_out[error.words].append(path.name)
    warnings = [
        Text("Left out because {cause}: {pictures}.", cause=why, pictures=_some(names))
        for why, names in left_out.items()
    ]
    labels = {label for label, _ in kept.values()}
    if labels.isdisjoint(FEELING_OF):
        refusal = Text("{file} has no sprite that can be used.", file=name)
        raise InputError("{parts:sentences}", parts=[refusal, *warnings])
    if others := sorted(labels - FEELING_OF.keys()):
        warnings.append(
            Text("Kept for export, but no emotion shows them: {labels}.", labels=_some(others))
        )
    if len({path.name for path in kept if not path.stem.isdigit()}) < sum(
        not path.stem.isdigit() for path in kept
    ):
        warnings.append(Text("Pictures with the same name in different folders became variants."))
    return Material(
        sprites=list(dict.fromkeys(kept.values())), warnings=warnings, format=Text("a sprite pack")
    )


def write_pack(sprites: Sequence[tuple[str, bytes]], character: str) -> bytes:
    files, seen = {}, Counter[str]()
    for label, file in sprites:
        if header := pictures.header(file):
            variant = f"-{seen[label]}" if seen[label] else ""
            files[f"{label}{variant}.{header.suffix}"] = file
            seen[label] += 1
    if not files:
        raise InputError(
            "{character} has no faces to export. Import a sprite pack first.", character=character
        )
    return charx.zipped(files)


def _as_path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _is_clutter(path: PurePosixPath) -> bool:
    return path.name.startswith(".") or path.name.lower() in _CLUTTER


def _label(path: PurePosixPath) -> str:
    """Some packs have a folder of numbered pictures for each expression."""
    return label_of(path.parent.name if path.stem.isdigit() and path.parent.name else path.name)


def _some(names: Iterable[str]) -> Text:
    return some_of([excerpt(name[:200], 40) for name in names], _MOST_NAMED)
