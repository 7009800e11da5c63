"""What the bot hears, and whom it calls, through the real client libraries."""

import pytest

from tests.support.live import ask, command, live, stored_lines, until_rows


def styled(text, part, kind="italic"):
    offset, length = (len(s.encode("utf-16-le")) // 2 for s in (text[: text.index(part)], part))
    return {"type": kind, "offset": offset, "length": length}


async def test_smileys_are_heard_and_italics_are_actions(home, model, platforms):
    telegram, sad = platforms[1], "I failed the exam((\nAnd my cat is ill."
    async with live(*platforms) as engine:
        for platform in platforms:
            await ask(platform, platform.group(), platform.user("Mara"), f"{sad} ((brb))")
        assert await stored_lines(engine.database) == [sad, sad]

        group, mara = telegram.group(), telegram.user("Mara")
        name = (await telegram.say(group, mara, "", mention=True)).text
        await telegram.next_message(group, timeout=60)
        text = f"😀😀 Hello. bows very low {name}\nsits down Well?"
        entities = [
            styled(text, "bows "),
            styled(text, f"very low {name}\nsits down "),
            styled(text, "very", "bold"),
        ]
        said = await telegram.say(group, mara, text, entities=entities)
        await telegram.next_message(group, timeout=60)
        heard = "😀😀 Hello. *bows very low* \n*sits down* Well?"
        assert (await stored_lines(engine.database))[-1] == heard

        await telegram.edit(said, "waves Bye.", entities=[styled("waves Bye.", "waves")])
        await until_rows(engine.database, "SELECT 1 FROM lines WHERE text = '*waves* Bye.'")

        caption = {"caption": "points Look.", "caption_entities": [styled("points", "points")]}
        await ask(telegram, telegram.dm(mara), mara, None, **caption)
        assert (await stored_lines(engine.database))[-1] == "*points* Look."


async def test_a_created_character_answers_to_her_surname_and_not_to_a_word(home, model, platforms):
    async with live(*platforms) as engine:
        for platform in platforms:
            group, admin = platform.group(), platform.user("Ada", admin=True)
            await command(platform, group, admin, "create", name="Edith Crane: a stern teacher")
            await command(platform, group, admin, "create", name="Will Turner")
            for action, name in (("switch", "turner"), ("add", "edith")):
                cast = await command(platform, group, admin, "character", action=action, name=name)
            assert "Will Turner, Edith Crane" in cast.text

            await platform.say(group, admin, "I will be late")
            await platform.say(group, admin, "Miss Crane, a word?")
            await platform.next_message(group, timeout=60)
            assert "a stern teacher" in model.requests[-1]["messages"][0]["content"]
        assert await stored_lines(engine.database) == ["Miss Crane, a word?"] * 2


@pytest.mark.parametrize(
    ("name", "call"),
    [("Маша", "*поворачивается к Маше* Ты где была?"), ("İpek", "ipek, neredesin?")],
)
async def test_a_name_is_heard_in_its_languages_forms(home, model, platform, name, call):
    group, admin = platform.group(), platform.user("Ada", admin=True)
    async with live(platform) as engine:
        await command(platform, group, admin, "create", name=name)
        await command(platform, group, admin, "character", action="switch", name=name)
        await platform.say(group, admin, call)
        await platform.next_message(group, timeout=60)
        assert await stored_lines(engine.database) == [call]


async def test_a_schedule_in_words_follows_the_community_s_time_zone(home, model, platforms):
    async with live(*platforms) as engine:
        for platform, period in zip(platforms, ("daily 18:00", "weekly sun 6pm"), strict=True):
            group, admin = platform.group(), platform.user("Ada", admin=True)
            await command(platform, group, admin, "time", value="Asia/Tokyo")
            set_to = await command(platform, group, admin, "schedule", period=period, confirm="yes")
            assert "at 18:00 Asia/Tokyo" in set_to.text
            assert "at 18:00 Asia/Tokyo" in (await command(platform, group, admin, "audit")).text
        rows = await engine.database.fetch("SELECT cron FROM schedules ORDER BY cron")
        assert [row["cron"] for row in rows] == ["0 18 * * *", "0 18 * * 0"]
