"""The forms that grammar gives a name. All words here are folded spellings."""

import regex

_Rules = tuple[tuple[str, str], ...]

# A rule is what a name ends with, and the endings that replace it. A dash stands for none.
_CYRILLIC: _Rules = (
    ("а", "ы и е у ой ою ей ею і о"),
    ("(?<=[шнмтд])а", "-"),
    ("(?<![аеиоуь])я", "ь"),
    ("я", "и е ю ей ею і ї"),
    ("[йь]", "я ю е ем и"),
    ("(?<=[бвгджзклмнпрстфхцчшщ])", "а у е ом ем ым ові"),
    ("[иыо]й", "ого ому им ым ом"),
    ("ая", "ой ую"),
    ("ь", "ью"),
    # The last vowel drops out of names such as Павел and Сашок.
    ("ел", "ла лу ле лом"),
    ("[ео]к", "ка ку ке ком"),
    ("(?<=^л)ев", "ьва ьву ьве ьвом"),
)
_POLISH: _Rules = (
    ("a", "y i e o ie"),
    ("ia", "i iu"),
    ("(?<=l)a", "u"),
    ("ka", "ce"),
    ("ga", "dze"),
    ("ra?", "rze"),
    ("ta?", "cie"),
    ("da?", "dzie"),
    ("(?<=[sc]k)a", "iej"),
    ("(?<=[sc]ki)", "ego emu m"),
    ("ek", "ka kowi kiem ku"),
    ("el", "la lowi lem le"),
    ("(?<=[^aeiouy])", "a owi em iem ie u"),
)
_FINNISH_CASES = "n lle lla lta ssa sta ksi"
_FINNISH: _Rules = (
    ("(?<=[aeiouy])", f"{_FINNISH_CASES} a na"),
    ("(?<=[^aeiouy])", " ".join(f"i{ending}" for ending in f"{_FINNISH_CASES} a".split())),
    ("nen", "sen selle sella selta sessa sesta sta seen"),
)
# Turkish puts an apostrophe before these, which chat often leaves out.
_TURKISH: _Rules = (("(?<=[aeiou])", "ye ya yi yu nin nun yle yla den dan"),)
_GREEK: _Rules = (("(?<=[αη])σ", "-"), ("οσ", "ο ου ε"), ("(?<=[αη])", "σ"))
_DOUBLED_STOP = regex.compile(r"([kpt])\1(?=[aeiouy]$)")
_SHORTEST, _LONGEST_CUT = 3, 5
_CYRILLIC_SYLLABLE = regex.compile("[бвгджзклмнпрстфхцчшщ]+[аеиоуя]")
_CYRILLIC_PET_ENDINGS = ("", "юш", "юша", "юшка", "ушка", "очка", "ечка", "енька", "ка", "ик")
_START_OF_A_PIECE = regex.compile("^|(?=[^aeiouyаеиоуыэюя])")


def cases(name: str) -> set[str]:
    """The name's script decides which languages' endings it takes."""
    if len(name) < _SHORTEST:
        return set()
    if regex.fullmatch(r"\p{Cyrillic}+", name):
        forms = _inflected(name, _CYRILLIC)
    elif regex.fullmatch(r"\p{Greek}+", name):
        forms = _inflected(name, _GREEK)
    elif regex.fullmatch("[a-z]+", name):
        forms = _inflected(name, (*_POLISH, *_FINNISH, *_TURKISH))
        # Finnish weakens a doubled stop: Pekka, Pekan.
        if (weak := _DOUBLED_STOP.sub(r"\1", name)) != name:
            forms |= {weak + ending for ending in _FINNISH_CASES.split()}
    else:
        return set()
    return {form for form in forms if len(form) >= _SHORTEST} - {name}


def possessive(name: str) -> str:
    """As German writes it, and as English does when the apostrophe is left out."""
    return f"{name}s" if len(name) >= _SHORTEST and not name.endswith("s") else name


def pet_forms(name: str) -> set[str]:
    """The regular ways to cut a name short, as in `Theo`, `Beth`, `Mags`, `Тёма` and `Саша`."""
    starts = (found.start() for found in _START_OF_A_PIECE.finditer(name))
    pieces = {name[at : at + n] for at in starts for n in range(_SHORTEST, _LONGEST_CUT + 1)}
    endings = ("", "s", "y", "ie") if name.isascii() else ("", "а", "я", "ь", "ыч")
    forms = {piece + ending for piece in pieces if len(piece) >= _SHORTEST for ending in endings}
    for syllable in _CYRILLIC_SYLLABLE.findall(name, overlapped=True):
        forms |= {syllable + ending for ending in ("ша", "ш", "ня", "нь")}
    if not name.isascii():
        forms |= {name.rstrip("аяьй") + ending for ending in _CYRILLIC_PET_ENDINGS}
    return forms - {name}


def _inflected(name: str, rules: _Rules) -> set[str]:
    return {
        name[: found.start()] + ending.strip("-")
        for pattern, endings in rules
        if (found := regex.search(f"(?:{pattern})$", name))
        for ending in endings.split()
    }
