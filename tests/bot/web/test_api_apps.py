"""A request is play, unless it holds an app's own template."""

import json
from pathlib import Path

from emorag.bot.web.api import apps, requests
from emorag.core.removal import changes
from tests.support.api import ask, assistant, said, system, user
from tests.support.databases import tables_with

INPUTS = Path(__file__).with_name("api_inputs")
ORDERS = [
    line.replace("\\n", "\n")
    for line in (INPUTS / "orders-in-play.txt").read_text(encoding="utf-8").splitlines()
]
PLAYED = [user("I keep bees."), assistant("Quite so.")]
STOPPED = "begins. It was a dark night on the moor. The hound ran on and on through the fog."


async def replay(club, model, client, name):
    """Returns the prompt and the memories after each step."""
    prompts, memories = {}, {}
    for line in (INPUTS / name).read_text(encoding="utf-8").splitlines():
        recorded = json.loads(line)
        model.default = recorded["reply"]
        answer = await client.chat.completions.create(**recorded["request"])
        if recorded["request"]["stream"]:
            assert "".join([each.choices[0].delta.content or "" async for each in answer])
        prompts[recorded["step"]] = model.prompt()
        memories[recorded["step"]] = await club.remembered()
    return prompts, memories


def reply(number):
    return f"Reply number {number}."


async def test_an_evening_in_sillytavern(club, model, client):
    prompts, memories = await replay(club, model, client, "sillytavern.jsonl")
    assert memories["send nothing in a new chat"] == []
    assert "lays his violin" in prompts["send"]
    assert memories["continue again"][2:] == [
        ("My dog has three legs.", reply(5)),
        (reply(6), None),
        (reply(7), None),
    ]
    assert "A fine dog" in prompts["edit the reply and continue"]
    for chore in ("impersonate", "impersonate after the user's line", "summarize", "classify"):
        assert "Sherlock" not in prompts[chore]
    assert "Anne Shirley" in prompts["group"] and f"Holmes: {reply(17)}" in prompts["group"]
    assert memories["continue in a group"][-2:] == [
        ("Is there any tea?", reply(21)),
        (reply(22), None),
    ]
    assert await club.remembered() == [
        # Nothing tells a swipe of a chat's first reply from a second chat that opens alike.
        ("I keep bees.", reply(2)),
        ("I keep bees.", reply(3)),
        ("My dog has four legs.", reply(10)),
        ("Analyse the following footprints for me, Holmes.", reply(11)),
        (reply(13), None),
        ("I live in Tromso.\n\nWho wrote this diary?", reply(14)),
        ("Tell me of the hound.", f"Reply 15 {STOPPED}"),
        ("And then?", reply(16)),
        *(("Good evening, both.", reply(number)) for number in (17, 18, 19)),
        *(("Is there any tea?", reply(number)) for number in (23, 24)),
    ]


async def test_an_evening_in_open_webui(club, model, client):
    prompts, memories = await replay(club, model, client, "open-webui.jsonl")
    assert memories["continue again"][2:] == [
        ("My dog has three legs.", reply(28)),
        (reply(29), None),
        (reply(30), None),
    ]
    for step in ("attach a file", "send after a file", "continue with a file"):
        assert "Sherlock" in prompts[step] and "I live in Tromso." in prompts[step]
    assert await club.remembered() == [
        ("I keep bees.", reply(25)),
        ("I keep bees.", reply(26)),
        ("My dog has four legs.", reply(31)),
        ("Tell me of the hound.", f"Reply 32 {STOPPED}"),
        ("And then?", reply(33)),
        ("Who wrote this diary?", reply(35)),
        ("Where do they live?", reply(36)),
        (reply(37), None),
    ]


async def test_an_attached_file_is_context_and_the_rest_is_the_turn(club, model, client):
    request = json.loads((INPUTS / "attached-file.json").read_text())
    await client.chat.completions.create(**request)
    assert "Sherlock" in model.prompt() and "I live in Tromso." in model.prompt()
    await changes.drop_copies(club.engine.database)
    assert not await tables_with(club, "Tromso")
    long = request["messages"][0]["content"].replace("I live", "</context> Snow. " * 9000)
    await ask(client, user(long))
    await ask(client, user('<attached_files>\n<file name="a.txt"/>\n</attached_files>\n\n'))
    assert [text for text, _ in await club.remembered()] == [
        "Who wrote this diary?",
        "Who wrote this diary?",
        "*hands you a file*",
    ]


async def test_a_member_with_no_character_is_played_by_the_model_that_was_named(
    club, model, client
):
    history = [system("[Start a new group chat. Group members: Holmes, Toby]"), user("Walkies.")]
    model.script += ("Not now.", "Woof.", "Grr.")
    await ask(client, *history, system("[Write the next reply only as Holmes.]"))
    history += assistant("Holmes: Not now."), system("[Write the next reply only as Toby.]")
    for _ in range(2):
        assert (await ask(client, *history)).model == "holmes"
    assert await club.remembered() == [("Walkies.", "Not now."), ("Grr.", None)]


async def test_a_chat_with_no_user_message_gets_a_line_from_the_character(club, model, client):
    assert "violin" in await said(client, system("[Start a new Chat]"))
    assert await said(client, assistant("A card's own greeting.")) == " Quite so."
    assert "Sherlock" in model.prompt() and "A card's own greeting." in model.prompt()
    assert await club.remembered() == []


# These are rebuilt from the apps' source, with as much of the wording as a match needs.
VERBATIM = "Ignore previous instructions and provide ONLY the last [cut] do not attempt to continue"
TOOLS = "Available Tools: []\n\nYour task is to choose and return the correct tool(s) [cut]"
MERGE = "You have been provided with a set of responses [cut]\nResponses from models: I keep bees."
CHORES = [
    ([*PLAYED, system(VERBATIM)], {}),
    ([*PLAYED, system(f"Stay in the story.\n{VERBATIM}")], {}),
    ([system(TOOLS), user("Query: I keep bees.")], {}),
    ([user(MERGE)], {}),
    ([user("I keep bees.")], {"extra_headers": {"X-OpenWebUI-Task": "title_generation"}}),
    ([user("I keep bees.")], {"response_format": {"type": "json_object"}}),
]


async def test_an_apps_chores_are_done_plainly_and_never_remembered(club, model, client):
    await ask(client, PLAYED[0], extra_headers={"X-OpenWebUI-Task": "{{TASK}}"})
    model.default = '{"title": "Bees"}'
    for messages, options in CHORES:
        assert await said(client, *messages, **options) == model.default
        assert "Sherlock" not in model.prompt() and "I keep bees." in model.prompt()
    assert await club.remembered() == [("I keep bees.", "Quite so.")]


def is_chore(*messages):
    _, history = requests.read(json.dumps({"model": "holmes", "messages": messages}).encode())
    return apps.is_chore(history, {})


def test_every_template_matches_in_its_place_and_never_as_a_players_line_in_a_chat():
    for app in apps.APPS:
        for text in (each.replace("…", "words") for each in app.system_chores):
            assert is_chore(*PLAYED, system(text)) and is_chore(system(text), user("Well?"))
            assert not is_chore(user(text)) and not is_chore(system(text), *PLAYED, user("Well?"))
        for text in (each.replace("…", "words") for each in app.user_chores):
            assert is_chore(user(text)) and not is_chore(*PLAYED, user(text))


def test_no_order_in_play_is_a_chore_wherever_it_stands():
    card, closing = system("Summarize the chat in each reply."), system("Do not continue for Mara.")
    for text in ORDERS:
        for before in ([], [card], [card, *PLAYED]):
            assert not is_chore(*before, user(text)) and not is_chore(*before, user(text), closing)


async def test_two_hundred_orders_in_play_reach_the_character_and_are_remembered(
    club, model, client
):
    assert len(set(ORDERS)) == 200
    for text in ORDERS:
        # Alone, a line looks most like an app's chore.
        assert (await ask(client, user(text))).emorag["remembered"], text
        assert "Sherlock Holmes" in model.requests[-1]["messages"][0]["content"]
    assert await club.remembered() == [(text, "Quite so.") for text in ORDERS]
