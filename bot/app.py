"""Builds and closes everything. The only place that picks implementations."""

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache, partial

from emorag.bot.adapters.base import Adapter
from emorag.bot.databases import open_database
from emorag.bot.engine import Engine, Moderate
from emorag.bot.model_pool import ModelPool
from emorag.bot.settings import Settings, reveal
from emorag.core.cast.cast import Cast
from emorag.core.cast.importer import Importer
from emorag.core.community.budget import Ledger, billed_to
from emorag.core.conversation.actor import Actor, Tuning
from emorag.core.conversation.casting import Casting
from emorag.core.conversation.stage import Stage
from emorag.core.emotion import head
from emorag.core.emotion.llm import LLM, LlmRater
from emorag.core.emotion.local import LOCAL, LocalRater
from emorag.core.emotion.negotiation.demonstrations import Demonstrations
from emorag.core.emotion.negotiation.meters import DailyBudget, Rationed
from emorag.core.emotion.negotiation.negotiator import Negotiator
from emorag.core.emotion.negotiation.rater import NEGOTIATED, NegotiatedRater
from emorag.core.emotion.negotiation.task import EMOTION
from emorag.core.emotion.rater import Rater
from emorag.core.emotion.rerating import RERATE, renegotiate, rerate
from emorag.core.memory.bank import Bank
from emorag.core.memory.encoder import Encoder
from emorag.core.memory.scope import community_of
from emorag.core.models.chat import ChatModel
from emorag.core.models.embedder import Embedder, SentenceEmbedder
from emorag.core.models.priority import BackgroundModel, Traffic
from emorag.core.personality.assessor import Assessor
from emorag.core.personality.interview import Interviewer
from emorag.core.personality.judges.chat import ChatJudge
from emorag.core.personality.judges.entailment import EntailmentJudge
from emorag.core.personality.judges.judge import Judge
from emorag.core.storage import memories, meta
from emorag.core.storage.database import Database
from emorag.core.worker import Worker

log = logging.getLogger(__name__)


@cache
def embedder_named(name: str) -> Embedder:
    """One copy of each model per process."""
    return SentenceEmbedder(name)


def build_adapters(settings: Settings) -> list[Adapter]:
    adapters: list[Adapter] = []
    if token := reveal(settings.discord_token):
        from emorag.bot.adapters.discord.adapter import DiscordAdapter

        urls = (settings.discord_api_url, settings.discord_gateway_url)
        shards = (settings.discord_shard_count, settings.discord_shards or None)
        adapters.append(DiscordAdapter(token, *urls, *shards))
    if token := reveal(settings.telegram_token):
        from emorag.bot.adapters.telegram.adapter import TelegramAdapter
        from emorag.bot.adapters.telegram.webhook import Webhook

        url, secret = settings.telegram_webhook_url, reveal(settings.telegram_webhook_secret)
        listen = (settings.telegram_webhook_host, settings.telegram_webhook_port)
        webhook = Webhook(url, secret, *listen) if url and secret else None
        adapters.append(TelegramAdapter(token, settings.telegram_api_url, webhook))
    return adapters


@asynccontextmanager
async def open_engine(settings: Settings, any_embedder: bool = False) -> AsyncIterator[Engine]:
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings))
        if not any_embedder:
            await meta.check_embedder(database, settings.embedder)
        ledger = Ledger(database, settings.user_daily_tokens, settings.community_daily_tokens)
        models = ModelPool(settings, ledger)
        stack.push_async_callback(models.close)
        yield _assemble(settings, database, models, ledger, _moderation(settings, stack))


def _moderation(settings: Settings, stack: AsyncExitStack) -> Moderate:
    async def unchecked(texts: Sequence[str]) -> None:
        """Without an endpoint, everything passes."""

    if not settings.moderation_url:
        return unchecked
    from emorag.core.models.moderation import Moderator

    moderator = Moderator(settings.moderation_url, settings.key_for(settings.moderation_url))
    stack.push_async_callback(moderator.close)
    return moderator.check


def _bank(settings: Settings, database: Database) -> Bank:
    arguments = (database, settings.embedder, settings.cache_mb * 2**20)
    if not settings.database_url:
        return Bank(*arguments)
    from emorag.core.memory.overflow import OverflowingBank

    return OverflowingBank(*arguments)


def _negotiators(models: ModelPool) -> list[ChatModel]:
    chosen = models.negotiators
    if chosen[0] is chosen[1]:
        log.warning(
            "One model is negotiating with itself, and will repeat its own mistakes. "
            "List two different models in EMORAG_NEGOTIATORS."
        )
    return chosen


def _judge(
    settings: Settings, models: ModelPool, embedded: Judge, wrap: Callable[[ChatModel], ChatModel]
) -> Judge:
    if settings.judge.lower() == "entailment" or not (settings.judge or settings.has_server):
        return embedded
    return ChatJudge(wrap(models.named(settings.judge) if settings.judge else models.main))


def _assemble(
    settings: Settings, database: Database, models: ModelPool, ledger: Ledger, moderate: Moderate
) -> Engine:
    model = models.main
    traffic = Traffic()
    local = LocalRater(embedder_named(head.EMBEDDER))
    negotiators = cache(partial(_negotiators, models))
    negotiator = Negotiator(
        Demonstrations(database, embedder_named(settings.embedder), EMOTION),
        settings.negotiation_turns,
    )
    raters: dict[str, Rater] = {
        LOCAL: local,
        LLM: LlmRater(model, local),
        NEGOTIATED: NegotiatedRater(negotiator, negotiators, local),
    }
    uses_llm = settings.rater == LLM
    encoder = Encoder(embedder_named(settings.embedder), local, raters[LLM] if uses_llm else None)
    bank = _bank(settings, database)
    cast = Cast(database)
    tuning = Tuning(
        settings.context_tokens, settings.reply_tokens, settings.temperature, settings.memories
    )
    actor = Actor(bank, tuning)
    recall_setup = {
        "recall": f"{settings.embedder} {'llm' if uses_llm else 'local'} {settings.memories}",
        "generation": f"{settings.temperature} {settings.context_tokens}",
    }
    background_rater = LlmRater(BackgroundModel(model, traffic), local)
    budget = DailyBudget(database, settings.negotiation_daily_calls)
    background_negotiation = NegotiatedRater(
        negotiator,
        lambda: [BackgroundModel(Rationed(each, budget), traffic) for each in negotiators()],
        local,
    )

    async def rerate_memory(memory_id: str) -> None:
        for row in await memories.rows_by_id(database, [int(memory_id)]):
            with billed_to(community_of(row["scope"]), row["author"] or "", background=True):
                if uses_llm:
                    await rerate(database, background_rater, row["id"])
                elif settings.rater == NEGOTIATED:
                    await renegotiate(database, background_negotiation, budget, row["id"])

    return Engine(
        settings=settings,
        database=database,
        models=models,
        negotiators=negotiators,
        traffic=traffic,
        raters=raters,
        encoder=encoder,
        bank=bank,
        cast=cast,
        importer=Importer(database, cast, bank, encoder),
        stage=Stage(database, bank, encoder, actor, rerates=settings.rater != LOCAL),
        assessor=Assessor(database, Interviewer(database, encoder, actor), recall_setup),
        judge=partial(_judge, settings, models, EntailmentJudge()),
        casting=Casting(bank, encoder.embedder),
        ledger=ledger,
        moderate=moderate,
        worker=Worker(database, {RERATE: rerate_memory}),
    )
