"""A table follows the whole scene, and tells its players so once in each channel."""

from emorag.core.actions.caller import Also
from emorag.core.engine import Engine
from emorag.core.places.place_settings import PlaceSettings
from emorag.core.storage.people import preferences

_TOLD = "players told"


def owes_notice(here: PlaceSettings) -> bool:
    told = _TOLD in here.context.chosen(here.place.conversation)
    return here.is_table and here.follows_the_scene and not told


async def tell_players(engine: Engine, here: PlaceSettings, post: Also) -> None:
    """`post` queues the notice in the transaction that notes it, so it is posted once."""
    place = here.place
    async with engine.database.transaction() as tx:
        await tx.lock(place.community)
        if _TOLD not in await preferences.resolve(tx, [place.conversation]):
            await preferences.put(tx, place.conversation, _TOLD, "yes", place.community)
            await post(tx)
