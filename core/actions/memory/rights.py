"""Who may read and mend a record of the chronicle."""

from collections.abc import Collection
from dataclasses import dataclass

from emorag.core.actions.caller import Caller, is_admin
from emorag.core.chronicle.record import Record
from emorag.core.engine import Engine
from emorag.core.places.place_settings import PlaceSettings


@dataclass(frozen=True)
class Rights:
    person: str
    scopes: Collection[str]
    is_admin: bool
    overheard: bool

    def may_read(self, record: Record) -> bool:
        """An admin is not shown a player's facts where other players would see them too."""
        sees_all = self.is_admin and not self.overheard
        return record.scope in self.scopes and (sees_all or record.person in ("", self.person))

    def may_mend(self, record: Record) -> bool:
        return record.scope in self.scopes and (self.is_admin or record.person == self.person)


async def rights_of(engine: Engine, caller: Caller, here: PlaceSettings) -> Rights:
    """`here` is what `require_member` or a stricter check has returned."""
    admin = await is_admin(engine, caller, here)
    return Rights(caller.person.id, here.place.visible_scopes, admin, caller.overheard)
