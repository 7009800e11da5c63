"""Gives typed words and a platform's parsed options the same shape."""

import re
from collections.abc import Mapping, Sequence

from emorag.bot.commands.spec import CommandSpec, Option
from emorag.core.errors import InputError
from emorag.core.text.language import Text
from emorag.core.text.words import one_of

WHERE = Option("where", Text("This channel (default) or all"), choices=("channel", "community"))


def bind(spec: CommandSpec, arguments: Mapping[str, str] | str) -> dict[str, str]:
    options = [option for option in spec.options if not option.attachment]
    given = _from_text(spec, options, arguments) if isinstance(arguments, str) else arguments
    bound = {}
    for option in options:
        value = given.get(option.name, "").replace("\0", "").strip()
        if value:
            bound[option.name] = value.lower() if value.lower() in option.choices else value
        elif option.required:
            raise InputError("Usage: {usage}", usage=spec.usage)
    return bound


def _from_text(spec: CommandSpec, options: Sequence[Option], text: str) -> dict[str, str]:
    """A word for each option in turn. The last free-text option takes all that is left."""
    rest = text.strip()
    given: dict[str, str] = {}
    if named := [option.name for option in options if option.named]:
        rest, *pairs = re.split(rf"(?:^|\s+)({'|'.join(named)})=", rest)
        given = dict(zip(pairs[::2], pairs[1::2], strict=True))
    options = [option for option in options if not option.named]
    free = [option for option in options if not option.choices]
    for index, option in enumerate(options):
        if not rest:
            break
        word, *after = rest.split(maxsplit=1)
        if option.phrase or (free and option is free[-1]):
            for later in reversed(options[index + 1 :]):
                *before, last = rest.rsplit(maxsplit=1) or [""]
                if (before or not option.required) and last.lower() in later.choices:
                    given[later.name], rest = last, "".join(before)
            given[option.name], rest = rest, ""
        # A word that is none of an optional list's choices is meant for a later option.
        elif word.lower() in option.choices or not option.choices or option.required or not free:
            given[option.name], rest = word, "".join(after)
    if rest and spec.options:
        raise InputError("Usage: {usage}", usage=spec.usage)
    return given


def next_option(spec: CommandSpec, text: str) -> Option | None:
    """The one that a word typed after that text would be for."""
    options = [option for option in spec.options if not (option.attachment or option.named)]
    try:
        given = _from_text(spec, options, text)
    except InputError:
        return None
    last = max((at for at, option in enumerate(options) if option.name in given), default=-1)
    return next(iter(options[last + 1 :]), None)


def numbers(typed: str) -> list[int]:
    """Memories' numbers, as in `#12, 15`."""
    words = re.findall(r"[^\s,#]+", typed)
    if not all(re.fullmatch(r"[0-9]{1,15}", word) for word in words):
        raise InputError("Give memories by their numbers, such as 12 15.")
    return list(map(int, words))


def whole_number(typed: str) -> int:
    """Anything else gives 0, which is no page's or memory's number."""
    return int(typed) if re.fullmatch(r"[0-9]{1,18}", typed) else 0


def is_wide(where: str) -> bool:
    return one_of(where, WHERE.choices) == "community"
