"""The characters that ship with the bot."""

import asyncio
import hashlib
import json
from collections.abc import Collection
from importlib import resources

from emorag.core.cast.assets import AVATAR, avatar_of
from emorag.core.cast.character import EVERYWHERE
from emorag.core.importing.formats.folder import PROFILE_FILE, read_folder
from emorag.core.importing.importer import Importer
from emorag.core.importing.material import Material
from emorag.core.importing.plan import Destination
from emorag.core.storage.database import Database
from emorag.core.storage.memory import characters


def read_bundled() -> dict[str, Material]:
    folders = resources.files("emorag.characters").iterdir()
    return {
        folder.name: read_folder(folder)
        for folder in sorted(folders, key=lambda folder: folder.name)
        if (folder / PROFILE_FILE).is_file()
    }


async def install_bundled(
    database: Database, importer: Importer, only: Collection[str] | None = None
) -> None:
    """Add or update them, except where the operator has imported over one."""
    installed = {r["id"]: r["bundle"] for r in await characters.available(database, EVERYWHERE)}
    for character_id, material in (await asyncio.to_thread(read_bundled)).items():
        profile = material.profile and material.profile.model_dump_json(exclude_defaults=True)
        content = repr((profile, [memory.spoken for memory in material.memories]))
        digest = hashlib.sha256(content.encode() + material.assets[AVATAR]).hexdigest()
        if only is not None and character_id not in only:
            continue
        if installed.get(character_id, "") not in (None, digest):
            plan = await importer.plan(material, Destination(character_id, bundle=digest))
            await importer.apply(plan)
        await _fill_in_portrait(database, character_id, material)


async def _fill_in_portrait(database: Database, character_id: str, material: Material) -> None:
    """One that was edited is no longer updated, but still gets the portrait if it has none."""
    name = material.profile.name if material.profile else ""
    for row in await characters.lacking_file(database, character_id, name, AVATAR):
        card = (await asyncio.to_thread(json.loads, row["profile"])).get("card", {})
        if not avatar_of(card, await characters.asset_paths(database, row["owner"], character_id)):
            async with database.transaction() as tx:
                await characters.add_file(tx, row["key"], AVATAR, material.assets[AVATAR])
