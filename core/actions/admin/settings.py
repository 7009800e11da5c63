"""What admins choose for a channel or a community, and what has been spent."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from emorag.core.actions.audit import Did, audit
from emorag.core.actions.caller import Caller, check_text, require_admin, require_member
from emorag.core.actions.cast import authored
from emorag.core.cast.character import Character
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.memory.ranking.strategies import strategy_named
from emorag.core.models.pool import label
from emorag.core.models.sampling import read_sampling, sampling_in_words
from emorag.core.places.budget import COMMUNITY_BUDGET, PERSON_BUDGET, Limits
from emorag.core.places.place_settings import (
    CHARACTER,
    MODEL,
    NOTE,
    OWN_MODEL,
    OWN_SAMPLING,
    OWN_VOICE,
    REAL_TIME,
    STRATEGY,
    ZONE,
    PlaceSettings,
)
from emorag.core.places.switches import SWITCHES
from emorag.core.storage.database import Transaction
from emorag.core.storage.people import preferences, usage
from emorag.core.storage.people.context import located
from emorag.core.storage.people.usage import Spent
from emorag.core.storage.story import initiatives
from emorag.core.text.clock import zone_named
from emorag.core.text.words import one_of

DEFAULT = "default"
BUDGETS = {"person": PERSON_BUDGET, "community": COMMUNITY_BUDGET}
MAX_CAST = 6
MAX_NOTE_CHARACTERS = 1000
# Some servers look for a file of that name, so it must not lead out of their folder.
_VOICE = re.compile(r"(?!.*\.\.)\w[\w .,:/+()-]{0,99}")


async def current(engine: Engine, caller: Caller) -> PlaceSettings:
    """A scene note that the caller may not read is empty."""
    await require_member(engine, caller)
    here = await engine.settings_at(caller.place)
    if NOTE in here.chosen and not await authored.is_author_here(engine, caller):
        return replace(here, chosen={**here.chosen, NOTE: ""})
    return here


def offered_models(engine: Engine) -> dict[str, str]:
    """The models that admins may switch to, by the names that they see."""
    return {label(spec): spec for spec in engine.defaults.offered_models}


def read_model(engine: Engine, name: str) -> str | None:
    offered = offered_models(engine)
    return offered.get(one_of(name, (DEFAULT, *offered)))


def read_own_sampling(typed: str) -> str | None:
    chosen = {} if typed.lower() == DEFAULT else read_sampling(typed)
    return json.dumps(chosen) if chosen else None


def read_voice(typed: str) -> str | None:
    if not _VOICE.fullmatch(typed := typed.strip()):
        raise InputError("Give a voice's name as the speech server has it, or default.")
    return None if typed.lower() == DEFAULT else typed


def read_cast(cast: Sequence[Character]) -> str:
    if not 1 <= len(cast) <= MAX_CAST:
        raise InputError(f"A scene has from 1 to {MAX_CAST} characters.")
    return ",".join(each.id for each in cast)


def read_budget(typed: str) -> int:
    digits = re.sub(r"[,_ ]", "", typed)
    if not re.fullmatch(r"[0-9]{1,12}", digits):
        raise InputError("Give a whole number of tokens a day, or 0 for no limit of your own.")
    return int(digits)


async def set_switch(
    engine: Engine, caller: Caller, name: str, value: str, community_wide: bool = False
) -> str:
    """Returns the value in its usual spelling."""
    await require_admin(engine, caller)
    value = SWITCHES[one_of(name, SWITCHES)].checked(value)
    await _choose(engine, caller, name, value, community_wide)
    await enrol_if_inviting(engine, caller)
    return value


async def enrol_if_inviting(engine: Engine, caller: Caller) -> None:
    """Starts the wait for a silence now, and not only after the next turn."""
    if (await engine.settings_at(caller.place)).invites:
        async with engine.database.transaction() as tx:
            await initiatives.enrol(tx, caller.place)


async def set_model(
    engine: Engine, caller: Caller, name: str, community_wide: bool = False
) -> None:
    await require_admin(engine, caller)
    await _choose(engine, caller, MODEL, read_model(engine, name), community_wide)


async def set_own_model(engine: Engine, caller: Caller, character: Character, name: str) -> None:
    """For that character, in the whole community."""
    await require_admin(engine, caller)
    spec = read_model(engine, name)
    await _choose(engine, caller, OWN_MODEL + character.id, spec, community_wide=True)


async def set_sampling(engine: Engine, caller: Caller, character: Character, typed: str) -> None:
    """Replaces all of that character's sampling, in the whole community."""
    await require_admin(engine, caller)
    value = read_own_sampling(typed)
    await _choose(engine, caller, OWN_SAMPLING + character.id, value, community_wide=True)


async def set_voice(engine: Engine, caller: Caller, character: Character, typed: str) -> None:
    """For that character, in the whole community."""
    await require_admin(engine, caller)
    await _choose(engine, caller, OWN_VOICE + character.id, read_voice(typed), community_wide=True)


async def set_strategy(
    engine: Engine, caller: Caller, name: str, community_wide: bool = False
) -> str | None:
    """Returns the strategy's proper name, or None for the default."""
    await require_admin(engine, caller)
    strategy = None if name == DEFAULT else strategy_named(name)
    await _choose(engine, caller, STRATEGY, strategy, community_wide)
    return strategy


async def set_zone(
    engine: Engine, caller: Caller, typed: str, community_wide: bool = False
) -> None:
    """A community has one zone, and so has each separate story."""
    await require_admin(engine, caller)
    await _choose(engine, caller, ZONE, await zone_named(typed), community_wide)


async def set_real_time(
    engine: Engine, caller: Caller, on: bool, community_wide: bool = False
) -> None:
    await require_admin(engine, caller)
    await _choose(engine, caller, REAL_TIME, "on" if on else "off", community_wide)


async def change_cast(
    engine: Engine, caller: Caller, change: str, name: str, community_wide: bool = False
) -> Sequence[Character]:
    """`change` is switch, add or remove. Returns the characters who are then present."""
    await require_admin(engine, caller)
    one_of(change, ("switch", "add", "remove"))
    settings = await engine.settings_at(caller.place)
    named = await settings.named(name)
    cast = [] if change == "switch" else [c for c in await settings.cast() if c.id != named.id]
    if change != "remove":
        cast.append(named)
    await _choose(engine, caller, CHARACTER, read_cast(cast), community_wide)
    return cast


async def set_scene_note(engine: Engine, caller: Caller, note: str | None) -> None:
    await require_admin(engine, caller)
    if note:
        await check_text(engine, note, MAX_NOTE_CHARACTERS)
    await _choose(engine, caller, NOTE, note, community_wide=False)


async def set_budget(engine: Engine, caller: Caller, per: str, tokens: int) -> None:
    """`per` is person or community. With 0 tokens, only the operator's limit applies."""
    await require_admin(engine, caller)
    await _choose(engine, caller, BUDGETS[one_of(per, BUDGETS)], str(tokens), community_wide=True)


async def spending(engine: Engine, caller: Caller) -> tuple[Spent, Limits]:
    await require_member(engine, caller)
    community = caller.place.community
    spent = await usage.today(engine.database, community, caller.person.id)
    return spent, await engine.ledger.limits(community)


def names_a_model(name: str) -> bool:
    return name == MODEL or name.startswith(OWN_MODEL)


def in_words(name: str, value: str) -> str:
    """A stored value as a person would type it. A model's address is left out."""
    if name.startswith(OWN_SAMPLING):
        return sampling_in_words(json.loads(value))
    return label(value) if names_a_model(name) else value


async def store(
    tx: Transaction, caller: Caller, name: str, value: str | None, community_wide: bool
) -> None:
    """Writes and audits a value that has been checked. None goes back to what is inherited."""
    place = await located(tx, caller.place)
    in_story = bool(place.story) and name in preferences.OF_A_STORY
    if name == NOTE:
        at = place.story_chain[0]
        await preferences.put(tx, at, NOTE, value, place.community, caller.person.id)
        await audit(tx, caller, Did.SET_SCENE_NOTE)
        return
    wide = community_wide or name == ZONE
    chains = [place.story_chain] if in_story else []
    chains += [place.outside_story.chain] if community_wide or not in_story else []
    for chain in chains:
        # The admin must see a wide choice take effect, so nearer ones are cleared.
        for nearer in chain if wide else ():
            await preferences.put(tx, nearer, name, None)
        await preferences.put(tx, chain[-1 if wide else 0], name, value, place.community)
    shown: str | None = in_words(name, value) if value else DEFAULT
    if value and name.startswith(OWN_VOICE):
        # A voice's name is typed freely, and the trail holds no such text.
        shown = None
    reach = "story" if in_story and not community_wide else "community" if wide else "channel"
    await audit(tx, caller, Did.SET, name, value=shown, reach=reach)


async def _choose(
    engine: Engine, caller: Caller, name: str, value: str | None, community_wide: bool
) -> None:
    async with engine.database.transaction() as tx:
        await store(tx, caller, name, value, community_wide)
