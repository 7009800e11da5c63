"""An OpenAI-compatible server that follows a script and records what it is asked."""

import asyncio
import inspect
import itertools
import json
from collections import deque
from contextlib import suppress

from aiohttp import web

from tests.loopback.driver import eventually

CHARACTERS_PER_TOKEN = 4
_FILLER_WORDS = itertools.cycle(range(1000, 10_000))


def answer(content, finish_reason="stop", **fields):
    """With no `finish_reason` a stream breaks off, unless `done=True` has it send `[DONE]`."""
    return {"content": content, "finish_reason": finish_reason, **fields}


def filler(characters):
    """A reply of about that length that repeats neither itself nor an earlier one."""
    return " ".join(f"w{next(_FILLER_WORDS)}" for _ in range(characters // 6)) + "."


def staged(*parts, finish_reason="stop"):
    """Streams the texts. At a function, it waits until that holds, however slow the bot is."""

    async def stream(body):
        for part in parts:
            if callable(part):
                await eventually(part, timeout=60)
            else:
                yield _event({"choices": [{"index": 0, "delta": {"content": part}}]})
        if finish_reason:
            yield _event({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]})

    return stream


def failure(status, message="failed", **headers):
    return lambda body: web.json_response(
        {"error": {"message": message}}, status=status, headers=headers
    )


def error(status, **fields):
    return lambda body: web.json_response({"error": fields}, status=status)


def count(text):
    """The stand-in's tokeniser."""
    return -(-len(text) // CHARACTERS_PER_TOKEN)


def text_of(message):
    content = message["content"]
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content)


def marked_prefixes(body):
    """The texts of the messages up to each cache mark."""
    messages = body["messages"]
    return [
        tuple(map(text_of, messages[:end]))
        for end, message in enumerate(messages, start=1)
        if isinstance(message["content"], list) and "cache_control" in message["content"][-1]
    ]


def prompt_tokens(messages):
    return sum(count(text_of(message)) + 4 for message in messages)


class ModelServer:
    """Each request takes the next step of `script`, or else `default`.

    A step is a string, an `answer`, an aiohttp response, or a function of the request's body
    that returns one of those, or an async generator of bytes to stream.

    Every answer costs 100 tokens, unless `strict` is set. Then tokens are counted, reasoning is
    charged, and `max_tokens` cuts the answer. The other rules hold whenever they are set.
    """

    def __init__(self, default="Quite so."):
        self.default = default
        self.script = deque()
        self.requests = []
        self.keys = set()
        self.listing_keys = []
        self.models = ["scripted"]
        self.stated = {}
        """More fields for each entry in the list of models."""
        self.chunk_seconds = 0
        self.strict = False
        self.hidden_reasoning = 0
        """Tokens spent before each strict answer, and never sent."""
        self.charged = 0
        self.context_tokens = None
        self.drops_old_messages = False
        """What Ollama does with a prompt over the context, where others refuse it."""
        self.accepted_keys = None
        self.app = web.Application()
        self.app.router.add_post("/v1/chat/completions", self._complete)
        self.app.router.add_get("/v1/models", self._list_models)

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        self.env = {"OPENAI_BASE_URL": self.url, "EMORAG_MODEL": "scripted"}
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def prompt(self, index=-1):
        return "\n".join(map(text_of, self.requests[index]["messages"]))

    async def _list_models(self, request):
        self.listing_keys.append(request.headers.get("Authorization"))
        return web.json_response({"data": [{"id": name, **self.stated} for name in self.models]})

    async def _complete(self, request):
        body = await request.json()
        self.requests.append(body)
        self.keys.add(request.headers.get("Authorization"))
        if refusal := self._refusal(request, body):
            return refusal(body)
        step = self.script.popleft() if self.script else self.default
        while callable(step):
            step = step(body)
            if inspect.isawaitable(step):
                step = await step
        if isinstance(step, web.StreamResponse):
            return step
        if inspect.isasyncgen(step):
            return await self._send(request, step)
        message = answer(step) if isinstance(step, str) else dict(step)
        usage = self._spend(body, message) if self.strict else {"total_tokens": 100}
        usage = message.pop("usage", usage)
        self.charged += usage["total_tokens"]
        reason = message.pop("finish_reason")
        done = message.pop("done", bool(reason))
        if body.get("stream"):
            usage = usage if body.get("stream_options", {}).get("include_usage") else None
            return await self._send(request, self._events(message, reason, usage, done))
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        return web.json_response({"choices": [choice], "usage": usage})

    def _refusal(self, request, body):
        key = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.accepted_keys is not None and key not in self.accepted_keys:
            return error(401, message=f"Incorrect API key provided: {key}", code="invalid_api_key")
        roles = [message["role"] for message in body["messages"]]
        turns = roles[roles[0] == "system" :]
        if turns != [*["user", "assistant"] * (len(turns) // 2), "user"]:
            return failure(400, "After the system message, user and assistant take turns")
        wanted = prompt_tokens(body["messages"]) + (_limit(body) or 0)
        if self.context_tokens and wanted > self.context_tokens and not self.drops_old_messages:
            message = f"This model's maximum context length is {self.context_tokens} tokens."
            return error(400, message=message, code="context_length_exceeded")
        return None

    def _spend(self, body, message):
        """Cuts the message to what the limits leave, and returns the usage."""
        read, context = list(body["messages"]), self.context_tokens or 10**6
        while prompt_tokens(read) > context and len(read) > 2:
            del read[1]
        prompt = min(prompt_tokens(read), context)
        allowed = _limit(body) or context - prompt
        hidden = min(self.hidden_reasoning, allowed)
        spent = {}
        for name in ("reasoning", "reasoning_content", "content"):
            if text := message.get(name):
                left = allowed - hidden - sum(spent.values())
                message[name] = text[: left * CHARACTERS_PER_TOKEN]
                spent[name] = count(message[name])
                if message[name] != text:
                    message["finish_reason"] = "length"
        output = hidden + sum(spent.values())
        return {
            "prompt_tokens": prompt,
            "completion_tokens": output,
            "total_tokens": prompt + output,
            "completion_tokens_details": {"reasoning_tokens": output - spent.get("content", 0)},
        }

    async def _events(self, message, reason, usage, done):
        content = message.pop("content") or ""
        deltas = [message, *({"content": content[i : i + 5]} for i in range(0, len(content), 5))]
        events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if reason:
            events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
            events.append({"choices": [], "usage": usage})
        for event in events:
            yield _event(event)
            await asyncio.sleep(self.chunk_seconds)
        if done:
            yield b"data: [DONE]\n\n"

    async def _send(self, request, chunks):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):
            await response.prepare(request)
            async for chunk in chunks:
                await response.write(chunk)
        return response


def _event(data):
    return f"data: {json.dumps(data)}\n\n".encode()


def _limit(body):
    return body.get("max_tokens") or body.get("max_completion_tokens")
