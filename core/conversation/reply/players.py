"""Finds the paragraphs in which a model acts and speaks for a player.

It goes by where a name, speech and narration stand. A paragraph that only tells what befalls a
player, or in which the speaker may be someone else, stays.
"""

from collections.abc import Collection, Iterable

import regex

from emorag.core.conversation.reply.wording import Wording
from emorag.core.removal.sentences import spans
from emorag.core.text.words import UNSPACED

_QUOTED = regex.compile(
    r'["“„«「『][^"“”„«»「」『』]++(?:["”“»」』]|\Z)|(?<=^|[.!?:*]\s)[—–] [^—–\n]++[—–]?'
)
_ACTION = regex.compile(r"\*[^*]++\*\s*+(?=\w)|[(（][^()（）]++[)）]\s*+(?=\w)")
_RUNS_ON = regex.compile(r"""[,，]\s?["”“»」』—–]\Z|["”“»」』]\Z(?<![.!?…。！？].)""")
_SAYS_SOMETHING = regex.compile(r'\p{Sentence_Terminal}|["“„«「『]')
_INNER_CAPITAL = regex.compile(r"(?<=[\w,] )\p{Lu}")
# These only ever spare a paragraph: where the character tells of itself, the speech is its own.
_ONESELF = regex.compile(
    r"(?i)\b(?:i|me|my|mi|mis|yo|je|moi|mon|ma|mes|ich|mir|mich|mein\w*|eu|meu|minha"
    r"|я|мне|меня|мной|мо[йяеёюи])\b|[我私僕俺]"
)
_SHORTEST_FIRST_NAME = 4
# As long as "she says". A longer tag may well bring in another speaker.
_LONGEST_TAG = 2


class Players:
    def __init__(self, names: Iterable[str], cast: Collection[str], narrates: bool) -> None:
        """`cast` has the names of the characters."""
        whole = {" ".join(regex.findall(r"\w+(?:['’-]\w+)*", name)) for name in names}
        first = {name.partition(" ")[0] for name in whole}
        known = whole | {name for name in first if len(name) >= _SHORTEST_FIRST_NAME}
        taken = {part.casefold() for name in cast for part in (name, *name.split())}
        players = [name for name in known if name and name.casefold() not in taken]
        self._name, self._cast = _any_of(players), _any_of(cast)
        self._narrates = narrates
        # Some models leave no empty line before a player's part.
        self._breaks = regex.compile(rf"(\n\s*\n|\n(?=\*?{self._name.pattern}.))", regex.V1)

    def without_their_parts(self, text: str) -> str:
        parts = self._breaks.split(text)
        pairs = enumerate(zip(["", *parts[1::2]], parts[::2], strict=True))
        kept = (gap + each for at, (gap, each) in pairs if not self._is_theirs(each, not at))
        return "".join(kept).strip()

    def before_their_part(self, start: str) -> str:
        """Of a reply that is still being written, without a last paragraph that may be theirs."""
        last = self._breaks.split(start)[-1]
        return start.removesuffix(last) if self._opens(last) else start

    def _is_theirs(self, paragraph: str, is_first: bool) -> bool:
        heading, _, below = paragraph.partition("\n")
        # A narrator may head a part with the name of the player whom it is for.
        if self._name.fullmatch(heading.strip(" " if self._narrates else " *_#")):
            return bool(_SAYS_SOMETHING.search(below.partition("\n")[0]))
        if speech := _QUOTED.search(paragraph):
            before, said, after = paragraph[: speech.start()], speech[0], paragraph[speech.end() :]
        elif not is_first and (action := _ACTION.match(paragraph)):
            before, said, after = action[0], paragraph[action.end() :], ""
        else:
            return False
        if self._name.search(said):
            return False
        after = _QUOTED.split(after, maxsplit=1)[0]
        tag = after[: spans(after)[0][1]]
        if Wording(before).words:
            return self._leads_up_to_speech(before) and self._names_nobody_else(tag)
        opening = tag[: Wording(tag).starts[1:2][0]] if Wording(tag).starts[1:] else ""
        named = self._opens(tag) or self._opens(tag.removeprefix(opening))
        return named and bool(_RUNS_ON.search(said)) and not self._is_about_oneself(tag)

    def _leads_up_to_speech(self, narration: str) -> bool:
        if not self._opens(narration) or self._is_about_oneself(narration):
            return False
        _, *later = [narration[start:end] for start, end in spans(narration)]
        later = [each for each in later if Wording(each).words and not self._opens(each)]
        # In a narrator's next sentence, anybody may have stepped in.
        return not later or not (self._narrates or any(map(_INNER_CAPITAL.search, later)))

    def _names_nobody_else(self, tag: str) -> bool:
        words = Wording(tag)
        if not words.words or self._opens(tag):
            return True
        is_short = len(words.words) <= _LONGEST_TAG + (not self._narrates)
        has_a_name = any(tag[at].isupper() for at in words.starts)
        return is_short and not has_a_name and not self._is_about_oneself(tag)

    def _is_about_oneself(self, narration: str) -> bool:
        return bool(self._cast.search(narration) or _ONESELF.search(narration))

    def _opens(self, sentence: str) -> bool:
        """Whether a player is its subject, and not called to or named as an owner."""
        sentence = sentence.lstrip(" \n*_(（,，")
        found = self._name.match(sentence)
        return bool(found and not sentence.startswith(tuple("'’的の,，、!！?？:："), found.end()))


def _any_of(names: Iterable[str]) -> regex.Pattern[str]:
    """A name that is typed in lower case may be written with a capital."""
    forms = {form for name in names for form in (name, name[:1].upper() + name[1:]) if form}
    letter = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]]"
    either = "|".join(map(regex.escape, sorted(forms, key=len, reverse=True))) or "(?!)"
    return regex.compile(rf"(?<!{letter})(?:{either})(?!{letter})", regex.V1)
