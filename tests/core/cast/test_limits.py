import json
from importlib import import_module

import pytest

from emorag.core.cast import limits
from emorag.core.cast.byte_cache import ByteCache
from emorag.core.cast.card_limits import MAX_CARD_BYTES
from emorag.core.cast.character import Profile
from emorag.core.errors import InputError
from emorag.core.importing.formats.recognise import read_path, read_upload
from tests.support.cards import card, charx_card, entry, json_card, png_card

LONG = "x" * 3_000_000
REFUSED = {
    "`description` has over 100,000 characters": {"description": LONG},
    "`first_mes`.* has over 50,000 characters": {"first_mes": "ha " * 170_000},
    "`alternate_greetings` has over 500 items": {"alternate_greetings": ["Hi."] * 501},
    "one of `alternate_greetings` has over 50,000": {"alternate_greetings": [LONG]},
    "`aliases` has over 100 items": {"extensions": {"emorag": {"aliases": ["a"] * 50_000}}},
    "`data.mystery` takes .* over 2,000,000 characters": {"mystery": LONG},
    "`data.extensions.app` takes .* over 50,000 values": {"extensions": {"app": [0] * 60_000}},
    "`data.xxx.* takes .* over 2,000,000 characters": {LONG: 1},
    "over 1,000,000 JSON values": {"mystery": [0] * 1_000_000},
    "`content` of lore entry 2 has over 100,000": {"lore": [entry(), entry(content=LONG)]},
    "`keys` of lore entry 1 has over 1,000 items": {"lore": [entry(["k"] * 1001)]},
    "one of `secondary_keys` of lore entry 1": {"lore": [entry(secondary_keys=[LONG])]},
    "`comment` takes .* lore entry 1 over 50,000": {"lore": [entry(comment=LONG)]},
    "`name` takes .* the lorebook over": {"character_book": {"name": LONG}},
    "over 10,000 lore entries": {"lore": [{}] * 10_001},
    "over 100,000 keys": {"lore": [entry(["k"] * 1000)] * 101},
    "lorebook has over 10,000,000 characters": {"lore": [entry(content="x" * 100_000)] * 101},
    "`speaker` of over 1,000": {
        "extensions": {"emorag": {"memories": [{"text": "Hi.", "speaker": LONG}]}}
    },
}


@pytest.mark.parametrize("cause", REFUSED)
@pytest.mark.parametrize("pack", [json_card, charx_card])
def test_a_refusal_names_the_field_and_its_limit(cause, pack):
    with pytest.raises(InputError, match=cause) as raised:
        read_upload(pack(card(**REFUSED[cause])), "upload")
    assert len(str(raised.value)) < 250


def test_every_field_of_a_profile_has_a_limit():
    assert Profile.model_fields.keys() - limits.CHARACTERS.keys() == {
        "adult",
        "narrator",
        "open",
        "lorebook",
        "card",
    }


def test_a_folder_and_a_lone_lorebook_have_the_same_limits(tmp_path):
    (tmp_path / "character.toml").write_text(f'name = "Ivy"\naliases = "{"a," * 101}"')
    with pytest.raises(InputError, match="`aliases` has over 100"):
        read_path(tmp_path)
    with pytest.raises(InputError, match="`content` of lore entry 1"):
        read_upload(json.dumps({"entries": [entry(["a"], LONG)]}).encode(), "book")


@pytest.mark.parametrize("pack", [json_card, png_card, charx_card])
def test_a_card_file_is_at_most_64_mib(pack):
    with pytest.raises(InputError, match="over 64 MiB"):
        read_upload(pack().ljust(MAX_CARD_BYTES + 1), "upload")


def test_a_small_archive_cannot_hold_large_assets():
    with pytest.raises(InputError, match="assets unpack to over 4 MiB"):
        read_upload(charx_card(files={"assets/blank.bin": bytes(5 * 2**20)}), "upload")


def trimmed(profile):
    upgrade = import_module("emorag.migrations.shared.0002_playable_profiles")
    return Profile.model_validate(upgrade.fitted(json.loads(profile.model_dump_json())))


def test_a_very_large_real_card_is_within_the_limits():
    prose = "She keeps bees, and talks to them. " * 900
    settings = {f"setting_number_{n}": n for n in range(30)}
    lore = [entry(map(str, range(12)), prose[:1500], extensions=settings)] * 3000
    scripts = {"regex_scripts": [{"replaceString": prose}] * 40}
    value = card(description=prose, alternate_greetings=[prose] * 40, lore=lore, extensions=scripts)
    profile = read_upload(png_card(value), "upload").profile
    assert profile.lore_entries == 3000
    assert trimmed(profile) == profile


@pytest.mark.parametrize(
    "fields",
    [
        {"nickname": LONG, "description": LONG, "aliases": ["a" * 300] * 200},
        {"alternate_greetings": ["x" * 60_000] * 50},
        {"card": {"data": {"a": {"b": LONG}, "c": [0] * 60_000, LONG: 1}}},
        {"lorebook": {"name": LONG, "entries": [entry([LONG], LONG, comment=LONG)]}},
        {"lorebook": {"entries": [entry(["k"] * 2000)] * 200}},
        {"lorebook": {"entries": [entry(content="x" * 100_000)] * 200}},
        {"lorebook": {"entries": LONG}},
    ],
    ids=range(7),
)
def test_trimming_brings_any_profile_within_the_limits(fields):
    profile = Profile(name="Ivy", **fields)
    with pytest.raises(InputError):
        limits.check_profile(profile, "Ivy")
    limits.check_profile(trimmed(profile), "Ivy")


def test_a_cache_is_bounded_in_bytes():
    cache = ByteCache(100)
    for key in "abc":
        cache.put(key, key, 40)
    assert list(map(cache.get, "abc")) == [None, "b", "c"]
    cache.put("d", "d", 500)
    assert list(map(cache.get, "bcd")) == [None, None, "d"]
