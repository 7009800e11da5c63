"""The file in the data folder that keeps what the owner chose in the web app."""

import os
import tempfile
from pathlib import Path

from pydantic import BaseModel, ValidationError

from emorag.core.errors import EmoragError, InputError

FILE_NAME = "settings.json"


class SavedModel(BaseModel, frozen=True):
    """Without a URL, it is the built-in model."""

    url: str = ""
    key: str = ""
    name: str = ""


class Saved(BaseModel, frozen=True):
    model: SavedModel | None = None
    tokens: dict[str, str] = {}
    """By platform."""


def read(home: Path) -> Saved:
    path = home / FILE_NAME
    try:
        return Saved.model_validate_json(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return Saved()
    except OSError as error:
        raise EmoragError(f"Cannot read {path} ({error.strerror}).") from None
    except (ValidationError, UnicodeDecodeError):
        raise damaged(home) from None


def damaged(home: Path) -> EmoragError:
    return EmoragError(f"{home / FILE_NAME} is damaged. Delete it, and set up again on the web.")


def write(home: Path, saved: Saved) -> None:
    """Replaces the file whole or not at all. Only its owner can read it."""
    path = home / FILE_NAME
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as folder:
            draft = Path(folder) / FILE_NAME
            draft.touch(0o600)
            with draft.open("w", encoding="utf-8") as file:
                file.write(saved.model_dump_json(indent=2))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(
            "Cannot write {file} ({cause}).", file=path, cause=error.strerror
        ) from None
