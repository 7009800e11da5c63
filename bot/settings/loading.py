"""Puts the sources together. All wrong values come in one message."""

import re

from pydantic import ValidationError

from emorag.bot.settings import saved
from emorag.bot.settings.model import NAMES, Settings, problems
from emorag.bot.settings.sources import Sources, read_sources
from emorag.core.errors import ConflictError, EmoragError, InputError
from emorag.core.models.server.providers import OPENAI_URL

_OPENAI = re.compile(r"https://api\.openai\.com(?![\w.@:-])")


def load_settings(sources: Sources | None = None) -> Settings:
    sources = sources or read_sources()
    _keep_key_from_wrong_server(sources)
    try:
        given = Settings.model_validate({NAMES[n]: value for n, value in sources.values.items()})
    except ValidationError as error:
        raise EmoragError(f"Correct these in .env or the environment: {problems(error)}.") from None
    try:
        return given.with_saved(saved.read(given.home))
    except ConflictError:
        raise
    except InputError:
        raise saved.damaged(given.home) from None


def _keep_key_from_wrong_server(sources: Sources) -> None:
    """A key with no address goes to OpenAI, so an address that was not understood is fatal."""
    if "OPENAI_API_KEY" not in sources.values or "OPENAI_BASE_URL" in sources.values:
        return
    for fault in sources.faults:
        if "OPENAI_BASE_URL" in fault.meant and not _OPENAI.search(fault.text):
            raise EmoragError(
                f"{fault.message} Nothing was sent, because OPENAI_API_KEY would go to OpenAI. "
                f"If it should, set OPENAI_BASE_URL={OPENAI_URL}."
            )
