"""Drawing the present scene or a character."""

import asyncio

from emorag.core.actions.caller import Caller, require_member
from emorag.core.conversation.prompt import drawing
from emorag.core.engine import Engine
from emorag.core.errors import (
    BudgetError,
    ConflictError,
    InputError,
    ModelError,
    UnusableAnswerError,
)
from emorag.core.media import pictures
from emorag.core.models.media import Painter
from emorag.core.places.budget import Work, billed_to
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.places.settings import NOTE
from emorag.core.storage.people import usage
from emorag.core.storage.story import lines
from emorag.core.text.language import Count

SCENE, CHARACTER = "scene", "character"
# At this size a JPEG is well within what every platform takes.
_LONGEST_SIDE = 2048


async def draw(engine: Engine, caller: Caller, subject: str = "") -> bytes:
    """Returns a JPEG. `subject` is scene (the default), character, or a character's name."""
    here = await require_member(engine, caller)
    if (painter := engine.media.painter) is None:
        raise ConflictError("Drawing is off. My owner can turn it on with EMORAG_IMAGE_MODEL.")
    prompt = await _prompt(engine, here, subject.strip())
    await engine.moderate([prompt])
    with billed_to(here.place.community, caller.person.id, work=Work.MEDIA):
        async with engine.ledger.metering():
            payer = here.context.host or here.place.community
            drawn = await _within_the_cap(engine, payer, painter, prompt)
    try:
        return await asyncio.to_thread(
            lambda: pictures.as_jpeg(pictures.read(drawn, _LONGEST_SIDE))
        )
    except InputError as error:
        raise UnusableAnswerError(f"{painter.name}'s picture is no use, because {error}.") from None


async def _prompt(engine: Engine, here: PlaceSettings, subject: str) -> str:
    database, place, cast = engine.database, here.place, await here.cast()
    last = await lines.reply_in(database, place, None)
    speaker = next((each for each in cast if last and each.key == last.character_key), cast[0])
    if subject.lower() in ("", SCENE):
        latest = await lines.recent(database, place, speaker.key, drawing.LINES)
        note = here.chosen.get(NOTE, "")
        return await asyncio.to_thread(drawing.scene, cast, note, latest)
    character = speaker if subject.lower() == CHARACTER else await here.named(subject)
    mood = await engine.pipeline.gatherer.mood(place, character)
    return await asyncio.to_thread(drawing.portrait, character, mood.in_words())


async def _within_the_cap(engine: Engine, community: str, painter: Painter, prompt: str) -> bytes:
    day, most = usage.utc_day(), engine.defaults.daily_drawings
    # Counted first, so that a crash in mid-call cannot make it free.
    async with engine.database.transaction() as tx:
        granted = await usage.take_drawing(tx, day, community, most)
    if not granted:
        raise BudgetError(
            Count(
                "The limit here is {count} drawing a day. It renews at 00:00 UTC.",
                "The limit here is {count} drawings a day. It renews at 00:00 UTC.",
                most,
            )
        )
    try:
        return await painter.draw(prompt)
    except ModelError:
        async with engine.database.transaction() as tx:
            await usage.return_drawing(tx, day, community)
        raise
