"""Asking for another take on the latest turn, or taking it back."""

from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec
from emorag.bot.courier import parcels
from emorag.core.community.budget import billed_to
from emorag.core.conversation.line import Line
from emorag.core.conversation.stage import Heard
from emorag.core.errors import InputError
from emorag.core.storage import lines, mail


async def _own_last_turn(call: Call) -> list[Line]:
    turn = await lines.last_turn(call.engine.database, call.place)
    if not turn:
        raise InputError("There is no reply in this scene yet.")
    if {line.author for line in turn if line.character_key} != {call.sender.id}:
        await call.require_admin("Only the player who was answered, or an admin, can do that.")
    return turn


async def _perform(call: Call, again: bool) -> None:
    replies = [line for line in await _own_last_turn(call) if line.character_key]
    if call.invocation.pressed:
        pressed = [line for line in replies if str(line.id) == call.invocation.arguments]
        if not pressed or not (again or pressed[0] is replies[-1]):
            raise InputError("The story has moved on from that reply.")
        replies = pressed
    reply, scene = replies[-1], await call.venue.scene()
    character = next((each for each in scene.cast if each.key == reply.character_key), None)
    if character is None:
        raise InputError("That character has left the scene.")
    performer = call.turns.performer
    try:
        with billed_to(call.place.community, call.sender.id):
            instead_of = reply.id if again else None
            draft = await performer.draft(call.venue, scene, character, Heard(), None, instead_of)
            await performer.commit(draft)
    except Exception:
        await performer.clear_preview(call.place.conversation)
        raise


async def retry(call: Call) -> None:
    await _perform(call, again=True)


async def continue_(call: Call) -> None:
    await _perform(call, again=False)


async def undo(call: Call) -> None:
    turn = await _own_last_turn(call)
    # Others' lines that shared the answer are theirs to take back.
    ids = [line.id for line in turn if line.id and line.author == turn[-1].author]
    async with call.engine.database.transaction() as tx:
        shown = await mail.messages_showing(tx, ids)
        await lines.remove(tx, ids)
        await mail.post(tx, call.place, call.sender.id, parcels(call.place, None, (), shown))
    call.courier.dispatch(call.place.conversation)
    await call.reply("Undone: that turn is out of the story and the memory.")


_WHO = "that player, admins"
COMMANDS = (
    Command(CommandSpec("retry", "Have the last reply written again"), retry, _WHO, costly=True),
    Command(CommandSpec("continue", "Have the character go on"), continue_, _WHO, costly=True),
    Command(CommandSpec("undo", "Take back the last turn"), undo, _WHO),
)
