"""Rolling dice in the story."""

from emorag.core import dice
from emorag.core.actions.caller import Caller
from emorag.core.actions.play import hearing, personas
from emorag.core.conversation.message import PlayerMessage
from emorag.core.engine import Engine
from emorag.core.errors import InputError

MAX_ROLL_CHARACTERS = 200


async def roll(engine: Engine, caller: Caller, typed: str) -> tuple[str, dice.Roll]:
    """Returns who rolled, and what. The characters present see it, and do not answer."""
    if len(typed) > MAX_ROLL_CHARACTERS:
        raise InputError(f"That is over {MAX_ROLL_CHARACTERS} characters. Make it shorter.")
    thrown = dice.roll(typed)
    purpose = f" ({thrown.purpose})" if thrown.purpose else ""
    line = f"*rolls {thrown.formula}{purpose}: {thrown.workings} = {thrown.total}*"
    await hearing.overhear(engine, caller.place, [PlayerMessage(caller.person, line)])
    return (await personas.of(engine, caller)).name, thrown
