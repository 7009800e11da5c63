"""Tells what a community wrote in its copy of a shared character from what came with the copy."""

from emorag.core.cast import card_fields
from emorag.core.cast.character import Profile
from emorag.core.cast.lore.book import Json, objects

FOR_PEOPLE = ("name", "nickname", "language", "adult", "narrator", "notes", "tags")
"""The fields that anyone may read."""


def for_people(profile: Profile) -> dict[str, object]:
    return {name: getattr(profile, name) for name in FOR_PEOPLE}


def own_part(copy: Profile, copied: Profile) -> Profile:
    """`copied` is the shared profile as it was when the copy was made."""
    own = {name: value for name, value in copy if value != getattr(copied, name)}
    own |= {
        "alternate_greetings": [e for e in copy.alternate_greetings if e not in copied.greetings],
        "open": copy.open,
        "card": _own_card(copy.card, copied.card),
    }
    if copied.lorebook:
        # By content alone, because merging two books can renumber their entries.
        theirs = {str(each.get("content")) for each in objects(copied.lorebook.get("entries"))}
        entries = objects((copy.lorebook or {}).get("entries"))
        own["lorebook"] = {"entries": [e for e in entries if str(e.get("content")) not in theirs]}
    return Profile.model_validate(own | for_people(copy))


def _own_card(copy: Json, copied: Json) -> Json:
    ours, theirs = card_fields.texts_of(copy), card_fields.texts_of(copied)
    kept = {
        name: text
        for name, text in ours.items()
        if text != theirs[name] or (text and name in card_fields.FOR_PEOPLE)
    }
    return card_fields.with_texts({}, kept)
