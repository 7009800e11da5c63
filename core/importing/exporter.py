"""Writes a character as a card. It reads canon alone, and no chat is ever canon."""

import asyncio

from emorag.core.cast.character import Character
from emorag.core.cast.sprites import sprites_of
from emorag.core.cast.store import whole_profile
from emorag.core.importing.fingerprints import is_corrected
from emorag.core.importing.formats.cards import sprite_packs
from emorag.core.importing.formats.cards.writing import write_card
from emorag.core.importing.material import Marks
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import CANON
from emorag.core.storage.database import Reader
from emorag.core.storage.memory import characters, memories
from emorag.core.text.language import Text


async def export_card(db: Reader, character: Character, suffix: str) -> tuple[bytes, list[Text]]:
    """The file's bytes, and warnings. A ZIP is a sprite pack."""
    assets = await characters.assets(db, character.owner, character.id)
    profile = await whole_profile(db, character)
    if suffix.lower() == sprite_packs.SUFFIX:
        sprites = await asyncio.to_thread(sprites_of, profile, assets)
        return await asyncio.to_thread(sprite_packs.write_pack, sprites, profile.name), []
    ids = await memories.changed_ids(db, character.key, CANON)
    canon = list((await memories.visible(db, ids, [CANON])).values())
    marks = await asyncio.to_thread(lambda: dict(enumerate(map(_marks_of, canon))))
    plain = [stored.memory for stored in canon]
    return await asyncio.to_thread(write_card, profile, assets, plain, suffix, marks)


def _marks_of(stored: StoredMemory) -> Marks:
    encoding, memory = stored.encoding, stored.memory
    return Marks(
        pinned=stored.pinned_for == memories.EVERYONE,
        emotion=tuple(encoding.emotion.tolist()) if encoding.rater == memories.BY_HAND else (),
        corrects=memory.digest if is_corrected(memory) else None,
    )
