import base64
import io
import sys

import pytest
from PIL import Image

from emorag.core.cast import card_limits
from emorag.core.cast.sprites import key_of, sprites_of, with_pack, without_sprite
from emorag.core.errors import InputError
from emorag.core.importing.formats.cards import sprite_packs
from emorag.core.importing.formats.cards.reading import read_container
from emorag.core.importing.formats.cards.writing import SUFFIXES, write_card
from tests.support.cards import archive, card, charx_card, json_card, picture, png_card
from tests.support.cli import run_process
from tests.support.importing import read_path
from tests.support.sprites import unpacked

RED, BLUE, GREEN = (picture(colour=colour) for colour in ("red", "blue", "green"))
TEXT = base64.b64encode(RED).decode()


def with_asset(uri):
    return card(version=3, assets=[{"type": "emotion", "uri": uri, "name": "Happy", "ext": "png"}])


def blank(side):
    file = io.BytesIO()
    Image.new("1", (side, side)).save(file, "PNG")
    return file.getvalue()


def read_pack(files):
    return read_container(archive(files), "faces.zip")


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "card").write_bytes(data)
        return read_path(tmp_path / "card")

    return read


CARDS = {
    "data URL": json_card(with_asset(f"data:image/png;base64,{TEXT}")),
    "PNG chunk": png_card(with_asset("__asset:0"), "ccv3", others={"chara-ext-asset_:0": RED}),
    "CHARX": charx_card(with_asset("embeded://art/1.png"), {"art/1.png": RED}),
    "RisuAI": json_card(card(extensions={"risuai": {"emotions": [["happy", TEXT]]}})),
}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("kind", CARDS)
def test_a_cards_own_sprites_and_those_of_a_pack_come_back_from_export(read, kind, suffix):
    first = read(CARDS[kind])
    assert sprites_of(first.profile, first.assets) == [("happy", RED)]
    assert first.warnings == []
    profile, files = with_pack(first.profile, first.assets, [("fear", BLUE)])
    again = read(write_card(profile, files, [], suffix)[0])
    assert sprites_of(again.profile, again.assets) == [("fear", BLUE), ("happy", RED)]


@pytest.mark.parametrize("kind", CARDS)
def test_a_removed_sprite_is_not_exported(read, kind):
    first = read(CARDS[kind])
    profile, files = without_sprite(first.profile, first.assets, "happy", key_of(RED))
    assert TEXT.encode() not in write_card(profile, files, [], ".json")[0]
    assert sprites_of(profile, files) == []


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("Joy-2.PNG", "joy"),
        ("joy.expressive.png", "joy"),
        ("Ivy/Ivy_fear.png", "fear"),
        ("Ivy\\anger.png", "anger"),
        ("sadness/01.png", "sadness"),
    ],
)
def test_a_pictures_name_gives_its_label(path, label):
    assert read_pack({path: RED}).sprites == [(label, RED)]


def test_a_pack_keeps_its_variants_and_formats_through_export():
    files = {"joy.png": RED, "joy-1.png": BLUE, "fear.gif": picture("GIF"), "wink.png": GREEN}
    sprites = read_pack(files).sprites
    written = sprite_packs.write_pack(sprites, "Ivy")
    assert unpacked(written).keys() == files.keys()
    assert sorted(read_container(written, "again.zip").sprites) == sorted(sprites)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_junk_in_a_pack_is_left_out_and_named():
    material = read_pack(
        {
            "neutral.png": RED,
            "wink.png": GREEN,
            "__MACOSX/._neutral.png": b"fork",
            ".DS_Store": b"clutter",
            "Thumbs.db": b"clutter",
            "readme.txt": b"Enjoy!",
            "fear.png": BLUE[:45],
            "anger.png": blank(10_000),
        }
    )
    assert material.sprites == [("neutral", RED), ("wink", GREEN)]
    large, damaged, unused = map(str, material.warnings)
    assert "over 40 megapixels: anger.png." in large
    assert damaged.endswith(": fear.png, readme.txt.")
    assert unused.endswith("no emotion shows them: wink.")


@pytest.mark.parametrize(
    ("files", "refusal"),
    [
        ({"holiday.png": RED}, "Nor is it a sprite pack"),
        ({"joy.png": b"text"}, "no sprite that can be used"),
        ({f"joy-{n}.png": RED for n in range(card_limits.MAX_SPRITES + 1)}, "over 500 sprites"),
        (dict.fromkeys((f"joy-{n}.png" for n in range(14)), blank(6000)), "over 500 megapixels"),
    ],
)
def test_a_pack_that_cannot_be_used_is_refused_with_the_reason(files, refusal):
    with pytest.raises(InputError, match=refusal):
        read_pack(files)


def test_packs_cannot_add_up_to_more_than_the_limit(read):
    ivy = read(json_card())
    full = [("joy", picture(colour=(n % 256, n // 256, 0))) for n in range(card_limits.MAX_SPRITES)]
    profile, files = with_pack(ivy.profile, ivy.assets, full)
    with pytest.raises(InputError, match="Ivy has over 500 sprites"):
        with_pack(profile, files, [("fear", RED)])


async def test_starting_the_bot_does_not_load_the_picture_library():
    modules = "emorag.bot.cli.doctor, emorag.bot.serve, emorag.bot.web.server"
    script = f"import sys, {modules}; print('PIL' in sys.modules)"
    _, out, err = await run_process(sys.executable, "-c", script)
    assert out == "False\n", err
