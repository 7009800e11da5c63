"""Recall in play: the lines before, the start of a story, replies, rolls, room and reasons."""

from dataclasses import replace

import numpy as np
import pytest

from emorag.core.chronicle.line import Line
from emorag.core.conversation.recall import query_for_unstored
from emorag.core.memory import bank
from emorag.core.memory.reencoding import request_passages
from emorag.core.models import tokens
from emorag.core.places.place import Person
from tests.loopback.openai import filler
from tests.support.club import GARDEN, HALL, MARA, NOOR, OWNER
from tests.support.story import SMALL_TALK, changing_part, chat


@pytest.fixture
def queries(monkeypatch):
    seen, rank = [], bank.rank

    def watched(segments, query, *rest):
        seen.append(query)
        return rank(segments, query, *rest)

    monkeypatch.setattr(bank, "rank", watched)
    return seen


async def told(club, model, post, reply, place=HALL, person=MARA):
    model.script.append(reply)
    await club.say(place, person, post)


async def recalled(club, text, person=MARA):
    await club.say(GARDEN, person, text)
    found = await club.engine.pipeline.explain(GARDEN)
    await club.say(GARDEN, person, "/undo")
    return found.recalled


async def test_a_scene_that_was_never_played_is_asked_as_in_play(club, model, queries):
    await told(club, model, "The mill wheel has stopped.", "Ice in the race, I should think.")
    await told(club, model, "I saw a light there.", "At what hour?", person=NOOR)
    await club.say(HALL, MARA, "Shall we go and look?")
    holmes = await club.engine.characters.named(HALL.community, "holmes")
    scene = [
        Line(speaker, text, "", 0, holmes.key if speaker == "Holmes" else None)
        for speaker, text in (
            ("Mara", "The mill wheel has stopped."),
            ("Holmes", "Ice in the race, I should think."),
            ("Noor", "I saw a light there."),
            ("Holmes", "At what hour?"),
            ("Mara", "Shall we go and look?"),
        )
    ]
    played, unstored = queries[-1], await query_for_unstored(club.engine.encoder, holmes, scene)
    assert (unstored.text, unstored.names) == (played.text, played.names)
    assert len(played.before) == 4
    for one, other in zip(played.before, unstored.before, strict=True):
        assert one.text == other.text
        assert one.meaning @ other.meaning == pytest.approx(1, abs=0.01)


async def test_the_lines_before_count_until_the_subject_changes(club, model):
    await told(club, model, "I have taken up the violin.", "A noble instrument.", GARDEN)
    assert "Stradivarius" in (await recalled(club, "Tell me more."))[0].stored.memory.text
    assert "tobacco" in (await recalled(club, "Where is your tobacco kept?"))[0].stored.memory.text


async def test_the_start_is_found_in_any_language_and_for_each_player(club, model):
    await told(club, model, "*drops a crate of lemons on your foot*", "Mind the step, madam.")
    await chat(club, HALL, MARA, 6)
    await told(club, model, "*sells you a stuffed owl*", "Too dear.", person=NOOR)
    for question in ("How did we first meet?", "Как мы познакомились?", "我们是怎么认识的？"):
        await club.say(GARDEN, MARA, question)
        assert "lemons" in changing_part(model)
        assert "The earliest exchange" in await club.say(GARDEN, MARA, "/why")
        await club.say(GARDEN, MARA, "/undo")
    first = [
        e for e in await recalled(club, "¿Cómo nos conocimos?", NOOR) if "first" in e.hit.grounds
    ]
    assert [each.stored.memory.text for each in first] == ["*sells you a stuffed owl*"]
    assert not any("first" in e.hit.signals for e in await recalled(club, "Is it raining?"))


async def test_a_fact_is_found_in_a_reply_and_in_another_language(club, model):
    facts = {
        "Which animal did the miller lose?": "The miller's grey donkey ran off into the hills.",
        "Where does the blacksmith hide his money?": "Кузнец прячет свои деньги под наковальней.",
        "谁偷了教堂的钟？": "It was the sexton who stole the church bell.",
    }
    for fact in facts.values():
        await told(club, model, "And then?", fact)
        await chat(club, HALL, MARA, 2)
    for question, fact in facts.items():
        assert fact in [each.stored.memory.reply for each in (await recalled(club, question))[:3]]


async def test_an_older_turn_gets_a_vector_for_each_side(club, model):
    await told(club, model, "And then?", "The miller's grey donkey ran off into the hills.")
    async with club.engine.database.transaction() as tx:
        await tx.execute("UPDATE memories SET passages = NULL WHERE reply IS NOT NULL")
        await request_passages(tx)
    await club.engine.worker.drain()
    best = (await recalled(club, "Which animal did the miller lose?"))[0]
    assert best.matched.in_reply
    assert not np.allclose(best.matched.vector, best.stored.encoding.semantic, atol=0.01)


async def test_a_roll_is_in_the_scene_and_is_no_memory(club, model):
    await club.say(HALL, MARA, "/roll 2d1 to pick the lock")
    for setting in ("answer listening", "dice 77"):
        await club.say(HALL, OWNER, f"/channel {setting}")
    thrown = club.message(HALL, NOOR, "*rolls a die and gets 4*", addressed=False)
    reported = club.message(HALL, Person("discord:77", "Dicer"), "Stealth: 17", addressed=False)
    for message in (replace(thrown, is_roll=True), replace(reported, from_bot=True)):
        await club.router.receive(message)
        await club.router.settled()
    await club.say(HALL, MARA, "*rolls her eyes*")
    assert all(roll in model.prompt() for roll in ("(to pick the lock)", "gets 4", "Stealth: 17"))
    assert [text for text, _ in await club.remembered()] == ["*rolls her eyes*"]


async def test_a_question_fills_the_room_with_play_and_a_remark_does_not(club, model):
    for number, talk in enumerate(SMALL_TALK[:16]):
        reply = " ".join(f"At ferry {number}{n} the boatman cursed {filler(42)}" for n in range(5))
        await told(club, model, talk, reply)
    await club.say(GARDEN, MARA, "What did the boatman do at the ferry?")
    asked = changing_part(model)
    canon = [
        e
        for e in (await club.engine.pipeline.explain(GARDEN)).recalled
        if not e.stored.memory.author
    ]
    assert asked.count("At ferry") >= 14 * 5
    assert len(canon) <= 10
    assert tokens.estimate_prompt(model.requests[-1]["messages"]) <= 8192 - 400
    await club.say(GARDEN, MARA, "I see.")
    await club.say(GARDEN, MARA, "The candles are nearly gone.")
    assert len(changing_part(model)) < len(asked) / 2


@pytest.mark.parametrize("strategy", ["adaptive", "semantic", "c-m"])
async def test_no_reason_is_given_that_is_not_so(club, strategy):
    await club.say(HALL, OWNER, f"/strategy {strategy}")
    await club.say(HALL, MARA, "Holmes, is it about kubernetes?")
    why = await club.say(HALL, MARA, "/why")
    assert why.count("•") == why.count("The nearest that there was") > 0


async def test_the_reasons_that_are_so_are_given(club):
    await club.say(HALL, MARA, "Is your violin a Stradivarius?")
    why = await club.say(HALL, MARA, "/why")
    assert "Same words. Same subject" in why.splitlines()[2]
