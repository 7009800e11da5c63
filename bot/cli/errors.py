"""The one place where a command's failure becomes a line on stderr and an exit code."""

import logging
import sys
import traceback
from pathlib import Path
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from emorag.bot.words.markup import printable
from emorag.core.errors import EmoragError

log = logging.getLogger(__name__)


class OneLineErrors(TyperGroup):
    def main(self, *args: Any, **options: Any) -> NoReturn:
        try:
            sys.exit(super().main(*args, **{**options, "standalone_mode": False}))
        except typer.TyperException as error:
            _misused(error)
        except typer.Abort:
            _fail("Cancelled.")
        except EmoragError as error:
            _fail(str(error))
        except Exception as error:
            log.debug("The command failed.", exc_info=error)
            _fail(_unforeseen(error))


def _misused(error: typer.TyperException) -> NoReturn:
    message, context = error.format_message(), getattr(error, "ctx", None)
    # A group that is given no command answers with its help.
    if context and message == context.get_help():
        typer.echo(message, err=True)
        sys.exit(error.exit_code)
    _fail(
        f"{message} (See: {context.command_path if context else 'emorag'} --help)", error.exit_code
    )


def _unforeseen(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    # Its own words could quote a key or a message.
    frame = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(frame.filename).name}, line {frame.lineno}"
    return (
        f"An unexpected {type(error).__name__} in {where}. "
        "For a bug report, run it again with EMORAG_LOG_LEVEL=debug."
    )


def _fail(message: str, code: int = 1) -> NoReturn:
    typer.echo(f"Error: {' '.join(map(str.strip, printable(message).splitlines()))}", err=True)
    sys.exit(code)
