"""CHARX: a ZIP of `card.json` and its assets. Nothing is ever extracted to disk."""

import io
import zlib
from collections.abc import Mapping
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from emorag.core.cast.formats.cards.limits import MAX_TEXT_BYTES, MAX_UNPACKED_BYTES, check_files
from emorag.core.errors import InputError

CARD_FILE = "card.json"
SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_DIRECTORY_ENTRY = b"PK\x01\x02"
_ENCRYPTED = 1


def unpack(data: bytes, name: str) -> tuple[bytes, dict[str, bytes]]:
    """The card's JSON and the other files."""
    # Counted first, since opening an archive already parses its whole directory.
    check_files(data.count(_DIRECTORY_ENTRY) - 1, name)
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            members = [
                member
                for member in archive.infolist()
                if not member.filename.endswith("/") and not member.filename.startswith("__MACOSX/")
            ]
            root = _root(members, name)
            _check(members, root, name)
            files = {}
            for member in members:
                with archive.open(member) as stream:
                    # With no size, a member that lies about its own is inflated whole.
                    files[member.filename.removeprefix(root)] = stream.read(member.file_size + 1)
    except (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"{name} is a damaged ZIP archive. Download it again.") from error
    return files.pop(CARD_FILE), files


def pack(card: bytes, files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr(CARD_FILE, card, ZIP_DEFLATED)
        for path, content in files.items():
            archive.writestr(path, content, ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def _root(members: list[ZipInfo], name: str) -> str:
    """Zipping an unpacked card again puts it inside a folder."""
    cards = [m.filename for m in members if m.filename.rpartition("/")[2] == CARD_FILE]
    if not cards:
        raise InputError(
            f"{name} is a ZIP archive with no {CARD_FILE}, so it is not a CHARX card. "
            "Unpack it and import what is inside."
        )
    return min(cards, key=len).removesuffix(CARD_FILE)


def _check(members: list[ZipInfo], root: str, name: str) -> None:
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(f"{name} unpacks to over {MAX_UNPACKED_BYTES >> 20} MiB.")
    for member in members:
        if member.filename == root + CARD_FILE and member.file_size > MAX_TEXT_BYTES:
            raise InputError(f"{name}: {CARD_FILE} unpacks to over {MAX_TEXT_BYTES >> 20} MiB.")
        if member.flag_bits & _ENCRYPTED:
            raise InputError(f"{name} is encrypted. Save it without a password.")
        # The other methods cannot be unpacked a bounded piece at a time.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InputError(f"{name} uses unusual compression. Save it as an ordinary ZIP.")
