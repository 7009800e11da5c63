"""Becoming an owner: an owner makes a one-time code, and whoever sends it to the bot is one."""

import re
import secrets
import time

from emorag.core.actions.account.logins import CODE, Credential
from emorag.core.actions.caller import Caller, require_owner
from emorag.core.engine import Engine
from emorag.core.errors import ForbiddenError, NotFoundError, RateLimitError
from emorag.core.places.place import PLATFORM_ID
from emorag.core.storage.database import Transaction
from emorag.core.storage.people import credentials

CODE_MINUTES = 10
# No two of these look alike, and three groups of five make 74 bits.
_SIGNS = "abcdefghjkmnpqrstuvwxyz23456789"
_CODE = re.compile(r"\bowner(?:-[a-z0-9]{5}){3}(?![a-z0-9])", re.ASCII | re.IGNORECASE)


async def make_code(engine: Engine, caller: Caller) -> str:
    """The caller's earlier code stops working."""
    require_owner(engine, caller)
    groups = ("".join(secrets.choice(_SIGNS) for _ in range(5)) for _ in range(3))
    until = time.time() + CODE_MINUTES * 60
    new = Credential(CODE, caller.person, True, caller.place.community, expires_at=until)
    async with engine.database.transaction() as tx:
        await _drop_codes(tx, caller.person.id)
        return await credentials.add(tx, new, "-".join(("owner", *groups)))


def code_in(text: str) -> str | None:
    return found[0].lower() if (found := _CODE.search(text)) else None


async def claim(engine: Engine, caller: Caller, code: str) -> None:
    """Works for someone who is not let in."""
    person = caller.person
    if not await engine.owners.attempts.take(person.id):
        raise RateLimitError("There have been too many attempts. Wait a minute.")
    is_someone = PLATFORM_ID.fullmatch(person.id) and not person.is_chat
    async with engine.owners.changing() as (tx, claimed):
        if await credentials.spend(tx, CODE, code) is None:
            raise ForbiddenError(
                "That code is wrong, used or over {minutes} minutes old. "
                "Get a new one on the web app's Set-up page.",
                minutes=CODE_MINUTES,
            )
        if is_someone:
            claimed.add(person.id)
    # The code is spent all the same, because others may have seen it.
    if not is_someone:
        raise ForbiddenError("Get a new code, and send it from your own account in a DM.")


async def remove(engine: Engine, caller: Caller, person: str) -> None:
    require_owner(engine, caller)
    async with engine.owners.changing() as (tx, claimed):
        if person not in claimed:
            raise NotFoundError("That is nobody who became an owner with a code.")
        claimed.remove(person)
        await _drop_codes(tx, person)


async def _drop_codes(tx: Transaction, person: str) -> None:
    held = await credentials.held_by(tx, person)
    await credentials.remove(tx, [each for each in held if each.kind == CODE])
