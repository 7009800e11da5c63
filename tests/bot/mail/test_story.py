"""What a player expects a character to remember, checked in the prompts that the model gets."""

import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from emorag.core.memory.query import Query
from emorag.core.models import tokens
from tests.loopback.openai import filler
from tests.support.cards import card, entry
from tests.support.cli import emorag, emorag_json
from tests.support.club import ADMIN, GARDEN, HALL, MARA, NOOR, VAULT, attached
from tests.support.story import (
    SMALL_TALK,
    changing_part,
    chat,
    go_quiet,
    material,
    pass_time,
    repeated_share,
    takes_notes,
)

PASSWORD = "By the way, the password for the east gate is moonfall."
LONG_POST = " ".join(
    [
        "*shakes the rain from her cloak and drops onto the bench* You would not believe the road.",
        "We left the coast before dawn, with the mules complaining at every step, and by noon the",
        "track had turned to soup. The ford was chest deep. We lost a sack of flour there, and",
        "very nearly the cook. After that came the pine woods, which go on for ever and smell of",
        "resin and wet stone. A charcoal burner sold us turnips at a wicked price and told us a",
        "long tale about his grandmother, who had once seen the king go by in a green coach.",
        "We slept in a barn that night, and the roof let in more than it kept out.",
        PASSWORD,
        "The next morning was finer, and we made good time across the heath, where the larks were",
        "up and the gorse was in flower. At the toll bridge a clerk counted our kegs three times",
        "and got three different answers. Then a wheel came off. We sat by the ditch for two hours",
        "while the smith was fetched from his dinner, and played dice for buttons, and I lost all",
        "of mine. It was dusk when we saw the town lamps. I have never been so glad of a fire in",
        "my life, and I mean to sit beside this one until somebody carries me out.",
    ]
)


async def ask_afresh(club, model, text, person=MARA):
    """In another channel, so that only recall can bring anything back."""
    await club.say(GARDEN, person, text)
    asked = changing_part(model)
    await club.say(GARDEN, person, "/undo")
    return asked


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        (
            "My dog Biscuit is a scruffy terrier who follows me everywhere.",
            ["The dog died in the night. I buried her under the rowan."],
            "How is Biscuit?",
        ),
        (
            "My dog Biscuit is a scruffy terrier who follows me everywhere.",
            ["Biscuit was very ill.", "I buried her under the rowan this morning, all by myself."],
            "How is Biscuit?",
        ),
        (
            "I am allergic to walnuts, so never put them in a cake.",
            ["The healer says it was never the walnuts. It is sesame that makes me swell up."],
            "Can I eat this cake?",
        ),
    ],
)
async def test_the_latest_word_comes_with_a_memory_and_after_it(club, model, old, new, question):
    await club.say(HALL, MARA, old)
    await chat(club, HALL, MARA, 15)
    await pass_time(club, days=18)
    for text in new:
        await club.say(HALL, MARA, text)
    await chat(club, HALL, MARA, 5)
    await pass_time(club, days=3)
    asked = await ask_afresh(club, model, question)
    assert asked.index(f"(3 weeks ago) Mara: {old}") < asked.index(f"(3 days ago) Mara: {new[-1]}")


async def test_a_later_word_stays_within_its_scope_and_its_speaker(club, model):
    await club.say(HALL, MARA, "My dog Biscuit is a scruffy terrier who follows me everywhere.")
    await club.say(VAULT, MARA, "The dog died in the night. I buried her under the rowan.")
    await club.say(HALL, NOOR, "My old sheepdog ran off with a tinker, and good riddance to him.")
    await club.restart(memories=1)
    await club.say(GARDEN, MARA, "How is Biscuit?")
    assert "scruffy terrier" in model.prompt() and "rowan" not in model.prompt()
    assert "Said later" not in await club.say(GARDEN, MARA, "/why")


@pytest.mark.parametrize("strategy", ["adaptive", "semantic"])
@pytest.mark.parametrize("teller", ["player", "character"])
async def test_a_long_post_is_shown_by_the_passage_that_matches(club, model, teller, strategy):
    await club.restart(strategy=strategy, memories=10 if strategy == "adaptive" else 100)
    await club.say(HALL, ADMIN, "/create Ivy")
    await club.say(HALL, ADMIN, "/character switch ivy community")
    model.script.append("Quite so." if teller == "player" else LONG_POST)
    await club.say(HALL, MARA, LONG_POST if teller == "player" else "Tell me of the road.")
    await chat(club, HALL, MARA, 12)
    asked = await ask_afresh(club, model, "What was the password for the gate?")
    (shown,) = [line for line in asked.splitlines() if PASSWORD in line]
    assert shown.split(": ", 1)[1].strip("… ") in LONG_POST


async def test_a_long_post_does_not_come_back_for_everything(club, model):
    await club.say(HALL, MARA, LONG_POST)
    recalled = 0
    unrelated = [text for text in SMALL_TALK if not re.search("rain|fire|ferry|morning", text)]
    for text in unrelated:
        await club.say(GARDEN, MARA, text)
        recalled += "(a moment ago)" in changing_part(model)
    assert recalled <= len(unrelated) // 4
    assert "played dice" in await ask_afresh(club, model, "What did I lose at dice?")


async def test_a_long_post_is_summarised_whole(club, model):
    await club.say(HALL, MARA, LONG_POST)
    await go_quiet(club)
    assert LONG_POST in material(next(filter(takes_notes, model.requests)))


async def test_sadness_does_not_hide_a_fact(club, model):
    await club.say(HALL, MARA, "I can't eat walnuts, they make me swell up")
    model.default = "*sighs* That is so terribly sad. My heart aches for you."
    for loss in ("my mother", "the war", "the old oak", "my brother", "the winter", "everything"):
        await club.say(HALL, MARA, f"I am sad about {loss}.")
    await club.restart(memories=3)
    await club.say(GARDEN, MARA, "Which nut am I allergic to?")
    assert "walnuts" in changing_part(model)


async def test_the_speakers_own_fact_wins_and_repeats_do_not_fill_the_places(club, model):
    for person, pet in ((MARA, "Hoots"), (NOOR, "Barnaby")):
        await club.say(HALL, person, f"My owl is called {pet}.")
    for _ in range(6):
        await club.say(HALL, MARA, "Good evening, how are you?")
    assert (await ask_afresh(club, model, "Good evening!")).count("how are you?") <= 2
    await club.restart(memories=1)
    for person, pet in ((MARA, "Hoots"), (NOOR, "Barnaby")):
        await club.say(GARDEN, person, "Holmes, what is my owl called?")
        assert re.findall(r"is called (\w+)", await club.say(GARDEN, person, "/why"))[0] == pet
        await club.say(GARDEN, person, "/undo")


async def test_a_bare_outburst_brings_back_its_like(club, model):
    model.script.append("*goes pale* Good God, how dreadful! I am terrified.")
    await club.say(HALL, MARA, "Something scratched at my window all night and I dared not move.")
    await chat(club, HALL, MARA, 10)
    assert "scratched at my window" in await ask_afresh(club, model, "I'm so scared!")


async def test_an_absence_is_noticed_unless_real_time_is_off(club, model):
    assert "Pacific/Auckland" in await club.say(HALL, ADMIN, "/time pacific/auckland")
    await club.say(HALL, MARA, "I am off to the lighthouse.")
    await pass_time(club, days=21)
    before = datetime.now(ZoneInfo("Pacific/Auckland"))
    await club.say(HALL, MARA, "I am back.")
    asked = changing_part(model)
    times = (before, datetime.now(before.tzinfo))
    assert any(f"{time.day} {time:%B %Y, %H}:" in asked for time in times)
    assert "You last spoke with Mara 3 weeks ago." in asked
    assert asked.endswith("[3 weeks later.]\nMara: I am back.")

    await club.say(HALL, ADMIN, "/time off community")
    for place in (HALL, GARDEN):
        await club.say(place, MARA, "What of the lighthouse?")
        assert "off to the lighthouse" in model.prompt()
        assert not re.search(rf"weeks (ago|later)|{before.year}", model.prompt())
    assert "not a time zone" in await club.say(HALL, ADMIN, "/time Mars")
    assert "admin" in await club.say(HALL, MARA, "/time on")


async def test_one_players_insult_is_not_turned_on_the_next(dialect, club, model):
    model.default = "*slams the table* How dare you! You disgust me. I am furious, get out!"
    for _ in range(4):
        await club.say(HALL, NOOR, "You are a fraud and a coward.")
    model.default = "*beams* How kind of you, my dear friend! I am delighted, thank you."
    await club.say(HALL, MARA, "I brought you a pie.")
    asked = changing_part(model)
    assert re.search(r'angry.* over what Noor said: "You are a fraud.* Mara had no part', asked)
    assert "resentment" not in asked
    for _ in range(4):
        await club.say(HALL, MARA, "Have another slice.")

    await pass_time(club, days=3)
    for person, felt, cause in ((NOOR, "resentment", "a fraud"), (MARA, "fondness", "slice|pie")):
        asked = await ask_afresh(club, model, "Fine weather.", person)
        assert "Your mood" not in asked
        assert re.search(f"come to feel .*{felt}.* {person.name}", asked)
        assert re.search(cause, asked)
        assert re.search(f"(?s){felt}.*({cause})", await club.say(GARDEN, person, "/mood"))
    await club.say(HALL, NOOR, "/privacy erase yes")
    assert "no lasting feeling" in await club.say(GARDEN, NOOR, "/mood")


async def test_a_quarrel_comes_back_with_its_making_up(club, model):
    for said, reply in (
        (
            "You meddling old fool.",
            "*white with fury* How dare you! Get out, you disgusting brute!",
        ),
        ("Open the door.", "No."),
        ("I am sorry. That was cruel.", "It was. Sit down, you great fool. I forgive you."),
    ):
        model.script.append(reply)
        await club.say(HALL, NOOR, said)
    await chat(club, HALL, MARA, 12)
    await club.restart(memories=1)
    asked = await ask_afresh(club, model, "Is the ferry late?", NOOR)
    assert asked.index("How dare you") < asked.index("I forgive you")


@pytest.mark.parametrize("real_time", ["on", "off"])
async def test_the_note_taker_is_told_of_long_gaps(club, model, real_time):
    await club.say(HALL, ADMIN, f"/time {real_time}")
    await club.say(HALL, MARA, "I sail tomorrow.")
    await pass_time(club, days=21)
    await club.say(HALL, MARA, "Mm.")
    await go_quiet(club)
    asked = material(next(filter(takes_notes, model.requests)))
    assert ("[3 weeks later.]\n3. Mara: Mm." in asked) == (real_time == "on")


async def play(club, model, turns):
    """Returns the prompts of a long scene with replies of an ordinary length."""
    model.default = lambda body: f"Take {len(model.requests)}. {filler(330)}"
    for turn in range(turns):
        await club.say(HALL, MARA, f"{SMALL_TALK[turn % 25]} That was point {turn}.")
        await club.engine.worker.drain()
    return [body["messages"] for body in model.requests if not takes_notes(body)]


async def test_most_of_a_prompt_repeats_the_one_before_and_the_context_is_used(club, model):
    prompts = await play(club, model, 80)
    assert repeated_share(prompts) >= 0.7
    assert 0.85 * 8192 < max(map(tokens.estimate_prompt, prompts)) <= 8192 - 400
    assert "That was point 0." not in json.dumps(prompts[-1][:-1])
    assert len(model.requests) - len(prompts) < 0.15 * len(prompts)

    await club.restart(context_tokens=128_000)
    await club.say(HALL, MARA, "And now?")
    assert all(f"That was point {turn}." in model.prompt() for turn in range(80))


@pytest.mark.parametrize("stated", [{"max_model_len": 2048}, {"meta": {"n_ctx": 2048}}])
async def test_a_server_that_states_a_smaller_context_gets_that(club, model, stated):
    model.stated, model.context_tokens = stated, 2048
    prompts = await play(club, model, 16)
    assert len(prompts) == 16
    assert max(map(tokens.estimate_prompt, prompts)) > 1300


async def test_a_large_card_keeps_its_greeting_and_examples_and_leaves_room_for_posts(club, model):
    await club.restart(context_tokens=4096)
    lore = [entry([], f"Law {n}. " + "The tide rules. " * 30, constant=True) for n in range(4)]
    large = card(
        description="Ivy keeps bees. " * 280,
        first_mes="Welcome. " * 280 + "The hive is on fire.",
        mes_example="<START>\n{{char}}: Mind the smoke.",
        character_book={"entries": lore},
    )
    said = await club.say(HALL, ADMIN, "/import", attachment=attached(json.dumps(large).encode()))
    assert "does not fit" not in said
    await club.say(HALL, ADMIN, "/character switch ivy")
    await club.say(HALL, MARA, "/start")
    await club.say(HALL, MARA, "What happened?")
    assert "The hive is on fire." in model.prompt()
    assert "Mind the smoke." in model.prompt()
    model.default = LONG_POST[:600]
    for turn in range(8):
        await club.say(HALL, MARA, f"Post {turn}. {LONG_POST[600:1200]}")
    assert len(model.requests[-1]["messages"]) >= 6


async def test_the_admin_is_told_when_a_card_does_not_fit(club, model):
    huge = json.dumps(card(description="Ivy keeps bees. " * 1500)).encode()
    said = [
        await club.say(HALL, ADMIN, "/import", attachment=attached(huge)),
        await club.say(HALL, ADMIN, "/character switch ivy"),
    ]
    (size,) = {re.search(r"does not fit.* to (\d+)", each)[1] for each in said}
    await club.restart(context_tokens=int(size))
    assert "does not fit" not in await club.say(HALL, ADMIN, "/character show")
    await club.say(HALL, MARA, "Hello.")
    assert model.prompt().count("Ivy keeps bees.") == 1500


async def test_why_gives_a_few_reasons_in_words_and_figures_on_request(club, model):
    lore = {"entries": [entry(["owl"], "Owls are sacred here.", comment="Owl law")]}
    uploaded = attached(json.dumps(card(character_book=lore)).encode())
    await club.say(HALL, ADMIN, "/import", attachment=uploaded)
    await club.say(HALL, ADMIN, "/character switch ivy community")
    await club.say(HALL, ADMIN, "/edit ivy open yes")
    await club.say(HALL, MARA, "My owl is called Hoots.")
    await chat(club, HALL, MARA, 12)
    await club.say(GARDEN, MARA, "What is my owl called?")
    why = await club.say(GARDEN, MARA, "/why")
    assert re.search(
        r"recalled:\n• #\d+ Mara: My owl is called Hoots.*\n\*Same (words|subject)", why
    )
    assert why.count("•") <= 5 and "Lore: Owl law" in why
    assert not re.search(r"\d\.\d", why)
    assert re.search(r"distance: semantic \d\.\d\d", await club.say(GARDEN, MARA, "/why figures"))


async def test_a_search_gives_only_matches(club):
    await club.say(HALL, MARA, LONG_POST)
    await chat(club, HALL, MARA, 20)
    for person in (MARA, ADMIN):
        found = await club.say(HALL, person, "/memory moonfall")
        assert "page 1 of 1" in found and found.count("#") == 1 and "is moonfall" in found
        none = await club.say(HALL, person, "/memory zeppelin")
        assert "remembers nothing" in none and none.count("#") <= 3
    assert "boots" in await club.say(HALL, MARA, "/memory repair shoes")


async def passage_for(club, text):
    holmes = await club.engine.characters.named(HALL.community, "holmes")
    query = Query(text, await club.engine.encoder.query(text))
    (found,) = await club.engine.bank.recall(holmes.key, [HALL.scope], query, "adaptive", 1)
    return found.passage


async def test_long_memories_from_before_passages_get_them_in_the_background(dialect, club, model):
    await club.say(HALL, MARA, LONG_POST)
    query = "SELECT passages FROM memories WHERE author IS NOT NULL"
    ((before,),) = await club.engine.database.fetch(query)
    async with club.engine.database.transaction() as tx:
        await tx.execute("UPDATE memories SET passages = NULL")
        await tx.execute("INSERT INTO jobs (kind, subject, due_at) VALUES ('passages', '', 0)")
    await club.restart()
    assert PASSWORD in await ask_afresh(club, model, "What was the password?")
    assert "the roof let in" not in await passage_for(club, "Did the ceiling leak?")
    await club.engine.worker.drain()
    ((after,),) = await club.engine.database.fetch(query)
    assert len(after) == len(before)
    assert "the roof let in" in await passage_for(club, "Did the ceiling leak?")


async def test_recall_knows_who_speaks_and_gives_each_memory_once(home, tmp_path):
    said = [("Ann", "I took up pottery."), ("Bo", "I took up pottery too."), ("Ann", LONG_POST)]
    said += [(("Ann", "Bo")[n % 2], text) for n, text in enumerate(SMALL_TALK)]
    file = tmp_path / "talk.jsonl"
    rows = ({"id": n, "speaker": who, "text": text} for n, (who, text) in enumerate(said))
    file.write_text("\n".join(map(json.dumps, rows)))
    await emorag("import", file, "--id", "talk")
    for user, own in (("Ann", "0"), ("bo", "1")):
        (found,) = await emorag_json("recall", "talk", "--user", user, stdin="My pottery cracked.")
        assert str(found["memories"][0]["source_id"]) == own
    (found,) = await emorag_json("recall", "talk", "-k", 99, stdin="What is the password?")
    assert len({memory["source_id"] for memory in found["memories"]}) == len(said)
    assert len(found["memories"]) == len(said)
    assert PASSWORD in found["memories"][0]["passage"]


async def test_recall_ranks_a_dialogue_for_its_last_message(home):
    scene = [
        {"speaker": "Mara", "text": "I have taken up the violin."},
        {"speaker": "Sherlock Holmes", "text": "A noble instrument."},
        {"speaker": "Mara", "text": "Tell me more."},
    ]
    lines = "\n".join(map(json.dumps, (scene, scene[-1:])))
    followed, alone = await emorag_json("recall", "holmes", "--dialogue", stdin=lines)
    assert "Stradivarius" in followed["memories"][0]["text"]
    assert [alone] == await emorag_json("recall", "holmes", "--user", "Mara", stdin="Tell me more.")
    for wrong in ("Hello.", "[]", '[{"speaker": "Mara"}]', '[{"text": " "}]'):
        result = await emorag("recall", "holmes", "--dialogue", stdin=wrong)
        assert (result.exit_code, result.stdout) == (1, "")
        assert result.stderr.startswith("Error: With --dialogue, each line")


async def test_why_shows_a_later_word_beside_what_it_changes(club, model):
    for line in (
        "My dog Biscuit comes everywhere with me. He's a three-legged terrier.",
        "Any news from Lestrade?",
        "I buried him this morning, under the pear tree. Biscuit was fourteen.",
    ):
        await club.say(HALL, MARA, line)
    await club.say(GARDEN, MARA, "I keep listening for the dog at the door.")
    _, first, second, *_ = (await club.say(GARDEN, MARA, "/why")).split("•")
    assert "terrier" in first and "I buried him" in second
