"""Numbered messages into many loopback chats, and an account of what became of them."""

import asyncio
import itertools
import multiprocessing
import os
import random
import re
from collections import Counter
from dataclasses import dataclass

from tests.loopback.openai import failure

UNFINISHED = "SELECT 1 FROM inbox WHERE payload IS NOT NULL UNION ALL SELECT 1 FROM outbox"
_TAG = re.compile(r"tag(\d+)x")
_WHOLE_REPLY = re.compile(r"Heard tag(\d+)x\.(?: Well\.)* Over\.$")
_SLOW_IMPORTS = [
    "emorag.bot.app",
    "emorag.bot.serve",
    "emorag.bot.cli",
    "emorag.bot.adapters.discord.adapter",
    "emorag.bot.adapters.telegram.adapter",
    "emorag.core.models.server.client",
    "emorag.core.models.embedding.quantised",
    "openai.resources.chat",
    __name__,
]


def _run_bot(env, edit_seconds):
    from emorag.bot.adapters.discord.adapter import DiscordAdapter
    from emorag.bot.adapters.telegram.adapter import TelegramAdapter
    from emorag.bot.cli import app

    # The fork server keeps the environment of whichever test started it.
    os.environ.clear()
    os.environ.update(env)
    if edit_seconds:
        DiscordAdapter.edit_seconds = TelegramAdapter.edit_seconds = lambda *_: edit_seconds
    app(["run"])


def start_bot(env, edit_seconds=None):
    """`emorag run` in a process of its own, forked with the slow imports done already.

    With `edit_seconds`, a preview does not wait for the platforms' pace.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_SLOW_IMPORTS)
    arguments = ({**os.environ, **env}, edit_seconds)
    process = context.Process(target=_run_bot, args=arguments, daemon=True)
    process.start()
    return process


async def stop_bot(process, kill=False):
    (process.kill if kill else process.terminate)()
    await asyncio.to_thread(process.join)


@dataclass(frozen=True)
class Account:
    accepted: int
    lost: int
    doubled_memories: int
    out_of_order: int
    doubled_sends: int
    stray_previews: int
    previewed: int
    by_webhook: int
    apologies: int


def _quoted(message):
    raw = message.raw.get("message_reference") or message.raw.get("reply_parameters")
    return raw and int(raw["message_id"])


class Traffic:
    def __init__(self, platforms, model, chats, seed=0, troubled=False):
        """If `troubled`, every third reply is slow, and the model refuses one message in eleven."""
        self.random = random.Random(seed)
        self.chats = [
            (platform, platform.group(), platform.user(f"Player {number}"))
            for number, platform in zip(range(chats), itertools.cycle(platforms))
        ]
        self.sent = []
        self._troubled = troubled
        self._set_up = set()
        model.default = self._echo
        if troubled:
            model.chunk_seconds = 0.01

    @property
    def offered(self):
        return len(self.sent) + len(self._set_up)

    def _fails(self, tag):
        return self._troubled and tag % 11 == 10

    async def _echo(self, body):
        await asyncio.sleep(self.random.uniform(0, 0.3))
        if not (tags := _TAG.findall(body["messages"][-1]["content"])):
            return "Quite so."
        tag = int(tags[-1])
        if self._fails(tag):
            return failure(401)
        return f"Heard tag{tag}x.{' Well.' * 20 * (self._troubled and tag % 3 == 0)} Over."

    async def give_own_voices(self, chats):
        for platform, chat, _ in chats:
            admin = platform.user("Ada", admin=True)
            await platform.command(chat, admin, "channel", setting="voice", value="own")
            self._set_up.add((await platform.next_message(chat, timeout=60)).key)

    async def send(self, chat=None):
        platform, chat, user = chat or self.random.choice(self.chats)
        tag = len(self.sent)
        message = await platform.say(chat, user, f"This is tag{tag}x.", mention=True)
        self.sent.append((platform, message))

    async def redeliver(self):
        platform, message = self.sent[-1]
        await platform.redeliver(message)

    async def flow(self, seconds, per_second):
        for _ in range(round(seconds * per_second)):
            await self.send()
            await asyncio.sleep(1 / per_second)

    async def settle(self, database, timeout=300):
        async with asyncio.timeout(timeout):
            quiet = 0
            while quiet < 10:
                waiting = any(getattr(platform, "pending", None) for platform, *_ in self.chats)
                quiet = 0 if waiting or await database.fetch(UNFINISHED) else quiet + 1
                await asyncio.sleep(0.1)

    async def account(self, database, platform=None, stored_only=False):
        """With `stored_only`, a Discord message counts once stored: its shard may not be back."""
        stored = {row["platform_id"] for row in await database.fetch("SELECT * FROM inbox")}
        chats = [(each, chat) for each, chat, _ in self.chats if platform in (None, each)]
        accepted = {
            tag: (each, message.id)
            for tag, (each, message) in enumerate(self.sent)
            if platform in (None, each)
            and (not stored_only or each.platform == "telegram" or message.key in stored)
        }
        refused = {said: tag for tag, said in accepted.items() if self._fails(tag)}

        def answers_in(each, message):
            if whole := _WHOLE_REPLY.search(message.text):
                return int(whole[1])
            return refused.get((each, _quoted(message)))

        rows = await database.fetch("SELECT * FROM memories WHERE reply IS NOT NULL ORDER BY id")
        remembered = [
            [int(_TAG.search(row["text"])[1]) for row in rows if row["story"] == chat.key]
            for _, chat in chats
        ]
        shown = [
            [(m, answers_in(each, m)) for m in each.current(chat) if m.key not in self._set_up]
            for each, chat in chats
        ]
        answered = [[tag for _, tag in posts if tag is not None] for posts in shown]
        posts = list(itertools.chain(*shown))
        edited = {edit.key for each, chat in chats for edit in each.edits(chat)}
        memories, answers = (Counter(itertools.chain(*lists)) for lists in (remembered, answered))
        return Account(
            accepted=len(accepted),
            lost=sum(
                not (answers[tag] and (memories[tag] or self._fails(tag))) for tag in accepted
            ),
            doubled_memories=memories.total() - len(memories),
            out_of_order=sum(tags != sorted(tags) for tags in remembered + answered),
            doubled_sends=answers.total() - len(answers),
            stray_previews=sum(tag is None for _, tag in posts),
            previewed=sum(message.key in edited for message, _ in posts),
            by_webhook=sum(bool(message.speaker) for message, _ in posts),
            apologies=sum(bool(answers[tag]) for tag in refused.values()),
        )
