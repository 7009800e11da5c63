"""Rolling dice in the story."""

from emorag.core import dice
from emorag.core.actions.caller import Caller, check_size
from emorag.core.actions.play import hearing
from emorag.core.conversation.message import PlayerMessage
from emorag.core.engine import Engine

MAX_ROLL_CHARACTERS = 200


async def roll(engine: Engine, caller: Caller, typed: str) -> tuple[str, dice.Roll]:
    """Returns who rolled, and what. The characters present see it, and do not answer."""
    check_size(typed, MAX_ROLL_CHARACTERS)
    thrown = dice.roll(typed)
    purpose = f" ({thrown.purpose})" if thrown.purpose else ""
    line = f"*rolls {thrown.formula}{purpose}: {thrown.workings} = {thrown.total}*"
    message = PlayerMessage(caller.person, line, is_roll=True)
    (said,) = await hearing.overhear(engine, caller.place, [message])
    return said.speaker, thrown
