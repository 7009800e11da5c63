"""Tells the model who else is in the scene, and what a narrator must leave to them."""

from collections.abc import Sequence

from emorag.core.cast.character import Character
from emorag.core.chronicle.line import Line

_MOST_PLAYERS = 12


def beside(character: Character, cast: Sequence[Character]) -> list[str]:
    others = [each for each in cast if each.key != character.key]
    present = ", ".join(each.name for each in others if not each.profile.narrator)
    return [
        present and f"Also present, speaking for themselves: {present}",
        *(
            f"{each.name} is the narrator, and no person in the scene. Its lines are what really "
            "happens, and what minor figures say. React to those events, never to the narrator."
            for each in others
            if each.profile.narrator
        ),
    ]


def left_to_them(character: Character, cast: Sequence[Character], window: Sequence[Line]) -> str:
    """It stands last, so it holds even for a narrator whose card replaces the instructions."""
    if not character.profile.narrator:
        return ""
    players = dict.fromkeys(e.speaker for e in reversed(window) if e.character_key is None)
    names = [*list(players)[:_MOST_PLAYERS], *(e.name for e in cast if not e.profile.narrator)]
    return (
        "Narrate what happens next, with the outcome of any new roll of dice. Do not write the "
        f"words, thoughts or choices of {', '.join(names) or 'the players'}."
    )
