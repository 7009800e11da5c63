"""Opening private play and characters to a community's members, and seeing who pays for it."""

from emorag.bot.commands.cast.characters import character_names
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.account import private_play
from emorag.core.text.language import Text, say, say_list
from emorag.core.text.words import one_of

_ACTIONS = ("open", "close", "use")


@command(
    "private",
    Text("See who pays for your private chats, or open them or a character to members"),
    Option("action", Text("With use, this community pays for yours"), choices=_ACTIONS),
    Option("character", Text("Default: private play itself"), suggest=character_names),
    who=Text("owners open play, and admins characters"),
)
async def private(call: Call, action: str = "", character: str = "") -> None:
    engine, caller, community = call.engine, call.caller, call.place.community
    action = action and one_of(action, _ACTIONS)
    if action == "use":
        await private_play.choose_host(engine, caller, community)
        await call.reply(say("Your private chats now count against this community's budget."))
    elif action and character:
        await _offer(call, character, action == "open")
    elif action:
        await private_play.set_open(engine, caller, community, action == "open")
        await call.reply(*await _about_community(call))
    elif call.place.private:
        await call.reply(
            *await who_pays(call)
            or [say("Your private chats have a budget of their own. See /usage.")]
        )
    else:
        await call.reply(*await _about_community(call))


async def _offer(call: Call, typed: str, offered: bool) -> None:
    name = plain((await private_play.offer(call.engine, call.caller, typed, offered)).name)
    if not offered:
        await call.reply(
            say(
                "**{character}** is closed for private chats. Members keep their history.",
                character=name,
            )
        )
        return
    await call.reply(
        say(
            "Members who may play in private can now pick **{character}** there. Nothing that is "
            "said in private is recalled here.",
            character=name,
        ),
        await whether_open(call),
    )


async def whether_open(call: Call) -> str:
    opening = await private_play.opening(call.engine, call.caller)
    if opening.is_for_everyone:
        return say("Everyone is let in to private play, on a budget of their own.")
    if opening.pays:
        return say("Private play is open to this community's members, on its budget.")
    return say(
        "Private play is closed to this community's members, unless they are let in by name. "
        "The bot's owner can open it with `/private open`."
    )


async def _about_community(call: Call) -> list[str]:
    said = [await whether_open(call)]
    if offered := (await private_play.opening(call.engine, call.caller)).characters:
        names = plain(say_list(each.name for each in offered))
        said.append(say("Characters that are open for private chats: {names}.", names=names))
    return said


async def _name_of(call: Call, community: str) -> str | None:
    adapter = call.chat.adapters.get(community.partition(":")[0])
    return await adapter.name_of(community) if adapter else None


async def who_pays(call: Call) -> list[str]:
    """Only for a private chat, because it names the person's other communities."""
    hosts = (await private_play.access(call.engine, call.caller)).hosts
    names = [plain(await _name_of(call, each) or each) for each in hosts]
    said = [
        say(
            "Your private chats count against the budget of **{community}**. Its admins see how "
            "many tokens you use, and nothing that is said.",
            community=name,
        )
        for name in names[:1]
    ]
    if others := names[1:]:
        said.append(
            say(
                "To have another pay, send `/private use` there: {communities}.",
                communities=say_list(others),
            )
        )
    return said
