"""Finds outside apps' own templates in a request. `apps.toml` lists them."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from importlib.resources import files

from pydantic import BaseModel, TypeAdapter

from emorag.core.conversation.history import History, Said

_GAP = "…"
_MOST_MEMBERS, _LONGEST_FILLED = 100, 10_000


class Wrapper(BaseModel, extra="forbid"):
    opens: str
    closes: str
    context_follows: str = ""
    """What comes after this is for the character to read."""
    stands_for: str = ""
    """The user's line, if they wrote nothing beside it."""


class App(BaseModel, extra="forbid"):
    connection_tests: list[str] = []
    chore_headers: list[str] = []
    system_chores: list[str] = []
    user_chores: list[str] = []
    group_members: list[str] = []
    next_speaker: list[str] = []
    wrappers: list[Wrapper] = []


_LISTED = tomllib.loads(files(__package__).joinpath("apps.toml").read_text(encoding="utf-8"))
APPS = TypeAdapter(list[App]).validate_python(_LISTED.values())


def is_chore(history: History, headers: Mapping[str, str]) -> bool:
    """Whether the app wants something for itself, such as a title, and not a reply."""
    return any(_is_named(app, headers) or _has_chore(app, history) for app in APPS)


def is_connection_test(history: History, stream: bool | None) -> bool:
    """A test turns streaming off, which tells it from a player's first word."""
    is_alone = len(history.messages) == 1 and not history.files and stream is False
    return is_alone and any(history.newest in app.connection_tests for app in APPS)


def unwrapped(history: History) -> History:
    """Parts what people and characters said from what the app has put around it."""
    system = [each.text for each in history.messages if each.role == "system"]
    speaker = _last_gap(system, [each for app in APPS for each in app.next_speaker])
    listed = _last_gap(system, [each for app in APPS for each in app.group_members])
    members = {speaker, *listed.split(", ", _MOST_MEMBERS)} - {""}
    messages: list[Said] = []
    for said in history.messages:
        name, _, text = said.text.partition(": ")
        if said.role == "assistant" and name in members:
            messages.append(Said("assistant", text, name))
        elif said.role == "user":
            messages += _without_wrappers(said.text, may_be_empty=bool(history.files))
        else:
            messages.append(said)
    return replace(history, messages=messages, next_speaker=speaker)


def _is_named(app: App, headers: Mapping[str, str]) -> bool:
    """An older version sends the header's placeholder unfilled, with every request."""
    return any((task := headers.get(name)) and "{{" not in task for name in app.chore_headers)


def _has_chore(app: App, history: History) -> bool:
    if not history.messages:
        return False
    first, last = history.messages[0], history.messages[-1]
    # In a running chat, the user's message is always play.
    is_alone = [each.role for each in history.spoken] == ["user"]
    if last.role == "system":
        # An app may join its closing instructions into one message, a line apart.
        return any(_matches(f"{_GAP}\n{each}", f"\n{last.text}") for each in app.system_chores)
    return is_alone and (
        any(_matches(each, last.text) for each in app.user_chores)
        or (first.role == "system" and any(_matches(e, first.text) for e in app.system_chores))
    )


def _without_wrappers(text: str, may_be_empty: bool) -> Iterator[Said]:
    rest, stand_in = text, ""
    for wrapper in (each for app in APPS for each in app.wrappers):
        if not rest.startswith(wrapper.opens):
            continue
        # A file may quote the closing words, so the last ones count.
        inside, closes, after = rest.rpartition(wrapper.closes)
        if closes and wrapper.context_follows in inside:
            rest, stand_in = after.strip(), wrapper.stands_for
            if wrapper.context_follows:
                yield Said("system", inside.partition(wrapper.context_follows)[2])
    # To continue a reply, an app sends the wrapper as a message of its own.
    if rest or stand_in or may_be_empty or not text:
        yield Said("user", rest or stand_in)


def _matches(template: str, text: str) -> bool:
    """Takes time in proportion to the text, which a regular expression would not promise."""
    opening, *middle, ending = template.split(_GAP)
    if not text.startswith(opening):
        return False
    at = len(opening)
    for piece in middle:
        if (at := text.find(piece, at)) < 0:
            return False
        at += len(piece)
    return text.endswith(ending, at)


def _last_gap(texts: Sequence[str], templates: Iterable[str]) -> str:
    """What fills the one gap of a template, in the last text that matches."""
    for template in templates:
        opening, ending = template.split(_GAP)
        for text in reversed(texts):
            if len(text) <= _LONGEST_FILLED and _matches(template, text):
                return text.removeprefix(opening).removesuffix(ending)
    return ""
