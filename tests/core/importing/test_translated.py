import json

import pytest

from emorag.core.errors import InputError
from emorag.core.importing.formats.recognise import read_upload
from emorag.core.text.language import speaking
from tests.support.cards import card, entry, png_card
from tests.support.pseudo import PSEUDO, english_in

CHAT = "01/02/2024, 10:00 - Я: да\n01/02/2024, 10:01 - Ты: <Media omitted>\n01/02/2024, 10:02 - ок"
LORE = [entry(["a"], "{{я}}", extensions={"vectorized": True}), entry([])]


@pytest.mark.parametrize(
    "data",
    [
        png_card(card(lore=LORE, **{"поле": 1})),
        CHAT.encode(),
        "персонаж,текст,год\nЯ,да,1\nТы,нет,2".encode(),
        json.dumps({"text": "да", "поле": 1}).encode(),
        "<html><img><p>Шёл дождь.</p></html>".encode(),
    ],
    ids=["card", "chat", "table", "memories", "page"],
)
def test_what_is_said_of_a_file_is_worded_only_when_it_is_shown(data):
    material = read_upload(data, "1")
    said = [material.format, *material.contents(True), *material.unused, *material.warnings]
    assert material.unused
    with speaking(PSEUDO):
        assert english_in(" ".join(map(str, said))) == set()


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"%PDF-", "1"),
        (b"1", "1.srt"),
        (b'{"text": "1"}\n{}', "1"),
        (png_card(card(lore=[entry(), entry(**{"_": "x" * 60_000})])), "1"),
    ],
    ids=["unread", "misnamed", "line", "limit"],
)
def test_a_refusal_is_worded_only_when_it_is_shown(data, name):
    with pytest.raises(InputError) as raised:
        read_upload(data, name)
    with speaking(PSEUDO):
        assert english_in(str(raised.value).replace(name, "")) == set()
