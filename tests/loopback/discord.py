"""A REST API and gateway for the real discord.py to talk to."""

import asyncio
import itertools
import json
import re
import time
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import web

from tests.loopback import discord_payloads as payloads
from tests.loopback.discord_payloads import BOT, BOT_ID
from tests.loopback.driver import Chat, Loopback, Message, eventually, read_form

MESSAGE_CONTENT, EPHEMERAL = 1 << 15, 64
COMMAND, AUTOCOMPLETE = 2, 4


@dataclass
class Interaction:
    chat: Chat
    created: float
    acknowledged: bool = False
    thinking: bool = False
    ephemeral: bool = False
    choices: list | None = None


class DiscordLoopback(Loopback):
    """The driver API is described on `Loopback`; endpoints are named in `_add_routes`. It adds:

    - `channel(group, restricted=False, cached=True)`: another channel of the group's server.
      The gateway never tells of one that is not `cached`; `group()` takes that too, and `owner`.
    - `thread(channel, private=False)`.
    - `say(..., **fields)`: sets fields of the message.
    - `await autocomplete(chat, user, name, option, typed)`: the completions.
    - `await drop_connection()`, `delete(message)`.
    - `interactions` in order of creation, `intents` of each IDENTIFY, and `content_intent`.

    As on Discord, an event is lost if no bot is connected and none resumes.
    """

    platform = "discord"
    token = "loopback.discord.secret"
    send_endpoint = "send"

    def __init__(self, content_intent=True):
        super().__init__()
        self.content_intent = content_intent
        self.resume_url = None
        self.intents = []
        self.interactions = []
        self._by_token = {}
        self._chats = {}
        self._channels = {}
        self._guilds = {}
        self._messages = {}
        self._nonces = {}
        self._events = {}
        self._log = []
        self._socket = None

    @property
    def api_url(self):
        return f"{self.url}/api/v10"

    @property
    def gateway_url(self):
        return f"{self.url.replace('http', 'ws')}/gateway"

    @property
    def env(self):
        return {
            "DISCORD_TOKEN": self.token,
            "EMORAG_DISCORD_API_URL": self.api_url,
            "EMORAG_DISCORD_GATEWAY_URL": self.gateway_url,
        }

    def group(self, owner=None, cached=True):
        guild = next(self._ids)
        if cached:
            self._guilds[guild] = (owner.id if owner else 1, [])
            self._dispatch("GUILD_CREATE", self._guild(guild))
        return self.channel(Chat(0, "", f"discord:{guild}", guild=guild), cached=cached)

    def channel(self, group, restricted=False, cached=True):
        raw = payloads.channel(next(self._ids), group.guild, restricted)
        return self._add(group, raw, "CHANNEL_CREATE" if cached else None)

    def thread(self, channel, private=False):
        raw = payloads.thread(next(self._ids), channel, private)
        return self._add(channel, raw, "THREAD_CREATE")

    def dm(self, user):
        number = user.id + 10**7
        self._chats[number] = Chat(number, f"discord:{number}", user.key, private=True)
        recipients = [payloads.user(user)]
        self._channels[number] = {"id": str(number), "type": payloads.DM, "recipients": recipients}
        return self._chats[number]

    async def say(self, chat, user, text, mention=False, reply_to=None, **fields):
        number = next(self._ids)
        content = f"<@{BOT_ID}> {text}".strip() if mention else text
        raw = payloads.message(number, chat, payloads.user(user), content)
        if mention:
            raw["mentions"] = [BOT]
        if reply_to:
            raw["type"] = 19
            raw["message_reference"] = {"message_id": str(reply_to.id), "channel_id": str(chat.id)}
            raw["referenced_message"] = self._messages.get(reply_to.id)
        if not (mention or chat.private or self.content_intent):
            raw["content"] = ""
        self._messages[number] = raw = raw | fields
        self._emit(number, "MESSAGE_CREATE", raw)
        return Message(number, f"discord:{number}", text, raw)

    async def command(self, chat, user, name, /, **options):
        known = {option["name"] for option in self.commands[name]["options"]}
        assert options.keys() <= known, f"/{name} has the options {known}"
        given = [{"name": key, "type": 3, "value": str(value)} for key, value in options.items()]
        self._interact(COMMAND, chat, user, name, given)

    async def upload(self, chat, user, name, filename, data):
        number = str(next(self._ids))
        self._attachments[number] = data
        file = {"id": number, "filename": filename, "size": len(data)}
        resolved = {"attachments": {number: file | {"url": f"{self.url}/cdn/{number}"}}}
        given = [{"name": "file", "type": 11, "value": number}]
        self._interact(COMMAND, chat, user, name, given, resolved=resolved)

    async def autocomplete(self, chat, user, name, option, typed):
        focused = {"name": option, "type": 3, "value": typed, "focused": True}
        interaction = self._interact(AUTOCOMPLETE, chat, user, name, [focused])
        await eventually(lambda: interaction.acknowledged)
        return [choice["value"] for choice in interaction.choices]

    async def redeliver(self, message=None):
        self._dispatch(*self._events[message.id if message else max(self._events)])

    async def drop_connection(self):
        socket, self._socket = self._socket, None
        await socket.close(code=4000)

    def delete(self, message):
        del self._messages[message.id]

    def _add(self, sibling, raw, event):
        number = int(raw["id"])
        chat = Chat(number, f"discord:{number}", sibling.community, guild=sibling.guild)
        self._chats[number], self._channels[number] = chat, raw
        if event:
            self._guilds[chat.guild][1].append(raw)
            self._dispatch(event, raw)
        return chat

    def _guild(self, guild):
        owner, channels = self._guilds[guild]
        return payloads.guild(guild, channels, owner)

    def _interact(self, kind, chat, user, name, options, **more):
        number = next(self._ids)
        data = {"id": "1", "type": 1, "name": name, "options": options, **more}
        raw = payloads.interaction(number, kind, chat, self._channels[chat.id], user, data)
        self._by_token[raw["token"]] = interaction = Interaction(chat, time.monotonic())
        self.interactions.append(interaction)
        self._emit(number, "INTERACTION_CREATE", raw)
        return interaction

    def _emit(self, number, event, data):
        self._events[number] = (event, data)
        self._dispatch(event, data)

    # The gateway

    def _listening(self):
        return self._socket is not None

    def _dispatch(self, event, data):
        self._log.append({"op": 0, "t": event, "s": len(self._log) + 1, "d": data})

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        pump = None
        try:
            async for frame in socket:
                packet = json.loads(frame.data)
                if packet["op"] == 1:
                    await socket.send_json({"op": 11})
                elif packet["op"] in (2, 6):
                    if code := self._admit(packet):
                        await socket.close(code=code)
                    else:
                        self._socket = socket
                        pump = asyncio.create_task(self._pump(socket, packet["d"].get("seq") or 0))
        finally:
            if pump:
                pump.cancel()
            if self._socket is socket:
                self._socket = None
        return socket

    def _admit(self, packet):
        """Begin or resume a session, or return the code to close with."""
        if packet["d"]["token"] != self.token:
            return 4004
        if packet["op"] == 6:
            self._dispatch("RESUMED", {})
            return None
        self.intents.append(packet["d"]["intents"])
        if self.intents[-1] & MESSAGE_CONTENT and not self.content_intent:
            return 4014
        self._log = []
        ready = {
            "user": BOT,
            "session_id": "1",
            "resume_gateway_url": self.resume_url or self.gateway_url,
            "guilds": [{"id": str(guild), "unavailable": True} for guild in self._guilds],
        }
        self._dispatch("READY", ready)
        for guild in self._guilds:
            self._dispatch("GUILD_CREATE", self._guild(guild) | {"unavailable": False})
        return None

    async def _pump(self, socket, start):
        log = self._log
        with suppress(ConnectionError):
            for at in itertools.count(start):
                await eventually(lambda at=at: len(log) > at, timeout=None)
                await socket.send_json(log[at])

    # The REST API

    def _add_routes(self, router):
        router.add_get("/gateway", self._gateway)
        router.add_get("/cdn/{file}", self._download)
        hook = "/webhooks/{application}/{token}"
        for endpoint, method, path, handle in (
            ("me", "GET", "/users/@me", lambda _: self._json(BOT)),
            ("application", "GET", "/oauth2/applications/@me", self._application),
            ("gateway", "GET", "/gateway/bot", lambda _: self._json({"url": self.gateway_url})),
            ("commands", "PUT", f"/applications/{BOT_ID}/commands", self._set_commands),
            ("send", "POST", "/channels/{channel}/messages", self._send),
            ("typing", "POST", "/channels/{channel}/typing", self._type),
            ("callback", "POST", "/interactions/{number}/{token}/callback", self._callback),
            ("followup", "POST", hook, self._follow_up),
            ("clear", "DELETE", f"{hook}/messages/@original", self._clear),
        ):
            router.add_route(method, f"/api/v10{path}", self._route(endpoint, handle))

    def _route(self, endpoint, handle):
        async def route(request):
            signed = request.headers.get("Authorization") == f"Bot {self.token}"
            if not signed and "token" not in request.match_info:
                return self._error(401, "401: Unauthorized")
            if request.content_type == "multipart/form-data":
                body = await read_form(request)
                body |= json.loads(body.pop("payload_json"))
            else:
                body = await request.json() if request.can_read_body else {}
            return self._serve(endpoint, body, lambda: handle(body, **request.match_info))

        return route

    def _json(self, data, status=200):
        # The library wants exactly this content type, and retries a 429 only if it has `Via`.
        headers = {"Content-Type": "application/json", "Via": "1.1 google"}
        return web.Response(body=json.dumps(data).encode(), status=status, headers=headers)

    def _error(self, status, description="Injected failure", code=0, retry_after=0.05):
        return self._json(
            {"message": description, "code": code, "retry_after": retry_after}, status
        )

    def _application(self, _):
        return self._json(payloads.application(self.content_intent))

    def _set_commands(self, body):
        if len(body) > 100 or not all(map(_valid_command, body)):
            return self._error(400, "Invalid Form Body", 50035)
        self.commands = {command["name"]: command for command in body}
        self._registered = True
        return self._json(body)

    def _type(self, _, channel):
        self.typing.append(f"discord:{channel}")
        return web.Response(status=204)

    def _send(self, body, channel):
        if (chat := self._chats.get(int(channel))) is None:
            return self._error(404, "Unknown Channel", 10003)
        nonce, reference = body.get("nonce", ""), body.get("message_reference")
        gone = reference and int(reference["message_id"]) not in self._messages
        too_long = not 0 < len(body.get("content", "").strip()) <= 2000 or len(nonce) > 25
        if too_long or (gone and reference.get("fail_if_not_exists", True)):
            return self._error(400, "Invalid Form Body", 50035)
        if not (body.get("enforce_nonce") and nonce in self._nonces):
            self._nonces[nonce] = self._post(chat, body, ephemeral=False)
        return self._json(self._nonces[nonce])

    def _post(self, chat, body, ephemeral):
        number, text = next(self._ids), body["content"]
        self._messages[number] = raw = payloads.message(number, chat, BOT, text)
        self._sent[chat.key].append(Message(number, f"discord:{number}", text, body, ephemeral))
        # Discord echoes a bot's messages back to it.
        self._dispatch("MESSAGE_CREATE", raw)
        return raw

    def _callback(self, body, number, token):
        interaction, data = self._by_token[token], body.get("data") or {}
        if interaction.acknowledged:
            return self._error(400, "Interaction has already been acknowledged.", 40060)
        if time.monotonic() - interaction.created > 3:
            return self._error(404, "Unknown interaction", 10062)
        if len(data.get("choices", [])) > 25:
            return self._error(400, "Invalid Form Body", 50035)
        interaction.acknowledged = True
        interaction.thinking = body["type"] == 5
        interaction.ephemeral = bool(data.get("flags", 0) & EPHEMERAL)
        interaction.choices = data.get("choices")
        return self._json({"interaction": {"id": number, "type": COMMAND}})

    def _follow_up(self, body, application, token):
        interaction = self._by_token[token]
        if not interaction.acknowledged:
            return self._error(404, "Unknown Webhook", 10015)
        if not 0 < len(body.get("content", "").strip()) <= 2000:
            return self._error(400, "Invalid Form Body", 50035)
        # The first answer replaces the thinking state, and keeps its audience.
        flagged = bool(body.get("flags", 0) & EPHEMERAL)
        ephemeral = interaction.ephemeral if interaction.thinking else flagged
        interaction.thinking = False
        return self._json(self._post(interaction.chat, body, ephemeral))

    def _clear(self, _, application, token):
        self._by_token[token].thinking = False
        return web.Response(status=204)


def _valid_command(command):
    options = command.get("options", [])
    required = [option.get("required", False) for option in options]
    return required == sorted(required, reverse=True) and all(
        re.fullmatch(r"[a-z0-9_-]{1,32}", entry["name"])
        and 0 < len(entry["description"]) <= 100
        and len(entry.get("choices", [])) <= 25
        and not (entry.get("choices") and entry.get("autocomplete"))
        for entry in (command, *options)
    )
