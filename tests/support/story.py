"""Moves a story on: time passing, small talk, and a model that takes notes."""

import json
import re
from itertools import pairwise
from os.path import commonprefix
from statistics import mean

from emorag.core.chronicle.timing import WATCH

SMALL_TALK = """Good evening!|How are you today?|It has rained all week.|*sits down by the fire*
Shall we have some tea?|That made me laugh.|I hear the ferry is late again.|Thank you, truly.
What a long day.|Do you ever sleep?|The baker burnt his loaves this morning.|*yawns*
Tell me a joke.|I like your hat.|Is that a new rug?|The geese are flying south already.
I should mend my boots.|Nothing much happened.|Who was that at the door?|See you soon.
The candles are nearly gone.|Let us play cards.|What are you reading?|My feet are cold.
Somebody is singing in the street.""".replace("\n", "|").split("|")
_STATE = re.compile(r"The \w+ is \w+\.")


def takes_notes(body):
    return "You keep the records" in body["messages"][0]["content"]


def last_turn(model):
    """Where the newest reply's request is. In a running bot, the chronicle's may follow it."""
    return max(at for at, body in enumerate(model.requests) if not takes_notes(body))


def material(body):
    return body["messages"][-1]["content"]


def line_number(body, words):
    """The number that a note request gives the line with these words, or None."""
    found = re.search(rf"(?m)^(\d+)\. .*{re.escape(words)}", material(body))
    return found and int(found[1])


def note_number(body, words):
    return int(re.search(rf"(?m)^F(\d+) .*{re.escape(words)}", material(body))[1])


def digest(*facts, chapter="They talked.", **more):
    return json.dumps({"title": "Talk", "chapter": chapter, "facts": facts, **more})


def scribe(body):
    """Its chapter repeats each `The … is ….`, and it notes each as a fact on that thing."""
    if not takes_notes(body):
        return "Quite so."
    known, _, said = material(body).partition("New lines:")
    facts = [
        {
            "about": thing,
            "kind": "thing",
            "fact": f"Now {state}",
            "lines": [number],
            "replaces": re.findall(rf"(?m)^(F\d+) \(.*\) {thing}:", known),
        }
        for number, thing, state in re.findall(r"(?m)^(\d+)\. .*?The (\w+) is (\w+)\.", said)
    ]
    folded = re.search(r"(?s)Chapters to fold:(.*?)\n\n", known)
    arc = folded and {"title": "Long ago", "text": " ".join(_STATE.findall(folded[1]))}
    return digest(*facts, chapter=" ".join(["Told:", *_STATE.findall(said)]), arc=arc)


def changing_part(model):
    """The last prompt's last message, which has all that changes from turn to turn."""
    return model.requests[-1]["messages"][-1]["content"]


async def chat(club, place, person, turns):
    for turn in range(turns):
        await club.say(place, person, SMALL_TALK[turn % len(SMALL_TALK)])


async def go_quiet(club):
    """Play falls silent for long enough that all of it is chronicled."""
    await club.router.settled()
    async with club.engine.database.transaction() as tx:
        await tx.execute("UPDATE backlogs SET last_at = 0")
        await tx.execute("UPDATE jobs SET due_at = 0 WHERE kind = $1", WATCH)
    await club.engine.worker.drain()


async def all_told(club):
    """The words of every stored line, record and memory of play."""
    query = "SELECT text FROM lines UNION ALL SELECT about || ': ' || text FROM records"
    rows = await club.engine.database.fetch(query)
    return str([*(row["text"] for row in rows), *await club.remembered()])


async def pass_time(club, days):
    async with club.engine.database.transaction() as tx:
        for table, column in (
            ("lines", "said_at"),
            ("memories", "time"),
            ("records", "since"),
            ("records", "began"),
        ):
            await tx.execute(f"UPDATE {table} SET {column} = {column} - $1", days * 86400)
    await club.restart()


def repeated_share(prompts):
    """The mean share of a prompt that repeats the start of the one before it."""
    texts = [json.dumps(messages, ensure_ascii=False) for messages in prompts]
    # The function is made for paths, and compares any text a character at a time.
    return mean(len(commonprefix([a, b])) / len(b) for a, b in pairwise(texts))  # noqa: RUF071
