"""Settings from the environment, `.env` and the web app."""

from emorag.bot.settings.model import MODEL_SETTINGS, TOKEN_SETTINGS, Settings, reveal
from emorag.bot.settings.sources import load_settings
from emorag.bot.settings.values import DEFAULT_EMBEDDER

__all__ = [
    "DEFAULT_EMBEDDER",
    "MODEL_SETTINGS",
    "TOKEN_SETTINGS",
    "Settings",
    "load_settings",
    "reveal",
]
