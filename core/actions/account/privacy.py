"""A person's say over their own data. It holds even where they are blocked or not let in."""

import asyncio
import ipaddress
import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from emorag.core.actions.caller import Caller
from emorag.core.actions.cast import authored
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError, ForbiddenError, StorageError
from emorag.core.models.server.providers import hosted_at
from emorag.core.removal import privacy
from emorag.core.storage import backup
from emorag.core.storage.people import erasure, preferences, withdrawals
from emorag.core.storage.people.preferences import LINKED
from emorag.core.text.language import Text

log = logging.getLogger(__name__)

_ANONYMOUS = Text(
    "You are writing anonymously, so I cannot tell which data is yours. Message me directly."
)
# Names that end so lead only to the operator's own network.
_LOCAL_ENDINGS = (".localhost", ".local", ".internal", ".lan", ".home.arpa")


@dataclass(frozen=True)
class Policy:
    retention_days: float
    """0 if data is kept until it is erased."""
    departed_days: float
    """How long a community's data outlasts the bot's removal from it."""
    copy_days: float
    """How long the bot's own copies of the database last."""
    public_hosts: Sequence[str | Text]
    """The outside services that players' text is sent to."""
    own_machines: bool
    """Whether any of the models run on the operator's own machines."""
    media_hosts: Mapping[str, str | Text]
    """Where each kind of media work is done, if at all. It is empty for the operator's machines."""
    moderates: bool
    contact: str


@dataclass(frozen=True)
class Losses:
    """What an erasure would remove."""

    counts: Mapping[str, int]
    """By what one of each kind is called. Kinds of which the person has none are left out."""
    characters: Sequence[str]
    """The names of the characters that they made or imported in their own chats."""
    edited: Sequence[str]
    """The names of the shared characters that they changed there."""


def policy(engine: Engine) -> Policy:
    defaults = engine.defaults
    hosts = set(map(_public_host, defaults.servers))
    media = {work: _public_host(url) for work, url in defaults.media_servers.items()}
    return Policy(
        retention_days=defaults.retention_days,
        departed_days=defaults.departed_days,
        copy_days=min(backup.OWN_COPY_DAYS, defaults.retention_days or backup.OWN_COPY_DAYS),
        public_hosts=sorted(hosts - {""}, key=str),
        own_machines="" in hosts or not hosts,
        media_hosts=media,
        moderates=engine.moderator is not None,
        contact=defaults.contact,
    )


def _public_host(url: str) -> str | Text:
    """A local address would tell players nothing, and too much of the operator's network."""
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return Text("a server on the internet") if ipaddress.ip_address(host).is_global else ""
    if (provider := hosted_at(url)) and provider.passes_on:
        return Text("{host} (which passes it on to the model's host)", host=host)
    return host if "." in host and not host.endswith(_LOCAL_ENDINGS) else ""


async def set_opted_out(engine: Engine, caller: Caller, opted_out: bool) -> None:
    await privacy.set_opted_out(engine.database, caller.person.id, opted_out)
    await privacy.record_withdrawals(engine.database, engine.home)


async def set_linked(engine: Engine, caller: Caller, linked: bool) -> None:
    """Whether the caller's private chats recall their own lines from open channels."""
    if caller.person.is_chat:
        raise ForbiddenError(_ANONYMOUS)
    person = caller.person.id
    async with engine.database.transaction() as tx:
        await preferences.put(tx, person, LINKED, "yes" if linked else None, author=person)


async def export(engine: Engine, caller: Caller) -> bytes:
    """Returns everything held about the caller, as JSON."""
    if caller.person.is_chat:
        raise ForbiddenError(_ANONYMOUS)
    held = await privacy.export_person(engine.database, caller.person.id)
    return await asyncio.to_thread(authored.with_own_parts, held)


async def losses(engine: Engine, caller: Caller) -> Losses:
    _require_own_id(caller)
    database, person = engine.database, caller.person
    own = [] if person.is_chat else await erasure.own_characters(database, person.id)
    return Losses(
        counts=await erasure.count_losses(database, person.id),
        characters=[row["name"] for row in own if not row["base_key"]],
        edited=[row["name"] for row in own if row["base_key"]],
    )


async def erase(engine: Engine, caller: Caller) -> bool:
    """Returns False if the data is gone, but its traces could not be cleared from the disk yet."""
    _require_own_id(caller)
    database, began = engine.database, time.time()
    try:
        await privacy.erase_person(database, caller.person)
    except StorageError as error:
        log.error("%s", error)
        await _require_erased(engine, caller, began)
    await privacy.record_withdrawals(database, engine.home)
    # The jobs stay in their queue, and the hourly upkeep clears the files.
    with suppress(StorageError):
        await engine.settle()
    try:
        await privacy.scrub(database)
    except StorageError as error:
        log.error("Erased data will be cleared from the files later. %s", error)
        return False
    return True


async def _require_erased(engine: Engine, caller: Caller, since: float) -> None:
    """A database can fail just after it has committed, so it is asked what happened."""
    try:
        erased_at = await withdrawals.latest(engine.database, caller.person.id, "erased")
    except StorageError:
        raise ConflictError(
            "I cannot reach my database, so I cannot confirm the erasure. Please erase again later."
        ) from None
    if erased_at < since:
        raise ConflictError(
            "Nothing was erased, because I cannot write to my database. Its disk may be full. "
            "Tell my owner, and erase again later."
        )


def _require_own_id(caller: Caller) -> None:
    # All of a group's anonymous admins share its id, so this would take the others' words too.
    if caller.person.is_chat and caller.person.id == caller.place.community:
        raise ForbiddenError("{why} To remove an anonymous line, use /forget.", why=_ANONYMOUS)
