import pytest

from emorag.bot.commands.arguments import bind
from emorag.bot.commands.table import COMMANDS
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA


@pytest.mark.parametrize(
    ("name", "typed", "bound"),
    [
        ("say", "one  two\nthree", {"text": "one  two\nthree"}),
        ("strategy", "C-A Community", {"name": "c-a", "where": "community"}),
        ("character", "Anne Shirley", {"name": "Anne Shirley"}),
        (
            "character",
            "switch Anne Shirley community",
            {"action": "switch", "name": "Anne Shirley", "where": "community"},
        ),
    ],
)
def test_typed_words_fill_the_options(name, typed, bound):
    assert bind(COMMANDS[name], typed) == bound


async def test_a_strategy_resolves_from_channel_to_community_and_persists(club):
    await club.say(HALL, ADMIN, "/strategy feeling-first community")
    await club.say(GARDEN, ADMIN, "/strategy SEMANTIC")
    assert "Only an admin" in await club.say(HALL, MARA, "/strategy c-m")
    await club.restart(strategy="s-c")
    for place, strategy in ((HALL, "s-s"), (GARDEN, "semantic"), (ELSEWHERE, "s-c")):
        assert f"here is **{strategy}**" in await club.say(place, MARA, "/strategy")
    await club.say(GARDEN, ADMIN, "/strategy default")
    assert "here is **s-s**" in await club.say(GARDEN, MARA, "/strategy")


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("/help", "/persona"),
        ("/help strategy", "/strategy"),
        ("/character", "`wukong` 孙悟空"),
        ("/character show elizabeth", "Elizabeth Bennet"),
        ("/character switch holms", "Try: holmes"),
        ("/strategy best", "Choose from"),
        ("/strategy c-a everywhere", "channel, community"),
        ("/say", "Usage: /say <text>"),
        ("/why", "no reply here"),
        ("/dance", "See /help"),
    ],
)
async def test_commands_answer(club, typed, answer):
    assert answer in await club.say(HALL, ADMIN, typed)


async def test_the_greeting_opens_the_scene_and_reset_closes_it(club, model):
    greeting = await club.say(HALL, MARA, "/start")
    await club.say(HALL, MARA, "Good evening.")
    assert model.requests[-1]["messages"][2] == {"role": "assistant", "content": greeting}
    await club.say(HALL, MARA, "/reset")
    await club.say(HALL, MARA, "Good morning.")
    roles = [message["role"] for message in model.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "user"]
    assert len(await club.remembered()) == 2


async def test_why_shows_both_distances_and_the_emotions(club):
    await club.say(HALL, MARA, "I am terrified of the hound!")
    why = await club.say(HALL, MARA, "/why figures")
    assert "felt: fear" in why
    assert why.count("distance: semantic ") == why.count("score: ") == 10
    assert all(signal in why for signal in ("meaning +", "words +", "detail +", "emotion +"))


async def test_names_are_suggested_only_to_those_let_in(club):
    assert await club.router.suggest(HALL, MARA, "character", "name", "SHIR") == ["anne"]
    await club.restart(allow="")
    assert await club.router.suggest(HALL, MARA, "character", "name", "") == []
