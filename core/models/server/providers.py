"""What is known of each model provider.

A gateway passes a provider's errors and models on, so words and model names count on any server.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from emorag.core.text.language import Text

OPENAI_URL = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Provider:
    name: str
    url: str
    advice: Text
    """For the Set-up page."""
    keys_at: str = ""
    """Where a hosted provider gives out keys."""
    earlier_port: int | None = None
    """Where its older releases listen."""
    passes_on: bool = False
    """Whether it hands prompts to other companies."""
    speech_ends: str = ""
    """The day on which its speech models shut down."""
    cached_when_asked: str = ""
    """A pattern for the names of models that cache only what a request marks."""
    field_names: Mapping[str, str] = field(default_factory=dict)
    """Its own name for a field. It ignores the usual one."""
    filter_words: str = ""
    """A pattern for what its content filter says."""
    field_words: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Patterns for its refusals that name no field, and the fields that each can mean."""
    account_words: Mapping[tuple[int, str], str] = field(default_factory=dict)
    """A status and a pattern that mean a lasting limit on the account, and the cure."""


PROVIDERS = (
    Provider(
        name="Ollama",
        url="http://localhost:11434/v1",
        advice=Text("Start Ollama, and pull a model first."),
        field_words={"does not support thinking": ("reasoning_effort", "think")},
    ),
    Provider(
        name="LM Studio",
        url="http://localhost:1234/v1",
        advice=Text("Load a model, and start its server."),
    ),
    Provider(
        name="KoboldCpp",
        url="http://localhost:5001/v1",
        advice=Text("Start KoboldCpp with a model."),
    ),
    Provider(
        name="llama.cpp",
        url="http://localhost:9931/v1",
        advice=Text("Start llama-server with a model."),
        earlier_port=8080,
        field_names={"repetition_penalty": "repeat_penalty"},
    ),
    Provider(
        name="OpenRouter",
        url="https://openrouter.ai/api/v1",
        advice=Text("Players' messages go to OpenRouter, and on to the model's host."),
        keys_at="https://openrouter.ai/keys",
        passes_on=True,
        cached_when_asked=r"claude|anthropic/|qwen[\d.]*-(coder-)?(max|plus|flash)$",
        account_words={
            (404, "data policy|settings/privacy"): (
                "The account's privacy settings rule out every host of this model. Change them at "
                "https://openrouter.ai/settings/privacy or change EMORAG_MODEL."
            )
        },
    ),
    Provider(
        name="OpenAI",
        url=OPENAI_URL,
        advice=Text("Players' messages go to OpenAI."),
        keys_at="https://platform.openai.com/api-keys",
        speech_ends="6 January 2027",
    ),
    Provider(
        name="Gemini",
        url="https://generativelanguage.googleapis.com/v1beta/openai",
        advice=Text("Players' messages go to Google."),
        keys_at="https://aistudio.google.com/apikey",
        field_words={"penalty is not enabled": ("frequency_penalty", "presence_penalty")},
        account_words={
            (429, r"\blimit: 0(?!\.?\d)"): (
                "The account's plan has no quota for this model, so waiting will not help. "
                "Switch on billing, or change EMORAG_MODEL."
            )
        },
    ),
    Provider(
        name="DeepSeek",
        url="https://api.deepseek.com/v1",
        advice=Text("Players' messages go to DeepSeek."),
        keys_at="https://platform.deepseek.com/api_keys",
        filter_words="content exists risk",
    ),
)

OTHER_NAMES = {usual: own for each in PROVIDERS for usual, own in each.field_names.items()}


def hosted_at(url: str) -> Provider | None:
    host = urlsplit(url).hostname
    hosted = (each for each in PROVIDERS if each.keys_at)
    return next((each for each in hosted if urlsplit(each.url).hostname == host), None)


def on_its_other_port(url: str) -> tuple[Provider, str] | None:
    """If the URL has the old or the new port of a server that moved, the URL with the other."""
    parts = urlsplit(url)
    for each in PROVIDERS:
        ports = {urlsplit(each.url).port, each.earlier_port}
        if each.earlier_port and parts.port in ports:
            (other,) = ports - {parts.port}
            host = parts.netloc.rpartition(":")[0]
            return each, parts._replace(netloc=f"{host}:{other}").geturl()
    return None


def caches_when_asked(model: str) -> bool:
    return any(_found(each.cached_when_asked, model) for each in PROVIDERS)


def tells_of_a_filter(words: str) -> bool:
    return any(_found(each.filter_words, words) for each in PROVIDERS)


def fields_meant(words: str) -> Iterator[str]:
    for each in PROVIDERS:
        for pattern, fields in each.field_words.items():
            if _found(pattern, words):
                yield from fields


def account_cure(status: int, words: str) -> str | None:
    for each in PROVIDERS:
        for (its_status, pattern), cure in each.account_words.items():
            if status == its_status and _found(pattern, words):
                return cure
    return None


def _found(pattern: str, text: str) -> bool:
    return bool(pattern and re.search(pattern, text, re.IGNORECASE))
