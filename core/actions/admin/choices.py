"""All of a place's settings as one form: what is set there, what is inherited, and saving them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from emorag.core.actions.admin import settings
from emorag.core.actions.caller import Caller, check_text, require_admin, require_member
from emorag.core.actions.cast import authored
from emorag.core.actions.forms import Edit, changes
from emorag.core.cast.character import EVERYWHERE
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError, InputError
from emorag.core.memory.ranking.strategies import strategy_named
from emorag.core.memory.scope import story_of
from emorag.core.models.pool import label
from emorag.core.places.place import WEB, Place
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
from emorag.core.storage.database import Reader
from emorag.core.storage.people import preferences
from emorag.core.storage.people.context import located
from emorag.core.text.clock import zone_named
from emorag.core.text.words import one_of

ON_OR_OFF = ("on", "off")
_BUDGETS = tuple(settings.BUDGETS.values())
_OF_A_CHARACTER = (OWN_MODEL, OWN_SAMPLING, OWN_VOICE)


@dataclass(frozen=True)
class Choice:
    """Each value is as a person would type it."""

    own: str
    """Empty if nothing is set in this very place."""
    inherited: str
    inherited_from: Literal["parent", "community", "story", "default"]
    exceptions: Mapping[str, str]
    """For the community's choice: the conversations that have their own, with its value."""


async def of_place(engine: Engine, caller: Caller) -> dict[str, Choice]:
    """By name. A caller who is in no channel gets those of the community."""
    await require_member(engine, caller)
    found = await _read_all(engine, engine.database, caller.place, await _ids(engine, caller))
    if not await authored.is_author_here(engine, caller):
        found.pop(NOTE, None)
    return found


async def save(
    engine: Engine, caller: Caller, edits: Mapping[str, Edit], story: int | None = None
) -> dict[str, str | None]:
    """Saves all that changed, or nothing, and returns it. An empty text means to inherit.

    `story` is the one that was running when the form was shown, or 0 if none was.
    """
    await require_admin(engine, caller)
    place, ids = caller.place, await _ids(engine, caller)
    if place.community == EVERYWHERE:
        raise InputError("Choose a community first. The defaults for all are the bot's settings.")

    async def changed(db: Reader) -> dict[str, str]:
        if story not in (None, (await located(db, place)).story or 0):
            raise ConflictError(
                "This channel has changed its story since you opened the page. "
                "Copy your text, and reload the page."
            )
        found = await _read_all(engine, db, place, ids)
        if not edits.keys() <= found.keys():
            raise InputError("That is not a setting of this place. Reload the page.")
        return changes({name: choice.own for name, choice in found.items()}, edits)

    typed, here = await changed(engine.database), await engine.settings_at(place)
    # One save can both allow adult characters and bring one in.
    if typed.get("adult"):
        here = replace(here, chosen={**here.chosen, "adult": typed["adult"]})
    values = {
        name: await _checked(engine, here, name, text) if text else None
        for name, text in typed.items()
    }
    async with engine.database.transaction() as tx:
        await tx.lock(place.community)
        await changed(tx)
        for name, value in values.items():
            await settings.store(tx, caller, name, value, _is_wide(place, name))
    if place.platform != WEB:
        await settings.enrol_if_inviting(engine, caller)
    return values


async def _ids(engine: Engine, caller: Caller) -> list[str]:
    return [each.id for each in await engine.characters.listings(caller.place.community)]


def _is_wide(place: Place, name: str) -> bool:
    always = name in _BUDGETS or name.startswith(_OF_A_CHARACTER)
    return always or place.platform == WEB


def _defaults(engine: Engine, place: Place, ids: Sequence[str]) -> dict[str, str]:
    """Its keys are all that can be set in the place."""
    usual = engine.defaults
    return {
        **{name: switch.values[0] for name, switch in SWITCHES.items()},
        **{CHARACTER: usual.character, STRATEGY: usual.strategy, MODEL: label(usual.model)},
        **{ZONE: "UTC", REAL_TIME: "on"},
        **dict.fromkeys(_BUDGETS, ""),
        **{start + each: "" for each in ids for start in _OF_A_CHARACTER},
        **({} if place.platform == WEB else {NOTE: ""}),
    }


async def _read_all(
    engine: Engine, db: Reader, place: Place, ids: Sequence[str]
) -> dict[str, Choice]:
    defaults, place = _defaults(engine, place, ids), await located(db, place)
    set_in: dict[str, dict[str, str]] = {name: {} for name in defaults}
    for row in await preferences.in_community(db, place.community, list(defaults)):
        if text := _as_typed(engine, ids, row["name"], row["value"]):
            set_in[row["name"]][row["place"]] = text
    return {name: _choice(place, name, set_in[name], usual) for name, usual in defaults.items()}


def _choice(place: Place, name: str, set_in: dict[str, str], default: str) -> Choice:
    if name not in preferences.OF_A_STORY:
        place = place.outside_story
    set_in = {at: text for at, text in set_in.items() if story_of(at) == place.story}
    chain = place.story_chain
    if _is_wide(place, name) or name == ZONE:
        return Choice(set_in.pop(chain[-1], ""), default, "default", set_in)
    own = set_in.get(chain[0], "")
    above = next((each for each in chain[1:] if each in set_in), None)
    if above is None:
        return Choice(own, default, "default", {})
    if place.story:
        return Choice(own, set_in[above], "story", {})
    return Choice(own, set_in[above], "community" if above == place.community else "parent", {})


def _as_typed(engine: Engine, ids: Sequence[str], name: str, value: str) -> str:
    """A model that is no longer offered, or a character that is gone, is no choice any more."""
    if settings.names_a_model(name) and value not in engine.defaults.offered_models:
        return ""
    if name == CHARACTER:
        return ",".join(each for each in value.split(",") if each in ids)
    return "" if name in _BUDGETS and value == "0" else settings.in_words(name, value)


async def _checked(engine: Engine, here: PlaceSettings, name: str, typed: str) -> str | None:
    """Returns the value as it is stored."""
    if name in SWITCHES:
        return SWITCHES[name].checked(typed)
    if settings.names_a_model(name):
        return settings.read_model(engine, typed)
    if name.startswith(OWN_SAMPLING):
        return settings.read_own_sampling(typed)
    if name.startswith(OWN_VOICE):
        return settings.read_voice(typed)
    if name in _BUDGETS:
        return str(settings.read_budget(typed))
    if name == CHARACTER:
        cast = [await here.named(each) for each in dict.fromkeys(typed.split(","))]
        return settings.read_cast(list({each.id: each for each in cast}.values()))
    if name == NOTE:
        await check_text(engine, typed, settings.MAX_NOTE_CHARACTERS)
        return typed
    if name == ZONE:
        return await zone_named(typed)
    return strategy_named(typed) if name == STRATEGY else one_of(typed, ON_OR_OFF)
