"""Which memories are worth speaking up about. Deciding takes no chat model."""

from collections.abc import Sequence

import numpy as np

from emorag.core.emotion.vector import intensities
from emorag.core.memory.encoder import Encoder
from emorag.core.memory.index.terms import question_share, word_count
from emorag.core.memory.query import Recollection

# The embedder is multilingual, so these stand for their like in any language.
_STILL_OPEN = (
    "I have an important appointment tomorrow.",
    "I am worried about what will happen next week.",
    "Someone I love is ill.",
    "I am going to try something new soon.",
    "I had a quarrel with someone close to me.",
)
_FEWEST_WORDS, _WORTH_RAISING, _FEELING_SHARE = 4, 0.28, 0.15
_FEWEST_TO_JOIN, _STRONG_FEELING = 5, 4.0
# Cosines. The lower one will do if the two also share a rare word, which gives such a match.
_SAME_SUBJECT, _NEAR_SUBJECT, _WITH_A_RARE_WORD = 0.6, 0.45, 8


async def most_worth_raising(encoder: Encoder, said: Sequence[str]) -> int | None:
    """Picks the line that a friend would ask about later: a plan, a worry or a piece of news."""
    told = [
        number
        for number, text in enumerate(said)
        if word_count(text) >= _FEWEST_WORDS and question_share(text) < 1
    ]
    if not told:
        return None
    examples = await encoder.embedder.embed(_STILL_OPEN)
    scores = [
        float(np.max(examples @ each.semantic) + _FEELING_SHARE * intensities(each.emotion).max())
        for each in await encoder.texts([said[number] for number in told])
    ]
    return told[int(np.argmax(scores))] if max(scores) >= _WORTH_RAISING else None


def pull(text: str, recalled: Sequence[Recollection]) -> float:
    """How plainly the text touches a memory that is pinned or strongly felt. 0 if it does not."""
    if word_count(text) < _FEWEST_TO_JOIN:
        return 0
    best = 0.0
    for stored, hit in ((each.stored, each.hit) for each in recalled):
        cosine = 1 - hit.semantic_distance**2 / 2
        enough = _NEAR_SUBJECT if hit.subject >= _WITH_A_RARE_WORD else _SAME_SUBJECT
        if cosine >= enough and (
            stored.pinned_for or stored.encoding.emotion.max() >= _STRONG_FEELING
        ):
            best = max(best, cosine)
    return best
