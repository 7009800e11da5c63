import json

import pytest

from emorag.core.cast.character import Profile
from emorag.core.errors import InputError
from emorag.core.importing.formats.profile_text import MAX_YAML_CHARACTERS, read_profile_text
from tests.support.cards import card
from tests.support.importing import read_upload

IVY = Profile(name="Ivy Lane", description="A beekeeper.")
AS_JSON = json.dumps({"name": "Ivy Lane", "description": "A beekeeper."}, indent=2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", "name = “Ivy Lane”\ndescription = “A beekeeper.”"),
        ("a.txt", "name = ‘Ivy Lane’ # Hers\ndescription = “““\nA beekeeper.”””"),
        ("a.toml", '[character]\nname = "Ivy Lane"\ndescription = "A beekeeper."'),
        ("a.txt", '[Character]\nName = "Ivy Lane"\nPersona = "A beekeeper."'),
        ("a.toml", 'name\xa0=\xa0"Ivy Lane"\ndescription = "A beekeeper."'),
        ("a.yaml", "name:\xa0Ivy Lane\ncontext: |\n\xa0\xa0A beekeeper."),
        ("a.yaml", "name: Ivy Lane\ncontext: |\n  A beekeeper.\n"),
        ("a.yml", "character:\n  Name: Ivy Lane\n  description: A beekeeper.\n  greeting: null"),
        ("a.txt", 'name: "Ivy Lane"\ncontext: |\n  A beekeeper.\n'),
        ("a.md", "# Ivy\n\n- **Name:** Ivy Lane\n\n## Backstory\nA beekeeper."),
        ("a.txt", f"```json\n{AS_JSON}\n```\n"),
        ("a.md", f"Here is your card:\n\n```\n{AS_JSON}\n```\nEnjoy!"),
        ("a.md", "```yaml\nname: Ivy Lane\ndescription: A beekeeper.\n```"),
    ],
)
def test_a_profile_is_the_same_however_it_is_typed(name, text):
    material = read_upload(text.encode(), name)
    assert (material.profile, material.suggested_id) == (IVY, "ivy-lane")


def test_curly_quotes_inside_a_value_stay():
    text = "name = “Ivy”\naliases = [“Bee”, “Lane”]\ngreeting = “She says “hi”, and waves.”"
    profile = read_profile_text(text, "a.toml").profile
    assert (profile.aliases, profile.greeting) == (("Bee", "Lane"), "She says “hi”, and waves.")


def test_a_sheet_s_other_labels_describe_the_character():
    material = read_profile_text(
        "Name: Ivy\nAge: 54\nPersonality: Patient, blunt\nBackstory: A beekeeper.\n"
        "Examples:\nTom: Do they sting?\nIvy: Rarely.\nLikes: rain",
        "sheet.txt",
    )
    assert material.profile == Profile(
        name="Ivy",
        description="Age: 54\nLikes: rain\nA beekeeper.",
        personality="Patient, blunt",
        examples="Tom: Do they sting?\nIvy: Rarely.",
    )
    assert str(material.format) == "a character sheet"
    assert "`Age`, `Likes`" in str(material.warnings[0])


def test_yaml_values_stay_text():
    profile = read_profile_text("name: No\ngreeting: 010\nlikes: [on, 1.50]", "a.yaml").profile
    assert profile == Profile(name="No", greeting="010", description="likes: on, 1.50")


def test_a_fenced_card_keeps_its_lore_and_names_what_lay_around_it():
    value = card(lore=[{"keys": ["gale"], "content": "The gale."}])
    material = read_profile_text(f"Sure!\n```json\n{json.dumps(value)}\n```", "a.txt")
    assert material.profile.lore_entries == 1
    assert list(map(str, material.unused)) == ["the text around the code block"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "Ivy keeps bees.", "not valid TOML"),
        ("a.toml", 'name = "Ivy"\nage = 54', "`age` is not a known field"),
        ("a.yaml", "name: Ivy\ngreeting: She says: hi", "not valid YAML.*line 2"),
        ("a.yaml", "name: &a Ivy\ngreeting: *a", "line 2: YAML aliases"),
        ("a.yaml", "Ivy keeps bees.", "no `name`"),
        ("a.yaml", "[" * 5000, "nested"),
        ("a.yaml", "a" * (MAX_YAML_CHARACTERS + 1), "the limit for YAML"),
        ("a.txt", '```json\n{"name": "Ivy",\n```', "code block in a.txt is not valid JSON"),
        ("a.txt", "Name: Ivy\nAge: 54\n\nName: Tom\nAge: 60", "several characters"),
    ],
    ids=range(9),
)
def test_a_broken_profile_names_the_cause(name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_upload(text.encode(), name)


@pytest.mark.parametrize(
    "text",
    [
        "Ivy: Hello.\nTom: Name your price.",
        "Name: Line\nIvy: Hello.\nTom: Hello.",
        "Name: The Gale\nScenario: A shop\n" + "Ivy: Hello.\nTom: Hello.\n" * 3,
        "She kept bees.\nIt rained.\nThe form read:\nName: Ivy\nAge: 54",
        "[Enter Ivy]\nShe wrote:\n```\nhoney\n```",
    ],
)
def test_scripts_and_prose_are_left_to_other_readers(text):
    assert read_profile_text(text, "a.txt") is None
