"""Where a message names someone.

A rare word that is someone's name means them wherever it stands. An ordinary word needs a sign
that it is meant as a name: a capital inside a sentence, a title, or the place of an address.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import regex

from emorag.core.cast.character import TITLES, Profile
from emorag.core.cast.name_forms import Kind, NameForms, forms_of, split
from emorag.core.text.common_words import (
    COMMON,
    EVERYDAY,
    KNOWN,
    RARE,
    commonness,
    language_of,
    spelling,
)
from emorag.core.text.inflection import possessive


def _set(words: str) -> frozenset[str]:
    return frozenset(map(spelling, words.split()))


_HAILS = _set("hey hi hello hiya yo oi dear hola hallo salut bonjour ciao привет эй здравствуй")
_COURTESIES = _set(
    "thanks thx sorry please bye goodbye goodnight morning evening night luck ok okay"
)
_DETERMINERS = _set("a an the my your his its our their some any every")
_PRONOUNS = _set("i you u he she it we they anyone anybody someone somebody everyone others")
_OBJECTS = _set("me him her us them this that these those there")
_QUESTION_WORDS = _set("what whats where when why how who")
_AUXILIARIES = _set("is are was were do does did can could would will should have has")
_MODALS = _set("will may can")
_TAKE_A_PERSON = _set("ask asked tell told thank meet met")
_MONTHS = _set("march april may june august")
_BEFORE_A_MONTH = _set("in since until last next early late")
_HONORIFICS = _set("mr mrs miss")

_INSIDE_A_NAME = regex.compile(r"[^\S\n]*+[-.'’·・_]?[^\S\n]*+")
_NEW_SENTENCE = regex.compile(r"""[\p{Sentence_Terminal}\n:"“«(\[—>]|[*_]\s|\p{So}""")
_PAUSE = regex.compile(r"[\p{Sentence_Terminal}\n,、;:~—–()\p{So}]|\s-")
_LINK = regex.compile(r"https?://\S++")
_KATAKANA = regex.compile(r"[\p{Katakana}ー]")
_LONGEST_PIECE = 3
_APOSTROPHES = ("'", "’")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    who: int
    """Their place in the cast."""
    kind: Kind
    inflected: bool


def mentions_in(message: "Message", cast: Sequence[Profile]) -> list[Mention]:
    """In the message's order."""
    forms = list(map(forms_of, cast))
    at: dict[int, list[Mention]] = {}
    for who, each in enumerate(forms):
        for mention in _mentions(message, each, who):
            at.setdefault(mention.start, []).append(mention)
    found: list[Mention] = []
    taken = 0
    for start in sorted(at):
        if start < taken:
            continue
        # One character's full name is no mention of another who shares a part of it.
        best = max(map(_rank, at[start]))
        for mention in at[start]:
            who = mention.who
            has_aliases = any(cast[who].aliases)
            if _rank(mention) == best and _is_a_name(message, mention, forms[who], has_aliases):
                found.append(mention)
        taken = best[0]
    return found


def guesses_in(message: "Message", cast: Sequence[Profile]) -> Iterator[Mention]:
    """Words that may be a name: `rook` in lower case, `Theo`, `Кузя`, or the `杜` of `杜老板`."""
    for who, profile in enumerate(cast):
        forms = forms_of(profile)
        for mention in _mentions(message, forms, who):
            if message.levels[mention.start] < COMMON:
                yield mention
        if message.vocabulary.isdisjoint(each[0] for each in forms.short):
            continue
        for at, length in product(range(message.size), range(1, _LONGEST_PIECE + 1)):
            if tuple(message.keys[at : at + length]) in forms.short and (
                message.levels[at] < COMMON or message.proper(at) or message.stands_alone(at)
            ):
                yield Mention(at, at + length, who, Kind.FIRST_NAME, inflected=False)


class Message:
    """Words by their position. One past either end is an empty word."""

    def __init__(self, text: str) -> None:
        words, self.gaps = split(_LINK.sub(" ", text))
        spellings = {word: spelling(word) for word in set(words)}
        self.size = len(words)
        self.words = [*words, ""]
        self.keys = [*(spellings[word] for word in words), ""]
        self.vocabulary = set(spellings.values())

    @cached_property
    def _language(self) -> tuple[str, bool]:
        return language_of(self.keys[:-1])

    @property
    def language(self) -> str:
        return self._language[0]

    @property
    def may_decline_latin_names(self) -> bool:
        """In a language that does not, `Anne` is someone else and no form of `Anna`."""
        return not self._language[1]

    @cached_property
    def levels(self) -> list[int]:
        return commonness(self.keys, self.language)

    def before(self, at: int) -> str:
        """The previous word, if only a space lies between."""
        return self.keys[at - 1] if at > 0 and self.gaps[at] == " " else ""

    def after(self, at: int) -> str:
        return self.keys[at + 1] if at < self.size and self.gaps[at + 1] == " " else ""

    def capitalised(self, at: int) -> bool:
        return self.words[at][:1].isupper() and not self.words[at].isupper()

    def proper(self, at: int) -> bool:
        """Whether the word has a capital that the start of a sentence does not explain."""
        return self.capitalised(at) and at > 0 and not _NEW_SENTENCE.search(self.gaps[at])

    def opens_clause(self, at: int) -> bool:
        gap = self.gaps[at]
        return at == 0 or bool(_PAUSE.search(gap) or _NEW_SENTENCE.search(gap))

    def closes_clause(self, at: int) -> bool:
        return at == self.size - 1 or bool(_PAUSE.search(self.gaps[at + 1]))

    def stands_alone(self, at: int) -> bool:
        return self.opens_clause(at) and self.closes_clause(at)

    def title_before(self, at: int) -> str:
        word = self.keys[at - 1] if at > 0 else ""
        shortened = self.gaps[at] in (".", ". ") and len(word) <= 4 and word not in ("man", "king")
        if not (self.gaps[at] == " " or shortened) or not TITLES.fullmatch(word):
            return ""
        # `I miss` is a verb, and `the doctor` needs no name after it.
        as_a_word = self.before(at - 1) in _DETERMINERS | _PRONOUNS or word in ("of", "and", "de")
        return "" if as_a_word else word


def _mentions(message: Message, forms: NameForms, who: int) -> Iterator[Mention]:
    bases = {key: key for key in message.vocabulary & forms.words}
    for key in (message.vocabulary & forms.inflected.keys()) - forms.words:
        base = forms.inflected[key]
        if not key.isascii() or key == possessive(base) or message.may_decline_latin_names:
            bases[key] = base
    if not bases:
        return
    named = [bases.get(key, "") for key in message.keys]
    for start, word in enumerate(named):
        for length in sorted(forms.lengths.get(word, ()), reverse=True):
            end = start + length
            kind = forms.phrases.get(tuple(named[start:end]))
            if kind and _holds_together(message, start, end):
                yield Mention(start, end, who, kind, named[start:end] != message.keys[start:end])
                break


def _holds_together(message: Message, start: int, end: int) -> bool:
    gaps, words = message.gaps, message.words
    # Katakana has no spaces either, but a run of it is one word.
    for edge in (start, end):
        if not gaps[edge] and _KATAKANA.match(words[edge]) and _KATAKANA.match(words[edge - 1]):
            return False
    return all(gap in " " or _INSIDE_A_NAME.fullmatch(gap) for gap in gaps[start + 1 : end])


def _rank(mention: Mention) -> tuple[int, bool, bool]:
    return mention.end, not mention.inflected, mention.kind is Kind.CHOSEN


def _is_a_name(message: Message, mention: Mention, forms: NameForms, has_aliases: bool) -> bool:
    at, kind = mention.start, mention.kind
    word, before = message.words[at], message.before(at)
    if mention.end > at + 1:
        return before not in ("a", "an") or message.language != "en" or not word.islower()
    if message.gaps[at].endswith("@") or not (word.isascii() or word.lower() != word.upper()):
        return True
    # The `t` of `don't` and the `don` before it are no names.
    if _in_contraction(message, at):
        return False
    title = message.title_before(at)
    if kind is not Kind.CHOSEN and _someone_else(message, at, title, forms, kind):
        return False
    level = _level(message, mention, forms)
    if kind is Kind.ROLE:
        named_too = message.after(at) and message.proper(at + 1)
        return not named_too and (message.proper(at) or _addressed(message, at, level))
    if title and (level < EVERYDAY or message.capitalised(at)):
        return True
    # Whoever lists aliases has chosen them, so other parts of the name need a plain address.
    if has_aliases and kind is not Kind.CHOSEN:
        return _addressed(message, at, level)
    if kind is not Kind.CHOSEN and message.keys[at] in _QUESTION_WORDS:
        return message.proper(at)
    if level < COMMON:
        a_thing = before in _DETERMINERS and message.language == "en" and word.islower()
        return not a_thing or (level == RARE and kind is Kind.CHOSEN)
    if mention.inflected and message.language == "en" and not message.may_decline_latin_names:
        return message.proper(at)
    return _addressed(message, at, level) or _spoken_of(message, at, level)


def _level(message: Message, mention: Mention, forms: NameForms) -> int:
    key, level = message.keys[mention.start], message.levels[mention.start]
    if len(key) == 1:
        return EVERYDAY
    if mention.inflected and key.isascii():
        # `Roses` is as ordinary as `rose`.
        level = max(level, *commonness([forms.inflected[key]], message.language))
    # People are seldom called by a bare surname, so the word more often means the thing.
    return COMMON if level == KNOWN and mention.kind is Kind.SURNAME else level


def _in_contraction(message: Message, at: int) -> bool:
    ending = message.gaps[at] in _APOSTROPHES and at > 0 and len(message.keys[at]) < 3
    return ending or (message.gaps[at + 1] in _APOSTROPHES and message.keys[at + 1] == "t")


def _someone_else(message: Message, at: int, title: str, forms: NameForms, kind: Kind) -> bool:
    """`Mrs Crane` is not Mr Crane, and `Ichabod Crane` is not Edith."""
    own = forms.words & _HONORIFICS
    if own and title in _HONORIFICS - own:
        return True
    if kind is not Kind.SURNAME or title or not message.before(at):
        return False
    first = at - 1
    if message.keys[first] in forms.words or message.levels[first] >= COMMON:
        return False
    # A sentence may open with a short exclamation, as in `Hmm Holmes`.
    opening = message.capitalised(first) and len(message.keys[first]) > 4
    english = message.language == "en" and message.levels[at + 1] == EVERYDAY
    return english and (message.proper(first) or opening)


def _addressed(message: Message, at: int, level: int) -> bool:
    before, after = message.before(at), message.after(at)
    greeted = before in _HAILS or before in _COURTESIES
    thanked = before == "you" and message.before(at - 1) in ("thank", "love")
    if not (message.opens_clause(at) or greeted or thanked):
        return False
    if message.closes_clause(at):
        return True
    # With no comma, a whole question or request must follow the name.
    then = message.after(at + 1) if after else ""
    if after in _QUESTION_WORDS or after in ("please", "pls"):
        return True
    if after in _AUXILIARIES and then in ("you", "u", "i", "we"):
        return True
    if level < EVERYDAY:
        return before in _HAILS or after in ("i", "you", "come", "help", "look")
    subject = after in _PRONOUNS or after in _DETERMINERS or after in _OBJECTS
    return (before in _HAILS and not subject) or (after, then) == ("come", "here")


def _spoken_of(message: Message, at: int, level: int) -> bool:
    key, before, after = message.keys[at], message.before(at), message.after(at)
    if key in _MONTHS and (before in _BEFORE_A_MONTH or before.isdigit() or after[:1].isdigit()):
        return False
    # `Will Smith` is another person, and `Will Edith come?` a question.
    if after and message.proper(at + 1) and message.language == "en":
        return False
    if key in _MODALS and after in _PRONOUNS and before not in _TAKE_A_PERSON:
        return False
    if message.proper(at):
        return before not in ("a", "an") or message.language != "en"
    if before in _DETERMINERS:
        return False
    if message.gaps[at + 1] in _APOSTROPHES and message.keys[at + 1]:
        return True
    earlier = message.before(at - 1)
    if before in _TAKE_A_PERSON or (before in ("to", "with") and earlier in ("talk", "speak")):
        return True
    if before in ("think", "guess", "if", "but") and after in ("is", "was", "has"):
        return True
    if message.opens_clause(at):
        if after in ("is", "was", "has", "said", "says", "and"):
            return True
        a_verb = after in _DETERMINERS or after in _OBJECTS or after in _PRONOUNS
        acts = after.endswith(("s", "ed")) and message.language == "en"
        return message.capitalised(at) and not a_verb and (level < EVERYDAY or acts)
    asked = message.gaps[at + 1].startswith("?") and before not in _PRONOUNS
    sought = before in ("is", "s") and message.keys[at - 2] in _QUESTION_WORDS
    return (asked and level < EVERYDAY) or (sought and message.closes_clause(at))
