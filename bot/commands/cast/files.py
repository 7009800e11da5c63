"""Bringing characters in and out as files."""

from functools import partial

from emorag.bot.commands.cast.characters import NAME, character_names
from emorag.bot.commands.command import Call, command
from emorag.bot.commands.spec import Option
from emorag.bot.mail.messages import File
from emorag.bot.words.import_report import Controls, import_summary
from emorag.bot.words.markup import plain
from emorag.core.actions.caller import require_admin
from emorag.core.actions.cast import files
from emorag.core.actions.cast.authored import HiddenError
from emorag.core.errors import InputError
from emorag.core.text.language import Text, say
from emorag.core.text.words import excerpt, one_of

# The most that Discord takes from a bot.
MAX_EXPORT_BYTES = 10 * 2**20
_MODES = ("dry-run", "undo")
_SCOPES = ("here", "community")
_FORMATS = ("png", "json", "charx", "zip")


def _controls_for(id: str) -> Controls:
    return Controls(replace=f"id={id}", undo=f"id={id} mode=undo", community="scope=community")


@command(
    "import",
    Text("Import a card, lorebook, sprite pack, chat log, script or book"),
    Option("file", Text("The file"), attachment=True),
    Option("into", Text("Add it to this character"), suggest=character_names, named=True),
    Option("speaker", Text("Whose lines or passages to keep"), named=True),
    Option("id", Text("The new character's id, or that of the one to replace"), named=True),
    Option("mode", Text("Only show the result, or undo it"), choices=_MODES, named=True),
    Option("scope", Text("Where it is recalled. Default: here"), choices=_SCOPES, named=True),
    who=Text("admins"),
    slow=True,
)
async def import_(
    call: Call, into: str = "", speaker: str = "", id: str = "", mode: str = "", scope: str = ""
) -> None:
    community_wide = one_of(scope or "here", _SCOPES) == "community"
    mode = mode and one_of(mode, _MODES)
    engine, caller, file = call.engine, call.caller, call.invocation.attachment
    if file is None:
        # Someone who may not import should hear that, rather than how to attach a file.
        await require_admin(engine, caller)
        raise InputError(
            "Attach a file. On Telegram, put /import in its caption or in a reply to it; "
            "in the terminal, use emorag import."
        )
    material = await files.read_upload(
        engine, caller, file.name, file.size, file.read, speaker or None
    )
    wanted = files.Wanted(id or None, into or None, community_wide=community_wide)
    planner = files.plan_revert if mode == "undo" else files.plan_import
    plan = await planner(engine, caller, material, wanted)
    result = plan.outcome
    if mode != "dry-run":
        result = await call.with_progress(partial(files.apply, engine, caller, plan))
    await call.reply(
        *(plain(excerpt(line, 700)) for line in import_summary(result, _controls_for)[:16]),
        *([] if mode else [say("Play with: /character switch {id}", id=plain(result.id))]),
    )


@command(
    "export",
    Text("Export a character as a card, without anything that players said"),
    NAME,
    Option("format", Text("Default: png. A zip holds the faces alone"), choices=_FORMATS),
    who=Text("admins"),
    slow=True,
)
async def export(call: Call, name: str = "", format: str = "png") -> None:
    suffix = f".{one_of(format, _FORMATS)}"
    write = partial(
        files.export, call.engine, typed=name, suffix=suffix, most_bytes=MAX_EXPORT_BYTES
    )
    try:
        answer, (character, data, warnings) = call.reply, await write(call.caller)
    except HiddenError:
        answer, (character, data, warnings) = call.confide, await write(call.caller_alone)
    card = File(character.id + suffix, data, picture=False)
    who = plain(character.name)
    said = (
        say("{name}'s sprite pack.", name=who)
        if suffix == ".zip"
        else say("{name}'s card.", name=who)
    )
    await answer(said, *map(plain, warnings), files=[card])
