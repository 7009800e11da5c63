"""Giving a channel a story of its own, or a part in another channel's."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial

from emorag.bot.commands.command import Call, command
from emorag.bot.commands.play.scene import who_is_present
from emorag.bot.commands.spec import Option
from emorag.bot.mail.messages import File
from emorag.bot.words.markup import plain
from emorag.core.actions.caller import require_admin
from emorag.core.actions.play import stories, story_files
from emorag.core.errors import InputError
from emorag.core.text.language import Text, say, say_count
from emorag.core.text.words import one_of

_ACTIONS = (
    "list",
    "new",
    "keep",
    "join",
    "leave",
    "archive",
    "resume",
    "export",
    "import",
    "delete",
)


def _titled(story: stories.Story) -> str:
    if story.name:
        return say("story {number}, **{name}**", number=story.id, name=plain(story.name))
    return say("story {number}", number=story.id)


@command(
    "story",
    Text("Give this channel its own continuity, or join, archive, export or import one"),
    Option("action", Text("What to do"), choices=_ACTIONS),
    Option("name", Text("The story's name or number")),
    Option("confirm", Text("For keep and delete, which cannot be undone"), choices=("yes",)),
    Option("file", Text("For import"), attachment=True),
    who=Text("admins change"),
)
async def story(call: Call, action: str = "", name: str = "", confirm: str = "") -> None:
    engine, caller = call.engine, call.caller
    if name and not action:
        raise InputError("Say what to do with it, such as: /story new {name}", name=name[:60])
    match one_of(action or ("import" if call.invocation.attachment else "list"), _ACTIONS):
        case "list":
            await _list(call)
        case "new":
            begun = await stories.begin(engine, caller, f"{name} {confirm}")
            await call.reply(
                say(
                    "Now playing {story}. The characters know only their own past here, "
                    "and what happens here stays here.",
                    story=_titled(begun),
                ),
                await who_is_present(call),
                say("It has no scene note yet. /scene gives it one."),
            )
        case "keep":
            await _keep(call, name, confirm == "yes")
        case "join":
            await _join(call, name)
        case "leave":
            left = await stories.leave(engine, caller)
            await call.reply(
                say(
                    "This channel has left {story}, which keeps what was said here. "
                    "To go back: /story resume {number}",
                    story=_titled(left),
                    number=left.id,
                ),
                await who_is_present(call),
            )
        case "archive":
            await _archive(call)
        case "resume":
            resumed = await stories.resume(engine, caller, name)
            await call.reply(
                say("Now playing {story}, with all its memories.", story=_titled(resumed)),
                await who_is_present(call),
            )
        case "export":
            await _export(call, name)
        case "import":
            await _import(call)
        case "delete":
            await _delete(call, name, confirm == "yes")
    await call.warn_if_unheard()


async def _threads(call: Call, among: Sequence[str]) -> Sequence[str]:
    return await call.adapter.threads_of(call.place, among) if call.adapter else []


async def _keep(call: Call, name: str, confirmed: bool) -> None:
    kept = await stories.keep(call.engine, call.caller, name, confirmed, partial(_threads, call))
    if kept.story and kept.is_whole:
        said = [
            say(
                "Now playing {story}, with all that has happened here. The scene goes on.",
                story=_titled(kept.story),
            )
        ]
    elif kept.story:
        said = [
            say(
                "Now playing {story}. Its oldest lines are still moving in, and will follow.",
                story=_titled(kept.story),
            )
        ]
    else:
        said = _what_would_move(kept)
    await call.reply(*said)


def _what_would_move(kept: stories.Kept) -> list[str]:
    said = [
        say_count(
            "This moves {count} line into a separate story, with its memories and chronicle.",
            "This moves {count} lines into a separate story, with their memories and chronicle.",
            kept.lines,
        )
    ]
    if kept.threads:
        said.append(
            say_count(
                "That includes {count} thread.", "That includes {count} threads.", kept.threads
            )
        )
    return [
        *said,
        say("The scene goes on, with its cast, scene note, personas and time zone."),
        say(
            "Characters will no longer recall this play in other chats, "
            "or those chats here. This cannot be undone."
        ),
        say("To go ahead: /story keep {name} yes", name=plain(kept.name))
        if kept.name
        else say("To go ahead: /story keep yes"),
    ]


async def _join(call: Call, name: str) -> None:
    joined = await stories.join(call.engine, call.caller, name)
    said = [
        say(
            "This channel has joined {story}, and shares its cast, memories and chronicle.",
            story=_titled(joined),
        )
    ]
    if call.place.room:
        said.append(say("What is said here stays with those who can see this channel."))
    await call.reply(*said, await who_is_present(call))


async def _archive(call: Call) -> None:
    done = await stories.archive(call.engine, call.caller)
    said = [
        say(
            "Archived {story}. To go on with it: /story resume {number}",
            story=_titled(done),
            number=done.id,
        )
    ]
    if await stories.is_shared(call.engine, call.caller, done):
        said.append(say("That holds for all its channels."))
    await call.reply(*said, await who_is_present(call))


async def _delete(call: Call, name: str, confirmed: bool) -> None:
    done = await stories.delete(call.engine, call.caller, name, confirmed)
    if confirmed:
        await call.reply(say("Deleted {story}.", story=_titled(done)))
        return
    said = [
        say(
            "This deletes {story} for good. To go ahead: /story delete {number} yes",
            story=_titled(done),
            number=done.id,
        )
    ]
    if await stories.is_shared(call.engine, call.caller, done):
        said.append(say("That holds for all its channels."))
    await call.reply(*said)


async def _list(call: Call) -> None:
    shelf = await stories.shelf(call.engine, call.caller)
    if shelf.running:
        said = [say("Now playing {story}.", story=_titled(shelf.running))]
    elif call.place.private:
        said = [say("No separate story is running here.")]
    else:
        said = [
            say("This channel shares its memories with the rest of the community. See /help story.")
        ]
    for each in shelf.archived:
        begun = datetime.fromtimestamp(each.started_at, UTC)
        said.append(say("Archived: {story}, begun {day:y-MM-dd}", story=_titled(each), day=begun))
    for each in shelf.elsewhere:
        said.append(
            say(
                "In another channel: {story}. To play it here too: /story join {number}",
                story=_titled(each),
                number=each.id,
            )
        )
    await call.reply(*said)


async def _export(call: Call, name: str) -> None:
    done = await story_files.export(call.engine, call.caller_alone, name)
    said = [say("Here is {story}. It holds what players said.", story=_titled(done.story))]
    if done.private_lines:
        left_out = say_count(
            "Left out: {count} line from private threads or restricted channels.",
            "Left out: {count} lines from private threads or restricted channels.",
            done.private_lines,
        )
        said.append(f"{left_out} " + say("An export in such a place has its lines too."))
    if done.needs_owner:
        said.append(say("It is so long that only a bot's owner can import it."))
    file = File(f"story-{done.story.id}{done.suffix}", done.data, picture=False)
    await (call.confide if done.is_confidential else call.reply)(*said, files=[file])


async def _import(call: Call) -> None:
    if (file := call.invocation.attachment) is None:
        await require_admin(call.engine, call.caller)
        raise InputError("Attach a file from /story export. On Telegram, use its caption.")
    work = partial(
        story_files.import_file, call.engine, call.caller, file.name, file.size, file.read
    )
    done = await call.with_progress(work)
    said = [
        say_count(
            "Now playing {story}, with {count} memory.",
            "Now playing {story}, with {count} memories.",
            done.memories,
            story=_titled(done.story),
        )
    ]
    if done.people_left_out:
        said.append(
            say_count(
                "Left out: {count} player who opted out or erased their data.",
                "Left out: {count} players who opted out or erased their data.",
                done.people_left_out,
            )
        )
    if names := list(map(plain, done.unknown_characters)):
        said.append(say("Left out, as not available here: {names:list}.", names=names))
    await call.reply(*said)
