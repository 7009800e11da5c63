"""What a post's marks and word order show of whom it is said to.

A name that punctuation sets off in speech is an address in any language. What the marks leave open
comes out as a `Clue`, for `conversation/addressee.py` to weigh.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

import regex

from emorag.core.cast.character import Profile
from emorag.core.cast.name_forms import forms_of
from emorag.core.cast.names import Mention, Message, guesses_in, mentions_in
from emorag.core.text.words import UNSPACED

# Every name is weighed as this one, so that a verdict does not depend on who is meant.
_ANYONE = "Alex"
_WORDS_AROUND, _UNSPACED_AROUND, _LONGEST_SENTENCE = 7, 11, 40
_MARK = regex.compile(r"""\*+|_+|["“”„«»「」『』()]""")
_STOP = regex.compile(r"[\p{Sentence_Terminal}\n]")
_BREAK = regex.compile(r"[\p{Sentence_Terminal}\n,、;:~—–¿¡\p{So}]|\s-|--")
_DASH_AFTER_A_PAUSE = regex.compile(r"[\p{Sentence_Terminal}\n,:]\s*[—–]")
_UNSPACED = regex.compile(rf"[{UNSPACED}]+")
_CYRILLIC = regex.compile(r"\p{Cyrillic}")
_PARTICLE = regex.compile(r"\p{Hiragana}")
_CLOSED_BY = {'"': '"”', "“": '”"', "„": '“”"', "«": "»", "»": "«", "「": "」", "『": "』"}


class Voice(Enum):
    PLAIN = auto()
    """Unmarked, so it may be either of the others."""
    SPEECH = auto()
    NARRATION = auto()


@dataclass(frozen=True)
class Clue:
    text: str
    signs: Sequence[str]
    """Its words, and what else is known of it."""


@dataclass(frozen=True)
class Naming:
    """One name, or several that are joined as in `Anne and Holmes`."""

    who: Sequence[int]
    voice: Voice
    clue: Clue
    is_object: bool = False
    """It opens a clause in an oblique case, as in `Браму, кажется, плохо`."""
    is_guess: bool = False
    """It may be no name at all, so it counts only as an address."""
    is_inside_a_clause: bool = False
    is_set_off: bool = False
    is_certain: bool = False
    """It is set off, and cannot be a subject with a remark after it."""


class Post:
    def __init__(self, text: str) -> None:
        self._text = text
        self._message = message = Message(text)
        self._voices = _voices(message)
        self.has_speech = Voice.SPEECH in self._voices or (
            Voice.PLAIN in self._voices and Voice.NARRATION in self._voices
        )
        """Whether marks show that some of it is spoken."""

    def namings(self, cast: Sequence[Profile], joiners: Collection[str]) -> list[Naming]:
        """`joiners` are the words for `and` and `or`."""
        groups: list[list[Mention]] = []
        sure = mentions_in(self._message, cast)
        taken = {at for each in sure for at in range(each.start, each.end)}
        guesses: set[Mention] = set()
        for guess in sorted(guesses_in(self._message, cast), key=lambda e: e.start - e.end):
            if taken.isdisjoint(words := range(guess.start, guess.end)):
                guesses.add(guess)
                taken.update(words)
        for mention in sorted((*sure, *guesses), key=lambda each: (each.start, each.who)):
            if groups and self._joins(groups[-1], mention, joiners):
                groups[-1].append(mention)
            else:
                groups.append([mention])
        starts = [*(self._start(group[0]) for group in groups), self._message.size]
        ends = [0, *(group[-1].end for group in groups)]
        found = [
            self._naming(group, cast, ends[n], starts[n + 1], guesses.issuperset(group))
            for n, group in enumerate(groups)
        ]
        for who, profile in enumerate(cast):
            if any(sign in self._text for sign in forms_of(profile).wordless):
                found.append(
                    Naming([who], Voice.PLAIN, Clue("", ()), is_set_off=True, is_certain=True)
                )
        return self._among_each_other(found)

    def _among_each_other(self, found: Sequence[Naming]) -> list[Naming]:
        """Adds to each clue what the post's other names look like."""
        sure = [each for each in found if each.is_set_off or not each.is_guess]
        set_off = sum(each.is_set_off for each in sure)
        spoken = sum(each.voice is not Voice.NARRATION for each in sure)
        asks = any("?" in gap for gap in self._message.gaps)
        result = []
        for each in found:
            is_told = each.voice is Voice.NARRATION
            beside = f"{set_off > each.is_set_off} {each.is_set_off} {is_told}"
            signs = [
                f"beside an address {beside}",
                f"among {min(len(sure), 3)} {is_told}",
                f"among spoken {min(spoken, 2)} {is_told} {self.has_speech}",
                f"first {each is found[0]} last {each is found[-1]} {is_told}",
                f"asks {asks} {is_told} {set_off > 0}",
            ]
            clue = replace(each.clue, signs=[*each.clue.signs, *signs])
            result.append(replace(each, clue=clue))
        return result

    def sentences(self) -> Iterator[tuple[Voice, Clue]]:
        message = self._message
        edges = [at for at in range(message.size + 1) if self._ends_sentence(at)]
        for start, end in pairwise(edges):
            end = min(end, start + _LONGEST_SENTENCE)
            keys = message.keys[start:end]
            marked = ["^"]
            for at in range(start, end):
                marked += [message.keys[at], *(["|"] if self._breaks(at + 1) else [])]
            signs = [*keys, *map(" ".join, pairwise(marked))]
            signs += (f"-{key[-2:]}" for key in keys if len(key) > 4)
            signs += set(message.gaps[end]) & set("?!")
            yield self._voices[start], Clue(self._written(start, end) + self._stop(end), signs)

    def _joins(self, group: Sequence[Mention], then: Mention, joiners: Collection[str]) -> bool:
        message, end, start = self._message, group[-1].end, self._start(then)
        if start <= end:
            # A comma may also end an address, as in `Anne, Holmes is late`.
            is_a_pair = message.gaps[end].strip() in ("", "&", "/", "+") and not self._breaks(end)
            return start < end or is_a_pair or message.gaps[end] == "、"
        word = message.keys[end]
        is_joiner = word in joiners or bool(_PARTICLE.fullmatch(word))
        return start == end + 1 and is_joiner and not (self._breaks(end) or self._breaks(start))

    def _start(self, mention: Mention) -> int:
        return mention.start - bool(self._message.title_before(mention.start))

    def _naming(
        self,
        group: Sequence[Mention],
        cast: Sequence[Profile],
        earliest: int,
        latest: int,
        is_guess: bool,
    ) -> Naming:
        """Its clue stops short of the names on either side."""
        message, start, end = self._message, self._start(group[0]), group[-1].end
        reach = (
            _WORDS_AROUND if " " in message.gaps[start] + message.gaps[end] else _UNSPACED_AROUND
        )
        first, last = start, end
        # An earlier clause is often about someone else.
        stops = self._ends_sentence if self._breaks(start) else self._breaks
        while first > max(earliest, start - reach) and not stops(first):
            first -= 1
        while last < min(latest, end + reach) and not self._ends_sentence(last):
            last += 1
        voice = self._voices[start]
        inflected = any(self._is_oblique(each, cast[each.who]) for each in group)
        opens, closes = self._breaks(start), self._breaks(end)
        is_set_off = opens and closes and not inflected and voice is not Voice.NARRATION
        # In `Holmes, I fear, is late` and `Anne, Holmes, and Bram`, commas set off no address.
        pause = next((at for at in range(end + 1, last + 1) if self._breaks(at)), last)
        goes_on = not self._ends_sentence(pause) and pause > end
        is_certain = is_set_off and not goes_on and (not is_guess or message.words[start].istitle())

        before = [*message.keys[first:start]][::-1]
        after = message.keys[end:last]
        to_left = next((n for n in range(4) if self._breaks(start - n)), 4)
        to_right = next((n for n in range(4) if self._breaks(end + n)), 4)
        is_told = voice is Voice.NARRATION
        signs = [
            f"left {to_left}",
            f"right {to_right}",
            f"shape {min(to_left, 2)} {min(to_right, 2)} {is_told}",
            f"inflected {inflected} {is_told}",
            f"told {is_told} {self.has_speech}",
            f"set off {is_set_off} {goes_on} {[*map(self._ends_sentence, (start, end))]}",
            f"guess {is_guess} {is_told}",
            f"stop {self._stop(last)} {opens}",
            f"gap {message.gaps[end].strip()[:1].replace('’', chr(39))}",
            *(f"{n} before {' '.join(before[:n])}" for n in (1, 2) if not opens),
            *(f"{n} after {' '.join(after[:n])}" for n in (1, 2) if not closes),
            *(f"before {key[:5]}" for key in before[:4]),
            *(f"after {key[:5]}" for key in after[:3]),
        ]
        if is_guess:
            length = sum(map(len, message.keys[start:end]))
            signs += [
                f"guess shape {min(to_left, 2)} {min(to_right, 3)} {min(length, 2)}",
                f"guess word {message.levels[start]} {message.proper(start)} {min(length, 4)}",
                f"guess before {before[:1] * (not opens)} {min(length, 2)}",
                f"guess after {after[:1] * (not closes)} {min(length, 2)}",
            ]
        signs += (f"near {key[:5]} {is_told}" for key in {*before, *after})
        if not opens and before:
            signs += [f"last -{before[0][-1:]} {closes}", f"last -{before[0][-2:]} {closes}"]
        if not closes and after:
            signs += [f"next -{after[0][-1:]} {opens}", f"next -{after[0][-2:]} {opens}"]
        text = "".join(
            (
                self._written(first, start) + message.gaps[start] if first < start else "",
                _ANYONE,
                message.gaps[end] + self._written(end, last) if end < last else "",
                self._stop(last),
            )
        )
        is_mentioned = any(message.gaps[each.start].endswith("@") for each in group)
        return Naming(
            who=[each.who for each in group],
            voice=voice,
            is_object=inflected and opens and bool(_CYRILLIC.match(message.keys[end - 1])),
            is_guess=is_guess,
            is_inside_a_clause=not (opens or closes),
            is_set_off=is_set_off or is_mentioned,
            is_certain=is_certain or is_mentioned,
            clue=Clue(text, signs),
        )

    def _is_oblique(self, mention: Mention, profile: Profile) -> bool:
        """A name that is only cut short, as `Маш` is, is in the form for calling someone."""
        stem = self._message.keys[mention.end - 1].removesuffix("ь")
        return mention.inflected and not any(w.startswith(stem) for w in forms_of(profile).words)

    def _ends_sentence(self, at: int) -> bool:
        """Whether one ends just before that word."""
        message = self._message
        if at <= 0 or at >= message.size or self._voices[at] is not self._voices[at - 1]:
            return True
        return bool(_STOP.search(message.gaps[at])) and not message.title_before(at)

    def _breaks(self, at: int) -> bool:
        message = self._message
        if self._ends_sentence(at) or _BREAK.search(message.gaps[at]):
            return True
        # In a script without spaces, a space stands for a comma.
        return " " in message.gaps[at] and bool(
            _UNSPACED.fullmatch("".join(message.words[at - 1 : at + 1]))
        )

    def _stop(self, at: int) -> str:
        return "?" if "?" in self._message.gaps[at] else "."

    def _written(self, start: int, end: int) -> str:
        words, gaps = self._message.words, self._message.gaps
        return words[start] + "".join(gaps[at][:3] + words[at] for at in range(start + 1, end))


def _voices(message: Message) -> list[Voice]:
    """One for each word. Where a post quotes its speech, the rest of it is narration."""
    voices: list[Voice] = []
    action, closers, quoted_from, quotes_speech = "", "", 0, False
    for at, gap in enumerate(message.gaps):
        for mark in _MARK.findall(gap):
            if closers and mark in closers:
                # A quoted word, as in `what does "wyrd" mean`, has no pause beside it.
                opening = message.gaps[quoted_from]
                if quoted_from == 0 or _BREAK.search(opening) or _BREAK.search(gap[:1]):
                    quotes_speech = True
                    voices[quoted_from:] = [Voice.SPEECH] * (at - quoted_from)
                closers = ""
            elif mark in _CLOSED_BY and not closers:
                closers, quoted_from = _CLOSED_BY[mark], at
            elif mark == action:
                action = ""
            # Doubled marks are bold, and one between two words is a part of a name.
            elif not action and mark in ("*", "_", "(") and not (at and gap == "_"):
                action = ")" if mark == "(" else mark
        if at < message.size:
            voices.append(Voice.NARRATION if action else Voice.PLAIN)
    if not quotes_speech and (dashed := _dashed_speech(message)):
        quotes_speech = True
        voices = [Voice.SPEECH if at in dashed else voice for at, voice in enumerate(voices)]
    if quotes_speech:
        return [Voice.NARRATION if voice is Voice.PLAIN else voice for voice in voices]
    return voices


def _dashed_speech(message: Message) -> set[int]:
    """The words that are spoken, where a dash opens speech and the next one breaks it off."""
    spoken: set[int] = set()
    is_open = has_opened = False
    for at, gap in enumerate(message.gaps[: message.size]):
        is_open = is_open and "\n" not in gap
        if _DASH_AFTER_A_PAUSE.search(gap if at else f"\n{gap}"):
            is_open = not is_open and (has_opened or message.words[at][:1].isupper())
            has_opened = has_opened or is_open
        if is_open:
            spoken.add(at)
    return spoken
