"""Looking through a community's characters, and making a second of one."""

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from emorag.core.actions.caller import Caller, check_size, is_admin, is_owner, require_admin
from emorag.core.actions.cast import authored, characters, files
from emorag.core.cast.assets import avatar_of
from emorag.core.cast.character import EVERYWHERE, Character
from emorag.core.cast.outline import Outline
from emorag.core.engine import Engine
from emorag.core.errors import ConflictError, ForbiddenError
from emorag.core.importing.exporter import export_card
from emorag.core.importing.formats import recognise
from emorag.core.importing.plan import Imported
from emorag.core.media import pictures
from emorag.core.storage.memory import characters as stored
from emorag.core.text.language import Text
from emorag.core.text.words import fold, one_of

ORDERS = {
    "name": Text("By name"),
    "played": Text("Last chatted with"),
    "newest": Text("Newest first"),
    "oldest": Text("Oldest first"),
    "lore": Text("Most lore"),
}
MAX_SEARCH_CHARACTERS = 200
_OFFERED_TAGS = 24
_PORTRAIT_PIXELS = 720


@dataclass(frozen=True)
class Tag:
    label: str
    count: int
    is_chosen: bool


@dataclass(frozen=True)
class Found:
    every: Sequence[Outline]
    """All that the caller may open, by name."""
    fitting: Sequence[Outline]
    tags: Sequence[Tag]
    """The chosen ones, and then the commonest among the characters that fit."""


async def browse(
    engine: Engine, caller: Caller, search: str = "", tags: Sequence[str] = (), order: str = "name"
) -> Found:
    """A character fits if it has all of the words and all of the tags."""
    check_size(" ".join((search, *tags)), MAX_SEARCH_CHARACTERS)
    listed = await characters.gallery(engine, caller)
    every = [each for each, plays in listed if plays]
    if len(every) < len(listed) and await is_admin(engine, caller):
        every = [each for each, _ in listed]
    fitting, chosen = every, {fold(tag): tag for tag in tags}
    for word in fold(search).split():
        fitting = [each for each in fitting if word in each.folded_text]
    for tag in chosen:
        fitting = [each for each in fitting if tag in each.folded_tags]
    if one_of(order, ORDERS) != "name":
        fitting = sorted(fitting, key=await _sort_key(engine, caller, order))
    return Found(every, fitting, _tags_of(fitting, chosen))


async def _sort_key(engine: Engine, caller: Caller, order: str) -> Callable[[Outline], int]:
    if order == "played":
        last = await stored.last_spoke(engine.database, caller.person.id)
        return lambda each: -last.get(each.key, 0)
    if order == "lore":
        return lambda each: -each.profile.lore_entries
    return lambda each: each.key if order == "oldest" else -each.key


def _tags_of(fitting: Sequence[Outline], chosen: Mapping[str, str]) -> list[Tag]:
    counts = Counter(tag for each in fitting for tag in each.folded_tags)
    others = [tag for tag, _ in counts.most_common(_OFFERED_TAGS) if tag not in chosen]

    def label(tag: str) -> str:
        spellings = (each.folded_tags[tag] for each in fitting if tag in each.folded_tags)
        return next(spellings, None) or chosen[tag]

    return [Tag(label(tag), counts[tag], tag in chosen) for tag in (*chosen, *others)]


async def portrait(engine: Engine, character: Character) -> bytes | None:
    """The whole picture as WebP, or None if the character has none that can be read."""
    db, whose = engine.database, (character.owner, character.id)
    path = avatar_of(character.profile.card, await stored.asset_paths(db, *whose))
    data = path and await stored.asset(db, *whose, path)
    return await asyncio.to_thread(pictures.as_webp, data, _PORTRAIT_PIXELS) if data else None


def may_duplicate(engine: Engine, caller: Caller, character: Character | Outline) -> bool:
    """For an admin. In a community, its other admins could read the duplicate too."""
    if character.profile.open or not (character.shared_canon or character.is_borrowed):
        return True
    is_theirs_alone = caller.place.private or caller.place.community == EVERYWHERE
    return is_theirs_alone and is_owner(engine, caller) and not character.is_borrowed


async def duplicate(engine: Engine, caller: Caller, character_id: str) -> Imported:
    """The new character has all that a card would carry, and none of anyone's chats."""
    await require_admin(engine, caller)
    character = await characters.to_show(engine, caller, character_id)
    if character.shared_canon and not is_owner(engine, caller):
        # The adult mark is the owner's, and a duplicate's could be taken off.
        await characters.find(engine, caller, character.id)
    await authored.require_profile(engine, caller, character)
    if not may_duplicate(engine, caller, await authored.original_of(engine, character)):
        raise ForbiddenError(
            "{character} is not marked open, and this community's admins could read a duplicate.",
            character=character.name,
        )
    card, _ = await export_card(engine.database, character, ".charx")
    material = await asyncio.to_thread(recognise.read_upload, card, f"{character.id}.charx")
    community = caller.place.community
    if material.profile and (character.owner != community or character.loan):
        # What is written into it from now on is not open until its new author says so.
        material.profile = material.profile.model_copy(update={"open": False})
    new_id = await engine.characters.free_id(community, re.sub(r"-\d+$", "", character.id))
    wanted = files.Wanted(new_id, everywhere=community == EVERYWHERE)
    plan = await files.plan_import(engine, caller, material, wanted)
    if plan.target.existing:
        raise ConflictError("Someone else has just changed this character. Try again.")
    return await files.apply(engine, caller, plan)
