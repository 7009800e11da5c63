"""A removal reaches what came with a line, and spares what the prompt had from elsewhere."""

import time
from dataclasses import replace

import pytest

from emorag.core.conversation.message import Quote
from emorag.core.places.place import Person
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR, attached, dm
from tests.support.databases import all_rows, tables_with
from tests.support.story import digest, go_quiet, takes_notes

SECRET = "My sister is Zorblatt."


@pytest.fixture(autouse=True)
def parrot(dialect, model):
    def answer(body):
        echo = " She is Zorblatt." * ("Zorblatt" in str(body))
        return (
            digest(chapter=f"Mara said so, quite so.{echo}")
            if takes_notes(body)
            else f"Quite so.{echo}"
        )

    model.default = answer


async def delete(club, message):
    await club.router.deleted(message.place.conversation, message.id)
    await club.router.settled()
    await club.engine.worker.drain()


@pytest.mark.parametrize("act", ["delete", "erase"])
@pytest.mark.parametrize("how", ["guidance", "forward", "rewrite"])
async def test_words_that_came_with_a_line_go_with_it(club, how, act):
    message = club.message(HALL, MARA, f"Hello. (( {SECRET} ))" if how == "guidance" else "Hello.")
    if how == "forward":
        message = replace(message, quote=Quote(Person("", "Someone"), SECRET, forwarded=True))
    await club.router.receive(message)
    await club.router.settled()
    if how == "rewrite":
        await club.say(HALL, MARA, f"/rewrite {SECRET}")
    assert "Zorblatt" in await club.say(HALL, NOOR, "Who?")
    await club.engine.worker.drain()
    await (delete(club, message) if act == "delete" else club.say(HALL, MARA, "/privacy erase yes"))
    assert await club.remembered() == [("Who?", "Quite so.")]
    assert not await tables_with(club, "Zorblatt")


async def test_a_persona_that_was_only_greeted_loses_its_name(club):
    for command in ("/create Ivy", "/edit ivy greeting Come in, {{user}}.", "/character ivy"):
        await club.say(HALL, ADMIN, command)
    for command in ("/persona Zorblatt", "/start"):
        await club.say(HALL, MARA, command)
    await club.say(HALL, NOOR, "Who?")
    await club.say(HALL, MARA, "/privacy erase yes")
    assert await club.remembered() == [("Who?", "Quite so. She is Anon.")]


async def test_the_cast_and_the_year_are_in_every_prompt(club, model):
    year = time.strftime("%Y")
    await club.router.receive(message := club.message(HALL, MARA, f"I hope for Ivy in {year}."))
    for command in ("/create Ivy", "/character add ivy", "/channel banter 0"):
        await club.say(HALL, ADMIN, command)
    model.script.append(reply := f"Ask Ivy here. It is {year}.")
    await club.say(HALL, NOOR, "Holmes, who is here?")
    await delete(club, message)
    assert ("Holmes, who is here?", reply) in await club.remembered()


async def test_what_all_were_told_to_remember_is_forgotten_by_all(club):
    for command in ("/create Ivy", "/character add ivy"):
        await club.say(HALL, ADMIN, command)
    await club.say(HALL, MARA, f"/remember {SECRET}")
    number = (await all_rows(club))["memories"][-1]["id"]
    await club.say(HALL, MARA, f"/forget {number}")
    assert not await tables_with(club, "Zorblatt")


async def test_a_linked_chats_chapter_is_worked_out_again(club):
    await club.router.receive(message := club.message(HALL, MARA, SECRET))
    await club.say(dm(MARA), MARA, "/privacy link")
    assert "Zorblatt" in await club.say(dm(MARA), MARA, "Who is my sister?")
    await go_quiet(club)
    await delete(club, message)
    assert not await tables_with(club, "Zorblatt")
    assert [row["outdated"] for row in (await all_rows(club))["records"]] == [0]


async def test_an_imported_scene_note_stays_its_authors(club):
    for command in (f"/manager {MARA.id}", "/story new"):
        await club.say(HALL, ADMIN, command)
    await club.say(HALL, MARA, f"/scene {SECRET}")
    await club.say(HALL, ADMIN, "/story export")
    file = attached(next(m for m in reversed(club.heard) if m.files).files[0].data, "story.json")
    await club.say(GARDEN, ADMIN, "/story import", attachment=file)
    assert len([row for row in (await all_rows(club))["preferences"] if SECRET in str(row)]) == 2
    await club.say(HALL, MARA, "/privacy erase yes")
    await club.say(GARDEN, ADMIN, "/story import", attachment=file)
    assert not await tables_with(club, "Zorblatt")
