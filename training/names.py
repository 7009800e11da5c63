"""Makes core/removal/names.npz from Faker's lists (MIT licence) and the embedder's vocabulary.

pip install faker
python -m training.names
"""

import importlib
import json
import pkgutil
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import regex
import wordfreq
from huggingface_hub import hf_hub_download

from emorag.core.emotion.head import EMBEDDER
from emorag.core.text.common_words import RARE, code, commonness, spelling
from emorag.core.text.inflection import cases

_TABLE = Path(__file__).parents[1] / "core/removal/names.npz"
_MANY_LANGUAGES, _NEARLY_ALL_LANGUAGES = 14, 36
_DENSE = regex.compile(r"[\p{Han}\p{Katakana}\p{Hangul}ー]+")


def _listed(subject: str, pattern: str) -> Iterator[str]:
    package = importlib.import_module(f"faker.providers.{subject}")
    for locale in pkgutil.iter_modules(package.__path__):
        provider = importlib.import_module(f"{package.__name__}.{locale.name}").Provider
        for name, values in vars(provider).items():
            if regex.fullmatch(pattern, name) and isinstance(values, tuple | list | dict):
                yield from (each if isinstance(each, str) else each[0] for each in values)


def main() -> None:
    tokenizer = json.loads(Path(hf_hub_download(EMBEDDER, "tokenizer.json")).read_bytes())
    scores = {p[1:]: score for p, score in tokenizer["model"]["vocab"] if p[0] == "▁" and p[1:]}
    ordinary = {
        spelling(word)
        for word, score in scores.items()
        if word.islower() and score > scores.get(word.capitalize(), -np.inf)
    }
    capitalised = {spelling(word) for word in scores if word.istitle()} - ordinary
    # A name is the same word in many languages, which a German noun is not.
    spread = Counter(
        word
        for language in wordfreq.available_languages("small")
        for word in wordfreq.iter_wordlist(language, "small")
    )
    listed = (
        *_listed("person", "first_name.*"),
        *_listed("address", "cities|city_names|prov.*|prefectures|metropolitan_cities"),
    )
    given = {
        spelling(regex.sub("(?<=..)(?:[市省県府都]|광역시|특별시)$", "", name)) for name in listed
    }
    names = given | {word for word in capitalised if spread[word] >= _MANY_LANGUAGES}
    names = {name for name in names if commonness([name], "en") == [RARE]}
    # The English dictionary has a few first names, such as John.
    names |= {name for name in given if spread[name] >= _NEARLY_ALL_LANGUAGES}
    names = {
        name
        for name in names - ordinary
        if regex.fullmatch(r"\w{2,}" if _DENSE.match(name) else r"[\p{Ll}\p{Lo}\p{M}]{3,}", name)
    }
    names |= {form for name in names if not name.isascii() for form in cases(name)} - ordinary
    names |= {name for name in _listed("person", "last_name.*") if _DENSE.fullmatch(name)}
    # German gives every noun a capital, but English uses only its names about as often.
    english = wordfreq.get_frequency_dict("en")
    uses: Counter[str] = Counter()
    for word, frequency in wordfreq.get_frequency_dict("de").items():
        uses[spelling(word)] += round(1e8 * frequency)
    german = {
        word
        for word, count in uses.items()
        if 25e8 * english.get(word, 0) > count > 10 and commonness([word], "en") == [RARE]
    }
    np.savez_compressed(
        _TABLE,
        names=np.unique(np.fromiter(map(code, names), np.uint32)),
        german=np.unique(np.fromiter(map(code, german), np.uint32)),
        ordinary=np.unique(np.fromiter(map(code, ordinary), np.uint32)),
        licence=np.frombuffer(
            (distribution("faker").read_text("licenses/LICENSE.txt") or "").encode(), np.uint8
        ),
    )


if __name__ == "__main__":
    main()
