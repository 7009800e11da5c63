"""A Bot API server for the real python-telegram-bot to talk to."""

import asyncio
import itertools
import json
import re
import time
from contextlib import suppress
from urllib.parse import urlsplit

import aiohttp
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


def _chat_of(update):
    event = next((value for value in update.values() if isinstance(value, dict)), {})
    return event.get("message", event).get("chat", {}).get("id")


def _actions(body):
    rows = body.get("reply_markup", {}).get("inline_keyboard", [])
    return {button["text"]: button["callback_data"] for row in rows for button in row}


class TelegramLoopback(Loopback):
    """The driver API is described on `Loopback`; endpoints are method names. Telegram adds:

    - `topic(group)`: a forum topic, opened by the bot.
    - `say(..., **fields)`: sets fields of the message; None removes one.
    - `await migrate(group)`: makes it a supergroup, and returns the new `Chat`.
    - `await change_status(chat, old, new)`: the bot's, such as `member` or `kicked`.
    - `await push(**update)`. `spinning`: the presses that have had no answer.
    - `pending`: the updates that the bot has not acknowledged. They survive its restart.
    - `privacy` (what getMe reports) and `webhook` (whether one is set, maybe a leftover).
    - `webhook_targets`: base URLs that stand for a load balancer; by default the URL that was set.
      Updates go to them in turn, in order within a chat, and stay `pending` until one answers 200.
      `deliveries`: each attempt's (target, update id, status), with None for a dead target.
    """

    platform = "telegram"
    token = "42:loopback-telegram-secret"
    send_endpoint = "sendMessage"

    def __init__(self, privacy=False, webhook=False):
        super().__init__()
        self.privacy = privacy
        self.webhook = webhook
        self.pending = []
        self.spinning = {}
        self._moved = {}
        self._update_ids = itertools.count(1)
        self._users = {}
        self._chats = {}
        self._messages = {}
        self._last = None
        self._polled = False
        self.webhook_targets = []
        self.deliveries = []
        self._hook = None
        self._pusher = None
        self._turns = itertools.count()

    async def __aexit__(self, *details):
        if self._pusher:
            self._pusher.cancel()
            await asyncio.wait([self._pusher])
        await super().__aexit__(*details)

    @property
    def env(self):
        return {"TELEGRAM_TOKEN": self.token, "EMORAG_TELEGRAM_API_URL": self.url}

    def user(self, name, admin=False, roles=()):
        user = super().user(name, admin, roles)
        self._users[user.id] = user
        self.dm(user)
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

    async def delete(self, message):
        del self._messages[message.id]
        self._standing.pop(message.id, None)

    async def press(self, chat, user, message, label):
        number = next(self._ids)
        self.spinning[number] = chat
        hidden = {"chat": self._describe(chat), "message_id": message.id, "date": 0}
        query = {"id": str(number), "from": self._person(user), "chat_instance": "1"}
        query["message"] = self._messages.get(message.id, hidden)
        await self.push(callback_query=query | {"data": self._action(chat, message, label)})

    async def remove_bot(self, chat):
        self._removed.add(chat.id)
        await self.change_status(chat, "member", "left")

    async def change_status(self, chat, old, new):
        change = {"chat": self._describe(chat), "from": BOT, "date": int(time.time())}
        change["old_chat_member"] = {"user": BOT, "status": old}
        await self.push(my_chat_member=change | {"new_chat_member": {"user": BOT, "status": new}})

    async def migrate(self, group):
        new = self.group()
        self._moved[group.id] = new.id
        await self.push(message=self._store(group, BOT, migrate_to_chat_id=new.id))
        await self.push(message=self._store(new, BOT, migrate_from_chat_id=group.id))
        return new

    def _describe(self, chat):
        return {"id": chat.id, "type": "private" if chat.private else "supergroup"}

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
            "chat": self._describe(chat),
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
        for name in body.keys() - {"text", "caption", "uploads", "secret_token"}:
            with suppress(ValueError):
                body[name] = json.loads(body[name])
        method = request.match_info["method"]
        handle = {
            "getMe": self._get_me,
            "getUpdates": self._get_updates,
            "setWebhook": self._set_webhook,
            "deleteWebhook": self._delete_webhook,
            "setMyCommands": self._set_commands,
            "getChatMember": self._get_member,
            "sendChatAction": self._send_action,
            "sendMessage": self._send_message,
            "editMessageText": self._edit_text,
            "editMessageCaption": self._edit_caption,
            "deleteMessage": self._delete_message,
            "answerCallbackQuery": self._answer_press,
            "getFile": self._get_file,
            "sendPhoto": self._send_file,
            "sendDocument": self._send_file,
        }.get(method, lambda _: self._error(404, "Not Found"))
        response = self._serve(method, body, lambda: self._handle(handle, body))
        return await response if asyncio.iscoroutine(response) else response

    def _handle(self, handle, body):
        if new := self._moved.get(body.get("chat_id")):
            upgraded = "Bad Request: group chat was upgraded to a supergroup chat"
            return self._error(400, upgraded, migrate_to_chat_id=new)
        if body.get("chat_id") in self._removed:
            return self._error(403, "Forbidden: bot was kicked from the supergroup chat")
        return handle(body)

    def _get_me(self, _):
        return self._ok(BOT | {"can_read_all_group_messages": not self.privacy})

    async def _get_updates(self, body):
        if self.webhook:
            return self._error(409, "Conflict: can't use getUpdates method while webhook is active")
        self._polled = True
        self.pending[:] = [u for u in self.pending if u["update_id"] >= body.get("offset", 0)]
        with suppress(TimeoutError):
            await eventually(lambda: self.pending, body.get("timeout", 0))
        if wanted := body.get("allowed_updates"):
            self.pending[:] = [update for update in self.pending if update.keys() & set(wanted)]
        return self._ok(self.pending[: body.get("limit", 100)])

    def _set_webhook(self, body):
        if not re.fullmatch(r"[\w-]{1,256}", str(body.get("secret_token", "-")), re.ASCII):
            return self._error(400, "Bad Request: secret token contains unallowed characters")
        if body.get("drop_pending_updates"):
            self.pending.clear()
        self.webhook, self._hook, self._polled = True, body, True
        self._pusher = self._pusher or asyncio.create_task(self._push_all())
        return self._ok()

    async def _push_all(self):
        busy = {}

        def due():
            free = (u for u in self.pending if _chat_of(u) not in busy)
            return self._hook and next(free, None)

        async with aiohttp.ClientSession() as session, asyncio.TaskGroup() as tasks:
            while True:
                update = await eventually(due, timeout=None)
                chat = _chat_of(update)
                busy[chat] = tasks.create_task(self._deliver(session, self._hook, update))
                busy[chat].add_done_callback(lambda _, chat=chat: busy.pop(chat))

    async def _deliver(self, session, hook, update):
        """One attempt. An update that stays pending is its chat's next one again."""
        if update.keys() & set(hook.get("allowed_updates") or update):
            url, status = urlsplit(hook["url"]), None
            targets = self.webhook_targets or [f"{url.scheme}://{url.netloc}"]
            target = targets[next(self._turns) % len(targets)]
            secret = hook.get("secret_token")
            headers = {} if secret is None else {"X-Telegram-Bot-Api-Secret-Token": str(secret)}
            # A test may set a public address; nothing is ever sent there.
            if urlsplit(target).hostname in ("127.0.0.1", "localhost", "::1"):
                with suppress(aiohttp.ClientError, TimeoutError):
                    address = target.rstrip("/") + url.path
                    async with session.post(address, json=update, headers=headers) as response:
                        status = response.status
            self.deliveries.append((target, update["update_id"], status))
            if status != 200:
                await asyncio.sleep(0.05)
                return
        self.pending[:] = [other for other in self.pending if other is not update]

    def _delete_webhook(self, body):
        self.webhook, self._hook = False, None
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
        self._record(chat, self._posted(raw, raw["text"], body))
        return self._ok(raw)

    def _send_file(self, body):
        caption = body.get("caption", "")
        if (chat := self._chat(body)) is None or utf16_length(caption) > 1024:
            return self._error(400, "Bad Request: chat not found, or caption too long")
        raw = self._store(chat, BOT, caption=caption)
        self._record(chat, self._posted(raw, caption, body))
        return self._ok(raw)

    def _posted(self, raw, text, body):
        return Message(raw["message_id"], self._key(raw), text, body, actions=_actions(body))

    def _own_message(self, body):
        raw = self._messages.get(body["message_id"])
        return raw if raw and (raw["chat"]["id"], raw["from"]) == (body["chat_id"], BOT) else None

    def _edit_caption(self, body):
        if utf16_length(body["caption"]) > 1024:
            return self._error(400, "Bad Request: MEDIA_CAPTION_TOO_LONG")
        return self._edit_text(body, "caption")

    def _edit_text(self, body, part="text"):
        if (raw := self._own_message(body)) is None:
            return self._error(400, "Bad Request: message to edit not found")
        if part not in raw:
            return self._error(400, f"Bad Request: there is no {part} in the message to edit")
        where = body | {"message_thread_id": raw.get("message_thread_id"), "text": body[part]}
        if problem := self._problem(where):
            return self._error(400, f"Bad Request: {problem}")
        before = self._standing[raw["message_id"]].raw
        changes = {"text": body[part], "raw": body, "actions": _actions(body)}
        self._record_edit(self._chat(where), raw["message_id"], **changes)
        if all(before.get(name) == body.get(name) for name in (part, "entities", "reply_markup")):
            return self._error(400, "Bad Request: message is not modified")
        raw |= {part: body[part], "entities": body.get("entities", [])}
        return self._ok(raw)

    def _delete_message(self, body):
        if self._own_message(body) is None:
            return self._error(400, "Bad Request: message to delete not found")
        del self._messages[body["message_id"]], self._standing[body["message_id"]]
        return self._ok()

    def _answer_press(self, body):
        number, text = body["callback_query_id"], body.get("text", "")
        if utf16_length(text) > 200:
            return self._error(400, "Bad Request: MESSAGE_TOO_LONG")
        if (chat := self.spinning.pop(number, None)) is None:
            return self._error(400, "Bad Request: query is too old or query ID is invalid")
        if text:
            self._record(chat, Message(number, f"telegram:press:{number}", text, body, True))
        return self._ok()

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
        if any(not 0 < len(data.encode()) <= 64 for data in _actions(body).values()):
            return "BUTTON_DATA_INVALID"
        gone = reply and reply["message_id"] not in self._messages
        if gone and not reply.get("allow_sending_without_reply"):
            return "message to be replied not found"
        return None
