"""Chat models by the way that settings name them, each opened once."""

import re

from emorag.bot.settings import OPENAI_URL, Settings, reveal
from emorag.core.community.budget import Ledger, Metered
from emorag.core.models.chat import ChatModel
from emorag.core.models.embedded import EmbeddedModel

_EMBEDDED = "embedded:"
_SMALLER_EMBEDDED = "HuggingFaceTB/SmolLM2-135M-Instruct"
_AT_URL = re.compile(r"@(?=https?://)")


class ModelPool:
    def __init__(self, settings: Settings, ledger: Ledger | None = None) -> None:
        self._ledger = ledger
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
            model = self._build(spec)
            self._open[spec] = Metered(model, self._ledger) if self._ledger else model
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

        if elsewhere:
            return ServerModel(
                name, elsewhere[0], settings.key_for(elsewhere[0]), settings.model_timeout
            )
        key = reveal(settings.openai_api_key)
        return ServerModel(
            name, settings.openai_base_url or OPENAI_URL, key, settings.model_timeout
        )


def label(spec: str) -> str:
    """A model's name without its server, which is the operator's own business."""
    return _AT_URL.split(spec)[0].removeprefix(_EMBEDDED)


def servers(settings: Settings) -> list[str]:
    """Every URL that players' text may be sent to."""
    specs = [*settings.models, settings.fallback_model, settings.judge, *settings.negotiators]
    urls = [url for spec in specs for url in _AT_URL.split(spec, maxsplit=1)[1:]]
    main = (settings.openai_base_url or OPENAI_URL) if settings.has_server else None
    return [url for url in (main, settings.moderation_url, *urls) if url]
