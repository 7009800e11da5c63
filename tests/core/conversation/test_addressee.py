import random
from pathlib import Path

import pytest

from emorag.core.cast.address import Post
from emorag.core.cast.character import Profile
from emorag.core.conversation.addressee import AddresseeReader
from emorag.core.emotion.head import EMBEDDER
from emorag.core.models.embedding.embedder import SentenceEmbedder
from tests.support.steps import is_linear

CAST = [Profile(name=name) for name in ("Edith Crane", "Bram", "Маша", "孙悟空")]


@pytest.fixture(scope="module")
def reader():
    return AddresseeReader(SentenceEmbedder(EMBEDDER))


def read_cases():
    for line in Path(__file__).with_name("address_cases.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            cast = [Profile(name=name) for name in line[1:-1].split("; ")]
        elif line and not line.startswith("#"):
            text, _, meant = line.partition(" |")
            yield cast, text, meant.strip()


async def test_talking_to_is_told_from_talking_about(reader):
    wrong, cases = [], list(read_cases())
    for cast, text, meant in cases:
        post = Post(text)
        found = " ".join(str(n + 1) for n in (await reader.named(post, cast)).called)
        if not found and (await reader.manner(post)).is_to_everyone:
            found = "all"
        if found != meant:
            wrong.append((text, found))
    assert len(wrong) <= 0.06 * len(cases), "\n".join(map(str, wrong))


async def test_an_address_holds_whatever_came_before_and_calls_nobody_who_is_only_in_an_action(
    reader,
):
    chance = random.Random(7)
    pieces = [
        "Bram",
        "Машу",
        "孙悟空",
        "and",
        "the",
        ",",
        ".",
        " ",
        " ",
        "\n",
        "\0",
        "'",
        "，",
        "?",
    ]
    for _ in range(100):
        action = "".join(chance.choices(pieces, k=chance.randint(0, 12)))
        who = chance.randrange(len(CAST))
        named = await reader.named(Post(f"*{action}.* {CAST[who].name}, sit."), CAST)
        assert named.called == [who]
        assert who not in named.spoken_of


async def test_any_marks_leave_each_name_in_one_part(reader):
    chance = random.Random(8)
    pieces = ["Bram", "Mr. Crane", "Маше", " и ", " ", *'*_"«»()「」,.@']
    for _ in range(100):
        post = Post("".join(chance.choices(pieces, k=chance.randint(0, 12))))
        named = await reader.named(post, CAST)
        everyone = [*named.called, *named.spoken_of]
        assert len(set(everyone)) == len(everyone)
        manner = await reader.manner(post)
        assert not (manner.is_action and manner.is_to_everyone)


@pytest.mark.parametrize("piece", ["Bram and ", "Bram, ", '"a," ', "*a* "])
def test_a_long_post_takes_linear_work(piece):
    assert is_linear(lambda text: Post(text).namings(CAST, {"and"}), piece)
