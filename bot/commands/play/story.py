"""Giving a channel a story of its own."""

from datetime import UTC, datetime
from functools import partial

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.progress import with_progress
from emorag.bot.commands.spec import Option
from emorag.bot.mail.messages import File
from emorag.bot.words.markup import plain
from emorag.core.actions.admin import settings
from emorag.core.actions.caller import require_admin
from emorag.core.actions.play import stories, story_files
from emorag.core.errors import InputError
from emorag.core.text.language import Text
from emorag.core.text.words import counted, one_of

_ACTIONS = ("list", "new", "archive", "resume", "export", "import", "delete")
_SHARED = "This channel shares its memories with the rest of the community. See /help story."


def _titled(story: stories.Story) -> str:
    return f"story {story.id}" + (f", **{plain(story.name)}**" if story.name else "")


@command(
    "story",
    Text("Give this channel its own continuity, or archive, export or import one"),
    Option("action", Text("What to do"), choices=_ACTIONS),
    Option("name", Text("The story's name or number")),
    Option("confirm", Text("For delete, which cannot be undone"), choices=("yes",)),
    Option("file", Text("For import"), attachment=True),
    who=Text("admins change"),
)
async def story(call: Call, action: str = "", name: str = "", confirm: str = "") -> None:
    engine, caller = call.engine, call.caller
    if name and not action:
        raise InputError(f"Say what to do with it, such as: /story new {name[:60]}")
    match one_of(action or ("import" if call.invocation.attachment else "list"), _ACTIONS):
        case "list":
            await _list(call)
        case "new":
            begun = await stories.begin(engine, caller, f"{name} {confirm}")
            await call.reply(
                f"Now playing {_titled(begun)}. The characters know only their own past here, "
                "and what happens here stays here.",
                await _present(call),
                "It has no scene note yet. /scene gives it one.",
            )
        case "archive":
            done = await stories.archive(engine, caller)
            await call.reply(
                f"Archived {_titled(done)}. To go on with it: /story resume {done.id}",
                await _present(call),
            )
        case "resume":
            resumed = await stories.resume(engine, caller, name)
            await call.reply(
                f"Now playing {_titled(resumed)}, with all its memories.", await _present(call)
            )
        case "export":
            await _export(call, name)
        case "import":
            await _import(call)
        case "delete":
            done = await stories.delete(engine, caller, name, confirm == "yes")
            await call.reply(
                f"Deleted {_titled(done)}."
                if confirm == "yes"
                else f"This deletes {_titled(done)} for good. To go ahead: "
                f"/story delete {done.id} yes"
            )


async def _list(call: Call) -> None:
    shelf = await stories.shelf(call.engine, call.caller)
    alone = "No separate story is running here." if call.place.private else _SHARED
    await call.reply(
        f"Now playing {_titled(shelf.running)}." if shelf.running else alone,
        *(
            f"Archived: {_titled(each)}, begun {datetime.fromtimestamp(each.started_at, UTC):%F}"
            for each in shelf.archived
        ),
    )


async def _present(call: Call) -> str:
    cast = await (await settings.current(call.engine, call.caller)).cast()
    return f"Present: {plain(', '.join(each.name for each in cast))}."


async def _export(call: Call, name: str) -> None:
    done = await story_files.export(call.engine, call.caller_alone, name)
    said = [f"Here is {_titled(done.story)}. It holds what players said."]
    if done.private_lines:
        said.append(
            f"Left out: {counted(done.private_lines, 'line')} from private threads. "
            "An export in such a thread has that thread's too."
        )
    if done.needs_owner:
        said.append("It is so long that only a bot's owner can import it.")
    file = File(f"story-{done.story.id}{done.suffix}", done.data, picture=False)
    await (call.confide if done.is_confidential else call.reply)(*said, files=[file])


async def _import(call: Call) -> None:
    if (file := call.invocation.attachment) is None:
        await require_admin(call.engine, call.caller)
        raise InputError("Attach a file from /story export. On Telegram, use its caption.")
    work = partial(
        story_files.import_file, call.engine, call.caller, file.name, file.size, file.read
    )
    done = await with_progress(call, work)
    said = [f"Now playing {_titled(done.story)}, with {counted(done.memories, 'memory')}."]
    if done.people_left_out:
        players = counted(done.people_left_out, "player")
        said.append(f"Left out: {players} who opted out or erased their data.")
    if done.unknown_characters:
        said.append(
            f"Left out, as not available here: {plain(', '.join(done.unknown_characters))}."
        )
    await call.reply(*said)
