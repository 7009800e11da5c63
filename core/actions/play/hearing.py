"""Turns players' messages into a scene's lines, and into the asides that go with them."""

from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.actions.caller import Also, Caller, require_member, require_player
from emorag.core.actions.play import personas
from emorag.core.chronicle.line import MAX_ASIDE_CHARACTERS, Aside, Line
from emorag.core.conversation.message import PlayerMessage, Quote
from emorag.core.conversation.out_of_character import in_character, out_of_character
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.media.sent import has_marks, with_marks
from emorag.core.places.place import Person, Place
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.places.scene import Scene
from emorag.core.storage.people import erasure
from emorag.core.storage.people.context import read_context
from emorag.core.storage.story import asides, lines
from emorag.core.text.words import excerpt, tidy_name

MAX_MESSAGE_CHARACTERS = 8000


@dataclass(frozen=True)
class Heard:
    here: PlaceSettings
    scene: Scene
    lines: Sequence[Line]
    asides: Sequence[Aside]


def check_length(text: str) -> None:
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise InputError(
            "That is over {most:,} characters. Send it in parts.", most=MAX_MESSAGE_CHARACTERS
        )


def typed_by(sender: Person, text: str, has_files: bool = False) -> PlayerMessage:
    """Parts the story from what is out of character, for a front end that has only the text."""
    if not (text.strip() or has_files):
        raise InputError("Write something first.")
    check_length(text)
    return PlayerMessage(sender, in_character(text), guidance=out_of_character(text))


async def hear(
    engine: Engine,
    place: Place,
    messages: Sequence[PlayerMessage],
    here: PlaceSettings | None = None,
    answering: bool = True,
) -> Heard:
    """Applies access, limits, personas and moderation. Only an answer has a use for asides.

    `here` is for a front end that has just read it for these senders.
    """
    here = here or await engine.settings_at(place, {message.sender.id for message in messages})
    for message in messages:
        await require_player(engine, Caller(message.sender, place), here)
        check_length(message.text)
    scene, said, beside = await here.scene(), [], []
    for message in messages:
        persona = personas.played(here.context, message.sender, scene.cast, message.alias)
        said.append(
            Line(
                persona.name,
                # A bare mention is a call by name.
                message.text or f"{scene.cast[0].name}?",
                message.sender.id,
                message.said_at,
                platform_id=message.id,
                turn=messages[-1].id,
                persona=persona.playing,
                is_roll=message.is_roll,
            )
        )
        if answering:
            beside += [
                *await _quoted(engine, scene.place, message),
                *_guidance(message, persona.name),
            ]
    texts = [*(message.text for message in messages), *(aside.text for aside in beside)]
    await engine.moderate(list(filter(None, texts)))
    return Heard(here, scene, said, beside)


async def overhear(
    engine: Engine,
    place: Place,
    messages: Sequence[PlayerMessage],
    also: Also | None = None,
    here: PlaceSettings | None = None,
) -> Sequence[Line]:
    """The characters remember the messages, and do not answer."""
    heard = await hear(engine, place, messages, here, answering=False)
    new_lines = await engine.pipeline.encode(heard.lines)
    async with engine.database.transaction() as tx:
        await erasure.lock_people(tx, {message.sender.id for message in messages})
        if also:
            await also(tx)
        await engine.pipeline.overhear(tx, heard.scene, new_lines)
    return heard.lines


async def guide(
    engine: Engine, place: Place, message: PlayerMessage, also: Also | None = None
) -> None:
    """The message's guidance waits for the next reply here. Nobody answers or remembers it."""
    caller = Caller(message.sender, place)
    await require_player(engine, caller)
    given = _guidance(message, (await personas.of(engine, caller, alias=message.alias)).name)
    await engine.moderate([aside.text for aside in given])
    async with engine.database.transaction() as tx:
        await erasure.lock_people(tx, [caller.person.id])
        if also:
            await also(tx)
        for aside in given:
            await asides.add_waiting(tx, place, aside)


async def guidance_given(engine: Engine, caller: Caller) -> list[tuple[str, bool]]:
    """What guided the caller's latest turn here or is to guide the next, and whether it waits."""
    place = (await require_member(engine, caller)).place
    return [
        (each.aside.text, each.waits)
        for each in await asides.kept_in(engine.database, place)
        if (each.aside.kind, each.aside.author) == ("guidance", caller.person.id)
        and (each.turn or each.waits)
    ]


def _guidance(message: PlayerMessage, name: str) -> list[Aside]:
    text = excerpt(message.guidance, MAX_ASIDE_CHARACTERS)
    return [Aside("guidance", message.sender.id, name, text, message.id)] if text else []


async def quoted_line(engine: Engine, quote: Quote | None, replied_to: str | None) -> Line | None:
    """The stored line that has the quoted words. That of a forward has none of them."""
    message_id = quote.origin if quote and quote.forwarded else replied_to
    return await lines.shown_by(engine.database, message_id) if message_id else None


async def _quoted(engine: Engine, place: Place, message: PlayerMessage) -> list[Aside]:
    """The platform's text comes first, because a player may quote just a part of a message."""
    quote, replied_to = message.quote, message.replied_to
    line = await quoted_line(engine, quote, replied_to)
    if line and line.is_whisper:
        return []
    if line:
        author, speaker = line.author, line.speaker
    elif quote:
        author, speaker = quote.author.id, tidy_name(quote.author.name)
    else:
        return []
    if await is_shut_out(engine, place, author):
        return []
    if quote and quote.forwarded:
        # The platform does not say who wrote it, so neither may a line from somewhere else.
        if line and not await lines.is_in_scope(
            engine.database, line.id or 0, place.visible_scopes
        ):
            speaker = tidy_name(quote.author.name)
        text = _words_of(quote, MAX_MESSAGE_CHARACTERS)
        return [Aside("forward", author, speaker, text, replied_to or message.id)] if text else []
    stored = line.text if line else ""
    if quote and (any(each.words for each in quote.media) or not has_marks(stored)):
        text = _words_of(quote, MAX_ASIDE_CHARACTERS)
    else:
        # The stored line has what was seen or heard in the message when it was answered.
        text = excerpt(stored, MAX_ASIDE_CHARACTERS)
    line_id = line.id if line else None
    return [Aside("quote", author, speaker, text, replied_to, line_id)] if text else []


def _words_of(quote: Quote, length: int) -> str:
    """A long caption does not crowd out its picture."""
    text = with_marks(excerpt(in_character(quote.text), length), quote.media)
    return excerpt(text, MAX_MESSAGE_CHARACTERS)


async def is_shut_out(engine: Engine, place: Place, person: str) -> bool:
    """The words of someone who has opted out or is blocked reach no model through another."""
    context = await read_context(engine.database, place, [person])
    return context.is_blocked(person) or context.has_opted_out(person)
