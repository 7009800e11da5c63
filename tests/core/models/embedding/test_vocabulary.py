import random
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from emorag.core.emotion.head import EMBEDDER
from emorag.core.importing.bundled import read_bundled
from emorag.core.models.embedding.vocabulary import Vocabulary

SCRIPTS = [
    "Wait.... What??! Noooooooooo, hahahahah",
    "Что за чудесное утро, я так рада)))))",
    "你好，今天天气很好。哈哈哈哈哈哈哈",
    "ｶﾞﾝﾊﾞﾚ！今日はいい天気ですねｗｗｗｗｗ",
    "안녕하세요 ㅋㅋㅋㅋㅋ \u1112\u1161\u11ab",
    "مَرْحَبًا بِالعَالَم ﷺ שָׁלוֹם",
    "नमस्ते दुनिया สวัสดีครับ ሰላም Γειά σου",
    "Tiếng Việt, Tie\u0302\u0301ng Vie\u0323\u0302t, 𝓯𝓪𝓷𝓬𝔂 𐌰𐌱",
    "👩‍👩‍👧 🇳🇴 👍🏽 ❤️ 🫠🫠",
    "a <mask> b<s></s> <unk><pad> ＜s＞ ＜unk＞ <S>",
    "",
]
ODD = [*" \t\r\n\x1c\x85\xa0\u3000▁\u200b\u200d\ufeff\0\u0301ah.!😀中\ufffd", "<s>", "<mask>"]


@pytest.fixture(scope="module")
def differing():
    file = hf_hub_download(EMBEDDER, "tokenizer.json")
    ours, theirs = Vocabulary(Path(file)), Tokenizer.from_file(file)
    theirs.no_padding()
    theirs.no_truncation()
    return lambda texts: [
        text
        for text in texts
        if ours.ids(text) != theirs.encode(text, add_special_tokens=False).ids
    ]


def test_prose_in_any_script_gets_the_published_ids(differing):
    canon = [memory.text for each in read_bundled().values() for memory in each.memories]
    assert differing(SCRIPTS + canon) == []


def test_repeats_whose_cuts_tie_get_the_published_ids(differing):
    units = [*".!aow-_0哈", "ha", "lol"]
    assert differing(f"no{unit * times}" for unit in units for times in range(40)) == []


def test_jumbles_of_odd_characters_get_the_published_ids(differing):
    pick = random.Random(0)
    signs = ODD * 40 + [chr(pick.randrange(0xD800)) for _ in range(400)]
    assert differing("".join(pick.choices(signs, k=10)) for _ in range(3000)) == []
