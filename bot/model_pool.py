"""Chat models by the way that settings name them, each opened once."""

import re
from urllib.parse import urlsplit

from emorag.bot.settings import Settings, reveal
from emorag.core.models.chat import ChatModel
from emorag.core.models.embedded import EmbeddedModel

_EMBEDDED = "embedded:"
_SMALLER_EMBEDDED = "HuggingFaceTB/SmolLM2-135M-Instruct"
_AT_URL = re.compile(r"@(?=https?://)")


class ModelPool:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._open: dict[str, ChatModel] = {}

    @property
    def main(self) -> ChatModel:
        settings = self._settings
        return self.named(settings.model if settings.has_server else settings.embedded_model)

    @property
    def negotiators(self) -> list[ChatModel]:
        """Unless they are set: two embedded models, or the main server's model against itself."""
        if self._settings.negotiators:
            return [self.named(spec) for spec in self._settings.negotiators]
        return [
            self.main,
            self.main if self._settings.has_server else self.named(_SMALLER_EMBEDDED),
        ]

    def named(self, spec: str) -> ChatModel:
        """`NAME` on the main server, `NAME@URL` on another, or `embedded:NAME` in this process."""
        if spec not in self._open:
            self._open[spec] = self._build(spec)
        return self._open[spec]

    async def close(self) -> None:
        for model in self._open.values():
            await model.close()

    def _build(self, spec: str) -> ChatModel:
        settings = self._settings
        name, *elsewhere = _AT_URL.split(spec, maxsplit=1)
        if spec.startswith(_EMBEDDED) or not (elsewhere or settings.has_server):
            return EmbeddedModel(spec.removeprefix(_EMBEDDED), settings.model_timeout)
        from emorag.core.models.server import ServerModel

        url, key = settings.openai_base_url, settings.openai_api_key
        if elsewhere and elsewhere[0].rstrip("/") != url:
            # The main key must never travel to another server.
            url = elsewhere[0]
            key = settings.api_keys.get(urlsplit(url).netloc.lower())
        return ServerModel(name, url, reveal(key), settings.model_timeout)
