"""Characters that hide a shared one in their community, by having its id."""

from dataclasses import dataclass

from emorag.core.actions.account import places
from emorag.core.actions.caller import Caller, is_admin, require_admin
from emorag.core.actions.cast import characters
from emorag.core.cast.character import EVERYWHERE
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError
from emorag.core.storage.memory.characters import hiding


@dataclass(frozen=True)
class Copy:
    community: str
    is_edited: bool
    """Otherwise it is another character, with memories of its own."""
    version: str


async def of(engine: Engine, caller: Caller, character_id: str) -> list[Copy]:
    """An admin learns of their own. The owner learns of all, except in others' private chats."""
    if not await is_admin(engine, caller):
        return []
    communities = [caller.place.community]
    if caller.place.community == EVERYWHERE:
        communities = [caller.person.id, *await places.communities(engine, caller)]
    return [
        Copy(
            community=row["owner"],
            is_edited=row["base_key"] is not None and not row["loan"],
            version=f"{row['key']}.{row['revision']}",
        )
        for row in await hiding(engine.database, character_id, communities)
    ]


async def drop(engine: Engine, caller: Caller, character_id: str, version: str) -> None:
    """The shared profile and lore come back, and memories stay."""
    await require_admin(engine, caller)
    seen = Copy(caller.place.community, is_edited=True, version=version)
    if seen not in await of(engine, caller, character_id):
        raise ConflictError("That copy has changed, or is gone. Reload the page.")
    await characters.delete(engine, caller, character_id)
