"""Why a memory was recalled, in words."""

from emorag.core.emotion.vector import EMOTIONS, NOTICEABLE
from emorag.core.memory.query import LATER, PINNED, RELATIONSHIP, Recollection

_REASONS = {
    PINNED: "Pinned",
    RELATIONSHIP: "Behind how they feel about the player",
    LATER: "Said later, on the subject of another",
    "meaning": "Same subject",
    "words": "Same words",
    "neighbours": "Said near a match",
    "speaker": "Said by the person asked about",
    "date": "From the time asked about",
}
# The cosine distance within which two sets of scores are one feeling.
_ALIKE = 0.05


def reason_for(each: Recollection) -> str:
    hit, felt = each.hit, each.stored.encoding.emotion
    if hit.follows:
        return f"Said later, and may change #{hit.follows}"
    feeling = f"Same feeling ({EMOTIONS[felt.argmax()]})" if felt.max() >= NOTICEABLE else None
    if not hit.signals:
        both = feeling and hit.emotion_distance <= _ALIKE
        return f"Close in meaning. {feeling}" if both else "Close in meaning"
    reasons = _REASONS | ({"emotion": feeling} if feeling else {})
    parts = sorted(((hit.signals.get(name, 0), words) for name, words in reasons.items()))[::-1]
    # A second reason is given if it counted for at least half as much as the first.
    return ". ".join(words for part, words in parts[:2] if 2 * part >= parts[0][0] > 0) or (
        "The nearest that there was"
    )
