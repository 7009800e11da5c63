import asyncio
from dataclasses import replace

import pytest

from tests.loopback.driver import eventually
from tests.loopback.openai import failure, staged
from tests.support.club import ADMIN, ELSEWHERE, GARDEN, HALL, MARA, NOOR, dm

pytestmark = pytest.mark.usefixtures("dialect")


def speakers(club, start=0):
    return [m.speaker.name for m in club.heard[start:] if getattr(m, "speaker", None)]


async def test_whoever_is_named_replied_to_or_fits_best_answers(club):
    await club.say(HALL, ADMIN, "/character add anne")
    await club.say(HALL, MARA, "Anne and Holmes, good evening.", addressed=False)
    assert speakers(club) == ["Anne Shirley", "Sherlock Holmes"]
    annes = next(iter(club.shown))
    await club.router.receive(replace(club.message(HALL, NOOR, "Why?", False), replied_to=annes))
    await club.router.settled()
    await club.say(HALL, NOOR, "Who can solve a murder from tobacco ash and footprints?")
    await club.say(HALL, NOOR, "Who dyed her red hair green at Green Gables?")
    assert speakers(club)[2:] == ["Anne Shirley", "Sherlock Holmes", "Anne Shirley"]


async def test_characters_answer_each_other_only_so_often(club, model):
    model.default = "What do you say, Anne? And you, Holmes?"
    await club.say(HALL, ADMIN, "/character add anne")
    await club.say(HALL, MARA, "Holmes?")
    assert speakers(club) == ["Sherlock Holmes", "Anne Shirley", "Sherlock Holmes"]
    await club.say(HALL, ADMIN, "/channel banter 0")
    await club.say(HALL, MARA, "Holmes?")
    assert len(speakers(club)) == 4


async def test_each_character_remembers_only_scenes_that_it_was_in(club, model):
    await club.say(HALL, MARA, "The key is under the stone.")
    await club.say(HALL, ADMIN, "/character add anne")
    await club.say(HALL, MARA, "Holmes, the map is in the clock.")
    await club.say(GARDEN, ADMIN, "/character switch anne")
    await club.say(GARDEN, MARA, "Where are the key and the map?")
    assert "in the clock" in model.prompt()
    assert "under the stone" not in model.prompt()


async def test_a_channel_can_listen_or_answer_everything(club, model):
    await club.say(HALL, NOOR, "Unheard.", addressed=False)
    await club.say(HALL, ADMIN, "/channel answer listening")
    assert await club.say(HALL, NOOR, "I hide the ruby. ((brb))", addressed=False) == ""
    await club.say(HALL, MARA, "What did Noor do?")
    assert "[The scene begins.]\n\nNoor: I hide the ruby." in model.prompt()
    await club.say(HALL, ADMIN, "/channel answer everything")
    assert await club.say(HALL, NOOR, "I sit.", addressed=False) == "Quite so."
    assert await club.say(HALL, NOOR, "OOC: dinner") == ""
    assert [text for text, _ in await club.remembered()] == [
        *("I hide the ruby.", "What did Noor do?", "I sit.")
    ]


async def test_quick_messages_share_one_reply_but_not_across_a_command(club, model):
    await club.restart(pause_seconds=5)
    for text in ("One.", "Two.", "Three."):
        await club.router.receive(club.message(dm(MARA), MARA, text))
    await club.router.invoke(club.invocation(dm(MARA), MARA, "usage", ""))
    await club.say(dm(MARA), MARA, "Four.")
    assert await club.remembered() == [
        *(("One.", None), ("Two.", None), ("Three.", "Quite so."), ("Four.", "Quite so."))
    ]
    assert len(club.shown) == 2


async def test_personas_and_the_scene_note_reach_the_prompt_without_authority(club, model):
    await club.say(HALL, MARA, "/persona Captain Vey: A one-eyed smuggler.")
    await club.say(HALL, ADMIN, "/scene A night train to Dover.")
    assert "has that name" in await club.say(HALL, NOOR, "/persona holmes")
    await club.say(HALL, MARA, "Tickets!")
    system, user = (message["content"] for message in model.requests[-1]["messages"])
    for text in ("A one-eyed smuggler.", "A night train to Dover.", "Captain Vey: Tickets!"):
        assert text in user
        assert text not in system
    await club.say(ELSEWHERE, MARA, "Tickets!")
    assert "Vey" not in model.prompt()


async def test_a_reply_streams_into_one_message_without_its_reasoning(club, model):
    club.pace = 0.02
    text = "The first sentence is here. The second follows it. The third ends it."
    model.default = staged(
        "<think>secret plan.",
        "</think>Holmes: ",
        text[:31],
        lambda: club.heard,
        text[31:],
        lambda: len(club.heard) > 1,
        "\nMara: I nod.",
    )
    await club.say(HALL, MARA, "Speak.")
    assert len(club.heard) > 2
    assert not any(word in m.text for m in club.heard for word in ("secret", "<", "I nod"))
    assert [message.text for message in club.shown.values()] == [text]


async def test_a_stream_cut_short_leaves_no_half_reply(club, model):
    club.pace = 0.02
    model.default = staged("This begins well. And then", lambda: club.heard, finish_reason=None)
    await club.say(HALL, MARA, "Speak.")
    assert any("begins well" in message.text for message in club.heard)
    assert [message.text[:5] for message in club.shown.values()] == ["Sorry"]
    assert await club.remembered() == []


async def test_a_rejected_reply_leaves_the_bank_the_mood_and_the_chat(club, model):
    calm = await club.say(HALL, MARA, "/mood")
    model.script.extend(["I am terrified, utterly terrified!", "The train is at nine.", "Or ten."])
    await club.say(HALL, MARA, "When is the train?")
    assert "afraid" in await club.say(HALL, MARA, "/mood")
    await club.say(HALL, MARA, "/retry")
    assert "terrified" not in model.prompt()
    assert "mood now" not in model.prompt()
    await club.say(HALL, MARA, "/continue")
    assert await club.remembered() == [
        ("When is the train?", "The train is at nine."),
        ("Or ten.", None),
    ]
    assert [message.text for message in club.shown.values()] == ["The train is at nine.", "Or ten."]
    await club.say(HALL, ADMIN, "/undo")
    assert (await club.remembered(), club.shown) == ([], {})
    assert await club.say(HALL, MARA, "/mood") == calm


async def test_a_failed_retry_keeps_the_reply_and_an_old_button_is_refused(club, model):
    await club.say(HALL, MARA, "One.")
    button = club.heard[-1].buttons[0]
    model.script.append(failure(401))
    assert "Sorry" in await club.say(HALL, MARA, f"/retry {button.argument}", pressed=True)
    await club.say(HALL, MARA, "Two.")
    assert "moved on" in await club.say(HALL, MARA, f"/retry {button.argument}", pressed=True)
    assert await club.remembered() == [("One.", "Quite so."), ("Two.", "Quite so.")]


async def test_edits_and_deletions_correct_the_memory(club, model):
    owl, cat = (club.message(HALL, MARA, f"I have {pet}.") for pet in ("an owl", "a cat"))
    for message in (owl, cat):
        await club.router.receive(message)
    await club.router.edited(replace(owl, text="I have a heron."))
    await club.router.deleted(HALL.conversation, cat.id)
    await club.router.settled()
    assert await club.remembered() == [("I have a heron.", "Quite so.")]
    assert "I have a heron." in await club.say(HALL, MARA, "/memory heron")
    await club.router.deleted(HALL.conversation, next(iter(club.shown)))
    await club.router.settled()
    assert await club.remembered() == [("I have a heron.", None)]


async def test_a_purge_does_not_crowd_out_the_next_message(club, model, monkeypatch):
    monkeypatch.setattr("emorag.bot.mail.limits.MAX_WAITING_IN_CHAT", 3)
    purged, opened = [club.message(HALL, MARA, f"Spam {n}.") for n in range(4)], asyncio.Event()
    for message in purged:
        await club.router.receive(message)
        await club.router.settled()

    async def slow(body):
        await opened.wait()
        return "Quite so."

    model.default = slow
    await club.router.receive(club.message(HALL, MARA, "Sorry."))
    for message in purged:
        await club.router.deleted(HALL.conversation, message.id)
    await club.router.receive(club.message(HALL, NOOR, "Well?"))
    opened.set()
    await club.router.settled()
    assert [text for text, _ in await club.remembered()] == ["Sorry.", "Well?"]


async def test_a_flooding_chat_is_refused_and_starves_nobody(club, model):
    opened = asyncio.Event()

    async def slow(body):
        if "flood" in str(body):
            await opened.wait()
        return "Quite so."

    model.default = slow
    for _ in range(40):
        await club.router.receive(club.message(HALL, MARA, "flood"))
    await club.router.receive(club.message(GARDEN, NOOR, "Hello."))
    await eventually(lambda: any(place == GARDEN for place, _ in club.deliveries), timeout=60)
    assert sum("too much to answer" in message.text for message in club.heard) == 1
    opened.set()
    await club.router.settled()
    assert len(await club.remembered()) == 30 + 1
