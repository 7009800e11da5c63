"""The background job that keeps a long scene's summary."""

from emorag.bot.engine import Engine
from emorag.bot.venue import Venue
from emorag.core.community.budget import billed_to
from emorag.core.conversation.summary import REQUEST, summarise
from emorag.core.models.priority import BackgroundModel


async def summarise_scene(engine: Engine, subject: str) -> None:
    request = REQUEST.validate_json(subject)
    model = BackgroundModel((await Venue.at(engine, request.place)).model, engine.traffic)
    with billed_to(request.place.community, background=True):
        await summarise(engine.database, request, model, engine.settings.context_tokens)
