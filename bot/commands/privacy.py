"""What is held about a person, and their say over it."""

from dataclasses import replace
from urllib.parse import urlsplit

from emorag.bot.access import OPTED_OUT
from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.files import MAX_EXPORT_BYTES
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.courier import outgoing
from emorag.bot.messages import File
from emorag.bot.model_pool import servers
from emorag.core.community.privacy import erase_person, export_person
from emorag.core.errors import InputError, PlatformError
from emorag.core.storage import preferences

_ACTIONS = ("export", "opt-out", "opt-in", "erase")


async def privacy(call: Call, action: str = "", confirm: str = "") -> None:
    if not action:
        await _explain(call)
    elif chosen(action, _ACTIONS) == "export":
        await _export(call)
    elif action == "erase":
        await _erase(call, confirm == "yes")
    else:
        out = action == "opt-out"
        async with call.engine.database.transaction() as tx:
            await preferences.put(tx, call.sender.id, OPTED_OUT, "yes" if out else None)
        await call.reply(
            "I no longer read or keep your messages. /privacy erase removes the old ones."
            if out
            else "Welcome back."
        )


async def _explain(call: Call) -> None:
    settings = call.engine.settings
    hosts = {urlsplit(url).hostname or "" for url in servers(settings)}
    # A local address would tell players nothing, and says too much about the operator's network.
    public = sorted(host for host in hosts if "." in host and not host.replace(".", "").isdigit())
    places = [*public, *["the operator's own machines"] * (len(public) < len(hosts) or not hosts)]
    kept = (
        f"for {settings.retention_days:g} days" if settings.retention_days else "until you erase it"
    )
    await call.reply(
        "**Stored:** your id and name, what you say to a character or in a channel where it "
        "listens, its replies, your persona and your token use. Out-of-character text is not.",
        f"**Kept:** by this bot's operator, {kept}. A DM is never recalled anywhere else.",
        f"**Sent, to write replies:** {', '.join(places)}.",
        "/privacy export sends it to you, opt-out stops it, and erase removes it everywhere.",
    )


async def _export(call: Call) -> None:
    data = await export_person(call.engine.database, call.sender.id)
    adapter = call.courier.adapters[call.place.platform]
    pieces = [data[at : at + MAX_EXPORT_BYTES] for at in range(0, len(data), MAX_EXPORT_BYTES)]
    try:
        place = call.place if call.place.private else await adapter.private_place(call.sender)
        for number, piece in enumerate(pieces, start=1):
            name = f"your-data.json.part{number}" if pieces[1:] else "your-data.json"
            message = outgoing(place, "Everything that I hold about you.")
            await adapter.send(place, replace(message, files=(File(name, piece, picture=False),)))
    except PlatformError:
        raise InputError("I cannot send you a DM. Message me first, then ask again.") from None
    await call.reply("Your data is in your DMs.")


async def _erase(call: Call, confirmed: bool) -> None:
    if not confirmed:
        await call.reply(
            "This removes all that you said, the replies to it and your personas, in every "
            "community, for good. To go ahead: /privacy erase yes"
        )
        return
    await erase_person(call.engine.database, call.engine.encoder, call.sender.id)
    await call.reply("Erased. Messages that are still in the chat itself are yours to delete.")


COMMANDS = (
    Command(
        CommandSpec(
            "privacy",
            "See what is stored about you, export it, opt out or erase it",
            (
                Option("action", "What to do", choices=_ACTIONS),
                Option("confirm", "For erase, which cannot be undone", choices=("yes",)),
            ),
        ),
        privacy,
    ),
)
