"""An evening at a table, on both platforms, with the default settings."""

import re

from emorag.core.chronicle.timing import WATCH
from tests.loopback.driver import eventually
from tests.support.live import live, next_day, proxy, until_idle, until_played, until_rows
from tests.support.story import digest, material, takes_notes

DRAGON = "A dragon lands on the road."
SECRET, ANSWER = "The ledger is forged.", "Then burn it behind the chapel."


class Table:
    """Each character gives the next of the replies that a step expects from it."""

    def __init__(self, platform, model, chat):
        self.platform, self.model, self.chat = platform, model, chat
        self.expected, self.prompts = {}, {"gm": [], "holmes": [], "anne": [], "chronicle": []}
        model.default = self.respond

    def respond(self, body):
        if takes_notes(body):
            self.prompts["chronicle"].append(str(body))
            return digest(chapter=f"They set out. {DRAGON * (DRAGON in material(body))}")
        opening = body["messages"][0]["content"][:40]
        who = "holmes" if "Holmes" in opening else "anne" if "Anne" in opening else "gm"
        self.prompts[who].append(str(body))
        return self.expected.pop(who, f"{who} spoke out of turn.")

    async def order(self, user, name, /, **options):
        count = len(self.platform.sent(self.chat))
        await self.platform.command(self.chat, user, name, **options)
        return (await eventually(lambda: self.platform.sent(self.chat)[count:], 60))[0].text

    async def answered(self, posting, **replies):
        self.expected = dict(replies)
        await posting
        await eventually(lambda: all(each in self.said for each in replies.values()), 60)

    async def play(self, user, text, **replies):
        await self.answered(self.platform.say(self.chat, user, text), **replies)

    @property
    def said(self):
        """All that the bot has sent, also to one person alone."""
        messages = (*self.platform.sent(self.chat), *self.platform.current(self.chat))
        return "\n".join(each.text for each in messages)


async def test_an_evening_with_a_narrator_and_a_game_master(home, platform, model):
    road, owner = platform.group(), platform.user("Olga", admin=True)
    ada, mara, noor = platform.user("Ada", admin=True), platform.user("Mara"), platform.user("Noor")
    table = Table(platform, model, road)
    async with live(platform, allow="", owners=owner.key) as engine:
        database = engine.database
        await table.order(owner, "allow")
        await table.order(ada, "story", action="new", name="The North Road")
        await table.order(ada, "character", action="add", name="anne")
        await table.order(mara, "persona", name="Vey: a smuggler")

        await platform.say(road, ada, DRAGON)
        await until_played(database, DRAGON)
        await table.play(mara, "Anne, do not tell Holmes, but I am afraid.", anne="So am I!")
        assert f"Ada: {DRAGON}" in table.prompts["anne"][-1]

        await table.order(ada, "character", action="add", name="gm")
        rolling = platform.command(road, noor, "roll", dice="d20+2 to hide")
        await table.answered(rolling, gm="It has not seen you yet.")
        total = re.search(r"= \**(\d+)", table.said)[1]
        assert f"= {total}*" in table.prompts["gm"][-1]
        hiding, outcome = "*I crawl under the cart.*", "The beast sniffs the wheel and moves on."
        if platform.platform == "discord":
            await table.answered(proxy(platform, road, noor, "Kestrel", hiding), gm=outcome)
        else:
            await table.order(noor, "persona", name="Kestrel")
            await table.play(noor, hiding, gm=outcome)
        await until_rows(database, "SELECT 1 FROM lines WHERE speaker = 'Kestrel'")

        whisper = platform.command(road, mara, "whisper", name="holmes", text=SECRET)
        await table.answered(whisper, holmes=ANSWER)
        await table.play(
            noor,
            "What do you all make of the ledger?",
            holmes="I reserve my opinion.",
            anne="It has such a romantic binding.",
        )
        assert SECRET in table.prompts["holmes"][-1]
        await table.play(ada, "*I wait until Anne is asleep.*", gm="The fire burns low.")
        await until_idle(database)

        await next_day(database)
        async with database.transaction() as tx:
            await tx.execute("UPDATE backlogs SET last_at = 0")
            await tx.execute("UPDATE jobs SET due_at = 0 WHERE kind = $1", WATCH)
        engine.worker.wake()
        await until_rows(database, f"SELECT 1 FROM records WHERE text LIKE '%{DRAGON}'")
        recap = await table.order(noor, "recap")
        await table.play(noor, "Anne, is there any news of the ledger?", anne="None at all.")
        await table.play(mara, "Holmes, shall we go on?", holmes="At once.")

    assert "dragon lands" in recap
    assert ANSWER in table.prompts["holmes"][-1]
    assert "later.]" not in table.prompts["holmes"][-1]
    shown = [each.text for each in platform.current(road)]
    unaware = str([recap, shown, *(table.prompts[who] for who in ("gm", "anne", "chronicle"))])
    assert "forged" not in unaware
    assert "chapel" not in unaware
    assert "out of turn" not in table.said
    assert sum("/privacy opt-out" in each for each in shown) == 1
