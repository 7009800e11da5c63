"""An OpenAI-compatible server that follows a script and records what it is asked."""

import asyncio
import inspect
import json
from collections import deque
from contextlib import suppress

from aiohttp import web


def answer(content, finish_reason="stop", **fields):
    return {"content": content, "finish_reason": finish_reason, **fields}


def failure(status, message="failed", **headers):
    return lambda body: web.json_response(
        {"error": {"message": message}}, status=status, headers=headers
    )


class ModelServer:
    """Each request takes the next step of `script`, or else `default`.

    A step is a string, an `answer`, an aiohttp response, or a function of the request's body
    that returns one of those.
    """

    def __init__(self, default="Quite so."):
        self.default = default
        self.script = deque()
        self.requests = []
        self.keys = set()
        self.models = ["scripted"]
        self.chunk_seconds = 0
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
        return "\n".join(message["content"] for message in self.requests[index]["messages"])

    async def _list_models(self, request):
        return web.json_response({"data": [{"id": name} for name in self.models]})

    async def _complete(self, request):
        body = await request.json()
        self.requests.append(body)
        self.keys.add(request.headers.get("Authorization"))
        roles = [message["role"] for message in body["messages"]]
        if roles != ["system", *["user", "assistant"] * (len(roles) // 2)][:-1]:
            return failure(400, "Roles must be system, then user and assistant in turn")(body)
        step = self.script.popleft() if self.script else self.default
        while callable(step):
            step = step(body)
            if inspect.isawaitable(step):
                step = await step
        if isinstance(step, web.StreamResponse):
            return step
        message = answer(step) if isinstance(step, str) else dict(step)
        reason = message.pop("finish_reason")
        if body.get("stream"):
            return await self._stream(request, message, reason)
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": reason}
        return web.json_response({"choices": [choice], "usage": {"total_tokens": 100}})

    async def _stream(self, request, message, reason):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        content = message.pop("content") or ""
        deltas = [message, *({"content": content[i : i + 5]} for i in range(0, len(content), 5))]
        events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if reason:
            events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
            events.append({"choices": [], "usage": {"total_tokens": 100}})
        with suppress(ConnectionError):
            await response.prepare(request)
            for event in events:
                await response.write(f"data: {json.dumps(event)}\n\n".encode())
                await asyncio.sleep(self.chunk_seconds)
            await response.write(b"data: [DONE]\n\n")
        return response
