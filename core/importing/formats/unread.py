"""Formats that are not read: what each is called, and what to do with it."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from emorag.core.errors import InputError

_AS_TEXT = "Save it as plain text or as a .docx file."
_AS_CSV = "Save the sheet as CSV."
_AS_EPUB = "Convert it to EPUB, for example with Calibre."


class _Unread(NamedTuple):
    what: str
    way_out: str
    suffixes: str
    opening: bytes = rb"(?!)"
    member: str = ""
    """The path that gives it away, if it is a ZIP archive."""


_UNREAD = (
    _Unread("a PDF document", "Copy its text into a plain text file.", "pdf", rb"%PDF-"),
    _Unread("an RTF document", _AS_TEXT, "rtf", rb"\{\\rtf"),
    _Unread("an Excel workbook", _AS_CSV, "xlsx xlsm xls", member="xl/workbook.xml"),
    _Unread("a PowerPoint file", _AS_TEXT, "pptx ppt", member="ppt/presentation.xml"),
    _Unread(
        "an old or password-protected Office file",
        "Save it with no password as .docx, or as CSV if it is a sheet.",
        "doc",
        rb"\xd0\xcf\x11\xe0",
    ),
    _Unread(
        "an OpenDocument file",
        "Save it as .docx, or as CSV if it is a sheet.",
        "odt ods odp",
        member="META-INF/manifest.xml",
    ),
    _Unread("a Pages or Numbers file", _AS_TEXT, "pages numbers", member="Index/Document.iwa"),
    _Unread("a Kindle book", _AS_EPUB, "mobi azw azw3 kfx", rb".{60}BOOKMOBI"),
    _Unread("a FictionBook", _AS_EPUB, "fb2", rb"<\?xml.{0,200}<FictionBook"),
    _Unread("SubStation subtitles", "Convert them to SRT.", "ass ssa", rb".{0,3}\[Script Info\]"),
    _Unread("a saved web archive", "Save the page as HTML only.", "mht mhtml webarchive"),
    _Unread(
        "a sound or video recording",
        "Import a transcript or its subtitles.",
        "mp3 wav ogg opus flac m4a aac mp4 mkv webm mov avi",
        rb"ID3[\2-\4]|OggS\0|fLaC[\0\x80]|RIFF....(?:WAVE|AVI )|\x1aE\xdf\xa3"
        rb"|\0...ftyp(?:M4|mp4|iso|qt)",
    ),
    _Unread(
        "a compressed archive",
        "Unpack it and import what is inside.",
        "rar 7z gz tgz bz2 xz zst tar",
        rb"Rar!\x1a|7z\xbc\xaf|\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[\0 ][0 ]",
    ),
    _Unread(
        "a database or data set",
        "Export its rows as CSV or JSON Lines. To bring back a backup, use `emorag restore`.",
        "db sqlite sqlite3 parquet",
        rb"SQLite format 3\0|PAR1\x15",
    ),
    _Unread("an XML file", _AS_TEXT, "xml fdx", rb"<\?xml(?!.{0,500}<html)"),
)


def refuse_by_content(data: bytes, members: Sequence[str], name: str) -> None:
    for kind in _UNREAD:
        if re.match(kind.opening, data, re.DOTALL) or (kind.member and kind.member in members):
            raise _refusal(kind, name)


def refuse_by_name(name: str) -> None:
    for kind in _UNREAD:
        if PurePath(name).suffix.lower()[1:] in kind.suffixes.split():
            raise _refusal(kind, name)


def _refusal(kind: _Unread, name: str) -> InputError:
    return InputError(f"{name} is {kind.what}, which cannot be imported. {kind.way_out}")
