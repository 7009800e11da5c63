"""Why a memory was recalled, in words."""

from emorag.core.emotion.vector import FEELING_NAMES, NEUTRAL, feeling_of
from emorag.core.memory.query import LATER, PINNED, RELATIONSHIP, Recollection
from emorag.core.text.language import Text, say

_REASONS = {
    PINNED: Text("Pinned"),
    RELATIONSHIP: Text("Behind how they feel about the player"),
    LATER: Text("Said later, on the subject of another"),
    "meaning": Text("Same subject"),
    "words": Text("Same words"),
    "neighbours": Text("Said near a match"),
    "speaker": Text("Said by the person asked about"),
    "date": Text("From the time asked about"),
}
# The cosine distance within which two sets of scores are one feeling.
_ALIKE = 0.05


def reason_for(each: Recollection) -> str:
    hit, felt = each.hit, feeling_of(each.stored.encoding.emotion)
    if hit.follows:
        return say("Said later, and may change #{memory}", memory=hit.follows)
    reasons = dict(_REASONS)
    if felt != NEUTRAL:
        reasons["emotion"] = Text("Same feeling ({emotion})", emotion=FEELING_NAMES[felt])
    if not hit.signals:
        close, both = say("Close in meaning"), felt != NEUTRAL and hit.emotion_distance <= _ALIKE
        return f"{close}. {reasons['emotion']}" if both else close
    parts = sorted((hit.signals.get(name, 0), str(words)) for name, words in reasons.items())[::-1]
    # A second reason is given if it counted for at least half as much as the first.
    given = [words for part, words in parts[:2] if 2 * part >= parts[0][0] > 0]
    return ". ".join(given) or say("The nearest that there was")
