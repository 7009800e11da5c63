"""Making and changing a community's characters without files."""

from pydantic import ValidationError

from emorag.bot.commands.arguments import chosen
from emorag.bot.commands.characters import character_names
from emorag.bot.commands.command import Call, Command
from emorag.bot.commands.spec import CommandSpec, Option
from emorag.bot.markup import plain
from emorag.core.cast.character import Profile, id_from_name
from emorag.core.cast.formats.decoding import invalid
from emorag.core.cast.importer import Destination
from emorag.core.cast.material import Material
from emorag.core.errors import InputError
from emorag.core.memory.memory import Memory
from emorag.core.storage import characters

_MEMORY = "memory"
_FIELDS = (
    *("name", "aliases", "description", "personality", "scenario", "greeting", "examples"),
    *("system_prompt", "post_history", "notes", "language", "adult", _MEMORY),
)
_CHARACTER = Option("character", "The character's id", required=True, autocomplete=True)


def _profile(fields: dict[str, object]) -> Profile:
    try:
        return Profile.model_validate(fields)
    except ValidationError as error:
        raise invalid("The character", error) from error


async def create(call: Call, name: str, description: str = "") -> None:
    await call.require_admin()
    name, _, more = name.partition("\n")
    profile = _profile({"name": name, "description": description or more})
    cast, community, character_id = call.engine.cast, call.place.community, id_from_name(name)
    if await cast.with_id(community, character_id):
        raise InputError(f"The id {character_id} is taken. Choose another name, or use /edit.")
    async with call.engine.database.transaction() as tx:
        await cast.save(tx, community, character_id, profile)
    await call.audit(f"created {character_id}")
    await call.reply(
        f"Created **{plain(profile.name)}** as `{character_id}`. Fill in the rest with /edit, "
        f"and play with /character switch {plain(character_id)}"
    )


async def edit(call: Call, character: str, field: str, text: str = "") -> None:
    await call.require_admin()
    engine, community = call.engine, call.place.community
    edited = await engine.cast.named(community, character)
    if not text:
        raise InputError("Give the new text, or - to clear it.")
    if chosen(field, _FIELDS) == _MEMORY:
        to = Destination(into=edited.id, owner=community, place=call.place)
        await engine.importer.store(Material(memories=[Memory(text)]), to)
        await call.audit(f"added a memory to {edited.id}")
        await call.reply(f"{plain(edited.name)} remembers that now.")
        return
    if field == "adult" and edited.shared_canon and edited.profile.adult:
        # The operator's mark on a shared character is not a community's to lift.
        call.require_owner()
    fields = {name: value for name, value in edited.profile if name != field}
    if text != "-":
        fields[field] = text.split(",") if field == "aliases" else text
    profile = _profile(fields)
    async with engine.database.transaction() as tx:
        await engine.cast.save(tx, community, edited.id, profile, edited)
    await call.audit(f"edited {field} of {edited.id}")
    await call.reply(f"Changed {plain(f'{field} of {profile.name}')} in this community.")


async def delete(call: Call, character: str, confirm: str = "") -> None:
    await call.require_admin()
    doomed = await call.engine.cast.named(call.place.community, character)
    name = plain(doomed.name)
    if doomed.owner != call.place.community:
        raise InputError(f"{doomed.name} is shared by every community, and cannot be deleted here.")
    what = (
        f"this community's edits to {name}" if doomed.shared_canon else f"{name} and all memories"
    )
    if confirm != "yes":
        await call.reply(f"That removes {what} for good. To go ahead, add `yes`.")
        return
    async with call.engine.database.transaction() as tx:
        await characters.remove(tx, doomed.owner, doomed.id)
    await call.audit(f"deleted {doomed.id}")
    await call.reply(f"Removed {what}.")


COMMANDS = (
    Command(
        CommandSpec(
            "create",
            "Create a character for this community",
            (
                Option("name", "The character's name", required=True, phrase=True),
                Option("description", "Who they are; typed as text, start it on a new line"),
            ),
        ),
        create,
        who="admins",
    ),
    Command(
        CommandSpec(
            "edit",
            "Change a character in this community, or add a memory to it",
            (
                _CHARACTER,
                Option("field", "What to change", required=True, choices=_FIELDS),
                Option("text", "The new text, or - to clear it"),
            ),
        ),
        edit,
        who="admins",
        suggestions={"character": character_names},
    ),
    Command(
        CommandSpec(
            "delete",
            "Delete one of this community's characters, or its edits to a shared one",
            (_CHARACTER, Option("confirm", "It cannot be undone", choices=("yes",))),
        ),
        delete,
        who="admins",
        suggestions={"character": character_names},
    ),
)
