"""Answers and errors in OpenAI's shapes."""

import json
import operator
import time
import uuid
from collections.abc import Mapping
from itertools import takewhile

from aiohttp import web

from emorag.bot.words.reasons import reason_for
from emorag.core import errors
from emorag.core.actions.play.outside_apps import Answered
from emorag.core.cast.character import Character
from emorag.core.cast.outline import Outline
from emorag.core.emotion.vector import by_name, feeling_of

Json = Mapping[str, object]
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_CODES = {
    errors.NotLoggedInError: "invalid_api_key",
    errors.BudgetError: "insufficient_quota",
    errors.RateLimitError: "rate_limit_exceeded",
    errors.TooLargeError: "request_too_large",
    errors.NotFoundError: "model_not_found",
    errors.FilteredError: "content_filter",
}


def model(character: Character | Outline) -> Json:
    about = {"id": character.id, "name": character.name}
    return {"object": "model", "created": 0, "owned_by": "emorag", **about}


def error(status: int, words: str, cause: Exception | None = None) -> Json:
    code = next((code for kind, code in _CODES.items() if isinstance(cause, kind)), None)
    kind = _TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return {"error": {"message": words, "type": kind, "param": None, "code": code}}


class Reply:
    """One completion, whole or as a stream."""

    def __init__(self, request: web.Request) -> None:
        self._request = request
        self._id = f"chatcmpl-{uuid.uuid4().hex}"
        self._created = int(time.time())
        self._stream: web.StreamResponse | None = None
        self.sent = ""
        self.model = ""
        self.goes_on = False
        """Whether the app will put the text straight after a reply that it has."""

    def whole(self, answered: Answered) -> web.Response:
        message = {"role": "assistant", "content": self._opening(answered.text)}
        choice = {"index": 0, "message": message, "finish_reason": _ending(answered)}
        more = {"usage": _usage(answered), "emorag": _extras(answered)}
        return web.json_response(self._object("chat.completion", choices=[choice], **more))

    async def grow(self, text: str) -> None:
        """What was sent cannot be taken back, so only a text that goes on from it is sent."""
        if text.startswith(self.sent) and text != self.sent:
            await self._delta(text[len(self.sent) :])

    async def finish(self, answered: Answered, usage_apart: bool) -> web.StreamResponse:
        """If the reply had to be written anew, that version follows the abandoned start."""
        text, sent = answered.text, self.sent
        shared = sum(takewhile(bool, map(operator.eq, text, sent)))
        await self._delta(text[shared:] if 2 * shared >= len(sent) else f"\n\n{text}")
        choice = {"index": 0, "delta": {}, "finish_reason": _ending(answered)}
        usage = _usage(answered)
        await self._chunk([choice], emorag=_extras(answered), usage=None if usage_apart else usage)
        if usage_apart:
            await self._chunk([], usage=usage)
        return await self._event("[DONE]")

    async def fail(self, status: int, body: Json, worth_retrying: bool) -> web.StreamResponse:
        if self._stream is not None:
            return await self._event(json.dumps(body))
        # OpenAI's clients read this header, and otherwise repeat every 429 and 5xx.
        headers = {"x-should-retry": "false"} if not worth_retrying else {}
        headers |= {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        return web.json_response(body, status=status, headers=headers)

    def _opening(self, text: str) -> str:
        return f" {text}" if self.goes_on else text

    async def _delta(self, text: str) -> None:
        first = {"role": "assistant", "content": self._opening(text)}
        delta = {"content": text} if self.sent else first
        self.sent += text
        await self._chunk([{"index": 0, "delta": delta, "finish_reason": None}])

    async def _chunk(self, choices: list[Json], **more: object) -> None:
        await self._event(
            json.dumps(self._object("chat.completion.chunk", choices=choices, **more))
        )

    async def _event(self, data: str) -> web.StreamResponse:
        """The stream opens with its first text, so that a failure before it has a real status."""
        if self._stream is None:
            headers = {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"}
            self._stream = web.StreamResponse(headers=headers)
            await self._stream.prepare(self._request)
        await self._stream.write(f"data: {data}\n\n".encode())
        return self._stream

    def _object(self, kind: str, **more: object) -> Json:
        return dict(id=self._id, object=kind, created=self._created, model=self.model, **more)


def _ending(answered: Answered) -> str:
    return "length" if answered.turn and answered.turn.is_cut_short else "stop"


def _usage(answered: Answered) -> Json:
    prompt, answer = answered.usage
    return {"prompt_tokens": prompt, "completion_tokens": answer, "total_tokens": prompt + answer}


def _extras(answered: Answered) -> Json:
    turn, mood = answered.turn, answered.mood
    if not (turn and mood):
        return {"remembered": False}
    memories = [
        {
            "id": each.stored.id,
            "text": each.passage or each.stored.memory.transcript(turn.character.name),
            "feeling": feeling_of(each.stored.encoding.emotion),
            "reason": reason_for(each),
        }
        for each in turn.recalled
    ]
    return {
        "remembered": answered.is_remembered,
        "emotion": by_name(turn.of_reply.emotion),
        "feeling": feeling_of(turn.of_reply.emotion),
        "mood": by_name(mood.now),
        "mood_in_words": mood.in_words() or "at rest",
        "memories": memories,
        "notices": list(map(str, answered.notices)),
    }
