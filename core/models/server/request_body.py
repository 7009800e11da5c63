"""A request's body, with marks on what will repeat, for models that cache only that."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from cachetools import LRUCache

from emorag.core.models.chat import Message, Request
from emorag.core.models.sampling import RANGES
from emorag.core.models.server import adaptations
from emorag.core.models.server.faults import SYSTEM_ROLE
from emorag.core.models.server.providers import OTHER_NAMES

CACHE_MARK = "cache_control"
CACHED_SECONDS = 5 * 60
_MOST_KEPT = 10_000
LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_OWN_FIELDS = (*LIMIT_NAMES, *RANGES, *OTHER_NAMES.values(), "stream", "stream_options")
OWN_PARTS = (*_OWN_FIELDS, SYSTEM_ROLE, CACHE_MARK)


class CacheMarks:
    """Storing a prefix costs a quarter more than sending it, so it must be likely to be read."""

    def __init__(self) -> None:
        self._last_sent: LRUCache[int, float] = LRUCache(_MOST_KEPT)

    def places(self, messages: Sequence[Message]) -> set[int]:
        """The system message, which a character's chats share, and the last that will repeat."""
        changing = (place for place, each in enumerate(messages) if each.get("changes"))
        stable = messages[: next(changing, len(messages) - 1)]
        places = set()
        if stable and self._comes_often(stable[:1]):
            places.add(0)
        if stable[1:] and self._comes_often(stable[:2]):
            places.add(len(stable) - 1)
        return places

    def _comes_often(self, opening: Sequence[Message]) -> bool:
        """False if its cache ran out since the last time, as it always does in a slow chat."""
        key, now = hash(tuple(each["content"] for each in opening)), adaptations.now()
        last = self._last_sent.get(key, now)
        self._last_sent[key] = now
        return now - last < CACHED_SECONDS


def build_body(
    request: Request,
    limit: int,
    extra: Mapping[str, Any],
    without: Collection[str],
    marked: Collection[int] = (),
) -> dict[str, Any]:
    """The operator's `extra` fields outrank the bot's own, and one that is None removes a field.

    The messages at the `marked` places end a prefix that the server is to cache.
    """
    left_out = {*without, *(name for name, value in extra.items() if value is None)}
    chosen = {name: value for name, value in extra.items() if value is not None}
    limit = next((chosen.pop(name) for name in LIMIT_NAMES if name in chosen), limit)
    names = sorted(LIMIT_NAMES, key=lambda name: name not in extra)
    body = {
        **dict.fromkeys([name for name in names if name not in left_out][:1], limit),
        "temperature": request.temperature,
        # Even with nobody watching: only a stream tells a slow server from a dead one.
        "stream": True,
        "stream_options": {"include_usage": True},
        **_under_all_names(chosen),
        **_under_all_names(request.sampling or {}),
    }
    if "stream" in left_out or not body["stream"]:
        left_out.add("stream_options")
    messages = _folded(request.messages) if SYSTEM_ROLE in left_out else request.messages
    # An operator's own mark would come on top of these, and a server takes only a few.
    if CACHE_MARK in left_out or CACHE_MARK in extra or SYSTEM_ROLE in left_out:
        marked = ()
    return {
        "messages": [_written(each, place in marked) for place, each in enumerate(messages)],
        **{name: value for name, value in body.items() if name not in left_out},
    }


def optional_parts(body: Mapping[str, Any]) -> list[str]:
    """An operator's object or list is never dropped: it may say who is allowed to see the text."""
    fields = [k for k, v in body.items() if k in OWN_PARTS or not isinstance(v, dict | list)]
    return [*fields, *[CACHE_MARK] * has_marks(body)]


def tuning_parts(body: Mapping[str, Any]) -> list[str]:
    """What only tunes an answer, so that it can be left out on a guess. The rarest come first."""
    fields = [
        name
        for name, value in body.items()
        if name not in LIMIT_NAMES and (type(value) in (int, float) or name == "reasoning_effort")
    ]
    return [*[CACHE_MARK] * has_marks(body), *reversed(fields)]


def has_marks(body: Mapping[str, Any]) -> bool:
    return any(isinstance(each["content"], list) for each in body.get("messages", ()))


def messages_in(body: Mapping[str, Any]) -> list[Message]:
    """The body's messages as plain text again."""
    return [
        {"role": each["role"], "content": each["content"][0]["text"]}
        if isinstance(each["content"], list)
        else each
        for each in body["messages"]
    ]


def _under_all_names(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A server ignores a name that it does not know, or refuses it and then goes without."""
    others = {own: fields[usual] for usual, own in OTHER_NAMES.items() if usual in fields}
    return {**others, **fields}


def _written(message: Message, is_marked: bool) -> dict[str, Any]:
    text = message["content"]
    part = {"type": "text", "text": text, CACHE_MARK: {"type": "ephemeral"}}
    return {"role": message["role"], "content": [part] if is_marked else text}


def _folded(messages: Sequence[Message]) -> list[Message]:
    if len(messages) < 2 or messages[0]["role"] != "system":
        return list(messages)
    system, first, *rest = messages
    return [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]
