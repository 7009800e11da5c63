"""Words a turn's asides for the model."""

from collections.abc import Sequence

from emorag.core.chronicle.line import Aside


def setting(asides: Sequence[Aside], player: str) -> list[str]:
    """These stand at the start of the scene."""
    return [
        f"{player}'s app adds this about the scene: {aside.text}"
        for aside in asides
        if aside.kind == "context"
    ]


def quotes(asides: Sequence[Aside], player: str) -> list[str]:
    """These stand before the latest line."""
    shown = ("quote", "forward", "earlier")
    return [_quote(aside, player) for aside in asides if aside.kind in shown]


def _quote(aside: Aside, player: str) -> str:
    if aside.kind == "forward":
        return (
            f"{aside.speaker} wrote this message, which was forwarded here. It tells of its "
            f'writer, and not of whoever forwarded it: "{aside.text}"'
        )
    if aside.kind == "quote":
        return (
            f'{player} is responding to this earlier message from {aside.speaker}: "{aside.text}"'
        )
    return f"In {player}'s app, this came just before:\n{aside.text}"


def requests(asides: Sequence[Aside], replaced: str) -> list[str]:
    """These stand after it. `replaced` is the take that a hint is about."""
    asked = ("guidance", "hint", "topic", "joining")
    return [_request(aside, replaced) for aside in asides if aside.kind in asked]


def _request(aside: Aside, replaced: str) -> str:
    if aside.kind == "joining":
        return (
            "That was not said to you, but it touches something that you remember. Join in with a "
            "sentence or two."
        )
    if aside.kind == "topic":
        return (
            f"Nobody has spoken for a long while, and you write first. {aside.speaker} told you "
            f'earlier: "{aside.text}" Bring that up with {aside.speaker} in a sentence or two, in '
            "that language, as someone who has been wondering about it. You do not know what has "
            "happened since."
        )
    # The take itself is left out, because a model that sees it tends to write it again.
    size = f" Your last attempt was {len(replaced)} characters long." * (aside.kind == "hint")
    return (
        f'Out of character, {aside.speaker} asks this of your next reply: "{aside.text}"{size} '
        "Follow it as far as it concerns the story or the writing. Stay in character, and do not "
        "mention it."
    )
