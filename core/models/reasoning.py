"""Tells reasoning from an answer when no mark does.

Some templates open the reasoning for the model, so it looks like the answer until it closes.
"""

import re

from emorag.core.models.server.adaptations import Adaptations
from emorag.core.models.template_marks import Answer, find_answer

_NAMED_A_THINKER = re.compile(r"\br1\b|qwq|think", re.IGNORECASE)
_ABOUT_THE_TASK = re.compile(
    r"\bthe user\b(?! of)|\b(?:stay|staying|remain|respond|reply|answer) in character\b"
    r"|\bsystem (?:prompt|message)\b|\b(?:thinking|thought) process:|\brole-?play(?:ing)? as\b"
    r"|\b(?:I|we) (?:need to|should|must) (?:respond|reply|answer|craft|write) (?:as|in|a)\b"
    r"|用户|ユーザー|пользовател",
    re.IGNORECASE,
)
_PLANNING = re.compile(
    r"(?:okay|ok|alright|hmm+|so|first),? (?:so|let me|let's|I need|I should)\b"
    r"|let(?: me|'s) (?:think|analy[sz]e|break)|we need to",
    re.IGNORECASE,
)
_MUSING = re.compile(
    r"(?:okay|ok|alright|hmm+|so|first|let|I need|we need|thinking|analysis|the(?: u\w*)?$"
    r"|嗯|好的|首先)(?![a-z])",
    re.IGNORECASE,
)
_OPENING_CHARACTERS = 300
_UNOPENED, _PLAIN, _UNKNOWN = "unopened", "plain", "unknown"
_HABIT = "habit"


class ReasoningFilter:
    def __init__(self, model_name: str) -> None:
        self._name = model_name
        self._seen: Adaptations[str] = Adaptations()

    @property
    def knows_the_model(self) -> bool:
        return self._habit != _UNKNOWN

    @property
    def _habit(self) -> str:
        return self._seen.get(
            _HABIT, _UNOPENED if _NAMED_A_THINKER.search(self._name) else _UNKNOWN
        )

    def observe(self, answer: Answer, cut: bool) -> None:
        """Learns from an answer. One that was cut short of any mark shows nothing."""
        if answer.unopened:
            notice = f"{self._name} reasons without an opening mark, so previews wait for the end."
            self._seen.keep(_HABIT, _UNOPENED, notice)
        elif answer.text and (answer.reasoned or not cut):
            self.trust()

    def trust(self) -> None:
        """Some models reason only now and then, so a plain answer does not outweigh a sighting."""
        if self._seen.get(_HABIT, _UNKNOWN) != _UNOPENED:
            self._seen.keep(_HABIT, _PLAIN)

    def suspects(self, unfinished: Answer) -> bool:
        if unfinished.reasoned or unfinished.ended:
            return False
        opening = unfinished.text[:_OPENING_CHARACTERS]
        if not self.knows_the_model and _PLANNING.match(opening):
            return True
        return self._habit == _UNOPENED or bool(_ABOUT_THE_TASK.search(opening))

    def showable(self, content: str, reasoned_apart: bool = False) -> str:
        """What a preview may show. Holding back costs little, so a slight doubt is enough."""
        answer = find_answer(content, unfinished=True)
        if reasoned_apart or answer.reasoned:
            return answer.text
        # The first few letters are too few to judge by.
        musing = not self.knows_the_model and (len(answer.text) < 10 or _MUSING.match(answer.text))
        return "" if musing or self.suspects(answer) else answer.text
