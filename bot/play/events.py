"""What waits in a conversation's inbox, and which of it is answered together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from emorag.bot.engine import Engine
from emorag.bot.messages import Incoming
from emorag.bot.venue import Venue
from emorag.core.conversation.casting import named_in
from emorag.core.errors import InputError
from emorag.core.storage import lines, mail
from emorag.core.storage.database import Reader

MOST_IN_A_BATCH = 8


@dataclass(frozen=True)
class Event:
    kind: Literal["answer", "overhear", "edit", "delete"]
    message_id: str
    message: Incoming | None = None
    """None for a deletion."""
    open_floor: bool = False
    """The channel answers everything, so other people's lines may join this one."""


EVENT = TypeAdapter(Event)


async def event_for(engine: Engine, message: Incoming) -> Event | None:
    """Whether a new message is to be answered, only heard, or passed over."""
    if message.place.private:
        return Event("answer", message.id, message)
    venue = await Venue.at(engine, message.place)
    mode = venue.switch("answer")
    if message.addressed or mode == "everything" or await _calls_a_character(message, venue):
        return Event("answer", message.id, message, open_floor=mode == "everything")
    return Event("overhear", message.id, message) if mode == "listening" else None


async def _calls_a_character(message: Incoming, venue: Venue) -> bool:
    quoted = message.replied_to and await lines.shown_by(venue.engine.database, message.replied_to)
    if quoted and quoted.character_key:
        return True
    try:
        return bool(named_in(message.text, await venue.cast()))
    except InputError:
        return False


@dataclass(frozen=True)
class Batch:
    events: Sequence[Event]
    sequences: Sequence[int]
    received_at: Sequence[float]

    @property
    def messages(self) -> list[Incoming]:
        return [event.message for event in self.events if event.message]


async def next_batch(db: Reader, conversation: str, pause: float) -> Batch | None:
    """The oldest event, with the messages that followed it quickly enough to share its answer."""
    events: list[Event] = []
    rows = await mail.waiting(db, conversation, MOST_IN_A_BATCH if pause else 1)
    for at, row in enumerate(rows):
        event = row["payload"] and EVENT.validate_json(row["payload"])
        if at and not (
            event
            and events[0].kind == "answer"
            and event.kind in ("answer", "overhear")
            and row["received_at"] - rows[at - 1]["received_at"] < pause
            and (events[0].open_floor or row["author"] == rows[0]["author"])
        ):
            break
        events.append(event)
    rows = rows[: len(events)]
    sequences, times = [row["sequence"] for row in rows], [row["received_at"] for row in rows]
    return Batch(events, sequences, times) if events else None
