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
from tests.loopback.discord_webhooks import MAX_WEBHOOKS, Webhook, picture, valid_name
from tests.loopback.driver import Chat, Loopback, Message, eventually, read_form

MESSAGE_CONTENT, EPHEMERAL = 1 << 15, 64
COMMAND, COMPONENT, AUTOCOMPLETE = 2, 3, 4


@dataclass
class Interaction:
    chat: Chat
    created: float
    pressed: int | None = None
    acknowledged: bool = False
    thinking: bool = False
    ephemeral: bool = False
    choices: list | None = None


class DiscordLoopback(Loopback):
    """The driver API is described on `Loopback`; endpoints are named in `_add_routes`. It adds:

    - `channel(group, restricted=False, cached=True, nsfw=False)`: another channel of its server.
      The gateway never tells of one that is not `cached`; `group()` takes that too, and `owner`.
    - `thread(channel, private=False)`.
    - `say(..., **fields)`: sets fields of the message.
    - `await autocomplete(chat, user, name, option, typed)`: the completions.
    - `await drop_connection()`, `await outage(chat)`, `await purge(*messages)`: a bulk delete.
    - `await unfurl(message)`: an update that is no edit.
    - `webhooks_allowed`: whether the bot may manage webhooks. `webhooks`: all of them, by id.
      `add_webhook(chat)`: somebody else's. `fail_sends` covers webhook posts too.
    - `interactions` in order of creation, `intents` of each IDENTIFY, and `content_intent`.
    - `shards=N`: events go to the shard of their server, `shard_of(chat)`, and DMs to shard 0.
      Successive groups take the shards in turn. `ready()` waits for all of them; `online` is the
      set of those connected, and `drop_connection` takes a shard.

    As on Discord, an event is lost if no bot is connected and none resumes.
    """

    platform = "discord"
    token = "loopback.discord.secret"
    send_endpoint = "send"

    def __init__(self, content_intent=True, shards=1):
        super().__init__()
        self.shards = shards
        self.content_intent = content_intent
        self.resume_url = None
        self.webhooks_allowed = True
        self.webhooks = {}
        self.intents = []
        self._users = {}
        self.interactions = []
        self._by_token = {}
        self._chats = {}
        self._channels = {}
        self._guilds = {}
        self._messages = {}
        self._nonces = {}
        self._events = {}
        self._turns = itertools.cycle(range(shards))
        self._logs = [[] for _ in range(shards)]
        self._sockets = {}

    @property
    def online(self):
        return set(self._sockets)

    def shard_of(self, chat):
        return self._shard(chat.guild)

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

    def user(self, name, admin=False, roles=()):
        user = super().user(name, admin, roles)
        self._users[user.id] = user
        return user

    def add_webhook(self, chat, name="Other", avatar=None, own=False):
        hook = Webhook(next(self._ids), chat.id, name, avatar, own)
        self.webhooks[hook.id] = hook
        return hook

    def group(self, owner=None, cached=True):
        guild = (next(self._turns) << 22) + next(self._ids)
        if cached:
            self._guilds[guild] = (owner.id if owner else 1, [])
            self._dispatch("GUILD_CREATE", self._guild(guild))
        return self.channel(Chat(0, "", f"discord:{guild}", guild=guild), cached=cached)

    def channel(self, group, restricted=False, cached=True, nsfw=False):
        raw = payloads.channel(next(self._ids), group.guild, restricted, nsfw)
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

    async def drop_connection(self, shard=0):
        await self._sockets.pop(shard).close(code=4000)

    async def edit(self, message, text):
        raw = self._messages[message.id]
        content = f"<@{BOT_ID}> {text}".strip() if BOT in raw["mentions"] else text
        readable = self.content_intent or BOT in raw["mentions"] or "guild_id" not in raw
        self._update(message.id, content=content if readable else "")

    async def unfurl(self, message):
        self._dispatch("MESSAGE_UPDATE", self._messages[message.id] | {"embeds": [{"url": "x"}]})

    async def delete(self, message):
        self._remove(message.id)

    async def purge(self, *messages):
        where = [self._forget(message.id) for message in messages]
        self._dispatch("MESSAGE_DELETE_BULK", where[0] | {"ids": [str(m.id) for m in messages]})

    async def press(self, chat, user, message, label):
        button = {"component_type": 2, "custom_id": self._action(chat, message, label)}
        self._emit_interaction(COMPONENT, chat, user, button).pressed = message.id

    async def remove_bot(self, chat):
        del self._guilds[chat.guild]
        self._removed.add(chat.guild)
        self._dispatch("GUILD_DELETE", {"id": str(chat.guild)})

    async def outage(self, chat):
        self._dispatch("GUILD_DELETE", {"id": str(chat.guild), "unavailable": True})
        self._dispatch("GUILD_CREATE", self._guild(chat.guild) | {"unavailable": False})

    def _update(self, number, **changes):
        when = f"2026-01-01T00:00:01.{next(self._ids):06}+00:00"
        self._messages[number] = raw = self._messages[number] | changes | {"edited_timestamp": when}
        self._dispatch("MESSAGE_UPDATE", raw)
        return raw

    def _forget(self, number):
        raw = self._messages.pop(number)
        self._standing.pop(number, None)
        return {name: raw[name] for name in ("channel_id", "guild_id") if name in raw}

    def _remove(self, number):
        self._dispatch("MESSAGE_DELETE", self._forget(number) | {"id": str(number)})
        return web.Response(status=204)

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
        data = {"id": "1", "type": 1, "name": name, "options": options, **more}
        return self._emit_interaction(kind, chat, user, data)

    def _emit_interaction(self, kind, chat, user, data):
        number = next(self._ids)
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
        return len(self._sockets) == self.shards

    def _shard(self, guild):
        return (int(guild or 0) >> 22) % self.shards

    def _dispatch(self, event, data, shard=None):
        if shard is None:
            shard = self._shard(data["id"] if event.startswith("GUILD_") else data.get("guild_id"))
        log = self._logs[shard]
        log.append({"op": 0, "t": event, "s": len(log) + 1, "d": data})

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        pump = shard = None
        try:
            async for frame in socket:
                packet = json.loads(frame.data)
                if packet["op"] == 1:
                    await socket.send_json({"op": 11})
                elif packet["op"] in (2, 6):
                    data = packet["d"]
                    shard = int(data.get("session_id") or data.get("shard", [0])[0])
                    if code := self._admit(packet, shard):
                        await socket.close(code=code)
                    else:
                        pump = asyncio.create_task(
                            self._pump(socket, self._logs[shard], data.get("seq") or 0)
                        )
                        # READY goes out first, or a drop would leave no session to resume.
                        await asyncio.sleep(0)
                        self._sockets[shard] = socket
        finally:
            if pump:
                pump.cancel()
            if self._sockets.get(shard) is socket:
                del self._sockets[shard]
        return socket

    def _admit(self, packet, shard):
        """Begin or resume a session, or return the code to close with."""
        if packet["d"]["token"] != self.token:
            return 4004
        if packet["op"] == 6:
            self._dispatch("RESUMED", {}, shard)
            return None
        if packet["d"].get("shard", [0, 1])[1] != self.shards or not 0 <= shard < self.shards:
            return 4010 if "shard" in packet["d"] else 4011
        self.intents.append(packet["d"]["intents"])
        if self.intents[-1] & MESSAGE_CONTENT and not self.content_intent:
            return 4014
        self._logs[shard] = []
        # A process without shard 0 registers nothing, yet `ready()` should see it come back.
        if shard and self.commands:
            self._registered = True
        guilds = [guild for guild in self._guilds if self._shard(guild) == shard]
        ready = {
            "user": BOT,
            "session_id": str(shard),
            "shard": [shard, self.shards],
            "resume_gateway_url": self.resume_url or self.gateway_url,
            "guilds": [{"id": str(guild), "unavailable": True} for guild in guilds],
        }
        self._dispatch("READY", ready, shard)
        for guild in guilds:
            self._dispatch("GUILD_CREATE", self._guild(guild) | {"unavailable": False})
        return None

    async def _pump(self, socket, log, start):
        with suppress(ConnectionError):
            for at in itertools.count(start):
                await eventually(lambda at=at: len(log) > at, timeout=None)
                await socket.send_json(log[at])

    # The REST API

    def _add_routes(self, router):
        router.add_get("/gateway", self._gateway)
        router.add_get("/cdn/{file}", self._download)
        hook, own = "/webhooks/{hook}/{token}", f"/webhooks/{BOT_ID}/{{token}}"
        message = "/channels/{channel}/messages/{number}"
        for endpoint, method, path, handle in (
            ("me", "GET", "/users/@me", lambda _: self._json(BOT)),
            ("application", "GET", "/oauth2/applications/@me", self._application),
            ("gateway", "GET", "/gateway/bot", lambda _: self._json({"url": self.gateway_url})),
            ("commands", "PUT", f"/applications/{BOT_ID}/commands", self._set_commands),
            ("send", "POST", "/channels/{channel}/messages", self._send),
            ("typing", "POST", "/channels/{channel}/typing", self._type),
            ("callback", "POST", "/interactions/{number}/{token}/callback", self._callback),
            ("followup", "POST", own, self._follow_up),
            ("clear", "DELETE", f"{own}/messages/@original", self._clear),
            ("dm", "POST", "/users/@me/channels", self._open_dm),
            ("fetch", "GET", message, self._fetch),
            ("edit", "PATCH", message, self._edit),
            ("delete", "DELETE", message, self._delete),
            ("webhooks", "GET", "/channels/{channel}/webhooks", self._list_webhooks),
            ("create_webhook", "POST", "/channels/{channel}/webhooks", self._create_webhook),
            ("edit_webhook", "PATCH", hook, self._edit_webhook),
            ("send", "POST", hook, self._execute),
            ("edit", "PATCH", f"{hook}/messages/{{number}}", self._edit),
            ("delete", "DELETE", f"{hook}/messages/{{number}}", self._delete),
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
            return self._serve(endpoint, body, lambda: self._handle(request, handle, body))

        return route

    def _handle(self, request, handle, body):
        """A webhook's address is resolved to the `hook` and the `channel` that it acts in."""
        path = dict(request.match_info)
        if "hook" in path:
            hook = self.webhooks.get(int(path["hook"]))
            if hook is None or hook.token != path.pop("token"):
                return self._error(404, "Unknown Webhook", 10015)
            thread = request.query.get("thread_id")
            if thread and self._channels.get(int(thread), {}).get("parent_id") != str(hook.channel):
                return self._error(400, "Unknown Channel", 10003)
            path |= {"hook": hook, "channel": thread or str(hook.channel)}
        chat = self._chats.get(int(path.get("channel", 0)))
        if chat and chat.guild in self._removed:
            return self._error(403, "Missing Access", 50001)
        response = handle(body, **path)
        unwaited = handle == self._execute and request.query.get("wait") not in ("1", "true")
        return web.Response(status=204) if unwaited else response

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
        too_long = not _valid_message(body) or len(nonce) > 25
        if too_long or (gone and reference.get("fail_if_not_exists", True)):
            return self._error(400, "Invalid Form Body", 50035)
        if not (body.get("enforce_nonce") and nonce in self._nonces):
            self._nonces[nonce] = self._post(chat, body, ephemeral=False)
        return self._json(self._nonces[nonce])

    def _open_dm(self, body):
        if (user := self._users.get(int(body["recipient_id"]))) is None:
            return self._error(400, "Invalid Recipient(s)", 50033)
        return self._json(self._channels[self.dm(user).id])

    def _find(self, channel, number):
        raw = self._messages.get(int(number))
        return raw if raw and raw["channel_id"] == channel else None

    def _fetch(self, _, channel, number):
        raw = self._find(channel, number)
        return self._json(raw) if raw else self._error(404, "Unknown Message", 10008)

    def _refuse_change(self, channel, number, hook):
        raw = self._find(channel, number)
        if raw is None or (hook and raw.get("webhook_id") != str(hook.id)):
            return self._error(404, "Unknown Message", 10008)
        if not hook and raw["author"] != BOT:
            return self._error(403, "Cannot change a message authored by another user", 50005)
        return None

    def _edit(self, body, channel, number, hook=None):
        if (refusal := self._refuse_change(channel, number, hook)) is not None:
            return refusal
        if not _valid_message(body):
            return self._error(400, "Invalid Form Body", 50035)
        changes = {"actions": _actions(body)} if "components" in body else {}
        chat, text = self._chats[int(channel)], body["content"]
        self._record_edit(chat, int(number), text=text, raw=body, **changes)
        return self._json(self._update(int(number), content=text))

    def _delete(self, _, channel, number, hook=None):
        refusal = self._refuse_change(channel, number, hook)
        return self._remove(int(number)) if refusal is None else refusal

    def _refuse_webhooks(self, channel):
        if self._channels.get(int(channel), {}).get("type") != payloads.TEXT:
            return self._error(404, "Unknown Channel", 10003)
        return None if self.webhooks_allowed else self._error(403, "Missing Permissions", 50013)

    def _webhooks_in(self, channel):
        return [hook.payload for hook in self.webhooks.values() if hook.channel == int(channel)]

    def _list_webhooks(self, _, channel):
        refusal = self._refuse_webhooks(channel)
        return self._json(self._webhooks_in(channel)) if refusal is None else refusal

    def _create_webhook(self, body, channel):
        if (refusal := self._refuse_webhooks(channel)) is not None:
            return refusal
        if len(self._webhooks_in(channel)) >= MAX_WEBHOOKS:
            return self._error(400, "Maximum number of webhooks reached (15)", 30007)
        if not valid_name(body["name"]):
            return self._error(400, "Invalid Form Body", 50035)
        hook = self.add_webhook(self._chats[int(channel)], body["name"], picture(body), own=True)
        return self._json(hook.payload)

    def _edit_webhook(self, body, hook, channel):
        hook.avatar = picture(body)
        return self._json(hook.payload)

    def _execute(self, body, hook, channel):
        if not _valid_message(body) or not valid_name(body.get("username", hook.name)):
            return self._error(400, "Invalid Form Body", 50035)
        return self._json(self._post(self._chats[int(channel)], body, ephemeral=False, hook=hook))

    def _post(self, chat, body, ephemeral, hook=None):
        number, text = next(self._ids), body["content"]
        self._messages[number] = raw = payloads.message(number, chat, BOT, text)
        speaker = body.get("username", hook.name) if hook else None
        if hook:
            author = BOT | {"id": str(hook.id), "username": speaker}
            raw |= {"author": author, "webhook_id": str(hook.id), "application_id": str(BOT_ID)}
        key = f"discord:{number}"
        self._record(chat, Message(number, key, text, body, ephemeral, speaker, _actions(body)))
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

    def _follow_up(self, body, token):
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

    def _clear(self, _, token):
        interaction = self._by_token[token]
        if interaction.pressed and not interaction.thinking:
            return self._remove(interaction.pressed)
        interaction.thinking = False
        return web.Response(status=204)


def _buttons(body):
    return [button for row in body.get("components", []) for button in row["components"]]


def _actions(body):
    return {button["label"]: button["custom_id"] for button in _buttons(body)}


def _valid_message(body):
    rows, ids = body.get("components", []), [button["custom_id"] for button in _buttons(body)]
    return (
        0 < len(body.get("content", "").strip()) <= 2000
        and len(rows) <= 5
        and all(0 < len(row["components"]) <= 5 for row in rows)
        and len(set(ids)) == len(ids)
        and all(len(label) <= 80 and len(data) <= 100 for label, data in _actions(body).items())
    )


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
