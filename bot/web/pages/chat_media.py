"""Sound and drawings for web chat. They travel inside the answer, and are kept nowhere."""

import asyncio
import base64

from aiohttp import web

from emorag.bot.web.call import Call
from emorag.bot.web.pages.chat_replies import in_the_chat
from emorag.bot.web.route import Route
from emorag.core.actions.play import drawing, speech


async def read_aloud(call: Call) -> web.StreamResponse:
    reply = call.fields.number("line") or 0
    sound = await speech.read_aloud(call.engine, await in_the_chat(call), reply)
    return await _answer(call, "audio/wav", await asyncio.to_thread(sound.written, "WAV", "PCM_16"))


async def draw(call: Call) -> web.StreamResponse:
    subject = call.fields.text("subject")
    picture = await drawing.draw(call.engine, await in_the_chat(call), subject)
    return await _answer(call, "image/jpeg", picture)


async def _answer(call: Call, media_type: str, data: bytes) -> web.StreamResponse:
    file = {"type": media_type, "data": base64.b64encode(data).decode()}
    return await call.answer.end({"done": "", "afresh": False, "file": file})


ROUTES = (
    Route("POST", "/chat/{character}/listen", read_aloud, "own", "model"),
    Route("POST", "/chat/{character}/draw", draw, "own", "model"),
)
