"""The file in the data folder that keeps what the owner chose in the web app."""

import hashlib
import os
import tempfile
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from emorag.core.errors import EmoragError, InputError

FILE_NAME = "settings.json"
MOST_CONTEXT_TOKENS, HIGHEST_TEMPERATURE = 10_000_000, 2


class SavedModel(BaseModel, frozen=True):
    """Without a URL, it is the built-in model."""

    url: str = ""
    key: str = ""
    name: str = ""


class Check(BaseModel, frozen=True):
    """What a platform last said of a token that works."""

    token_digest: str
    time: float
    bot_name: str
    hears_everything: bool
    invite_link: str
    dm_link: str


class Saved(BaseModel, frozen=True):
    model: SavedModel | None = None
    tokens: dict[str, str] = {}
    """By platform."""
    context_tokens: int | None = Field(default=None, ge=1, le=MOST_CONTEXT_TOKENS)
    temperature: float | None = Field(default=None, ge=0, le=HIGHEST_TEMPERATURE)
    checks: dict[str, Check] = {}
    """By platform. The token may be the environment's."""

    def check_of(self, platform: str, token: str | None) -> Check | None:
        check = self.checks.get(platform)
        return check if check and check.token_digest == digest(token or "") else None


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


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
