from dataclasses import replace

import pytest

from emorag.core.conversation.message import Quote
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR

ANNE, HOLMES, NARRATOR = "Anne Shirley", "Sherlock Holmes", "Teller"


async def answers(club, person, text, place=HALL, addressed=False, **fields):
    query = "SELECT speaker FROM lines WHERE recall IS NOT NULL ORDER BY id"
    before = len(await club.engine.database.fetch(query))
    await club.router.receive(replace(club.message(place, person, text, addressed), **fields))
    await club.router.settled()
    return [row["speaker"] for row in (await club.engine.database.fetch(query))[before:]]


@pytest.fixture
async def pair(club):
    await club.say(HALL, ADMIN, "/character add anne")
    return club


@pytest.fixture
async def table(pair):
    await pair.say(HALL, ADMIN, "/create Teller: tells the story")
    await pair.say(HALL, ADMIN, "/edit teller narrator yes")
    await pair.say(HALL, ADMIN, "/character add teller")
    return pair


async def test_only_those_who_are_spoken_to_answer(pair):
    assert await answers(pair, MARA, "Anne, do not tell Holmes, but I lost his pipe.") == [ANNE]
    assert await answers(pair, MARA, "Holmes told me you were ill, Anne.") == [ANNE]
    about = "Holmes solved a murder from tobacco ash and footprints."
    assert await answers(pair, NOOR, about, addressed=True) == [ANNE]
    assert await answers(pair, NOOR, "I wait until Anne is asleep") == [HOLMES]
    to_all = "good morning, everyone! What do you all want for breakfast?"
    assert sorted(await answers(pair, MARA, to_all, addressed=True)) == [ANNE, HOLMES]


async def test_a_lone_character_overhears_what_is_said_about_it(club):
    assert await answers(club, MARA, "I wait until Holmes is asleep") == []
    assert await club.remembered() == [("I wait until Holmes is asleep", None)]
    assert await answers(club, MARA, "*waves at Holmes*") == [HOLMES]


async def test_a_reply_that_only_mentions_another_starts_no_banter(pair, model):
    model.default = "Anne told me the same thing yesterday."
    assert await answers(pair, MARA, "Holmes?") == [HOLMES]


@pytest.mark.usefixtures("dialect")
async def test_a_narrator_answers_what_is_said_to_nobody_else(table, model):
    assert await answers(table, MARA, "I wait until Holmes is asleep") == [NARRATOR]
    assert await answers(table, MARA, "Anne, are you awake?") == [ANNE]
    assert await answers(table, MARA, "Why not?") == [ANNE]
    assert await answers(table, MARA, "I climb out of the window.") == [NARRATOR]
    assert sorted(await answers(table, MARA, "What do you all think?")) == [ANNE, HOLMES]

    assert await answers(table, NOOR, "Mara, wait for me!") == []
    assert await answers(table, NOOR, "@Ada is the map ready") == []
    assert await answers(table, NOOR, "!roll 1d20") == []
    reply = {"replied_to": "discord:old", "quote": Quote(MARA, "I climb.")}
    assert await answers(table, NOOR, "Be careful.", **reply) == []
    assert await answers(table, NOOR, "I follow Mara across the roof.") == [NARRATOR]
    assert "Mara, wait for me!" in model.prompt()

    model.default = 'The guard turns to Anne. "And who are you?"'
    assert await answers(table, NOOR, "I knock at the gate.") == [NARRATOR, ANNE]


async def test_a_narrator_waits_to_be_called_where_it_is_inherited_or_told_to(table):
    await table.say(GARDEN, ADMIN, "/character switch teller community")
    await table.say(GARDEN, ADMIN, "/channel answer listening")
    assert await answers(table, MARA, "I open the door.", GARDEN) == []
    assert await answers(table, MARA, "I open the door.", GARDEN, addressed=True) == [NARRATOR]
    await table.say(HALL, ADMIN, "/channel answer addressed")
    assert await answers(table, MARA, "I open the door.") == []


async def test_a_spent_budget_is_told_once_to_a_player_who_did_not_call(table):
    await table.say(HALL, ADMIN, "/budget person 100")
    await table.say(HALL, MARA, "I open the door.", addressed=False)
    assert "budget" in await table.say(HALL, MARA, "I go in.", addressed=False)
    assert await table.say(HALL, MARA, "I sit down.", addressed=False) == ""
    assert "budget" in await table.say(HALL, MARA, "Hello?")
