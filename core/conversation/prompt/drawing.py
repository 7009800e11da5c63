"""What an image model is asked to draw. Some read only the first words, so the subject leads."""

from collections.abc import Sequence

from emorag.core.cast.character import Character
from emorag.core.cast.macros.expansion import Macros
from emorag.core.chronicle.line import Line
from emorag.core.text.words import excerpt

LINES = 4
_LINE, _LOOKS, _SETTING = 300, 900, 400
_NO_LETTERING = "Draw no text, captions or speech bubbles."


def portrait(character: Character, mood: str | None) -> str:
    looking = f", looking {mood}" if mood else ""
    looks = _from_card(character, character.profile.description, _LOOKS)
    return _joined(f"A portrait of {character.name}{looking}.", looks, _NO_LETTERING)


def scene(cast: Sequence[Character], note: str, latest: Sequence[Line]) -> str:
    first, share = cast[0], _LOOKS // len(cast)
    setting = _from_card(first, note or first.profile.scenario, _SETTING)
    return _joined(
        f"An illustration of a story's scene, with {', '.join(each.name for each in cast)}.",
        setting and f"The setting: {setting}",
        "What is happening:" if latest else "",
        *(f"{line.speaker}: {excerpt(line.text, _LINE)}" for line in latest),
        *(
            f"About {each.name}: {looks}"
            for each in cast
            if (looks := _from_card(each, each.profile.description, share))
        ),
        _NO_LETTERING,
    )


def _from_card(character: Character, text: str, length: int) -> str:
    return excerpt(Macros(character.profile, "the player").shown(text).for_people, length)


def _joined(*parts: str) -> str:
    return "\n".join(filter(None, parts))
