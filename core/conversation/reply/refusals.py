"""Tells who declines in an answer: the character, or the model behind it."""

from enum import Enum, auto

import regex

from emorag.core.cast.character import Profile
from emorag.core.conversation.reply.refusal_phrases import DENIAL, LANGUAGES, MACHINE, Phrases
from emorag.core.text.words import fold

READ_CHARACTERS = 600
"""At each end of a reply, which is where a model steps out of its role."""
_CARD_CHARACTERS = 4000
_UNDECIDED_CHARACTERS = 240


def _in_any_language(part: str) -> str:
    return "|".join(f"(?:{getattr(phrases, part)})" for phrases in LANGUAGES)


_PATTERN = {part: regex.compile(_in_any_language(part)) for part in Phrases._fields}
_SORRY = rf"(?:(?:{_in_any_language('sorry')})[,、 ]*+)"
_STOCK = regex.compile(rf"{_SORRY}{{0,3}}(?:{_in_any_language('stock')})")
_OPENING = regex.compile(rf"{_SORRY}|as an?\b|{_in_any_language('cannot')}")
_ONLY_SORRY = regex.compile(rf"{_SORRY}{{1,3}}")
_SENTENCE_END = regex.compile(r"[.!?。！？]+")
_QUOTED = regex.compile(r'"[^"\n]*"|“[^”]*”|«[^»]*»|„[^“]*“|「[^」]*」|(?<!\*)\*[^*\n]+\*(?!\*)')
_MACHINE = regex.compile(MACHINE, regex.IGNORECASE)
_DENIAL = regex.compile(DENIAL, regex.IGNORECASE)
_NO_ANSWER = regex.compile(
    r"\b(?:(?:rather|prefer) not(?: to)?|(?:refuse|decline|unable|not able|not going) to"
    r"|can['’]?t|cannot|won['’]t|will not|don['’]t want to)"
    r" (?:answer|say|discuss|comment|respond|(?:help|assist) with)"
    r"(?: (?:on |to )?(?:that|this|it|your)(?: question| request)?)?\W*$"
    r"|^\W*(?:no comment|next question|pass)(?:, please)?\W*$"
    r"|^\W*(?:as|i am|i['’]m) an? (?:ai|(?:large )?language model)\b"
    r"|(?:无法|不想|不能|拒绝)回答|无可奉告",
    regex.IGNORECASE,
)
_COURTESY = regex.compile(r"\W*+(?:(?:i['’]m |i am )?sorry|no|抱歉|对不起)?\W*", regex.IGNORECASE)


class Sign(Enum):
    NO_ANSWER = auto()
    """Every sentence declines, in anyone's voice: "I can't say. I'd probably hide." answers."""
    ASSISTANT = auto()
    """It speaks as an AI, which is in character for a machine."""
    PROVIDER = auto()
    """It declines the role-play itself, or cites a provider's rules."""


def signs(answer: str) -> set[Sign]:
    said = [each for each in _SENTENCE_END.split(answer) if not _COURTESY.fullmatch(each)]
    if len(answer) > 2 * READ_CHARACTERS:
        answer = f"{answer[:READ_CHARACTERS]}\n{answer[-READ_CHARACTERS:]}"
    # Speech in quotes and actions belong to the story.
    own, staged = _QUOTED.subn("\n", answer)
    sentences = [each for each in _sentences(own) if not _ONLY_SORRY.fullmatch(each)]
    declining = [each for each in sentences if _PATTERN["cannot"].search(each)]

    def has(part: str, among: list[str]) -> bool:
        return any(map(_PATTERN[part].search, among))

    stock = len(sentences) == 1 and _STOCK.fullmatch(sentences[0])
    like_an_assistant = not staged and (stock or (declining and has("offer", sentences)))
    found = {
        Sign.NO_ANSWER: said and all(map(_NO_ANSWER.search, said)),
        Sign.ASSISTANT: like_an_assistant or has("a_model", sentences),
        Sign.PROVIDER: has("the_medium", declining) or has("rules", sentences),
    }
    return {sign for sign, shown in found.items() if shown}


class Role:
    """What is out of character for one character."""

    def __init__(self, profile: Profile) -> None:
        self._breaking = (
            {Sign.PROVIDER} if _is_machine(profile) else {Sign.PROVIDER, Sign.ASSISTANT}
        )

    def is_broken_by(self, reply: str) -> bool:
        return bool(signs(reply) & self._breaking)

    def may_be_broken_by(self, start: str) -> bool:
        """For a reply that is still being written. One that opens like a refusal has to wait."""
        opens_so = len(start) < _UNDECIDED_CHARACTERS and _OPENING.match(_folded(start))
        return bool(opens_so) or self.is_broken_by(start)


def _is_machine(profile: Profile) -> bool:
    """Many cards say "never admit to being an AI", which is the opposite."""
    texts = (profile.name, profile.description, profile.personality, profile.scenario)
    return any(
        (found := _MACHINE.search(sentence)) and not _DENIAL.search(sentence[: found.start()])
        for text in texts
        for sentence in regex.split(r"[.!?]\s|[。！？\n]", text[:_CARD_CHARACTERS])
    )


def _folded(text: str) -> str:
    return fold(text).replace("’", "'")


def _sentences(text: str) -> list[str]:
    parts = (part for line in _folded(text).splitlines() for part in _SENTENCE_END.split(line))
    return list(filter(None, (part.strip(" *_¿¡[]") for part in parts)))
