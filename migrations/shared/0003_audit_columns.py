"""Splits the audit trail's English into columns. `action` is left with the kind of change."""

import re
from datetime import datetime

_PERSON, _COUNT = r"(?:someone who was erased|(?P<person>.+))", r"(?P<value>\d+) memor(?:y|ies)"
_ID = r"(?P<subject>\S+)"
_SHAPES = {
    "set_scene_note": "changed a scene note",
    "let_in": "let in a chat or person",
    "shut_out": "shut out a chat or person",
    "promoted": f"manager: add {_PERSON}",
    "demoted": f"manager: remove {_PERSON}",
    "blocked": f"blocked: add {_PERSON}",
    "unblocked": f"blocked: remove {_PERSON}",
    "created": f"created {_ID}",
    "deleted": f"deleted {_ID}",
    "edited_picture": f"edited the picture of {_ID}",
    "edited_faces": f"edited the faces of {_ID}",
    "edited_lore": f"edited the lore of {_ID}",
    "edited": f"edited (?P<value>.+) of {_ID}",
    "exported": f"exported {_ID}",
    "imported": f"imported into {_ID}",
    "undid_import": f"undid an import into {_ID}",
    "added_memory": f"added a memory to {_ID}",
    "began_story": "began a story",
    "imported_story": "imported a story",
    "exported_story": f"exported story {_ID}",
    "archived_story": f"archived story {_ID}",
    "resumed_story": f"resumed story {_ID}",
    "deleted_story": f"deleted story {_ID}",
    "reset_scene": "reset the scene",
    "rewrote_reply": "rewrote a reply to another player",
    "pinned": f"/remember on {_COUNT}",
    "corrected": f"a correction on {_COUNT}",
    "forgot": f"/forget on {_COUNT}",
    "muted": f"muted {_COUNT}",
    "unmuted": f"unmuted {_COUNT}",
    "corrected_note": f"corrected a note on {_PERSON}",
    "deleted_note": f"deleted a note on {_PERSON}",
    "assessed": f"assessed {_ID}",
    "accepted_drift": f"accepted the drift of {_ID}",
    "unscheduled": "schedule: off",
    "scheduled": r"schedule: (?P<subject>.+), next on (?P<value>\w{3} \d\d \w{3} \d{4} at \S+ \S+)",
    "set": "(?P<subject>[^:]+): (?P<value>.*), for the (?P<reach>channel|story|community)",
    "other": "(?P<value>.*)",
}
_PATTERNS = {action: re.compile(shape, re.DOTALL) for action, shape in _SHAPES.items()}
_DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")


async def upgrade(tx):
    for column in ("subject", "person", "reach"):
        await tx.execute(f"ALTER TABLE audit ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
    await tx.execute("ALTER TABLE audit ADD COLUMN value TEXT")
    page, last = "SELECT id, action FROM audit WHERE id > $1 ORDER BY id LIMIT 1000", 0
    while rows := await tx.fetch(page, last):
        await tx.execute_many(
            "UPDATE audit SET action = $2, subject = $3, person = $4, value = $5, reach = $6"
            " WHERE id = $1",
            [(row["id"], *_columns(row["action"])) for row in rows],
        )
        last = rows[-1]["id"]
    await tx.execute("CREATE INDEX audit_by_person ON audit (person) WHERE person <> ''")


def _columns(words):
    matches = ((action, pattern.fullmatch(words)) for action, pattern in _PATTERNS.items())
    action, found = next((action, match.groupdict("")) for action, match in matches if match)
    subject, value = found.get("subject", ""), found.get("value")
    if action == "scheduled":
        when, _, zone = value.rpartition(" ")
        due = datetime.strptime(when, "%a %d %b %Y at %H:%M")  # noqa: DTZ007
        subject, value = _cron(subject, due), f"{due:%Y-%m-%dT%H:%M} {zone}"
    elif subject.startswith("voice of ") and value == "changed":
        value = None
    return action, subject, found.get("person", ""), value, found.get("reach", "")


def _cron(period, due):
    start = f"{due.minute} {due.hour}"
    if period.startswith("monthly on day "):
        return f"{start} {period.split()[-1]} * *"
    if period.startswith("weekly on "):
        days = period.removeprefix("weekly on ").split(", ")
        return f"{start} * * {','.join(str(_DAYS.index(day)) for day in days)}"
    return f"{start} * * *" if period == "daily" else period
