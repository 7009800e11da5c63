import sqlite3
from contextlib import closing

import pytest

from tests.loopback.driver import eventually
from tests.support.traffic import start_bot, stop_bot


@pytest.mark.parametrize("which", [0, 1], ids=["discord", "telegram"])
async def test_the_bank_holds_exactly_the_accepted_story(home, model, platforms, which):
    platform = platforms[which]
    chat = platform.group()
    ada, mara, noor = (platform.user(name, admin=name == "Ada") for name in ("Ada", "Mara", "Noor"))
    env = {**platform.env, "EMORAG_ALLOW": "*", "EMORAG_STREAM": "false"}

    def showing(text):
        return [message for message in platform.current(chat) if text in message.text]

    async def until_shown(text):
        return (await eventually(lambda: showing(text), timeout=60))[0]

    async def play(user, text, reply):
        model.script.append(reply)
        return await platform.say(chat, user, text), await until_shown(reply)

    async def answered(text):
        await eventually(lambda: any(text in m.text for m in platform.sent(chat)), timeout=60)

    bot = start_bot(env)
    try:
        await platform.ready(timeout=300)
        await platform.command(chat, ada, "character", action="add", name="anne")
        await answered("Now playing")
        typo, _ = await play(ada, "Holmes, the door is red.", "Noted.")
        await platform.edit(typo, "Holmes, the door is blue.")
        _, dull = await play(mara, "Anne, do you like it?", "It is dull.")
        await stop_bot(bot)

        bot = start_bot(env)
        await platform.ready(timeout=300)
        await platform.press(chat, noor, dull, "Retry")
        await answered("Only the player")
        model.script.append("It is splendid.")
        await platform.press(chat, mara, dull, "Retry")
        splendid = await until_shown("It is splendid.")
        await play(noor, "Holmes, I burn the house.", "Good heavens.")
        await platform.command(chat, noor, "undo")
        await eventually(lambda: not showing("Good heavens."), timeout=60)
        await play(noor, "Holmes, I knock.", "Come in.")
    finally:
        await stop_bot(bot)

    assert (splendid.speaker or splendid.text).startswith("Anne Shirley")
    assert not showing("It is dull.")
    assert not any(word in model.prompt() for word in ("is red", "is dull", "burn the house"))
    with closing(sqlite3.connect(home / "emorag.db")) as database:
        bank = database.execute(
            "SELECT c.id, speaker, text, reply FROM memories m JOIN characters c"
            " ON c.key = character_key WHERE scope <> 'canon' ORDER BY c.id, line_id"
        ).fetchall()
    assert bank == [
        ("anne", "Ada", "Holmes, the door is blue.", None),
        ("anne", "Sherlock Holmes", "Noted.", None),
        ("anne", "Mara", "Anne, do you like it?", "It is splendid."),
        ("anne", "Noor", "Holmes, I knock.", None),
        ("anne", "Sherlock Holmes", "Come in.", None),
        ("holmes", "Ada", "Holmes, the door is blue.", "Noted."),
        ("holmes", "Mara", "Anne, do you like it?", None),
        ("holmes", "Anne Shirley", "It is splendid.", None),
        ("holmes", "Noor", "Holmes, I knock.", "Come in."),
    ]
