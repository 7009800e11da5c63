"""What a chat server's failures mean: retry, shorten the prompt, or tell the operator."""

import re

import openai

from emorag.core.errors import ContextOverflowError, ModelError

_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|maximum context|too many tokens|prompt is too long", re.I
)


class PassingError(ModelError):
    """Worth another attempt, after `wait_seconds` if the server named a time."""

    def __init__(self, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


def from_body(server: str, body: object) -> ModelError:
    """For an error that came with status 200, or in the middle of a stream."""
    if _OVERFLOW.search(str(body)):
        return _overflow(server)
    return PassingError(
        f"The model server at {server} sent something other than an answer. "
        "Check OPENAI_BASE_URL (it usually ends in /v1) and the server's own log."
    )


def from_status(server: str, model: str, error: openai.APIStatusError) -> ModelError:
    """The server's own words are left out: they can quote the key or a player's message."""
    status = error.status_code
    said = f"The model server at {server} answered {status}."
    if status == 413 or (status != 429 and _OVERFLOW.search(error.message)):
        return _overflow(server)
    if status in (401, 403):
        return ModelError(f"{said} Check OPENAI_API_KEY.")
    if status == 404:
        return ModelError(
            f"{said} Check that EMORAG_MODEL ({model}) is a model that it has, "
            "and that OPENAI_BASE_URL is right (it usually ends in /v1)."
        )
    if status in (408, 409, 429) or status >= 500:
        asked = error.response.headers.get("retry-after", "")
        return PassingError(
            f"{said} It is overloaded, failing or out of quota; check the provider.",
            float(asked) if asked.isdecimal() else None,
        )
    return ModelError(f"{said} Check EMORAG_MODEL ({model}), your credit and the server's log.")


def unreachable(server: str) -> ModelError:
    return PassingError(
        f"Cannot reach the model server at {server}. Start it, or correct OPENAI_BASE_URL."
    )


def _overflow(server: str) -> ModelError:
    return ContextOverflowError(
        f"The prompt is too long for the model at {server}. Lower EMORAG_CONTEXT_TOKENS."
    )
