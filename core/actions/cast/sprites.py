"""Looking through a character's sprites and changing them, for one community."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from emorag.core.actions.audit import Did
from emorag.core.actions.caller import Caller
from emorag.core.actions.cast import profiles
from emorag.core.cast.expressions import FEELING_OF, PLAIN, STRENGTHS, label_for
from emorag.core.cast.sprites import with_sprite, without_sprite
from emorag.core.emotion.vector import EMOTIONS, NEUTRAL
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.media import pictures
from emorag.core.text.words import one_of

_STORED_PIXELS = 1024


@dataclass(frozen=True)
class Listed:
    label: str
    key: str
    strengths: Sequence[int] = ()
    """Those at which its feeling shows it. Another label may be preferred at all of them."""


@dataclass(frozen=True)
class Group:
    feeling: str | None
    """None for the sprites whose labels belong to no feeling."""
    sprites: Sequence[Listed]
    stand_in: Listed | None = None


async def by_feeling(engine: Engine, caller: Caller, typed: str) -> list[Group]:
    found = await engine.characters.sprites.of(await profiles.to_edit(engine, caller, typed))
    groups = []
    for feeling in (NEUTRAL, *EMOTIONS, None):
        shown = [label_for(feeling, strength, found) for strength in STRENGTHS] if feeling else []
        own = [
            Listed(label, each.key, [n for n, chosen in enumerate(shown) if chosen == label])
            for label, variants in found.items()
            if FEELING_OF.get(label) == feeling
            for each in variants
        ]
        own.sort(key=lambda each: (PLAIN not in each.strengths, not each.strengths))
        other = shown[PLAIN] if shown and not own else None
        groups.append(Group(feeling, own, Listed(other, found[other][0].key) if other else None))
    return groups


async def add(
    engine: Engine, caller: Caller, typed: str, label: str, file: bytes, replaces: str | None = None
) -> None:
    """Adds a variant, or puts it in the place of the one whose key is `replaces`."""
    edited = await profiles.to_edit(engine, caller, typed)
    label = label if replaces else one_of(label, FEELING_OF)
    drawn = await asyncio.to_thread(_redrawn, file)
    change = partial(with_sprite, label=label, picture=drawn, replaces=replaces)
    await profiles.change_files(engine, caller, edited, Did.EDITED_FACES, change)


async def remove(engine: Engine, caller: Caller, typed: str, label: str, key: str) -> None:
    edited = await profiles.to_edit(engine, caller, typed)
    change = partial(without_sprite, label=label, key=key)
    await profiles.change_files(engine, caller, edited, Did.EDITED_FACES, change)


def _redrawn(file: bytes) -> bytes:
    """Nothing else that the file held is kept."""
    try:
        return pictures.encoded(pictures.read(file, _STORED_PIXELS), "png")
    except InputError as error:
        raise InputError(
            "That picture cannot be used, because {cause}.", cause=error.words
        ) from None
