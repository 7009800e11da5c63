"""The names of scopes: who may remember what."""

CANON = "canon"
STORY = "/story:"
WHISPERS = "/whispers"


def community_scope(community: str) -> str:
    return f"community:{community}"


def community_of(scope: str) -> str:
    return scope.partition(":")[2].partition("/")[0]


def story_of(key: str) -> int | None:
    """The story that a scope, or a place in a chain, belongs to."""
    _, in_story, number = key.rpartition(STORY)
    return int(number) if in_story and number.isdecimal() else None


def whispers_in(scope: str) -> str:
    """What is whispered there has a scope of its own, so that no read finds it without asking."""
    outer, in_story, number = scope.partition(STORY)
    return f"{outer}{WHISPERS}{in_story}{number}"


def is_whispered(scope: str) -> bool:
    return scope.partition(STORY)[0].endswith(WHISPERS)


def part(scope: str, author: str | None) -> str:
    """Names one author's memories in a scope, or with None, those that no player formed.

    Only a bank reads parts. No row is stored under one, so any other query finds nothing in it.
    """
    return f"{scope}\t{author or ''}"


def whole(scope: str) -> tuple[str, str | None]:
    """The stored scope, and for a part its author, which is empty for nobody."""
    stored, is_part, author = scope.partition("\t")
    return stored, author if is_part else None
