"""Matches the name that was asked for to those in a source."""

from collections import Counter
from collections.abc import Iterable

import regex

from emorag.core.errors import InputError
from emorag.core.text.language import Text, some_of
from emorag.core.text.words import excerpt, first_mention, fold

_LISTED = 20
_SHARED_WORD = regex.compile(
    "mrs?|ms|miss|dr|doctor|sir|lady|lord|madam|captain|professor|king|queen|prince|princess|"
    "aunt|uncle|saint|st|the|of|and|van|von|de|der|del|la|le|da|di|jr|sr"
)


def name_parts(name: str) -> list[str]:
    """The name, and each part of it that is enough to know the person by."""
    words = regex.findall(r"\w[\w'’-]+", name)
    parts = [word for word in words if not _SHARED_WORD.fullmatch(fold(word))]
    # Han names have no spaces: the given name is the last two characters.
    if regex.fullmatch(r"\p{Han}{3,4}", name):
        parts += [name[-2:], name[:-2]] if len(name) == 4 else [name[-2:]]
    return list(dict.fromkeys([name, *parts]))


def mentions(text: str, names: Iterable[str]) -> bool:
    return first_mention(text, names) is not None


def choose(wanted: str | None, speakers: Iterable[str | None], name: str) -> str:
    """The source's spelling of `wanted`. Nobody need be named where there is only one."""
    spellings: dict[str, str] = {}
    for speaker, _ in Counter(filter(None, speakers)).most_common():
        spellings.setdefault(fold(speaker), speaker)
    known = list(spellings.values())
    if not known:
        raise InputError("{file} names no speakers.", file=name)
    if wanted is None:
        if len(known) > 1:
            raise InputError(
                "{file} has several speakers. Pick one with --speaker: {speakers}.",
                file=name,
                speakers=_listed(known),
            )
        return known[0]
    if fold(wanted) in spellings:
        return spellings[fold(wanted)]
    parts = name_parts(wanted)
    near = [one for one in known if mentions(one, [wanted])] or [
        one for one in known if fold(one) in map(fold, parts)
    ]
    if len(near) == 1:
        return near[0]
    typed = excerpt(wanted, 60)
    if near:
        raise InputError(
            "{file} has several speakers like {typed!r}. Pick one of: {speakers}.",
            file=name,
            typed=typed,
            speakers=_listed(near),
        )
    raise InputError(
        "{file} has no speaker {typed!r}. Pick one of: {speakers}.",
        file=name,
        typed=typed,
        speakers=_listed(known),
    )


def _listed(names: list[str]) -> Text:
    return some_of([excerpt(name, 40) for name in names], _LISTED)
