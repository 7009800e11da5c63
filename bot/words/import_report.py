"""What people are told of an import, in a chat, on the command line and on the web."""

from dataclasses import dataclass

from emorag.core.importing.plan import Imported
from emorag.core.text.words import counted

NARROW = {"room": "in this channel, and those with the same audience", "story": "in this story"}


@dataclass(frozen=True)
class Controls:
    """How a front end lets a person give an id, undo, or choose a whole community."""

    id: str
    undo: str
    community: str


def import_summary(result: Imported, controls: Controls) -> list[str]:
    counts = f"{result.added} new"
    counts += f", {result.removed} removed" if result.removed else ""
    felt = sorted(result.spread.items(), key=lambda pair: -pair[1])
    spread = ", ".join(f"{emotion} {share:.0%}" for emotion, share in felt if share >= 0.005)
    lines = [
        result.dry_run and "This is a dry run, so nothing was changed. The result would be:",
        f"{result.name} ({result.id}): {counted(result.memories, 'memory')} ({counts}), "
        f"{counted(result.lore_entries, 'lore entry')}.",
        result.format and f"Read as {result.format}.",
        *consequences(result, controls),
        result.kept and f"Kept: {', '.join(result.kept)}.",
        result.unused and f"Not used: {'; '.join(result.unused)}.",
        result.faces and f"Faces: {', '.join(result.faces)}.",
        spread and f"Emotional spread: {spread}.",
        result.notes and f"Creator's notes: {result.notes}",
        *(f"Warning: {warning}" for warning in result.warnings),
    ]
    return [str(line) for line in lines if line]


def consequences(result: Imported, controls: Controls) -> list[str]:
    """What the import chose for the person, and how to choose otherwise."""
    if result.undone:
        back = "What the file replaced is back."
        return [back if result.replaced else "The file's memories and lore entries are taken out."]
    lines, again = [], "import the file again with"
    if result.replaced:
        with_id = controls.id.format(result.id)
        lines.append(
            f"It replaced the earlier card. To go back, {again} {with_id} {controls.undo}."
        )
    elif namesake := result.namesake:
        kept = f"Another character is {namesake}, so both are kept. This one is {result.id}."
        if namesake == result.id:
            kept = "The character has these texts already, so its pictures and settings are kept."
        lines.append(f"{kept} To replace {namesake}, {again} {controls.id.format(namesake)}.")
    if result.unshared:
        lines.append("No community sees this character. It is only in your own chats.")
    if where := NARROW.get(result.reach):
        lines.append(f"It is recalled only {where}. To share it, {again} {controls.community}.")
    elif result.reach == "private":
        lines.append("It is recalled only in your own chats.")
    elif result.reach == "community":
        lines.append("It is recalled throughout the community.")
    return lines
