"""The optional check against an OpenAI-compatible moderation endpoint."""

from collections.abc import Sequence

import openai

from emorag.core.errors import InputError, ModelError

_SECONDS = 15


class Moderator:
    def __init__(self, base_url: str, api_key: str | None) -> None:
        self._client = openai.AsyncOpenAI(
            base_url=base_url, api_key=api_key or "none", timeout=_SECONDS
        )

    async def check(self, texts: Sequence[str]) -> None:
        """Fails closed: what could not be checked is not let through."""
        if not texts:
            return
        try:
            response = await self._client.moderations.create(input=list(texts))
            flagged = [result.flagged for result in response.results]
        except (openai.APIError, AttributeError, TypeError, ValueError):
            flagged = []
        if not flagged:
            raise ModelError(
                "The moderation endpoint gave no verdict. Check EMORAG_MODERATION_URL."
            )
        if any(flagged):
            raise InputError("That was held back by this bot's content check, and is not kept.")

    async def close(self) -> None:
        await self._client.close()
