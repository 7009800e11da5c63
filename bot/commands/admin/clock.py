"""What time the characters think it is."""

import asyncio
import time

from emorag.bot.commands.arguments import WHERE, is_wide
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.admin import settings
from emorag.core.actions.caller import Caller
from emorag.core.engine import Engine
from emorag.core.places.settings import REAL_TIME, SETTINGS, ZONE
from emorag.core.text.clock import Clock, time_zones
from emorag.core.text.language import Text, say

_SWITCH = SETTINGS[REAL_TIME].values


async def _values(engine: Engine, caller: Caller) -> list[tuple[str, str]]:
    return [(each, "") for each in (*_SWITCH, *(await asyncio.to_thread(time_zones)).values())]


@command(
    "time",
    Text("Show the characters' time, set their time zone, or switch real time off"),
    Option("value", Text("A zone such as Europe/Paris, or on or off"), suggest=_values),
    WHERE,
    who=Text("admins set"),
)
async def clock(call: Call, value: str = "", where: str = "channel") -> None:
    if value.lower() in _SWITCH:
        await settings.choose(call.engine, call.caller, REAL_TIME, value.lower(), is_wide(where))
    elif value:
        await settings.choose(call.engine, call.caller, ZONE, value, is_wide(where))
    here = await settings.current(call.engine, call.caller)
    if here.follows_real_time:
        now = await asyncio.to_thread(lambda: Clock(time.time(), here.zone).words)
        zone = plain(here.zone)
        await call.reply(say("For the characters here, it is {now} ({zone}).", now=now, zone=zone))
    else:
        await call.reply(
            say("Real time is off here: the characters are told no dates and no gaps.")
        )
