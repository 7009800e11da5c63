"""Puts a long web chat straight into the database, as play would have left it."""

import json
import time

import numpy as np

from emorag.core.actions.account import places
from emorag.core.actions.caller import Caller
from emorag.core.chronicle.line import Line
from emorag.core.memory.memory import Memory
from emorag.core.storage.story import lines, sources
from tests.support.club import dm

_SECONDS_BETWEEN_TURNS, _LINES_IN_A_PROMPT = 1200, 40


async def store_turns(club, person, character, turns):
    """Each turn is a message and its reply. They join the present scene, and share one vector."""
    engine, ids = club.engine, []
    place = places.alone_with(Caller(person, dm(person)), character).place
    speaker = await engine.characters.with_id(person.id, character)
    (encoding,) = await engine.encoder.texts(["A turn."])
    felt = np.ones(8, np.float32)
    recall = {"strategy": "adaptive", "emotion": felt.tolist(), "bookmark": {}, "variables": {}}
    recall = json.dumps(recall | {"hits": [], "lore": [], "notes": []})
    remembered = []
    async with engine.database.transaction() as tx:
        for number, (text, reply) in enumerate(turns):
            when = time.time() - (len(turns) - number) * _SECONDS_BETWEEN_TURNS
            turn = f"{when}"
            said = Line(person.name, text, person.id, when, turn=turn)
            ids.append(asked := await lines.add(tx, place, said, [speaker.key]))
            answer = Line(speaker.name, reply, person.id, when, speaker.key, None, turn, asked)
            ids.append(await lines.add(tx, place, answer, [speaker.key], recall, felt))
            held = sources.Source("scene", asked, ids[-_LINES_IN_A_PROMPT:][0], place.conversation)
            await sources.add(tx, sources.Ref("line", ids[-1]), [held])
            memory = Memory(
                text,
                person.name,
                reply,
                time=when,
                story=place.conversation,
                author=person.id,
                line_id=asked,
                conversation=place.conversation,
            )
            remembered.append((memory, encoding))
        await engine.bank.add(tx, speaker.key, place.scope, remembered)
    return ids
