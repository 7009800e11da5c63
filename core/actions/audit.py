"""The trail of admins' changes. A row says what was done, to what and where, and holds no words."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from emorag.core.actions.caller import Caller
from emorag.core.engine import Engine
from emorag.core.personality.periods import period_in_words
from emorag.core.storage.database import Transaction, insert
from emorag.core.text.language import Count, Text


class Did(Enum):
    """What was done, with its sentence. The names are stored, in lower case."""

    SET = Text("{setting}: {value}, for the channel")
    SET_SCENE_NOTE = Text("changed a scene note")
    LET_IN = Text("let in a chat or person")
    SHUT_OUT = Text("shut out a chat or person")
    OPENED_PRIVATE_PLAY = Text("opened private play to the members")
    CLOSED_PRIVATE_PLAY = Text("closed private play to the members")
    OPENED_CHARACTER = Text("opened {character} for private chats")
    CLOSED_CHARACTER = Text("closed {character} for private chats")
    PROMOTED = Text("manager: add {person}")
    DEMOTED = Text("manager: remove {person}")
    BLOCKED = Text("blocked: add {person}")
    UNBLOCKED = Text("blocked: remove {person}")
    CREATED = Text("created {character}")
    DELETED = Text("deleted {character}")
    EDITED = Text("edited {fields} of {character}")
    EDITED_PICTURE = Text("edited the picture of {character}")
    EDITED_FACES = Text("edited the faces of {character}")
    EDITED_LORE = Text("edited the lore of {character}")
    EXPORTED = Text("exported {character}")
    IMPORTED = Text("imported into {character}")
    UNDID_IMPORT = Text("undid an import into {character}")
    ADDED_MEMORY = Text("added a memory to {character}")
    BEGAN_STORY = Text("began a story")
    KEPT_STORY = Text("made a story of a channel's play")
    JOINED_STORY = Text("had a channel join story {story}")
    LEFT_STORY = Text("had a channel leave story {story}")
    IMPORTED_STORY = Text("imported a story")
    EXPORTED_STORY = Text("exported story {story}")
    ARCHIVED_STORY = Text("archived story {story}")
    RESUMED_STORY = Text("resumed story {story}")
    DELETED_STORY = Text("deleted story {story}")
    RESET_SCENE = Text("reset the scene")
    REWROTE_REPLY = Text("rewrote a reply to another player")
    PINNED = Count("/remember on {count} memory", "/remember on {count} memories", 0)
    CORRECTED = Count("a correction on {count} memory", "a correction on {count} memories", 0)
    FORGOT = Count("/forget on {count} memory", "/forget on {count} memories", 0)
    MUTED = Count("muted {count} memory", "muted {count} memories", 0)
    UNMUTED = Count("unmuted {count} memory", "unmuted {count} memories", 0)
    ADDED_NOTE = Text("added a note on {person}")
    CORRECTED_NOTE = Text("corrected a note on {person}")
    DELETED_NOTE = Text("deleted a note on {person}")
    ADDED_ENTRY = Text("added entry {value} to the journal")
    CORRECTED_ENTRY = Text("corrected entry {value} of the journal")
    DELETED_ENTRY = Text("deleted entry {value} of the journal")
    CHRONICLED = Count("/chronicle on {count:,} line", "/chronicle on {count:,} lines", 0)
    ASSESSED = Text("assessed {character}")
    ACCEPTED_DRIFT = Text("accepted the drift of {character}")
    SCHEDULED = Text("schedule: {period}, next on {due:EEE dd MMM y} at {due:HH:mm} {zone}")
    UNSCHEDULED = Text("schedule: off")
    OTHER = Text("{value}")
    """An entry of an early release that fits none of the others."""


_SET_FOR = {
    "story": Text("{setting}: {value}, for the story"),
    "community": Text("{setting}: {value}, for the community"),
}


@dataclass(frozen=True)
class Change:
    id: int
    time: float
    actor: str
    """Empty once that person's data has been erased, and so is `person`."""
    action: Did
    subject: str
    """A character's id, a story's number, a setting's name or a schedule's cron line."""
    person: str
    value: str | None
    """The new value, the fields or the number of memories. None if it was typed freely."""
    reach: str

    def sentence(
        self,
        named: Callable[[str], object],
        shown: Callable[[str], object] = str,
        setting: object = None,
    ) -> Text:
        """The front end says how a person is `named`, and how stored text is safely `shown`."""
        words = _SET_FOR.get(self.reach, self.action.value)
        if isinstance(words, Count):
            return Count(words.template, words.many, int(self.value or 0))
        if self.action is Did.SCHEDULED:
            due, _, zone = (self.value or "").partition(" ")
            return Text(
                words.template,
                period=shown(str(period_in_words(self.subject))),
                due=datetime.fromisoformat(due),
                zone=shown(zone),
            )
        subject = shown(self.subject)
        value = Text("changed") if self.value is None else shown(self.value)
        return Text(
            words.template,
            character=subject,
            story=subject,
            setting=setting or subject,
            fields=value,
            value=value,
            person=named(self.person) if self.person else Text("someone who was erased"),
        )


async def audit(
    tx: Transaction,
    caller: Caller,
    action: Did,
    subject: str | int = "",
    *,
    person: str = "",
    value: str | int | None = None,
    reach: str = "",
) -> None:
    """Notes an admin's change. It must hold nothing that a person typed freely."""
    if not (caller.place.private or caller.person.is_operator):
        await insert(
            tx,
            "audit",
            time=time.time(),
            community=caller.place.community,
            actor=caller.person.id,
            actor_name=caller.person.name,
            action=action.name.lower(),
            subject=str(subject),
            person=person,
            value=None if value is None else str(value),
            reach=reach,
        )


@asynccontextmanager
async def audited(
    engine: Engine,
    caller: Caller,
    action: Did,
    subject: str | int = "",
    *,
    person: str = "",
    value: str | int | None = None,
) -> AsyncIterator[Transaction]:
    """A transaction that also notes the change in the audit trail."""
    async with engine.database.transaction() as tx:
        yield tx
        await audit(tx, caller, action, subject, person=person, value=value)
