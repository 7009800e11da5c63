import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emorag.core.errors import InputError
from emorag.core.text.decoding import decode


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", ""),
        ("utf-8", "Zoë 🦉"),
        ("utf-8-sig", "Zoë 🦉"),
        ("utf-16", "Zoë 🦉"),
        ("utf-16-le", "Ivy: hello there"),
        ("cp1252", "Zoë: “It’s a café,” she said."),
        ("cp1252", "Là où ça crève, père."),
        ("cp1252", "Søren går på café."),
        ("cp1250", "Michał"),
        ("cp1250", "Ala: Michał poszedł do domu."),
        ("cp1250", "Michał wyszedł do ogrodu. Świeciło słońce, a pszczoły krążyły nad łąką."),
        ("iso-8859-2", "Michał wyszedł do ogrodu. Świeciło słońce, a pszczoły krążyły nad łąką."),
        ("cp1250", "Jiří: Dobrý večer!"),
        ("cp1250", "Győző kinyitotta az ajtót, és kiment a hűvös kertbe."),
        ("cp1254", "Ayşe kapıyı açtı ve bahçeye çıktı."),
        ("cp1253", "Άνοιξε την πόρτα και βγήκε στον κήπο."),
        ("cp1251", "Ольга: Привет!"),
        ("gbk", "悟空：你好！"),
        ("cp1251", "Она открыла дверь и вышла в сад."),
        ("gbk", "她打开门，走进了花园。今天天气很好。"),
        ("big5", "她打開門，走進了花園。今天天氣很好。"),
        ("cp932", "彼女はドアを開けて、庭に出ました。"),
        ("cp949", "그녀는 문을 열고 정원으로 나갔습니다."),
    ],
)
@pytest.mark.parametrize("lines", [1, 300])
def test_text_is_read_as_it_was_saved(encoding, text, lines):
    text = "\n".join([text] * lines)
    assert decode(text.encode(encoding), "a.txt") == text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text(st.characters(exclude_categories=("Cc", "Cs"), exclude_characters="\ufeff")))
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode(), "a.txt") == text


def test_an_accent_far_into_a_file_counts():
    text = "Plain words.\n" * 50_000 + "A café."
    assert decode(text.encode("cp1252"), "a.txt") == decode(text.encode(), "a.txt") == text


@pytest.mark.parametrize("data", [random.Random(1).randbytes(3000), b"a\0b", b"\xff\xfe\x00"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(InputError, match=r"a\.txt is not text"):
        decode(data, "a.txt")
