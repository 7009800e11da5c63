import base64
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from emorag.core.cast.character import Profile
from emorag.core.errors import InputError
from emorag.core.importing.formats.cards.reading import read_card_json, read_container
from emorag.core.importing.formats.cards.writing import SUFFIXES, avatar_png, write_card
from emorag.core.memory.memory import Memory
from tests.support.cards import card, charx_card, entry, picture, png_card

text = st.text(st.characters(exclude_categories=["Cs", "Cc"]), max_size=8)
words = text.map(str.strip).filter(bool)
unknown = st.dictionaries(
    words.map("x_{}".format),
    st.none() | st.booleans() | st.integers() | text | st.lists(text, max_size=2),
    max_size=2,
)
entries = st.builds(
    lambda keys, content, more, rest: entry(keys, content, extensions=more, **rest),
    st.lists(words, max_size=2),
    text | st.just("@@depth 2\nLore."),
    unknown,
    unknown,
)
fields = st.fixed_dictionaries(
    {"name": words, "lore": st.lists(entries, max_size=2), "extensions": unknown},
    optional={
        **dict.fromkeys(["nickname", "system_prompt", "creator_notes", "creator"], text),
        **dict.fromkeys(["tags", "alternate_greetings"], st.lists(words, max_size=2)),
    },
)
files = st.dictionaries(
    st.sampled_from(["assets/main.png", "assets/笑.png", "module.risum"]),
    st.sampled_from([picture(), picture("WEBP"), png_card(), b"", b"other"]),
)
memories = st.builds(
    Memory,
    words,
    speaker=st.none() | words,
    time=st.none() | st.floats(-1e9, 1e9),
    source_id=st.none() | words,
)


def reimported(data):
    return read_container(data, "a") or read_card_json(json.loads(data), "a")


@settings(derandomize=True, max_examples=40, deadline=None)
@given(fields, unknown, files, st.lists(memories, max_size=2), st.booleans(), st.booleans())
def test_export_then_import_loses_nothing(fields, extra, files, canon, adult, as_png):
    listed = [
        {"type": "icon", "name": path[7:-4], "ext": "png", "uri": f"embeded://{path}"}
        for path in files
        if path.endswith(".png")
    ]
    value = card(**fields, **extra, assets=listed) | extra
    first = reimported(png_card(value) if as_png else charx_card(value, files))
    assert as_png or first.assets == files
    edits = {"aliases": ("Vee",), "language": "fr", "adult": adult}
    profile = first.profile.model_copy(update=edits)
    stored = Profile.model_validate_json(profile.model_dump_json(exclude_defaults=True))
    for suffix in SUFFIXES:
        again = reimported(write_card(stored, first.assets, canon, suffix)[0])
        assert (again.profile, again.assets, again.memories) == (profile, first.assets, canon)

    written = json.loads(write_card(stored, first.assets, canon, ".json")[0])
    assert extra.items() <= written.items()
    assert extra.items() <= written["data"].items()
    assert fields["extensions"].items() <= written["data"]["extensions"].items()
    for place, given_entry in enumerate(fields["lore"]):
        assert given_entry.items() <= written["data"]["character_book"]["entries"][place].items()


def test_a_png_has_both_versions_and_a_plain_picture_that_is_no_avatar():
    profile = read_card_json(card(lore=[entry(["a"], "@@depth 1\nLore.")]), "a").profile
    data, warnings = write_card(profile, {}, [], ".PNG")
    chunks = Image.open(io.BytesIO(data)).text
    old, new = (json.loads(base64.b64decode(chunks[keyword])) for keyword in ("chara", "ccv3"))
    assert (old["spec"], new["spec"], warnings) == ("chara_card_v2", "chara_card_v3", [])
    assert old["data"]["character_book"]["entries"][0]["content"] == "Lore."
    assert avatar_png(profile, reimported(data).assets) is None


def test_edits_win_and_no_author_leaves():
    value = card(tags=["NSFW"], lore=[entry(["a"])]) | {"description": "A botanist."}
    first = read_container(png_card(value), "a.png")
    edited = first.profile.model_copy(update={"description": "", "adult": False, "lorebook": None})
    data, _ = write_card(edited, first.assets, [Memory("Rain.", author="discord:7")], ".json")
    assert reimported(data).profile == edited
    assert b"botanist" not in data
    assert b"discord" not in data


def test_another_suffix_is_refused():
    with pytest.raises(InputError, match="charx"):
        write_card(Profile(name="Ivy"), {}, [], ".gif")
