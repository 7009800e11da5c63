"""The words and phrases by which a character may be called."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from itertools import combinations

import regex

from emorag.core.cast.character import ARTICLES, TITLES, Profile, name_words
from emorag.core.text.common_words import COMMON, commonness, spelling
from emorag.core.text.inflection import cases, pet_forms, possessive
from emorag.core.text.words import UNSPACED, tamed

# In a script without spaces each character counts as a word, so a name is a phrase of them.
_WORD = regex.compile(rf"([{UNSPACED}]|[\w--[{UNSPACED}_]]+)", regex.V1)
_UNSPACED_NAME = regex.compile(rf"[{UNSPACED}]{{2,}}")
_SURNAME_AND_TWO = regex.compile(r"\p{Han}{3}|\p{Hangul}{3}")
_HAN_NAME = regex.compile(r"\p{Han}{2,8}")
_OWNER_OR_NUMBER = regex.compile(r".*['’]s|\P{L}.*|.{1,2}")
_LINKS = frozenset(("of", "from", "and", "de", "van", "von"))
# These bound the work for each word of a message, and the size of the cache.
_LONGEST_PHRASE, _MOST_INFLECTED, _LONGEST_INFLECTED = 12, 24, 24
_SHORTEST_START = 4

Phrase = tuple[str, ...]


class Kind(Enum):
    CHOSEN = auto()
    """The name, the nickname or an alias."""
    FIRST_NAME = auto()
    SURNAME = auto()
    ROLE = auto()
    """Says what the character is, as `Nurse` does, and so may be said of others."""


@dataclass(frozen=True)
class NameForms:
    phrases: Mapping[Phrase, Kind]
    lengths: Mapping[str, set[int]]
    """Of the phrases that start with each word."""
    words: frozenset[str]
    inflected: Mapping[str, str]
    """The word of the name behind each inflected form."""
    wordless: tuple[str, ...]
    """Names with no letter or digit, such as an emoji."""
    short: frozenset[Phrase]
    """What friends may cut the name to."""


def whole_names(profile: Profile) -> list[Phrase]:
    """For finding a character by what an admin types."""
    return list(map(phrase, (profile.name, profile.nickname, *profile.aliases)))


def is_part_of(typed: Phrase, names: list[Phrase]) -> bool:
    """A part is any of a name's words, or the start of one."""
    if all(ARTICLES.fullmatch(word) or word in _LINKS for word in typed):
        return False
    return any(all(_starts_any(word, name) for word in typed) for name in names)


def _starts_any(word: str, name: Phrase) -> bool:
    return word in name or (len(word) >= _SHORTEST_START and any(w.startswith(word) for w in name))


def split(text: str) -> tuple[list[str], list[str]]:
    """Returns the words, and the gaps around them, of which there is one more."""
    pieces = _WORD.split(unicodedata.normalize("NFKC", tamed(text)))
    return pieces[1::2], pieces[::2]


def phrase(text: str) -> Phrase:
    return tuple(map(spelling, split(text)[0][:_LONGEST_PHRASE]))


def forms_of(profile: Profile) -> NameForms:
    return _forms(profile.name, profile.nickname, profile.aliases)


@lru_cache(maxsize=512)
def _forms(name: str, nickname: str, aliases: tuple[str, ...]) -> NameForms:
    chosen = [each.strip() for each in (name, nickname, *aliases) if each.strip()]
    phrases = {phrase(part): kind for part, kind in _parts(name)}
    for each in (" ".join(name_words(name)), *chosen):
        whole = phrase(each)
        if len(whole) > 1 and whole[0] == "the":
            phrases[whole] = Kind.CHOSEN
            phrases[whole[1:]] = Kind.CHOSEN if whole[2:] else Kind.ROLE
        elif len(whole) == 1 and TITLES.fullmatch(whole[0]):
            phrases[whole] = Kind.ROLE
        else:
            phrases[whole] = Kind.CHOSEN
    phrases.pop((), None)
    lengths: dict[str, set[int]] = {}
    for each_phrase in phrases:
        lengths.setdefault(each_phrase[0], set()).add(len(each_phrase))
    words = list(dict.fromkeys(word for each_phrase in phrases for word in each_phrase))
    inflected = {
        form: word
        for word in reversed(words[:_MOST_INFLECTED])
        if len(word) <= _LONGEST_INFLECTED
        for form in (*cases(word), possessive(word))
    }
    wordless = tuple(each for each in chosen if not phrase(each))
    singles = [each[0] for each in phrases if len(each) == 1][:_MOST_INFLECTED]
    short: set[Phrase] = {
        (form,) for word in singles for form in pet_forms(word[:_LONGEST_INFLECTED])
    }
    # Any piece of a Chinese name may stand for it, with a title or a pet word beside it.
    for run in _HAN_NAME.findall(name)[:2]:
        pieces = (run[at:end] for at, end in combinations(range(len(run) + 1), 2) if end > at + 1)
        short |= set(map(phrase, (run[0], run[-1], *pieces)))
    return NameForms(phrases, lengths, frozenset(words), inflected, wordless, frozenset(short))


def _parts(name: str) -> Iterator[tuple[str, Kind]]:
    words = name_words(name)
    keys = list(map(spelling, words))
    if len(words) == 1 and _SURNAME_AND_TWO.fullmatch(words[0]):
        yield words[0][1:], Kind.FIRST_NAME
    described, kind = False, Kind.FIRST_NAME
    for n, (word, key, level) in enumerate(zip(words, keys, commonness(keys, "en"), strict=True)):
        last = n == len(words) - 1 or keys[n + 1] in ("of", "from")
        if _UNSPACED_NAME.fullmatch(word):
            yield word, Kind.FIRST_NAME
        elif ARTICLES.fullmatch(key):
            described = described or n == 0 or key == "the"
        elif key in _LINKS or _OWNER_OR_NUMBER.fullmatch(word):
            pass
        elif TITLES.fullmatch(key):
            if last or key not in ("old", "young", "little", "big", "miss", "mrs"):
                yield word, Kind.ROLE
        elif described:
            if last:
                yield word, Kind.ROLE
        # In `School Nurse`, the first word only says which nurse.
        elif last or level < COMMON or not TITLES.fullmatch(keys[-1]) or keys[-1] == "king":
            yield word, kind
            kind = Kind.SURNAME
        # What follows is a place, as in `Anne of Green Gables`.
        if last:
            return
