"""A Bot API server for the real python-telegram-bot to talk to."""

import asyncio
import itertools
import json
import re
import time
from contextlib import suppress

from aiohttp import web

from tests.loopback.driver import Chat, Loopback, Message, eventually, read_form

BOT = {"id": 42, "is_bot": True, "first_name": "Emorag", "username": "Emorag_bot"}
ADMIN_RIGHTS = (
    "can_be_edited is_anonymous can_manage_chat can_delete_messages can_manage_video_chats "
    "can_restrict_members can_promote_members can_change_info can_invite_users can_post_stories "
    "can_edit_stories can_delete_stories"
)


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


class TelegramLoopback(Loopback):
    """The driver API is described on `Loopback`; endpoints are method names. Telegram adds:

    - `topic(group)`: a forum topic, opened by the bot.
    - `say(..., **fields)`: sets fields of the message; None removes one.
    - `await edit(message, text)`, `await push(**update)`, `delete(message)`.
    - `pending`: the updates that the bot has not acknowledged. They survive its restart.
    - `privacy` (what getMe reports) and `webhook` (a leftover one).
    """

    platform = "telegram"
    token = "42:loopback-telegram-secret"
    send_endpoint = "sendMessage"

    def __init__(self, privacy=False, webhook=False):
        super().__init__()
        self.privacy = privacy
        self.webhook = webhook
        self.pending = []
        self._update_ids = itertools.count(1)
        self._users = {}
        self._chats = {}
        self._messages = {}
        self._last = None
        self._polled = False

    @property
    def env(self):
        return {"TELEGRAM_TOKEN": self.token, "EMORAG_TELEGRAM_API_URL": self.url}

    def user(self, name, admin=False):
        user = super().user(name, admin)
        self._users[user.id] = user
        return user

    def group(self):
        number = -1000000000000 - next(self._ids)
        return self._add(Chat(number, f"telegram:{number}", f"telegram:{number}"))

    def dm(self, user):
        return self._add(Chat(user.id, user.key, user.key, private=True))

    def topic(self, group):
        number = next(self._ids)
        created = {"name": "Topic", "icon_color": 0}
        self._store(group, BOT, message_id=number, forum_topic_created=created)
        return self._add(Chat(group.id, f"{group.key}/{number}", group.community, topic=number))

    async def say(self, chat, user, text, mention=False, reply_to=None, **fields):
        if mention:
            text = f"@{BOT['username']} {text}".strip()
        content = {"text": text}
        if start := re.match(r"[/@][\w@]+", text or "", re.ASCII):
            kind = "mention" if text[0] == "@" else "bot_command"
            content["entities"] = [{"type": kind, "offset": 0, "length": start.end()}]
        if quoted := reply_to.id if reply_to else chat.topic:
            content["reply_to_message"] = self._messages[quoted]
            if not chat.private:
                content["message_thread_id"] = chat.topic or quoted
        raw = self._store(chat, self._person(user), **content | fields)
        self._last = Message(raw["message_id"], self._key(raw), text, raw)
        await self.push(message=raw)
        return self._last

    async def command(self, chat, user, name, /, **options):
        await self.say(chat, user, " ".join([f"/{name}", *map(str, options.values())]))

    async def upload(self, chat, user, name, filename, data):
        number = str(next(self._ids))
        self._attachments[number] = data
        file = {"file_id": number, "file_unique_id": number, "file_size": len(data)}
        await self.say(
            chat, user, None, caption=f"/{name}", document=file | {"file_name": filename}
        )

    async def edit(self, message, text):
        await self.push(edited_message=message.raw | {"text": text, "edit_date": int(time.time())})

    async def redeliver(self, message=None):
        await self.push(message=(message or self._last).raw)

    async def push(self, **update):
        self.pending.append({"update_id": next(self._update_ids), **update})

    def delete(self, message):
        del self._messages[message.id]

    def _add(self, chat):
        self._chats[chat.id, chat.topic] = chat
        return chat

    def _person(self, user):
        return {"id": user.id, "is_bot": False, "first_name": user.name}

    def _key(self, raw):
        return f"telegram:{raw['chat']['id']}:{raw['message_id']}"

    def _store(self, chat, sender, /, **fields):
        raw = {
            "message_id": next(self._ids),
            "date": int(time.time()),
            "chat": {"id": chat.id, "type": "private" if chat.private else "supergroup"},
            "from": sender,
            "message_thread_id": chat.topic,
            "is_topic_message": True if chat.topic else None,
            **fields,
        }
        raw = {name: value for name, value in raw.items() if value is not None}
        self._messages[raw["message_id"]] = raw
        return raw

    def _listening(self):
        return self._polled

    def _add_routes(self, router):
        router.add_post("/bot{token}/{method}", self._call)
        router.add_get("/file/bot{token}/{file}", self._download)

    def _ok(self, result=True):
        return web.json_response({"ok": True, "result": result})

    def _error(self, status, description="Injected failure", **parameters):
        if status == 429:
            parameters.setdefault("retry_after", 1)
        body = {"ok": False, "error_code": status, "description": description}
        return web.json_response(body | {"parameters": parameters}, status=status)

    async def _call(self, request):
        if request.match_info["token"] != self.token:
            return self._error(401, "Unauthorized")
        body = await read_form(request)
        for name in body.keys() - {"text", "caption", "uploads"}:
            with suppress(ValueError):
                body[name] = json.loads(body[name])
        method = request.match_info["method"]
        handle = {
            "getMe": self._get_me,
            "getUpdates": self._get_updates,
            "deleteWebhook": self._delete_webhook,
            "setMyCommands": self._set_commands,
            "getChatMember": self._get_member,
            "sendChatAction": self._send_action,
            "sendMessage": self._send_message,
            "getFile": self._get_file,
            "sendPhoto": self._send_file,
            "sendDocument": self._send_file,
        }.get(method, lambda _: self._error(404, "Not Found"))
        response = self._serve(method, body, lambda: handle(body))
        return await response if asyncio.iscoroutine(response) else response

    def _get_me(self, _):
        return self._ok(BOT | {"can_read_all_group_messages": not self.privacy})

    async def _get_updates(self, body):
        if self.webhook:
            return self._error(409, "Conflict: can't use getUpdates method while webhook is active")
        self._polled = True
        self.pending[:] = [u for u in self.pending if u["update_id"] >= body.get("offset", 0)]
        with suppress(TimeoutError):
            await eventually(lambda: self.pending, body.get("timeout", 0))
        return self._ok(self.pending[: body.get("limit", 100)])

    def _delete_webhook(self, body):
        self.webhook = False
        if body.get("drop_pending_updates"):
            self.pending.clear()
        return self._ok()

    def _set_commands(self, body):
        for entry in body["commands"]:
            named = re.fullmatch(r"[a-z0-9_]{1,32}", entry["command"])
            if not named or not 0 < len(entry["description"]) <= 256:
                return self._error(400, "Bad Request: BOT_COMMAND_INVALID")
        self.commands = {entry["command"]: entry for entry in body["commands"]}
        self._registered, self._polled = True, False
        return self._ok()

    def _get_file(self, body):
        number = str(body["file_id"])
        return self._ok({"file_id": number, "file_unique_id": number, "file_path": number})

    def _get_member(self, body):
        user = self._users[body["user_id"]]
        member = {"status": "member", "user": self._person(user)}
        if user.admin:
            member |= {"status": "administrator", **dict.fromkeys(ADMIN_RIGHTS.split(), False)}
        return self._ok(member)

    def _chat(self, body):
        return self._chats.get((body["chat_id"], body.get("message_thread_id")))

    def _send_action(self, body):
        if (chat := self._chat(body)) is None:
            return self._error(400, "Bad Request: chat not found")
        self.typing.append(chat.key)
        return self._ok()

    def _send_message(self, body):
        if problem := self._problem(body):
            return self._error(400, f"Bad Request: {problem}")
        chat = self._chat(body)
        raw = self._store(chat, BOT, text=body["text"], entities=body.get("entities"))
        self._sent[chat.key].append(Message(raw["message_id"], self._key(raw), raw["text"], body))
        return self._ok(raw)

    def _send_file(self, body):
        caption = body.get("caption", "")
        if (chat := self._chat(body)) is None or utf16_length(caption) > 1024:
            return self._error(400, "Bad Request: chat not found, or caption too long")
        raw = self._store(chat, BOT, caption=caption)
        self._sent[chat.key].append(Message(raw["message_id"], self._key(raw), caption, body))
        return self._ok(raw)

    def _problem(self, body):
        text, entities = body.get("text", ""), body.get("entities", [])
        length, reply = utf16_length(text), body.get("reply_parameters")
        if self._chat(body) is None:
            return "chat not found"
        if not text.strip():
            return "message text is empty"
        if length > 4096:
            return "message is too long"
        # Telegram silently ignores entities past the hundredth; here that fault is made loud.
        if len(entities) > 100 or any(
            not 0 <= entity["offset"] < entity["offset"] + entity["length"] <= length
            for entity in entities
        ):
            return "can't parse entities"
        gone = reply and reply["message_id"] not in self._messages
        if gone and not reply.get("allow_sending_without_reply"):
            return "message to be replied not found"
        return None
