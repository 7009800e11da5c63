"""Card data in a PNG's text chunks. Chunks are copied, so pixels and animation stay as they are."""

import base64
import re
import struct
import zlib
from collections.abc import Iterator, Mapping

from emorag.core.cast.card_limits import MAX_CHUNKS, MAX_TEXT_BYTES
from emorag.core.errors import InputError
from emorag.core.media.pictures import MAX_PIXELS

SIGNATURE = b"\x89PNG\r\n\x1a\n"
CARD_KEYWORDS = ("ccv3", "chara")
ASSET_KEYWORD = "chara-ext-asset_"
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
_END = 12
# Backyard keeps a card as base64 in the EXIF user comment.
_IN_EXIF = re.compile(rb"ASCII\0\0\0(eyJ[A-Za-z0-9+/]+)")


def split(data: bytes, name: str) -> tuple[bytes, dict[str, bytes]]:
    """The bare picture, and the base64 text of its card chunks by keyword."""
    texts: dict[str, bytes] = {}
    picture, room = [SIGNATURE], MAX_TEXT_BYTES
    for kind, chunk in _chunks(data, name):
        body = chunk[8:-4]
        if kind == b"IHDR" and int.from_bytes(body[:4]) * int.from_bytes(body[4:8]) > MAX_PIXELS:
            raise InputError(
                "{file} has over {most:,} pixels. Use a smaller picture.",
                file=name,
                most=MAX_PIXELS,
            )
        if kind == b"eXIf" and (found := _IN_EXIF.search(body)):
            texts.setdefault(CARD_KEYWORDS[-1], found[1])
            continue
        label, _, text = body.partition(b"\0") if kind in _TEXT_KINDS else (b"", b"", b"")
        keyword = label.decode("latin-1")
        if keyword.lower() in CARD_KEYWORDS:
            keyword = keyword.lower()
        elif not keyword.startswith(ASSET_KEYWORD):
            picture.append(chunk)
            continue
        if kind == b"zTXt" or (kind == b"iTXt" and text[:1] == b"\1"):
            packed = text[1:] if kind == b"zTXt" else text[2:].split(b"\0", 2)[-1]
            text = _inflate(packed, room, name)
            room -= len(text)
        elif kind == b"iTXt":
            text = text[2:].split(b"\0", 2)[-1]
        texts[keyword] = text
    return b"".join(picture), texts


def join(picture: bytes, contents: Mapping[str, bytes]) -> bytes:
    """Add chunks to a picture that came from `split`."""
    chunks = []
    for keyword, content in contents.items():
        body = b"tEXt" + keyword.encode("latin-1") + b"\0" + base64.b64encode(content)
        chunks.append(struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)))
    return b"".join([picture[:-_END], *chunks, picture[-_END:]])


def _chunks(data: bytes, name: str) -> Iterator[tuple[bytes, bytes]]:
    start = len(SIGNATURE)
    for _ in range(MAX_CHUNKS):
        kind, length = data[start + 4 : start + 8], int.from_bytes(data[start : start + 4])
        end = start + length + _END
        if end > len(data) or (kind == b"IEND" and length):
            raise InputError("{file} is cut short or damaged. Download it again.", file=name)
        yield kind, data[start:end]
        if kind == b"IEND":
            return
        start = end
    raise InputError("{file} has over {most:,} PNG chunks.", file=name, most=MAX_CHUNKS)


def _inflate(packed: bytes, room: int, name: str) -> bytes:
    try:
        text = zlib.decompressobj().decompress(packed, room + 1)
    except zlib.error as error:
        raise InputError("{file} has damaged card data. Download it again.", file=name) from error
    if len(text) > room:
        raise InputError(
            "{file} has card data that unpacks to over {most} MiB.",
            file=name,
            most=MAX_TEXT_BYTES >> 20,
        )
    return text
