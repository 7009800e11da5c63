"""A whisper has one witness, and one reader."""

import json
from dataclasses import replace

import pytest

from emorag.bot.mail.adapter import UndeliverableError
from emorag.core.conversation.message import Quote
from tests.loopback.driver import eventually
from tests.loopback.openai import filler
from tests.support import live
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR, attached, dm
from tests.support.story import all_told, chat, go_quiet, scribe, takes_notes

SECRET, ANSWER = "The ledger is forged.", "Burn it behind the chapel"


def answers(body):
    if takes_notes(body):
        return scribe(body)
    return f"{filler(24)[:-1]}: {ANSWER}." if "will hear this reply" in str(body) else "Quite so."


@pytest.fixture
async def table(club, model):
    model.default = answers
    await club.say(HALL, ADMIN, "/character add anne")
    await club.say(HALL, NOOR, "Holmes, good evening.")
    return club


async def whisper(club, person=MARA, text=SECRET, place=HALL):
    return await club.say(place, person, f"/whisper holmes {text}", unseen=True)


async def prompt_of(club, model, name, person=MARA, place=HALL):
    await club.say(place, person, f"{name}, what do you know about the ledger?")
    return str(model.requests[-1])


def has_whisper(text):
    return "forged" in text or "chapel" in text


def posted(club):
    return " ".join(message.text for message in club.shown.values())


async def test_only_its_witness_knows_it_at_the_table(dialect, table, model):
    assert ANSWER in await whisper(table)
    assert not has_whisper(posted(table))
    assert not has_whisper(await prompt_of(table, model, "Anne"))
    known = await prompt_of(table, model, "Holmes", NOOR)
    assert f"Mara (whispering to you alone): {SECRET}" in known
    assert ANSWER in known
    assert "do not let them slip" in known


async def test_it_is_remembered_in_later_scenes_and_is_in_no_chapter(dialect, table, model):
    await whisper(table)
    await chat(table, HALL, MARA, 3)
    await table.say(HALL, ADMIN, "/reset")
    await go_quiet(table)
    chronicled = list(filter(takes_notes, model.requests))
    assert chronicled
    assert not has_whisper(str(chronicled))
    await table.say(HALL, MARA, "Holmes, lovely weather.")
    assert f"in whispers that nobody else heard) Mara: {SECRET}" in str(model.requests[-1])
    assert SECRET in await prompt_of(table, model, "Holmes", NOOR, GARDEN)
    assert not has_whisper(await prompt_of(table, model, "Anne"))
    assert not has_whisper(await prompt_of(table, model, "Holmes", place=dm(MARA)))


@pytest.mark.parametrize("command", ["/why", "/memory", "/memory ledger"])
async def test_only_the_whisperer_reads_it_and_only_unseen(table, model, command):
    await whisper(table)
    await table.say(HALL, ADMIN, "/reset")
    await prompt_of(table, model, "Holmes")
    for person in (NOOR, ADMIN):
        assert not has_whisper(await table.say(HALL, person, command, unseen=True))
    table.deliveries.clear()
    await table.say(HALL, MARA, command)
    assert not has_whisper(str([each for place, each in table.deliveries if place == HALL]))
    assert has_whisper(await table.say(HALL, MARA, command, unseen=True))


async def test_no_look_at_the_scene_shows_it(table):
    await whisper(table)
    for command in ("/recap", "/recap missed", "/notes", "/mood", "/why", "/export json"):
        assert not has_whisper(await table.say(HALL, ADMIN, command, unseen=True))


async def test_the_whisperer_steers_it_in_private(table):
    await whisper(table)
    for command in ("/retry", "/retry take=1", "/continue", "/rewrite To the chapel, then."):
        assert has_whisper(await table.say(HALL, MARA, command, unseen=True))
    assert not has_whisper(posted(table))
    table.deliveries.clear()
    await table.say(HALL, MARA, "/retry")
    assert [place for place, _ in table.deliveries] == [dm(MARA)]
    await table.say(HALL, MARA, "/undo")
    assert not has_whisper(await all_told(table))
    assert "good evening" in await all_told(table)


async def test_the_table_steers_its_own_turn_past_a_whisper(table):
    await table.say(HALL, NOOR, "/retry")
    await whisper(table)
    assert "Quite so" in await table.say(HALL, NOOR, "/retry")
    for command in ("/retry", "/continue"):
        assert not has_whisper(await table.say(HALL, NOOR, command))
    rows = await table.engine.database.fetch(
        "SELECT l.scope, a.scope AS answered FROM lines l JOIN lines a ON a.id = l.answers"
    )
    assert all(row["scope"] == row["answered"] for row in rows)
    await table.say(HALL, NOOR, "/undo")
    assert "good evening" not in await all_told(table)
    assert SECRET in await all_told(table)


async def test_another_take_never_answers_someone_elses_whisper(table, model):
    await whisper(table)
    await whisper(table, NOOR, "I hid the pearls.")
    for _ in range(2):
        await table.say(HALL, MARA, "/retry", unseen=True)
        assert "pearls" not in model.requests[-1]["messages"][-1]["content"]


async def test_where_it_was_seen_the_player_is_told(table):
    said = await table.say(HALL, MARA, f"/whisper Sherlock Holmes, {SECRET}")
    assert "other players could read it" in said
    assert {place for place, each in table.deliveries if ANSWER in each.text} == {dm(MARA)}
    assert (SECRET, None) not in await table.remembered()
    assert SECRET in dict(await table.remembered())


async def test_without_a_dm_it_is_answered_in_the_chat_and_cannot_be_quoted_on(table, model):
    table.send_failures.append(UndeliverableError("No DM."))
    said = await table.say(HALL, MARA, f"/whisper holmes {SECRET}")
    assert "They will see the answer too" in said
    message_id, answer = list(table.shown.items())[-1]
    assert ANSWER in answer.text
    reply = table.message(HALL, NOOR, "Anne, did you hear?")
    await table.router.receive(
        replace(reply, replied_to=message_id, quote=Quote(MARA, answer.text))
    )
    await table.router.settled()
    of_anne = [each for each in model.requests if "You are Anne" in str(each)]
    assert of_anne
    assert not has_whisper(str(of_anne))


@pytest.mark.parametrize("typed", ["wukong It is me.", "Psst, it is me.", "holmes", "Anne Shirley"])
async def test_a_whisper_to_nobody_here_is_refused(table, model, typed):
    calls = len(model.requests)
    said = await table.say(HALL, MARA, f"/whisper {typed}", unseen=True)
    assert any(words in said for words in ("Present: holmes", "Usage", "Write something"))
    assert len(model.requests) == calls


async def test_it_stays_a_whisper_through_a_story_and_its_file(dialect, table, model):
    await whisper(table)
    await table.say(HALL, ADMIN, "/story keep The Ledger yes")
    await table.say(HALL, ADMIN, "/story export")
    data = table.heard[-1].files[0].data
    assert sum(line.get("is_whisper", False) for line in json.loads(data)["lines"]) == 2
    await table.say(GARDEN, ADMIN, "/story import", attachment=attached(data))
    for place in (HALL, GARDEN):
        assert not has_whisper(await table.say(place, ADMIN, "/memory", unseen=True))
        assert not has_whisper(await prompt_of(table, model, "Anne", place=place))
        assert "whispering to you alone" in await prompt_of(table, model, "Holmes", place=place)


async def test_it_follows_its_channel_into_a_room(table, model):
    await whisper(table)
    room = replace(HALL, room=HALL.conversation)
    await table.router.restrict(room)
    assert not has_whisper(await prompt_of(table, model, "Holmes", place=GARDEN))
    assert SECRET in await prompt_of(table, model, "Holmes", place=room)


@pytest.mark.parametrize("place", [HALL, dm(MARA)])
async def test_erasure_reaches_it(dialect, table, place):
    await whisper(table, place=place)
    assert has_whisper(await all_told(table))
    await table.say(dm(MARA), MARA, "/privacy erase yes")
    assert not has_whisper(await all_told(table))


async def test_telegram_hides_it_and_falls_back_on_a_dm(home, model, platforms):
    _, telegram = platforms
    model.default = answers
    group, mara = telegram.group(), telegram.user("Mara")
    async with live.live(telegram) as engine:
        for number in range(2):
            await telegram.command(group, mara, "whisper", name="holmes", text=f"Secret {number}.")
            assert f"Secret {number}" in (await telegram.next_message(group, 60)).text
            assert ANSWER in (await telegram.next_message(group, 60)).text
        await telegram.say_unseen(group, mara, "And the ledger is forged.")
        assert "Usage: /whisper" in (await telegram.next_message(group)).text
        telegram.is_late = True
        await telegram.command(group, mara, "whisper", name="holmes", text=SECRET)
        await eventually(lambda: ANSWER in str(telegram.sent(telegram.dm(mara))), 60)
        assert telegram.current(group) == []
        moved = await telegram.migrate(group)
        await live.ask(telegram, moved, mara, "Well?")
        assert SECRET in str(model.requests[-1])
        assert len(await live.stored_lines(engine.database)) == 4
