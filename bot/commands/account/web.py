"""A link into the web app, which nobody else may see."""

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.mail.outbox import outgoing
from emorag.bot.words.results import login_link
from emorag.core.actions.account import logins
from emorag.core.errors import InputError, PlatformError
from emorag.core.text.language import Text
from emorag.core.text.words import counted, one_of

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
        await call.reply(f"You are logged out of {counted(count, 'browser')}.")
        return
    if call.web_address is None:
        raise InputError("The web app is off. The bot's owner can set EMORAG_WEB_PORT.")
    link = login_link(call.web_address, await logins.make_link(call.engine, call.caller))
    text = (
        f"{link}\nThis link logs in as you, so share it with nobody. "
        f"It works once, within {logins.LINK_MINUTES} minutes."
    )
    if call.place.private or call.invocation.unseen:
        await call.reply(text)
        return
    adapter = call.outbox.adapters[call.place.platform]
    try:
        place = await adapter.private_place(call.caller.person)
        await adapter.send(place, outgoing(place, text))
    except PlatformError:
        raise InputError("I cannot send you a DM. Message me first, then ask again.") from None
    await call.reply("Your link is in your DMs.")
