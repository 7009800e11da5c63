"""Web chat's messages, which wait in the inbox from when they are accepted until their reply."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from emorag.core.actions.caller import Caller, require_player
from emorag.core.actions.play import turns
from emorag.core.conversation.message import PlayerMessage
from emorag.core.conversation.reply.live import Watcher
from emorag.core.conversation.turn import Turn
from emorag.core.engine import Engine
from emorag.core.errors import OvertakenError, RateLimitError
from emorag.core.places.place import WEB, Place
from emorag.core.storage.mail import inbox_rows
from emorag.core.storage.story import lines

MOST_WAITING = 8
_MOST_READ = 1000


@dataclass(frozen=True)
class Waiting:
    place: Place
    message: PlayerMessage
    typed: str
    """The text as it was typed, which is given back if no reply can be written."""


_PAYLOAD = TypeAdapter(Waiting)


async def accept(engine: Engine, new: Waiting) -> None:
    """Does nothing for a message whose id has come before."""
    place, sender = new.place, new.message.sender
    await require_player(engine, Caller(sender, place))
    if len(await in_chat(engine, place)) >= MOST_WAITING:
        raise RateLimitError(
            "{most} of your messages are waiting for a reply already.", most=MOST_WAITING
        )
    payload = _PAYLOAD.dump_json(new).decode()
    await inbox_rows.accept(engine.database, new.message.id, place.conversation, sender.id, payload)


async def in_chat(engine: Engine, place: Place) -> list[Waiting]:
    """Oldest first."""
    return await _in(engine, place.conversation)


async def everywhere(engine: Engine) -> list[Waiting]:
    conversations = await inbox_rows.unfinished(engine.database, WEB)
    return [each for conversation in conversations for each in await _in(engine, conversation)]


async def answer(engine: Engine, place: Place, message_id: str, watcher: Watcher) -> None:
    """Does nothing if the message waits no longer. If the first reply fails, it goes on waiting."""
    for each in await in_chat(engine, place):
        if each.message.id == message_id:
            turn = await turns.compose(engine, place, [each.message], watcher)
            await play_out(engine, turn, watcher, message_id)


async def play_out(engine: Engine, turn: Turn, watcher: Watcher, message_id: str = "") -> None:
    """Stores the turn, and has those who answer after it speak, until the reader stops them."""
    while True:
        async with turns.committing(engine, turn) as (tx, stored):
            if message_id and not await inbox_rows.cancel(tx, message_id):
                raise OvertakenError
        watcher.note_stored(stored.reply_id, stored.reply)
        if watcher.is_stopped or not turn.waiting:
            return
        turn, message_id = await turns.compose_next(engine, turn, watcher), ""


async def withdraw(engine: Engine, message_id: str) -> None:
    async with engine.database.transaction() as tx:
        await inbox_rows.cancel(tx, message_id)


async def note_done(engine: Engine, message_id: str) -> None:
    """For a command, which may leave no line to show that it was answered."""
    await inbox_rows.note(engine.database, f"{message_id} done")


async def is_answered(engine: Engine, message_id: str) -> bool:
    db = engine.database
    return bool(await lines.shown_by(db, message_id)) or await inbox_rows.seen(
        db, f"{message_id} done"
    )


async def _in(engine: Engine, conversation: str) -> list[Waiting]:
    rows = await inbox_rows.waiting(engine.database, conversation, _MOST_READ)
    return [_PAYLOAD.validate_json(row["payload"]) for row in rows if row["payload"]]
