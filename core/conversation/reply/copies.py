"""Compares a reply with what its character has said before."""

from collections.abc import Iterable

import regex

from emorag.core.conversation.reply.loops import is_verse
from emorag.core.conversation.reply.wording import PHRASE_WORDS, Span, Wording, without_sentences
from emorag.core.removal.sentences import spans

# Anything shorter, such as "Yes." or "Good night, Mara.", is natural to say again.
_FEWEST_WORDS = 5
# After something new, a sentence must be this long to be taken for restating.
_FEWEST_WORDS_LATER = 8
_COPIED, _MAY_BE_COPIED = 0.7, 0.5
_PAUSE = regex.compile(r"[\s,，、;；:：…]*")


class Earlier:
    """Recent replies, and the take that is being replaced."""

    def __init__(self, replies: Iterable[str]) -> None:
        self._replies = [
            set(e.phrases()) for e in map(Wording, replies) if e.size() >= _FEWEST_WORDS
        ]

    def are_copied_by(self, reply: str) -> bool:
        wording = Wording(reply)
        return wording.size() >= _FEWEST_WORDS and self._share(wording) >= _COPIED

    def may_be_copied_by(self, start: str) -> bool:
        """For a reply that is still being written."""
        wording = Wording(start)
        if (count := len(wording.words)) >= PHRASE_WORDS:
            return self._share(wording) >= _MAY_BE_COPIED
        begun = (phrase[:count] for reply in self._replies for phrase in reply)
        return tuple(wording.words) in begun

    def _share(self, wording: Wording) -> float:
        return max(map(wording.share_in, self._replies), default=0)


class Continued:
    """The reply that a continuation goes on from."""

    def __init__(self, text: str) -> None:
        wording = Wording(text)
        self._phrases = set(wording.phrases())
        self._ending = wording.words[-PHRASE_WORDS:]
        self._sentences = {tuple(Wording(text[start:end]).words) for start, end in spans(text)}

    def without_restating(self, text: str) -> str:
        """It is empty if nothing is new, unless the text is short enough to say again."""
        if not self._ending or Wording(text).size() < _FEWEST_WORDS:
            return text
        lost: list[Span] = []
        opens, sings = True, is_verse(text)
        for start, end in spans(text):
            sentence = Wording(text[start:end])
            is_long = sentence.size() >= _FEWEST_WORDS
            if opens and (taken_up := self._taken_up(sentence)):
                # Quotes and asterisks that open the sentence stay with the rest of it.
                rest = text[start + taken_up :]
                marks = text[: start + sentence.starts[0]]
                text = marks + _PAUSE.sub("", rest, count=1)
                break
            is_old = tuple(sentence.words) in self._sentences or (
                is_long and sentence.share_in(self._phrases) >= _COPIED
            )
            if is_old and (opens or (sentence.size() >= _FEWEST_WORDS_LATER and not sings)):
                lost.append((start, end))
            elif sentence.words:
                opens = False
        return without_sentences(text, lost)

    def _taken_up(self, sentence: Wording) -> int:
        """Where a sentence that begins with the last words of the reply goes on with new ones."""
        known = [*sentence.found_in(self._phrases), False].index(False)
        goes_on = PHRASE_WORDS <= known < len(sentence.words) - 1
        is_ending = sentence.words[known - PHRASE_WORDS : known] == self._ending
        return sentence.ends[known - 1] if goes_on and is_ending else 0
