"""Why a memory was recalled, in words."""

from emorag.core.emotion.vector import FEELING_NAMES, NEUTRAL, feeling_of
from emorag.core.memory.query import (
    CONTEXT,
    FIRST,
    LATER,
    ONE_WORD,
    PINNED,
    RELATIONSHIP,
    WHISPERED,
    Recollection,
)
from emorag.core.text.language import Text, say

# These are known from how the memory came to be in the prompt.
_KNOWN = {
    PINNED: Text("Pinned"),
    RELATIONSHIP: Text("Behind how they feel about the player"),
    WHISPERED: Text("One of the player's last whispers"),
    LATER: Text("Said later, and may change another"),
}
# These are given only if the hit has them among its grounds.
_CHECKED = {
    "meaning": Text("Same subject"),
    "words": Text("Same words"),
    ONE_WORD: Text("Shares a word"),
    CONTEXT: Text("On the subject of the lines before"),
    FIRST: Text("The earliest exchange"),
    "neighbours": Text("Said near a match"),
    "speaker": Text("Said by someone whom the question names"),
    "date": Text("From around the time asked about"),
}


def reason_for(each: Recollection) -> str:
    hit, felt = each.hit, feeling_of(each.stored.encoding.emotion)
    if hit.follows:
        return say("Said later, and may change #{memory}", memory=hit.follows)
    checked = dict(_CHECKED)
    if felt != NEUTRAL:
        checked["emotion"] = Text("Same feeling ({emotion})", emotion=FEELING_NAMES[felt])
    reasons = _KNOWN | {name: checked[name] for name in hit.grounds if name in checked}
    # The paper's strategies have no signals. They go by these two alone.
    counted = {"meaning": 2.0, "emotion": 1.0} if not hit.signals else dict(hit.signals)
    counted[ONE_WORD] = counted.get("words", 0)
    parts = sorted((counted.get(name, 0), str(words)) for name, words in reasons.items())[::-1]
    # A second reason is given if it counted for at least half as much as the first.
    given = [words for part, words in parts[:2] if 2 * part >= parts[0][0] > 0]
    return ". ".join(given) or say("The nearest that there was")
