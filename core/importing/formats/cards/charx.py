"""ZIP archives, such as a CHARX of `card.json` and its assets. Nothing is extracted to disk."""

import io
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from emorag.core.cast.assets import CARD_FILE
from emorag.core.cast.card_limits import MAX_TEXT_BYTES, MAX_UNPACKED_BYTES, check_files
from emorag.core.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_DIRECTORY_ENTRY = b"PK\x01\x02"
_ENCRYPTED = 1


def paths_in(data: bytes, name: str) -> list[str]:
    with _opened(data, name) as (_, members):
        return [member.filename for member in members]


def card_root(paths: Iterable[str]) -> str | None:
    """Zipping an unpacked card again puts it inside a folder. None if there is no card."""
    cards = [path for path in paths if path.rpartition("/")[2] == CARD_FILE]
    return min(cards, key=len).removesuffix(CARD_FILE) if cards else None


def unpack(data: bytes, name: str, root: str = "") -> dict[str, bytes]:
    files = {}
    with _opened(data, name) as (archive, members):
        _check(members, root, name)
        for member in members:
            with archive.open(member) as stream:
                # With no size, a member that lies about its own is inflated whole.
                files[member.filename.removeprefix(root)] = stream.read(member.file_size + 1)
    return files


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            # Pictures and sound hardly compress.
            archive.writestr(path, content, ZIP_DEFLATED, None if path == CARD_FILE else 1)
    return buffer.getvalue()


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[tuple[ZipFile, list[ZipInfo]]]:
    # Counted first, since opening an archive already parses its whole directory.
    check_files(data.count(_DIRECTORY_ENTRY) - 1, name)
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            members = [
                member
                for member in archive.infolist()
                if not member.filename.endswith("/") and not member.filename.startswith("__MACOSX/")
            ]
            yield archive, members
    except (BadZipFile, zlib.error, EOFError, ValueError, OverflowError, RuntimeError) as error:
        raise InputError(
            "{file} is a damaged ZIP archive. Download it again.", file=name
        ) from error


def _check(members: list[ZipInfo], root: str, name: str) -> None:
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise InputError(
            "{file} unpacks to over {most} MiB.", file=name, most=MAX_UNPACKED_BYTES >> 20
        )
    for member in members:
        if member.filename == root + CARD_FILE and member.file_size > MAX_TEXT_BYTES:
            raise InputError(
                "{file}: card.json unpacks to over {most} MiB.",
                file=name,
                most=MAX_TEXT_BYTES >> 20,
            )
        if member.flag_bits & _ENCRYPTED:
            raise InputError("{file} is encrypted. Save it without a password.", file=name)
        # The other methods cannot be unpacked a bounded piece at a time.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise InputError(
                "{file} uses unusual compression. Save it as an ordinary ZIP.", file=name
            )
