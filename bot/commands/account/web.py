"""A link into the web app, which nobody else may see."""

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.results import login_link
from emorag.core.actions.account import logins
from emorag.core.errors import InputError
from emorag.core.text.language import Text, say, say_count
from emorag.core.text.words import one_of

_LOG_OUT = "log-out"


@command(
    "web",
    Text("Get a private link to the web app"),
    Option("action", Text("Log out of every browser"), choices=(_LOG_OUT,)),
    for_all=True,
)
async def web(call: Call, action: str = "") -> None:
    if action and one_of(action, (_LOG_OUT,)):
        count = await logins.log_out_everywhere(call.engine, call.caller)
        await call.reply(
            say_count(
                "You are logged out of {count} browser.",
                "You are logged out of {count} browsers.",
                count,
            )
        )
        return
    if call.web_address is None:
        raise InputError("The web app is off. The bot's owner can set EMORAG_WEB_PORT.")
    link = login_link(call.web_address, await logins.make_link(call.engine, call.caller))
    warning = say_count(
        "This link logs in as you, so share it with nobody. It works once, within {count} minute.",
        "This link logs in as you, so share it with nobody. It works once, within {count} minutes.",
        logins.LINK_MINUTES,
    )
    if call.caller.overheard:
        await call.send_dm(f"{link}\n{warning}")
        await call.reply(say("Your link is in your DMs."))
    else:
        await call.reply(link, warning)
