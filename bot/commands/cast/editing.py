"""Making and changing a community's characters without files."""

import re

from emorag.bot.commands.cast.characters import character_names, warnings_about
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.words.markup import plain
from emorag.core.actions.cast import characters, files, profiles
from emorag.core.errors import InputError
from emorag.core.text.language import Text, say
from emorag.core.text.words import one_of

# The colon in a name such as `Re:Zero` has no space after it.
_NAME_AND_DESCRIPTION = re.compile(r"(.+?)(?::(?=[\sa-z]|$)|：)(.*)")
_MEMORY, _COMMUNITY_MEMORY, _OPEN = "memory", "community-memory", "open"
_YES_OR_NO = ("yes", "no")
_NARROW = {
    "room": Text("It is recalled only in this channel, and those with the same audience."),
    "story": Text("It is recalled only in this story."),
}
_FIELDS = (*profiles.FIELDS, _MEMORY, _COMMUNITY_MEMORY)
_CHARACTER = Option("character", Text("The character's id"), required=True, suggest=character_names)


@command(
    "create",
    Text("Create a character for this community"),
    Option("name", Text("The character's name"), required=True, phrase=True),
    Option("description", Text("Who they are; typed as text, put a colon before it")),
    Option("narrator", Text("Whether they tell the story"), choices=_YES_OR_NO, named=True),
    who=Text("admins"),
)
async def create(call: Call, name: str, description: str = "", narrator: str = "no") -> None:
    narrates = one_of(narrator, _YES_OR_NO) == "yes"
    name, _, more = name.partition("\n")
    # A name such as `Unit 7: The Warden` keeps its colon if the description is given apart.
    if not description and (both := _NAME_AND_DESCRIPTION.fullmatch(name)):
        after = both[2].strip()
        if not (more.strip() and after.istitle()):
            name, more = both[1].strip(), f"{after}\n{more}".strip()
    made = await profiles.create(call.engine, call.caller, name, description or more, narrates)
    await call.reply(
        say(
            "Created **{character}** as `{id}`. Fill in the rest with /edit, "
            "and play with /character switch {typed_id}",
            character=plain(made.name),
            id=made.id,
            typed_id=plain(made.id),
        )
    )


@command(
    "edit",
    Text("Change a character in this community, or add a memory to it"),
    _CHARACTER,
    Option("field", Text("What to change"), required=True, choices=_FIELDS),
    Option("text", Text("The new text, or - to clear it")),
    who=Text("admins"),
)
async def edit(call: Call, character: str, field: str, text: str = "") -> None:
    if not text:
        raise InputError("Give the new text, or - to clear it.")
    if one_of(field, _FIELDS) in (_MEMORY, _COMMUNITY_MEMORY):
        added = await files.add_memory(
            call.engine, call.caller, character, text, community_wide=field == _COMMUNITY_MEMORY
        )
        said = say("{character} remembers that now.", character=plain(added.name))
        if where := _NARROW.get(added.reach):
            said += f" {where} " + say("For every channel, use {field}.", field=_COMMUNITY_MEMORY)
        await call.reply(said)
        return
    value = None if text == "-" else text
    if field == _OPEN:
        await _mark(call, character, one_of(value or "no", _YES_OR_NO) == "yes")
        return
    profile = await profiles.edit(call.engine, call.caller, character, field, value)
    said = say("Changed {field} of {name} in this community.", field=field, name=profile.name)
    await call.reply(plain(said), *await warnings_about(call, [profile]))
    if field == "narrator":
        await call.warn_if_unheard()


async def _mark(call: Call, typed: str, is_open: bool) -> None:
    marked, everywhere = await profiles.mark_open(call.engine, call.caller, typed, is_open)
    name = plain(marked.name)
    if everywhere and is_open:
        said = say(
            "Everyone, in every community, can now read {name}'s profile, lore and past.", name=name
        )
    elif everywhere:
        said = say("Only the bot's owners can now read {name}'s profile, lore and past.", name=name)
    elif marked.shared_canon:
        said = (
            say("Everyone can now read what this community has written for {name}.", name=name)
            if is_open
            else say(
                "Only admins can now read what this community has written for {name}.", name=name
            )
        )
        said += " " + say("The original is its owner's to mark.")
    elif is_open:
        said = say("Everyone can now read {name}'s profile, lore and past.", name=name)
    else:
        said = say("Only admins can now read {name}'s profile, lore and past.", name=name)
    await call.reply(said)


@command(
    "delete",
    Text("Delete one of this community's characters, or its edits to a shared one"),
    _CHARACTER,
    Option("confirm", Text("It cannot be undone"), choices=("yes",)),
    who=Text("admins"),
)
async def delete(call: Call, character: str, confirm: str = "") -> None:
    action = characters.delete if confirm == "yes" else characters.deletable
    found = await action(call.engine, call.caller, character)
    name = plain(found.name)
    if found.shared_canon:
        done = say("Removed this community's edits to {name}.", name=name)
        warning = say("That removes this community's edits to {name} for good.", name=name)
    else:
        done = say("Removed {name} and all memories.", name=name)
        warning = say("That removes {name} and all memories for good.", name=name)
    await call.reply(done if confirm == "yes" else f"{warning} " + say("To go ahead, add `yes`."))
