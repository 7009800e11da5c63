"""Turns text into the ids that a unigram `tokenizer.json` gives, in a fraction of the memory.

The tokenizers library takes 285 MB for a quarter of a million pieces, so SentencePiece holds them.
"""

import base64
import json
import re
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2
from tokenizers import Tokenizer
from tokenizers.normalizers import Precompiled

_START = "▁"
# Python takes these four control characters for white space, and Unicode does not.
_LETTER = rf"(?:[^\s{_START}]|[\x1c-\x1f])"
_WORD = re.compile(rf"{_START}{_LETTER}*|{_LETTER}+")
# The libraries differ on these. Cuts of "Noooo" tie, and each one's rounding picks its own.
_DISPUTED = re.compile(r"(.)\1\1|(.{2,8})\2|<unk>")
_LONGEST_PIECE = 16


class Vocabulary:
    def __init__(self, file: Path) -> None:
        described = json.loads(file.read_bytes())
        self.special: dict[str, int] = {t["content"]: t["id"] for t in described["added_tokens"]}
        self._specials = re.compile(f"({'|'.join(map(re.escape, self.special))})")
        self._normaliser = Precompiled(
            base64.b64decode(described["normalizer"]["precompiled_charsmap"])
        )
        self._pieces = SentencePieceProcessor(model_proto=_converted(described.pop("model")))

    def ids(self, text: str) -> list[int]:
        ids = []
        for part in self._specials.split(text):
            if part in self.special:
                ids.append(self.special[part])
                continue
            for found in _WORD.findall(self._normaliser.normalize_str(part)):
                word = _START + found.removeprefix(_START)
                ids += self._settled(word) if _DISPUTED.search(word) else self._pieces.encode(word)
        return ids

    def _settled(self, word: str) -> list[int]:
        """As the tokenizers library cuts it, given only the pieces that occur in it."""
        stretches = {word[at : at + _LONGEST_PIECE] for at in range(len(word))}
        parts = {each[: length + 1] for each in stretches for length in range(len(each))}
        ids = list({self._pieces.unk_id(), *self._pieces.piece_to_id(list(parts))})
        model = {
            "type": "Unigram",
            "unk_id": ids.index(self._pieces.unk_id()),
            "vocab": [(self._pieces.id_to_piece(i), self._pieces.get_score(i)) for i in ids],
        }
        # Through JSON, because reading it rounds the scores as it does in the published file.
        tokenizer = Tokenizer.from_str(json.dumps({"model": model}))
        return [ids[place] for place in tokenizer.encode(word).ids]


def _converted(model: dict[str, Any]) -> bytes:
    proto = sentencepiece_model_pb2.ModelProto()
    proto.normalizer_spec.add_dummy_prefix = False
    proto.normalizer_spec.remove_extra_whitespaces = False
    for piece, score in model["vocab"]:
        proto.pieces.add(piece=piece, score=score)
    proto.pieces[model["unk_id"]].type = proto.SentencePiece.UNKNOWN
    return bytes(proto.SerializeToString())
