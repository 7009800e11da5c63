"""The running core, as the router, the commands and the command line see it."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from emorag.bot.model_pool import ModelPool
from emorag.bot.settings import Settings
from emorag.core.cast.cast import Cast
from emorag.core.cast.importer import Importer
from emorag.core.community.budget import Ledger
from emorag.core.conversation.casting import Casting
from emorag.core.conversation.stage import Stage
from emorag.core.emotion.rater import Rater
from emorag.core.memory.bank import Bank
from emorag.core.memory.encoder import Encoder
from emorag.core.models.chat import ChatModel
from emorag.core.models.priority import Traffic
from emorag.core.personality.assessor import Assessor
from emorag.core.personality.judges.judge import Judge
from emorag.core.storage.database import Database
from emorag.core.worker import Worker

Moderate: TypeAlias = Callable[[Sequence[str]], Awaitable[None]]


@dataclass(frozen=True)
class Engine:
    settings: Settings
    database: Database
    models: ModelPool
    negotiators: Callable[[], Sequence[ChatModel]]
    """Opens them at the first call, and warns if they are all one model."""
    traffic: Traffic
    raters: Mapping[str, Rater]
    encoder: Encoder
    bank: Bank
    cast: Cast
    importer: Importer
    stage: Stage
    assessor: Assessor
    judge: Callable[[Callable[[ChatModel], ChatModel]], Judge]
    """Takes a wrapper for the judge's chat model, if it has one."""
    casting: Casting
    ledger: Ledger
    moderate: Moderate
    """Raises `InputError` for text that the operator's moderation endpoint flags."""
    worker: Worker
