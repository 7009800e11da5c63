"""Reading and changing a character's lore in a chat, one entry at a time."""

import math
from collections.abc import Mapping

from emorag.bot.commands.arguments import whole_number
from emorag.bot.commands.cast.characters import character_names, warnings_about
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.caller import require_admin
from emorag.core.actions.cast import authored, characters, profiles
from emorag.core.actions.cast import lore as actions
from emorag.core.actions.forms import edits_of
from emorag.core.cast.character import Character
from emorag.core.errors import InputError
from emorag.core.text.language import Text, say, say_count
from emorag.core.text.words import excerpt, one_of

_ACTIONS = ("list", "show", "add", "change", "append", "remove")
_ENTRIES_A_PAGE, _CHARACTERS_A_PAGE = 10, 3000


@command(
    "lore",
    Text("List, show, add, change or remove a character's lore entries"),
    Option("action", Text("What to do"), choices=_ACTIONS),
    Option("character", Text("The character's id"), suggest=character_names),
    Option("text", Text("What the character should know, or for list, words to search for")),
    Option("entry", Text("The entry's code from the list, or its title"), named=True),
    Option("keys", Text("Words that call it up, with commas between, or - for none"), named=True),
    Option("always", Text("Whether every prompt has it"), choices=("yes", "no"), named=True),
    Option("title", Text("A name for the entry, or - for none"), named=True),
    Option("page", Text("For list and show"), named=True),
    Option("confirm", Text("For remove, which cannot be undone"), choices=("yes",), named=True),
    who=Text("admins"),
)
async def lore(
    call: Call,
    action: str = "list",
    character: str = "",
    text: str = "",
    entry: str = "",
    page: str = "",
    confirm: str = "",
    **options: str,
) -> None:
    await require_admin(call.engine, call.caller)
    one_of(action, _ACTIONS)
    if not character and action != "list":
        raise InputError("Say whose lore it is, such as: /lore {action} gm", action=action)
    if page and action not in ("list", "show"):
        raise InputError("Only list and show have pages.")
    character = character or (await characters.find(call.engine, call.caller)).id
    whose = await profiles.to_edit(call.engine, call.caller, character)
    if action == "list":
        await _list(call, whose, text, page)
        return
    if action == "add":
        await _save(call, whose, None, actions.NEW_ENTRY, _fields(call, text, options))
        return
    if not entry:
        entry, text, *_ = *text.split(maxsplit=1), "", ""
    found = await actions.entry_named(call.engine, call.caller_alone, whose.id, entry)
    if action == "show":
        await _show(call, whose, found, page)
    elif action == "remove":
        await _remove(call, whose, found, confirmed="yes" in (confirm, text.lower()))
    else:
        fields = _fields(call, text, options)
        if action == "append" and "content" in fields:
            fields["content"] = f"{found.texts['content']}\n{fields['content']}"
        await _save(call, whose, found.handle, found.texts, fields)


def _fields(call: Call, text: str, options: Mapping[str, str]) -> dict[str, str]:
    """The entry's fields that were given. Lines that follow a typed option belong to the text."""
    fields, lines = {}, [text]
    for option, typed in options.items():
        value, _, below = typed.partition("\n")
        value = value.strip()
        lines.append(below)
        if option == "always":
            fields["constant"] = "yes" if one_of(value.lower(), ("yes", "no")) == "yes" else ""
        else:
            fields["name" if option == "title" else option] = "" if value == "-" else value
    content = "\n".join(filter(None, lines))
    if not isinstance(call.invocation.arguments, str):
        # The boxes of a slash command take no line breaks.
        content = content.replace("\\n", "\n")
    if not (content or fields):
        raise InputError(
            "Give the text, the keys or both, such as: "
            "/lore add gm The mill burnt down in spring. keys=mill, miller"
        )
    return fields | ({"content": content} if content else {})


async def _save(
    call: Call,
    whose: Character,
    handle: str | None,
    before: Mapping[str, str],
    fields: Mapping[str, str],
) -> None:
    engine, edits = call.engine, edits_of(before, fields)
    code = await actions.save_entry(engine, call.caller_alone, whose.id, handle, edits)
    saved, name = await profiles.to_edit(engine, call.caller, whose.id), plain(whose.name)
    said = [
        say("Changed entry `{code}` of {character}'s lore.", code=code, character=name)
        if handle
        else say("Added entry `{code}` to {character}'s lore.", code=code, character=name)
    ]
    if not (await authored.sight(engine, call.caller, saved)).additions:
        said.append(
            say(
                "Players can read what you typed here. If it is a secret, delete your message, "
                "and write the next one in the web app: /web"
            )
        )
    await call.reply(*said, *await warnings_about(call, [saved.profile]))


async def _remove(call: Call, whose: Character, found: actions.Found, confirmed: bool) -> None:
    if not confirmed:
        warning = say(
            "That removes this entry for good. To go ahead: `/lore remove {id} {code} confirm=yes`",
            id=whose.id,
            code=found.code,
        )
        await _answer(call, whose, _line(found), warning)
        return
    shown = edits_of(found.texts, found.texts)
    await actions.delete_entry(call.engine, call.caller_alone, whose.id, found.handle, shown)
    await call.reply(
        say(
            "Removed entry `{code}` from {character}'s lore.",
            code=found.code,
            character=plain(whose.name),
        )
    )


async def _list(call: Call, whose: Character, search: str, page: str) -> None:
    found = await actions.listed(call.engine, call.caller_alone, whose.id, search)
    shown, turning = _page(page, len(found), _ENTRIES_A_PAGE)
    name = plain(whose.name)
    if found:
        heading = say_count(
            "**{character}**: {count} lore entry",
            "**{character}**: {count} lore entries",
            len(found),
            character=name,
        )
    elif search:
        heading = say("No entry of {character}'s lore has those words.", character=name)
    else:
        heading = say("{character} has no lore to show. See `/help lore`.", character=name)
    is_whole = (await authored.sight(call.engine, call.caller_alone, whose)).profile
    rest = [] if is_whole else [say("The author keeps the rest private.")]
    await _answer(call, whose, heading, *map(_line, found[shown]), *turning, *rest)


async def _show(call: Call, whose: Character, found: actions.Found, page: str) -> None:
    content = found.texts["content"]
    shown, turning = _page(page, len(content), _CHARACTERS_A_PAGE)
    await _answer(call, whose, _label(found, 500), plain(content[shown]), *turning)


def _page(typed: str, count: int, size: int) -> tuple[slice, list[str]]:
    """The part to show, and a line about the other pages if there are any."""
    number, last = whole_number(typed or "1"), max(1, math.ceil(count / size))
    if not 1 <= number <= last:
        raise InputError("Choose a page from 1 to {last}.", last=last)
    turning = say("Page {number} of {last}. Add `page=` for another.", number=number, last=last)
    return slice((number - 1) * size, number * size), [turning] if last > 1 else []


def _label(found: actions.Found, length: int) -> str:
    texts = found.texts
    parts = [
        f"`{found.code}`",
        texts["name"] and f"**{plain(excerpt(texts['name'], length))}**",
        texts["keys"] and say("Keys: {keys}", keys=plain(excerpt(texts["keys"], length))),
        texts["constant"] and say("Always included"),
        "" if texts["enabled"] else say("Switched off"),
    ]
    return " · ".join(filter(None, parts))


def _line(found: actions.Found) -> str:
    return f"• {_label(found, 40)} · {plain(excerpt(found.texts['content'], 70))}"


async def _answer(call: Call, whose: Character, *lines: str) -> None:
    """For an answer that holds lore. It goes to a DM if players here may not read that."""
    is_public = (await authored.sight(call.engine, call.caller, whose)).profile
    await (call.reply if is_public else call.confide)(*lines)
