"""Playing from an app that keeps the chat itself, and sends all of it with each request."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from emorag.core.actions.account import places
from emorag.core.actions.caller import Caller, require_player
from emorag.core.actions.cast import characters
from emorag.core.actions.play import hearing, media, retry, scenes, turns
from emorag.core.cast.character import Character
from emorag.core.cast.outline import Outline
from emorag.core.chronicle.line import Aside, Line
from emorag.core.conversation.history import History
from emorag.core.conversation.message import PlayerMessage
from emorag.core.conversation.resending import NEW_TURN, Comparison, Intent, squeezed
from emorag.core.conversation.turn import Turn
from emorag.core.emotion.mood import Mood
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.models import tokens
from emorag.core.models.chat import instruct
from emorag.core.models.tokens import Usage
from emorag.core.models.wrapper import Stoppable
from emorag.core.places.budget import Work, billed_to
from emorag.core.storage.story import lines, takes
from emorag.core.text.language import Text
from emorag.core.text.words import fold

API = "api"
# Enough to hold a turn with its continuations, and many turns before it.
_LINES_COMPARED = 100
_CONTEXT_TOKENS, _UNSEEN_TOKENS, _UNSEEN_MESSAGES = 4000, 800, 6
_CHORE = (
    "A chat app needs a small job done about a conversation, such as a title, tags or a summary. "
    "Its request follows. Give only the result, in the form that it asks for."
)


@dataclass(frozen=True)
class Asked:
    history: History
    secret: str
    """The API key that it came with."""
    intent: Intent | None = None
    """What the caller says that it means."""
    remember: bool = True


@dataclass(frozen=True)
class Answered:
    text: str
    usage: Usage
    turn: Turn | None = None
    """None for a greeting, and for an app's chore, in which no character has a part."""
    mood: Mood | None = None
    is_remembered: bool = False
    notices: Sequence[Text] = ()
    """About files that could not be seen or heard."""


async def meet(
    engine: Engine, caller: Caller, typed: str, history: History
) -> tuple[Caller, Character, History]:
    """Returns who answers, the caller in their chat with them, and the history as they see it.

    All the caller's apps share that chat. An app names one model for a whole group, so there a
    member is played by the character of that name, if there is one.
    """
    if not typed.strip():
        raise InputError("Give a character's id as the model.")
    character = usual = await characters.find(engine, caller, typed)
    if history.next_speaker:
        here = [each for each, plays in await characters.gallery(engine, caller) if plays]
        members = {history.next_speaker, *(e.speaker for e in history.spoken if e.speaker)}
        cast = {name: _player_of(name, usual, here) for name in members}
        character = await characters.find(engine, caller, cast[history.next_speaker].id)
        others = {name for name in members if cast[name].key != character.key}
        history = history.with_others(others)
    return places.alone_with(caller, character.id, API), character, history


def _player_of(name: str, usual: Character, here: Sequence[Outline]) -> Character | Outline:
    wanted = fold(name)
    called = [each for each in here if wanted in map(fold, (each.id, *each.profile.names))]
    return called[0] if len(called) == 1 else usual


async def answer(
    engine: Engine,
    caller: Caller,
    asked: Asked,
    on_reply: turns.OnReply | None,
    stopped: asyncio.Future[str],
) -> Answered:
    """If the app stops the reply, `stopped` gets the text that it has, and that is the reply."""
    await require_player(engine, caller)
    history, person = asked.history, caller.person
    is_opening = asked.remember and not history.spoken
    if is_opening and (greeting := (await scenes.start(engine, caller)).text):
        return Answered(greeting, Usage(0, 0))
    message = PlayerMessage(person, "")
    if history.newest is not None:
        message = hearing.typed_by(person, history.newest, bool(history.files))

    compared, recent = await _compare(engine, caller, asked)
    if asked.remember and await _follow_take(engine, caller, compared):
        compared, recent = await _compare(engine, caller, asked)
    step = await asyncio.to_thread(compared.step, asked.intent) if asked.remember else NEW_TURN
    # A message that is wholly out of character leaves nothing to remember.
    remember = asked.remember and bool(message.text or history.files or not step.plays_message)

    beside = await _beside(engine, caller, history, recent)
    said: Sequence[Line] = ()
    notices: Sequence[Text] = ()
    if step.plays_message:
        message = replace(message, id=compared.mark.new_turn_id())
        message, notices = await media.attach(engine, caller, message, history.files)
        heard = await hearing.hear(engine, caller.place, [message])
        scene, said, beside = heard.scene, heard.lines, [*beside, *heard.asides]
    else:
        scene = await (await require_player(engine, caller)).scene()
    character = scene.cast[0]
    models = [Stoppable(model, stopped) for model in scene.models[character.key]]
    turn = await turns.write_reply(
        engine,
        replace(scene, models={character.key: models}),
        character,
        payer=person.id,
        on_reply=on_reply,
        said=said,
        replaces=step.replaces if remember else None,
        asides=beside,
    )
    # A reply that `commit` must write again is not to be the stopped text once more.
    turn = replace(turn, scene=scene)
    text = (await turns.commit(engine, turn)).reply if remember else turn.reply
    await engine.ledger.settle()
    mood = await engine.pipeline.gatherer.mood(scene.place, character)
    return Answered(text, turn.usage, turn, mood, remember, notices)


async def do_chore(engine: Engine, caller: Caller, history: History) -> Answered:
    """The model answers as itself, with no memories. The app's system text gets no authority."""
    model, tuning = (await require_player(engine, caller)).model, engine.defaults.tuning
    room = await engine.writer.budget_of(model) - tokens.estimate_prompt(instruct(_CHORE, ""))
    whole = "\n\n".join(f"{each.role}: {each.text}" for each in history.messages)
    prompt = instruct(_CHORE, await asyncio.to_thread(tokens.clip, whole, room))
    await engine.moderate([prompt[-1]["content"]])
    with (
        engine.traffic.live(),
        billed_to(caller.place.community, caller.person.id, work=Work.SUMMARIES),
    ):
        done = await model.complete(prompt, max_tokens=tuning.reply_tokens, temperature=0)
    await engine.moderate([done.text])
    return Answered(done.text, tokens.usage(prompt, done))


async def _compare(engine: Engine, caller: Caller, asked: Asked) -> tuple[Comparison, list[Line]]:
    here = await engine.settings_at(caller.place)
    key = (await here.character()).key
    recent = await lines.recent(engine.database, here.place, key, _LINES_COMPARED)
    return await asyncio.to_thread(Comparison, asked.history, asked.secret, recent), recent


async def _follow_take(engine: Engine, caller: Caller, compared: Comparison) -> bool:
    """The player may have gone back to an earlier take in their app. Returns whether they have."""
    if not (differing := await asyncio.to_thread(compared.differing_reply)):
        return False
    reply, shown = differing
    fitting = [
        (len(take.text), number)
        for number, take in enumerate(await takes.of(engine.database, reply.id or 0), start=1)
        if not take.chosen and shown.startswith(squeezed(take.text))
    ]
    if fitting:
        await retry.choose_take(engine, caller, max(fitting)[1], reply.id)
    return bool(fitting)


async def _beside(
    engine: Engine, caller: Caller, history: History, recent: Sequence[Line]
) -> list[Aside]:
    """The app's system text, and its latest messages if they were not played here."""
    context, earlier = await asyncio.to_thread(
        lambda: (
            tokens.clip(history.context, _CONTEXT_TOKENS),
            tokens.clip(_unseen(history, recent), _UNSEEN_TOKENS),
        )
    )
    person = caller.person
    given = [Aside("context", person.id, "", context), Aside("earlier", person.id, "", earlier)]
    await engine.moderate([aside.text for aside in given if aside.text])
    return [aside for aside in given if aside.text]


def _unseen(history: History, recent: Sequence[Line]) -> str:
    known = tuple(line.text for line in recent if line.character_key)
    unseen = []
    for said in reversed([*history.earlier, *history.later][-_UNSEEN_MESSAGES:]):
        if said.role == "assistant" and said.text.endswith(known):
            break
        speaker = {"assistant": "You", "user": "The player"}.get(said.role, said.speaker)
        unseen.append(f"{speaker}: {said.text}")
    return "\n".join(reversed(unseen))
