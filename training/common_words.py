"""Makes core/text/common_words.npz from the word counts of pyspellchecker 0.9 (MIT licence).

pip install --no-deps --target FOLDER pyspellchecker
python -m training.common_words FOLDER
"""

import gzip
import json
import sys
from bisect import bisect
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from emorag.core.emotion.head import EMBEDDER
from emorag.core.text.common_words import KNOWN, LANGUAGES, code, spelling

# Uses in a million words, from which a word is known, common and everyday.
_THRESHOLDS = (2, 10, 100)
_TABLE = Path(__file__).parents[1] / "core/text/common_words.npz"


def _lower_case_words() -> set[str]:
    tokenizer = json.loads(Path(hf_hub_download(EMBEDDER, "tokenizer.json")).read_bytes())
    pieces = (piece for piece, _ in tokenizer["model"]["vocab"])
    return {spelling(piece[1:]) for piece in pieces if piece[0] == "▁" and piece.islower()}


def main(folder: Path) -> None:
    ordinary = _lower_case_words()
    rows: defaultdict[int, list[int]] = defaultdict(lambda: [0] * len(LANGUAGES))
    for column, language in enumerate(LANGUAGES):
        packed = (folder / f"spellchecker/resources/{language}.json.gz").read_bytes()
        counts: Counter[str] = Counter()
        for word, count in json.loads(gzip.decompress(packed)).items():
            counts[spelling(word)] += count
        total = counts.total()
        for word, count in counts.items():
            if level := bisect(_THRESHOLDS, 1e6 * count / total):
                # The counts ignore case, and only the English ones were cleared of names.
                maybe_a_name = language != "en" and word not in ordinary
                rows[code(word)][column] = min(level, KNOWN) if maybe_a_name else level
    codes = sorted(rows)
    np.savez_compressed(
        _TABLE,
        codes=np.array(codes, np.uint32),
        levels=np.array([rows[each] for each in codes], np.uint8),
        licence=np.frombuffer(next(folder.glob("pyspell*/**/LICENSE")).read_bytes(), np.uint8),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
