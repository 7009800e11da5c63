import pytest

from tests.support.club import ADMIN, HALL


async def test_a_character_is_found_by_any_name_but_never_removed_on_a_guess(club):
    async def say(text):
        return await club.say(HALL, ADMIN, text)

    await say("/create Mycroft Holmes")
    await say("/create Edith Crane")
    await say("/create Ichabod Crane")
    assert "Elizabeth Bennet" in await say("/character switch LIZZY")
    assert "孙悟空" in await say("/character switch monkey king")
    assert "Mycroft Holmes" in await say("/character switch mycr")
    assert "Sherlock Holmes" in await say("/character switch holmes")
    assert "edith-crane (Edith Crane), ichabod-crane" in await say("/character switch crane")
    assert "no character" in await say("/character switch of")

    assert "only a part" in await say("/edit edith description Gone.")
    await say("/edit edith-crane aliases Edie")
    assert "Changed" in await say("/edit edie description A teacher.")
    for guess in ("edith", "edie"):
        assert "Try: edith-crane" in await say(f"/delete {guess} yes")
    assert "A teacher." in await say("/character show edie")


@pytest.mark.parametrize(
    ("typed", "name", "description"),
    [
        ("Bob: a grumpy innkeeper", "Bob", "a grumpy innkeeper"),
        ("Bob:a cook: grumpy\nHe snores.", "Bob", "a cook: grumpy\nHe snores."),
        ("Bob:\nA cook.", "Bob", "A cook."),
        ("小梅：茶馆老板", "小梅", "茶馆老板"),
        ("Old Tom\nJob: ferryman", "Old Tom", "Job: ferryman"),
        ("Unit 7: The Warden\nA robot.", "Unit 7: The Warden", "A robot."),
        ("Re:Zero", "Re:Zero", ""),
    ],
)
async def test_create_takes_a_description_after_a_colon(club, typed, name, description):
    await club.say(HALL, ADMIN, f"/create {typed}")
    made = await club.engine.characters.exactly(HALL.community, name)
    assert (made.name, made.profile.description) == (name, description)
