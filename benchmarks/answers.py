"""Whether the right characters answer a post: python -m benchmarks.answers [PATH]

PATH is JSON Lines, by default `answers_posts.jsonl`, which is model-written and model-labelled.
Each post opens a scene of its own in a group, with `banter 0`, and goes through the real router.
Where there is no narrator, it also mentions the bot. Exactly those in `answer` must reply.
A post of the kind `everyone` needs two of them, and `only_about` needs none of those in `not`.
"""

import argparse
import asyncio
import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.material import print_row
from emorag.core.places.place import Person, Place
from tests.loopback.openai import ModelServer
from tests.support.club import OWNER, Club, attached

POSTS = Path(__file__).with_name("answers_posts.jsonl")
AIM = 0.9


def is_right(post: dict[str, Any], answered: set[str]) -> bool:
    if post["kind"] == "everyone":
        return len(answered & set(post["answer"])) >= 2 and post["narrator"] not in answered
    if post["kind"] == "only_about":
        return not answered & set(post["not"])
    return answered == set(post["answer"])


async def who_answers(club: Club, post: dict[str, Any], number: int) -> set[str]:
    """In a server of its own, so that no post has another's cast or follows one up."""
    place = Place(f"discord:{2 * number + 1001}", f"discord:{2 * number + 1000}")
    names = list(dict.fromkeys(filter(None, (*post["cast"], post["narrator"]))))
    for n, name in enumerate(names):
        card = json.dumps({"name": name, "description": "One of the company."}).encode()
        await club.say(place, OWNER, f"/import id=c{n}", attachment=attached(card, "card.json"))
        if name == post["narrator"]:
            await club.say(place, OWNER, f"/edit c{n} narrator yes")
        await club.say(place, OWNER, f"/character {'add' if n else 'switch'} c{n}")
    await club.say(place, OWNER, "/channel banter 0")
    cast = await (await club.engine.settings_at(place)).cast()
    if [each.name for each in cast] != names:
        raise SystemExit(f"The cast of post {number + 1} could not be made.")
    player = Person("discord:3", post["player"])
    await club.say(place, player, post["text"], addressed=not post["narrator"])
    query = "SELECT speaker FROM lines WHERE conversation = $1 AND recall IS NOT NULL"
    return {row["speaker"] for row in await club.engine.database.fetch(query, place.conversation)}


async def measure(posts: Sequence[dict[str, Any]], home: Path) -> None:
    results: dict[str, list[bool]] = defaultdict(list)
    async with (
        ModelServer(lambda _: "Quite so.") as model,
        Club(home=home, OPENAI_BASE_URL=model.url, model="scripted") as club,
    ):
        for number, post in enumerate(posts):
            answered = await who_answers(club, post, number)
            if not (right := is_right(post, answered)):
                print(f"{post['text']!r}: {sorted(answered)}, not {post['answer']}")
            for group in (f"Language: {post['language']}", f"Kind: {post['kind']}", ""):
                results[group].append(right)
    total = results.pop("")
    for group, found in sorted(results.items()):
        print_row(group, f"{sum(found)} of {len(found)}")
    share = sum(total) / len(total)
    print_row("All", f"{sum(total)} of {len(total)}, {share:.0%}", f"{AIM:.0%}", share >= AIM)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, nargs="?", default=POSTS)
    posts = list(map(json.loads, parser.parse_args().path.read_text("utf-8").splitlines()))
    with tempfile.TemporaryDirectory() as home:
        asyncio.run(measure(posts, Path(home)))


if __name__ == "__main__":
    main()
