"""Makes an error speak of the place where a setting was made.

Errors are written for someone who put the main model and the tokens in `.env`.
"""

import re
from collections.abc import Mapping

from emorag.bot.settings.model import MODEL_SETTINGS, TOKEN_SETTINGS, Settings
from emorag.core.errors import EmoragError
from emorag.core.models.pool import server_of

_FIELDS = {
    "OPENAI_BASE_URL": "the address",
    "OPENAI_API_KEY": "the API key",
    "EMORAG_MODEL": "the model",
    **dict.fromkeys(TOKEN_SETTINGS.values(), "the token"),
}
_SETTING = re.compile(rf"\b(?:{'|'.join(_FIELDS)})\b")


def as_set(settings: Settings, text: str) -> str:
    """If the text names a setting that the Set-up page made, it names the field and the page."""
    worded = _renamed(text, {name: _FIELDS[name] for name in _made_on_the_page(settings)})
    return text if worded == text else worded + _pointer(settings)


def reword(settings: Settings, error: EmoragError, spec: str | None = None) -> None:
    """Changes the error in place, so that it keeps its kind. `spec` is the model that failed."""
    text = _renamed(str(error), {} if spec is None else _names_for(settings, spec))
    error.args = (as_set(settings, text),)
    if str(error) != text:
        error.mend_at = _page(settings)


def on_the_page(settings: Settings, text: str) -> str:
    """For the Set-up page itself, where each setting is a field."""
    text = _renamed(text.removesuffix(_pointer(settings)), _FIELDS)
    return text[:1].upper() + text[1:]


def _made_on_the_page(settings: Settings) -> list[str]:
    tokens = [name for each, name in TOKEN_SETTINGS.items() if each in settings.saved.tokens]
    has_model = settings.has_server and not settings.fixed(MODEL_SETTINGS)
    return [*(name for name in tokens if not settings.fixed([name])), *MODEL_SETTINGS * has_model]


def _names_for(settings: Settings, spec: str) -> dict[str, str]:
    """Another model has a setting of its own, which may hold its address too."""
    specs = {
        "EMORAG_MODEL": [settings.model],
        "EMORAG_FALLBACK_MODEL": [settings.fallback_model],
        "EMORAG_MODELS": settings.models,
        "EMORAG_JUDGE": [settings.judge],
        "EMORAG_NEGOTIATORS": settings.negotiators,
    }
    setting = next((name for name, its in specs.items() if spec in its), "EMORAG_MODEL")
    names = {"EMORAG_MODEL": setting}
    if url := server_of(spec):
        names["OPENAI_BASE_URL"] = f"the address in {setting}"
        if url != settings.main_server:
            names["OPENAI_API_KEY"] = "its key in EMORAG_API_KEYS"
    return names


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return _SETTING.sub(lambda found: names.get(found[0], found[0]), text)


def _page(settings: Settings) -> str:
    return f"{settings.web_address}/setup" if settings.web_port else ""


def _pointer(settings: Settings) -> str:
    if page := _page(settings):
        return f" Open the Set-up page: {page}"
    return " That was set on the web app's Set-up page. To open it, set EMORAG_WEB_PORT."
