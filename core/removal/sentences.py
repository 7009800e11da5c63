"""Takes whole sentences out of a text, and gives an erased person's name a neutral one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import regex

from emorag.core.removal.terms import MAYBE, SURE, TITLES, Keys, Term, keys_in, shared, terms

_CLOSERS = dict(zip('*_|~"“„«「『(（[', '*_|~"”“»」』)）]', strict=True))
_MARKS = r"""[*_|~"'“”’»」』)）\]]"""
_PAIRED = regex.compile(
    r"\*{1,3}+(?! )|(?<=\S)\*{1,3}|(?<!\w)_|_(?!\w)|\|\||~~|[\"“”„«»「」『』()（）\[\]]"
)
# Where a full stop may not end the sentence, it does not: half a sentence is worse than two.
_SHORTENED = (
    rf"(?<=\b(?:{TITLES}|(?!I)\p{{Lu}}|\p{{Cyrillic}}|\p{{L}}\.\p{{L}}|vs|ул))\."
    r"|(?<=\b\p{Lu}\p{Ll}{1,2})\. \d|(?<=\b(?i:am|de[mnr]|vom|zum) \d\d?)\."
)
_SPEAKER = r"(?<=[?!][\"”»] )\p{Lu}\w{3,} \p{Ll}+(?: \p{Ll}+)?\."
_ENDS = (
    r"\s*\n\s*"
    r"|[。！？]+(?:[”’」』）]|[*_\"](?=[\s\"“「]|$))*\s*"
    rf"|(?!{_SHORTENED})[\p{{Sentence_Terminal}}…]++{_MARKS}*+\.?\s++"
    rf"(?:(?<=[.!?] )(?=\*)|(?!(?:{_MARKS}|[—–] )*\p{{Ll}}|{_SPEAKER}))"
    # An action that stands by itself ends where its asterisks do, with or without a full stop.
    r"|(?=\*)(?<=(?:^|[\n.!?\"”»] ?)\*+[^*]{0,400}\w)\*+ +(?=[\"“«\p{Lu}])"
)
_END = regex.compile(_ENDS)
_END_WITHOUT_CAPITALS = regex.compile(rf"{_ENDS}|(?<=\p{{L}}{{4}})(?:\.|[!?]+) +")
_OPENS_WITH_A_CAPITAL = regex.compile(r"(?m)(?:^\W{0,8}|[.!?]\W{0,8} )\p{Lu}\p{Ll}")
_NEUTRAL = {"Cyrillic": "Аноним", "Han": "某人", "Katakana": "誰か", "Hangul": "아무개"}


@dataclass(frozen=True)
class Loss:
    keys: Keys
    """A sentence that has one of these goes."""
    names: Keys

    @classmethod
    def of(
        cls, text: str, lost: Keys, spared: Collection[str], names: Keys, namesakes: Collection[str]
    ) -> "Loss":
        """One spelling that is `spared` is enough to keep a word."""
        found = terms(text)

        def keys(wanted: Keys, kept: Collection[str]) -> Keys:
            hits = (t.keys for t in found if t.keys & wanted.keys() and t.keys.isdisjoint(kept))
            # Two names may start alike, and the one that stays must not go by that key.
            staying = {key for t in found if not t.keys.isdisjoint(kept) for key in t.keys}
            return {key: SURE for each in hits for key in each - staying}

        return cls(keys(lost, spared), keys(names, namesakes))

    def applied(self, text: str) -> str:
        text = without(text, [term for term in terms(text) if term.keys & self.keys.keys()])
        named = (term for term in terms(text) if term.keys & self.names.keys())
        return _renamed(text, [t for t in named if t.weight > MAYBE or not text[t.start].islower()])


def without_repeats(text: str, gone: Collection[str], standing: Collection[str]) -> str:
    lost = shared(keys_in(text), keys_in("\n".join(gone)))
    return Loss.of(text, lost, keys_in("\n".join(standing)), {}, ()).applied(text)


def spans(text: str) -> list[tuple[int, int]]:
    """Together they are the whole text."""
    pattern = _END if _OPENS_WITH_A_CAPITAL.search(text) else _END_WITHOUT_CAPITALS
    ends = sorted({*(end.end() for end in pattern.finditer(text)), len(text)})
    return list(zip([0, *ends], ends, strict=False))


def without(text: str, lost: Sequence[Term]) -> str:
    """The quotes and asterisks of what remains still pair up. It is empty if nothing remains."""
    if not lost:
        return text
    kept, in_text, in_kept = "", list[str](), list[str]()
    marked = bytearray(len(text))
    for term in lost:
        marked[term.start : term.end] = b"\1" * (term.end - term.start)
    for start, end in spans(text):
        before, in_text = in_text, _open_after(text[start:end], in_text)
        if not any(marked[start:end]):
            kept = _bridged(kept, in_kept, before) + text[start:end]
            in_kept = in_text
        elif "\n" in (space := text[start:end][len(text[start:end].rstrip()) :]):
            kept = kept.rstrip(" ") + space * ("\n" not in kept[len(kept.rstrip()) :])
    kept = _bridged(kept, in_kept, in_text).strip()
    return kept if regex.search(r"\w", kept) else ""


def _open_after(sentence: str, before: Sequence[str]) -> list[str]:
    opened = list(before)
    for mark in _PAIRED.findall(sentence):
        if closed := [each for each in opened if _closer(each) == mark]:
            opened.remove(closed[-1])
        elif mark[0] in _CLOSERS:
            opened.append(mark)
    return opened


def _closer(mark: str) -> str:
    return _CLOSERS[mark[0]] * len(mark)


def _bridged(kept: str, have: Sequence[str], need: Sequence[str]) -> str:
    """Closes the marks that a lost sentence would have closed, and opens those that it opened."""
    closing = "".join(_closer(mark) for mark in reversed(have) if mark not in need)
    body = kept.rstrip()
    return body + closing + kept[len(body) :] + "".join(m for m in need if m not in have)


def _renamed(text: str, names: Sequence[Term]) -> str:
    """The parts of a full name become one word, in the name's own script where that is known."""
    if not names:
        return text
    letters = list(text)
    for name in names:
        letters[name.start : name.end] = "\0" * (name.end - name.start)

    def neutral(name: regex.Match[str]) -> str:
        scripts = (each for each in _NEUTRAL if regex.match(rf"\p{{{each}}}", text[name.start()]))
        return _NEUTRAL.get(next(scripts, ""), "Anon")

    return regex.sub(r"\0+(?:[ -]\0+)*", neutral, "".join(letters))
