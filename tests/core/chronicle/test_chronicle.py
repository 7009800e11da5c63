"""Chapters and facts in play: when they are written, who knows them, and how they change."""

import json
import re
from dataclasses import replace

import pytest

from emorag.core.actions.admin.maintenance import remove_expired
from emorag.core.chronicle.chronicler import History, request_history
from emorag.core.chronicle.timing import REPLIES_PER_CALL
from emorag.core.models import tokens
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR, VAULT, attached, dm
from tests.support.databases import all_rows, tables_with
from tests.support.story import (
    changing_part,
    chat,
    digest,
    go_quiet,
    line_number,
    material,
    note_number,
    pass_time,
    scribe,
    takes_notes,
)

pytestmark = pytest.mark.usefixtures("dialect")


@pytest.fixture(autouse=True)
def _a_model_that_keeps_records(model):
    model.default = scribe


async def send(club, text, place=HALL, person=MARA):
    await club.router.receive(message := club.message(place, person, text))
    await club.router.settled()
    return message


async def told(club, text, place=HALL):
    message = await send(club, text, place)
    await go_quiet(club)
    return message


async def known(club, model, place=GARDEN, person=NOOR, asked="What is new?"):
    """The story and the facts in a new prompt, which is then taken back."""
    await club.say(place, person, asked)
    parts = re.findall(r"(?s)\[(?:The story so far|What you know to be true).*?\]", model.prompt())
    await club.say(place, person, "/undo")
    return "\n".join(parts)


def requests(model):
    return list(filter(takes_notes, model.requests))


async def test_a_new_scene_and_another_channel_have_the_story_and_what_holds_now(club, model):
    await send(club, "The key is mine.")
    await club.say(HALL, MARA, "/reset")
    await club.engine.worker.drain()
    await told(club, "The key is stolen.")
    await club.say(HALL, MARA, "/reset")
    for place in (HALL, GARDEN):
        found = await known(club, model, place)
        assert re.search(r"(?s)A scene, .*key is mine.*The last scene, .*key is stolen", found)
        assert "key: Now stolen" in found and "Now mine" not in found
    assert not await known(club, model, dm(MARA), MARA)


async def test_a_new_scene_has_the_end_of_the_last_until_its_chapter_is_written(club, model):
    await send(club, "The ferry is late.")
    await club.say(HALL, MARA, "/reset")
    await club.say(HALL, MARA, "Good morning.")
    assert re.search(
        r"(?s)last scene ended:.*Mara: The ferry is late.*scene is over", model.prompt()
    )
    await club.engine.worker.drain()
    await club.say(HALL, MARA, "Good day.")
    assert "last scene ended" not in model.prompt() and "Told: The ferry is late." in model.prompt()


async def test_one_call_serves_the_whole_cast_and_spares_the_latest_turn(club, model):
    for name in ("anne", "elizabeth"):
        await club.say(HALL, ADMIN, f"/character add {name}")
    await send(club, "The gate is shut.")
    await chat(club, HALL, MARA, REPLIES_PER_CALL - 2)
    await club.engine.worker.drain()
    assert not requests(model)
    await send(club, "The mill is old.")
    await club.engine.worker.drain()
    (request,) = requests(model)
    assert "gate is shut" in material(request) and "mill is old" not in material(request)
    rows = await all_rows(club)
    assert len(rows["record_witnesses"]) == 3 * len(rows["records"]) == 6


async def test_a_character_knows_only_what_it_witnessed(club, model):
    await told(club, "The password is juniper.")
    await club.say(HALL, ADMIN, "/character add elizabeth")
    await told(club, "The gate is shut.")
    assert "juniper" not in material(requests(model)[-1])
    await club.say(GARDEN, ADMIN, "/character switch elizabeth")
    found = await known(club, model)
    assert "gate is shut" in found and "juniper" not in model.prompt()


async def test_a_change_told_in_a_room_stays_there(club, model):
    await told(club, "The key is mine.")
    await told(club, "The key is buried.", VAULT)
    assert (
        "key: Now buried" in (found := await known(club, model, VAULT)) and "Now mine" not in found
    )
    assert "key: Now mine" in (found := await known(club, model)) and "buried" not in found
    await club.router.restrict(replace(HALL, room=HALL.conversation))
    assert not await known(club, model)


@pytest.mark.parametrize("bad", ["I cannot help with that.", '{"chapter": "x"}'])
async def test_a_bad_answer_changes_nothing_and_loses_no_lines(club, model, bad):
    model.default = lambda body: bad if takes_notes(body) else "Quite so."
    await told(club, "The gate is shut.")
    await club.engine.worker.drain()
    assert len(requests(model)) == 1 and not (await all_rows(club))["records"]
    model.default = scribe
    await told(club, "The mill is old.")
    assert "The gate is shut. The mill is old." in await known(club, model)


async def test_lines_that_the_model_never_takes_hold_up_no_others(club, model):
    model.default = lambda body: "No." if "gate" in material(body) else scribe(body)
    await told(club, "The gate is shut.")
    await club.say(HALL, MARA, "/reset")
    await told(club, "The mill is old.")
    assert "mill is old" in await known(club, model)


@pytest.mark.parametrize("way", ["edit", "delete", "undo"])
async def test_a_change_flows_through_and_the_past_comes_back(club, model, way):
    await told(club, "The key is mine.")
    await send(club, "The gate is shut.")
    message = await told(club, "The key is rusty.")
    if way == "edit":
        await club.router.edited(replace(message, text="The key is bent."))
    elif way == "delete":
        await club.router.deleted(HALL.conversation, message.id)
    else:
        await club.say(HALL, MARA, "/undo")
    await club.router.settled()
    assert "rusty" not in await known(club, model)
    model.requests.clear()
    await club.engine.worker.drain()
    assert len(requests(model)) == 1
    found = await known(club, model)
    assert "gate is shut" in found and f"key: Now {'bent' if way == 'edit' else 'mine'}" in found
    assert "Now mine" not in found or way != "edit"
    assert "records" not in await tables_with(club, "rusty")


@pytest.mark.parametrize("unfounded", [False, True])
async def test_a_fact_on_a_changed_line_goes_only_if_the_model_says_so(club, model, unfounded):
    message = await told(club, "The key is lost.")
    model.script.append(lambda body: digest(unfounded=[note_number(body, "lost")] * unfounded))
    await club.router.edited(replace(message, text="The key was never lost."))
    await club.router.settled()
    await club.engine.worker.drain()
    assert ("key: Now lost" in await known(club, model)) != unfounded


async def test_what_a_person_corrected_or_deleted_stays_so(club, model):
    await send(club, "The gate is shut.")
    await send(club, "The mill is old.")
    message = await told(club, "The key is lost.")
    ids = {row["about"]: row["id"] for row in (await all_rows(club))["records"]}
    await club.say(HALL, ADMIN, f"/notes correct {ids['gate']} Wide open")
    await club.say(HALL, ADMIN, f"/notes delete {ids['mill']}")
    await club.router.edited(replace(message, text="The key is bent."))
    await told(club, "The gate is barred.")
    found = await known(club, model)
    assert "gate: Wide open | Now barred" in found and "mill:" not in found


async def test_a_line_that_is_removed_while_the_model_writes_leaves_no_record(club, model):
    async def answer(body):
        await club.router.deleted(HALL.conversation, message.id)
        await club.router.settled()
        return scribe(body)

    message = await send(club, "The guard is Ostapenko.")
    model.script.append(answer)
    await go_quiet(club)
    assert not await tables_with(club, "Ostapenko")


async def test_a_records_words_are_followed_into_replies(club, model):
    message = await told(club, "The guard is Ostapenko.")
    await club.restart(memories=1, strategy="semantic")
    model.script.append("Ask Ostapenko. He plays.")
    await club.say(GARDEN, NOOR, "Do you play the violin?")
    await club.router.deleted(HALL.conversation, message.id)
    await club.router.settled()
    assert not await tables_with(club, "Ostapenko") and await tables_with(club, "He plays.")


async def test_records_expire_with_their_lines(club, model):
    await told(club, "The gate is padlocked.")
    await pass_time(club, days=3)
    await told(club, "The ferry is late.")
    await club.restart(retention_days=1)
    await remove_expired(club.engine)
    assert "records" not in await tables_with(club, "padlocked")
    assert "ferry is late" in await known(club, model)


async def test_old_chapters_fold_and_unfold_when_one_changes(club, model):
    await club.restart(context_tokens=4000)

    def wordy(body):
        if not takes_notes(body):
            return "Quite so."
        answer = json.loads(scribe(body))
        return json.dumps(answer | {"chapter": answer["chapter"] + " They walked on and on." * 14})

    model.default = wordy
    first = await told(club, "The mill0 is old.")
    for number in range(1, 14):
        await told(club, f"The mill{number} is old.")
    sizes = [tokens.estimate_prompt(e["messages"]) + e["max_tokens"] for e in requests(model)]
    assert len(sizes) == 14 and max(sizes) <= 4000
    story = (await known(club, model)).partition("]")[0]
    assert re.findall(r"mill(\d+)", story) == list(map(str, range(14))) and "Long ago" in story
    await club.router.edited(replace(first, text="The barn is old."))
    await club.router.settled()
    await club.engine.worker.drain()
    assert "records" not in await tables_with(club, "mill0")
    assert "barn is old" in await known(club, model, asked="Is the barn old?")


async def test_anger_on_a_players_behalf_is_no_resentment(club, model):
    def aiming(body):
        replies = re.findall(r"(?m)^(\d+)\. .*furious", material(body))
        return digest(feelings=[{"line": number, "at": "the miller"} for number in replies])

    for _ in range(5):
        model.script.append("How dare he! I am furious with him. It is an outrage, and I hate it!")
        await send(club, "The miller cheated me and kicked my dog.")
    await send(club, "Well.")
    assert "resentment" in changing_part(model)
    model.script.append(aiming)
    await go_quiet(club)
    await send(club, "Well.")
    assert "resentment" not in changing_part(model)


async def test_a_fact_is_found_by_meaning_among_many(club, model):
    await club.restart(context_tokens=3000)
    filler = [f"Keeps ledger number {'x' * n} of the parish tithes and taxes" for n in range(30)]

    def many(body):
        facts = [{"about": "chestnut", "fact": "A horse that bites, now sold"}]
        facts += [{"about": f"clerk{n}", "fact": text} for n, text in enumerate(filler)]
        return digest(*(e | {"kind": "thing", "lines": [line_number(body, "Well")]} for e in facts))

    await send(club, "Well.")
    model.script.append(many)
    await go_quiet(club)
    found = await known(club, model, asked="Что стало с кусачей лошадью?")
    assert "horse that bites" in found and found.count("ledger") < len(filler)


async def test_history_is_chronicled_on_request_and_goes_with_its_import(club, model):
    await send(club, "The gate is shut.")
    async with club.engine.database.transaction() as tx:
        await tx.execute("UPDATE backlogs SET after_line = 1000")
    log = [{"user_name": "Mara", "character_name": "Sherlock Holmes"}]
    log += [{"name": "Mara", "is_user": True, "mes": "The well is brackish."}]
    log += [{"name": "Sherlock Holmes", "is_user": False, "mes": "So I see."}]
    file = attached("\n".join(map(json.dumps, log)).encode(), "chat.jsonl")
    assert "1 memory" in await club.say(HALL, ADMIN, "/import into=holmes", attachment=file)
    await go_quiet(club)
    assert not requests(model)
    here = await club.engine.settings_at(HALL)
    history = History(here.place, tuple(each.key for each in await here.cast()))
    cost = await club.engine.chronicler.cost_of(history)
    async with club.engine.database.transaction() as tx:
        await request_history(tx, history)
    await club.engine.worker.drain()
    assert (cost.lines, cost.calls) == (4, len(requests(model)))
    assert re.search(r"(?s)well is brackish.*gate is shut", await known(club, model))
    assert "1 memory" in await club.say(
        HALL, ADMIN, "/import into=holmes mode=undo", attachment=file
    )
    await club.engine.worker.drain()
    assert not await tables_with(club, "brackish")
