"""Bringing characters and their memories in, and writing them out as cards."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from emorag.core.actions.admin import maintenance
from emorag.core.actions.audit import Did, audit
from emorag.core.actions.caller import (
    Caller,
    check_text,
    is_owner,
    require_admin,
    require_owner,
    require_player,
)
from emorag.core.actions.cast import authored, characters
from emorag.core.cast.character import EVERYWHERE, Character, id_from_name
from emorag.core.emotion.llm import LLM
from emorag.core.engine import Engine
from emorag.core.errors import InputError
from emorag.core.importing.bundled import install_bundled
from emorag.core.importing.exporter import export_card
from emorag.core.importing.formats import recognise
from emorag.core.importing.formats.cards import sprite_packs
from emorag.core.importing.material import Material
from emorag.core.importing.plan import Destination, Imported, Plan
from emorag.core.memory.memory import Memory
from emorag.core.memory.rerating import RERATE
from emorag.core.places.audiences import located
from emorag.core.progress import Progress, silent
from emorag.core.storage.database import Transaction
from emorag.core.storage.mail import jobs
from emorag.core.text.words import fold

# The most that Telegram hands to a bot.
MAX_UPLOAD_BYTES = 20 * 2**20
# About ten minutes of a small server's time. The command line has no such limit.
MAX_UPLOAD_CHARACTERS = 5_000_000
MAX_MEMORY_CHARACTERS = 8000
_MOST_CHOICES = 20


async def read_upload(
    engine: Engine,
    caller: Caller,
    name: str,
    size: int,
    download: Callable[[], Awaitable[bytes]],
    speaker: str | None = None,
) -> Material:
    """Downloads and reads a file, if the caller may import one of that size."""
    await require_admin(engine, caller)
    if size > MAX_UPLOAD_BYTES:
        raise InputError(
            f"That is over {MAX_UPLOAD_BYTES >> 20} MiB. The bot's owner can import it."
        )
    material = await asyncio.to_thread(recognise.read_upload, await download(), name, speaker)
    if sum(len(m.text) + len(m.reply or "") for m in material.memories) > MAX_UPLOAD_CHARACTERS:
        raise InputError(f"That is over {MAX_UPLOAD_CHARACTERS:,} characters. Send it in parts.")
    if profile := material.profile:
        # These reach the chat as they are. The rest reaches it only in replies, which are checked.
        shown = (profile.name, profile.description, profile.personality, profile.notes)
        await engine.moderate([text for text in (*shown, *profile.greetings) if text])
    return material


async def import_material(
    engine: Engine,
    caller: Caller,
    material: Material,
    new_id: str | None = None,
    into: str | None = None,
    *,
    everywhere: bool = False,
    community_wide: bool = False,
    dry_run: bool = False,
    undo: bool = False,
    progress: Progress = silent,
    rating_progress: Progress | None = None,
) -> Imported:
    """Imports for the caller's community, or for `everywhere`. A chat stays in their place.

    In a room or a story, any memories stay there unless they are wanted `community_wide`.
    `undo` takes back what the same file did. A dry run only says what would happen.

    With the `llm` rater, the model rates the new memories in the background. A caller that has no
    background worker gives `rating_progress`, and waits for the ratings instead.
    """
    await require_admin(engine, caller)
    if everywhere:
        require_owner(engine, caller)
    owner = EVERYWHERE if everywhere else caller.place.community
    if not undo:
        if (material.lorebook and not (into or new_id)) or (material.sprites and not into):
            raise InputError(await _whose(engine, caller, owner, material))
        if material.played and not material.memories[0].author:
            # Their own role-play would be stored as their words.
            await require_player(engine, caller)
    to = replace(await _here(engine, caller, community_wide), new_id=new_id, into=into, owner=owner)
    if dry_run:
        to = replace(to, stand_in=await _not_yet_installed(engine, material, to))
    elif caller.person.is_operator:
        await _install_what_it_needs(engine, material, new_id, into, owner)
    if everywhere and not to.stand_in and await _is_for_their_own(engine, caller, material, to):
        to = replace(to, owner=caller.place.community)
    plan = await (engine.importer.plan_revert if undo else engine.importer.plan)(material, to)
    plan = replace(plan, outcome=replace(plan.outcome, unshared=to.owner != owner))
    if dry_run:
        return replace(plan.outcome, dry_run=True)
    change = Did.UNDID_IMPORT if undo else Did.IMPORTED
    imported = await _apply(engine, caller, plan, change, progress, rating_progress)
    if (material.profile or material.book) and (
        warning := await characters.misfit(engine, caller, plan.target.profile)
    ):
        return replace(imported, warnings=[*imported.warnings, warning])
    return imported


async def add_memory(
    engine: Engine, caller: Caller, typed: str, text: str, community_wide: bool = False
) -> Imported:
    """Adds to a character's past, for this place or for the whole community."""
    await require_admin(engine, caller)
    await check_text(engine, text, MAX_MEMORY_CHARACTERS)
    to = replace(await _here(engine, caller, community_wide), into=typed)
    plan = await engine.importer.plan(Material(memories=[Memory(text)]), to)
    return await _apply(engine, caller, plan, Did.ADDED_MEMORY)


async def export(
    engine: Engine, caller: Caller, typed: str, suffix: str, most_bytes: int | None = None
) -> tuple[Character, bytes, list[str]]:
    """Returns the character, its card or sprite pack, and any warnings."""
    await require_admin(engine, caller)
    character = await characters.find(engine, caller, typed)
    if suffix.lower() != sprite_packs.SUFFIX:
        await authored.require_profile(engine, caller, character)
    data, warnings = await export_card(engine.database, character, suffix)
    if most_bytes and len(data) > most_bytes:
        raise InputError("That file is too large to send here. The bot's owner can export it.")
    async with engine.database.transaction() as tx:
        await audit(tx, caller, Did.EXPORTED, character.id)
    return character, data, warnings


async def _is_for_their_own(
    engine: Engine, caller: Caller, material: Material, to: Destination
) -> bool:
    """A character that a chat makes is named after it, so it stays where the chat does."""
    store = engine.characters
    if to.into:
        return await store.is_only_in(caller.place.community, to.into)
    wanted = fold(to.new_id or material.suggested_id)
    if not material.played or await store.with_id(EVERYWHERE, wanted):
        return False
    return bool(to.new_id or not (material.name and await store.called(EVERYWHERE, material.name)))


async def _whose(engine: Engine, caller: Caller, owner: str, material: Material) -> str:
    ids = [listing.id for listing in await engine.characters.listings(owner)]
    into, new = ("--into ", "--id ") if caller.person.is_operator else ("into=", "id=")
    more = "…" if len(ids) > _MOST_CHOICES else "."
    choices = f" Choose from: {', '.join(ids[:_MOST_CHOICES])}{more}" if ids else ""
    if material.sprites:
        return f"Whose sprite pack is this? Import it again with {into}ID.{choices}"
    return (
        f"Whose lorebook is this? Import it again with {into}ID, "
        f"or with {new}NEW to make it a character of its own.{choices}"
    )


async def _not_yet_installed(
    engine: Engine, material: Material, to: Destination
) -> Material | None:
    """Installing a bundled character needs the models, which a dry run does without."""
    wanted = fold((to.into or to.new_id or material.suggested_id).strip())
    for each in await characters.not_installed(engine, to.owner):
        names = each.profile.names if each.profile and (to.into or material.played) else ()
        if wanted in (each.suggested_id, *map(fold, names), *map(id_from_name, names)):
            return each
    return None


async def _install_what_it_needs(
    engine: Engine, material: Material, new_id: str | None, into: str | None, owner: str
) -> None:
    """The command line may run before the bot's first start, which installs the bundled ones."""
    if into:
        await characters.install_bundled(engine, into, owner)
    else:
        taken = None if material.played else [(new_id or material.suggested_id).lower()]
        await install_bundled(engine.database, engine.importer, only=taken)


async def _here(engine: Engine, caller: Caller, community_wide: bool) -> Destination:
    return Destination(
        owner=caller.place.community,
        place=await located(engine.database, caller.place),
        player=caller.person.id,
        by_bot_owner=is_owner(engine, caller),
        community_wide=community_wide,
    )


async def _apply(
    engine: Engine,
    caller: Caller,
    plan: Plan,
    change: Did,
    progress: Progress = silent,
    rating_progress: Progress | None = None,
) -> Imported:
    uses_model = engine.defaults.rater == LLM

    async def also(tx: Transaction, added: Sequence[int]) -> None:
        await audit(tx, caller, change, plan.target.id)
        if uses_model and rating_progress is None:
            await jobs.add(tx, RERATE, [f"{memory} {caller.person.id}" for memory in added])

    imported = await engine.importer.apply(plan, progress, also)
    engine.worker.wake()
    if uses_model and rating_progress:
        await maintenance.rate_with_model(engine, caller, imported.added_ids, rating_progress)
    return imported
