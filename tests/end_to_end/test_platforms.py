"""`emorag run` as a process, with the real client libraries against loopback platforms."""

from tests.support.cli import emorag, running
from tests.support.live import command
from tests.support.story import last_turn

SMALL_TALK = [
    f"{opening} {topic}."
    for opening in ("Tell me about", "I am glad of", "I worry about", "I was cross about", "Ah,")
    for topic in (
        *("the fog", "my tea", "the trains", "your violin", "the newspaper", "the river"),
        *("my boots", "the opera", "the post", "your pipe", "the garden", "my rent"),
    )
]


async def ask(platform, chat, user, text):
    await platform.say(chat, user, text, mention=not chat.private)
    return (await platform.next_message(chat, timeout=60)).text


def recalled(model):
    return model.requests[last_turn(model)]["messages"][-1]["content"].split("End of memories")[0]


async def test_both_platforms_answer_and_only_admins_switch_strategy(home, model, platforms):
    async with running(*platforms, EMORAG_ALLOW="*") as bot:
        for platform in platforms:
            admin, member = platform.user("Ada", admin=True), platform.user("Mara")
            groups = [platform.group() for _ in range(3)]
            switched = await command(platform, groups[1], admin, "strategy", name="s-s")
            refused = await command(platform, groups[2], member, "strategy", name="s-s")
            assert "s-s" in switched.text
            assert "Only an admin" in refused.text
            assert switched.ephemeral == (platform.platform == "discord")
            memories = []
            for group in groups:
                assert await ask(platform, group, member, "I dread the moor!") == "Quite so."
                memories.append(recalled(model))
            assert memories[0] == memories[2] != memories[1]
            assert groups[0].key in platform.typing

            await platform.command(groups[0], member, "say", text="Good night.")
            while (await platform.next_message(groups[0], timeout=60)).text != "Quite so.":
                pass
            assert model.prompt().endswith("Mara: Good night.")
            mood = await command(platform, groups[1], member, "mood")
            assert mood.files["mood.png"].startswith(b"\x89PNG")

            card = b'{"name": "Ivy", "description": "A beekeeper.", "first_mes": "Hello."}'
            await platform.upload(groups[1], admin, "import", "ivy.json", card)
            assert "Ivy (ivy)" in (await platform.next_message(groups[1], timeout=60)).text
            await command(
                platform, groups[1], admin, "edit", character="ivy", field="open", text="yes"
            )
            exported = await command(
                platform, groups[1], admin, "export", name="ivy", format="json"
            )
            assert b"A beekeeper." in exported.files["ivy.json"]
        bot.terminate()
        assert await bot.wait() == 0
        assert not any(platform.token in bot.log() for platform in platforms)


async def test_a_fact_outlives_a_restart_and_sixty_turns_and_stays_put(home, model, platforms):
    # The context is small, so that the fact leaves the window of recent lines.
    env = {"EMORAG_ALLOW": "*", "EMORAG_USER_RATE_LIMIT": "0", "EMORAG_CONTEXT_TOKENS": "2048"}
    discord, telegram = platforms
    mara, marta = discord.user("Mara"), telegram.user("Marta")
    told = [(discord, discord.group(), mara), (telegram, telegram.dm(marta), marta)]
    async with running(*platforms, **env):
        for platform, chat, user in told:
            await ask(platform, chat, user, "My favourite colour is teal.")
    async with running(*platforms, **env):
        for platform, chat, user in told:
            for text in SMALL_TALK:
                await ask(platform, chat, user, text)
            await ask(platform, chat, user, "What colour do I like?")
            assert "teal" in recalled(model)
            namesake = platform.user(user.name)
            for other, asker in ((platform.dm(namesake), namesake), (platform.group(), user)):
                await ask(platform, other, asker, "What colour do I like?")
                assert "teal" not in model.prompt(last_turn(model))


async def test_one_platforms_bad_token_does_not_stop_the_other(home, model, platforms):
    discord, telegram = platforms
    user = telegram.user("Mara")
    env = {**discord.env, "DISCORD_TOKEN": "wrong-token", "EMORAG_OWNERS": user.key}
    async with running(telegram, **env) as bot:
        assert await ask(telegram, telegram.dm(user), user, "Hello.") == "Quite so."
        assert "Discord rejected DISCORD_TOKEN" in bot.log()
        assert "Traceback" not in bot.log()


async def test_doctor_checks_everything_and_prints_the_invite(home, model, platforms):
    discord, telegram = platforms
    healthy = await emorag("doctor", **discord.env, **telegram.env)
    assert healthy.exit_code == 0
    for part in ("scripted answers", "content intent", "privacy mode", "oauth2/authorize"):
        assert part in healthy.stdout

    sick = await emorag("doctor", **{**telegram.env, "TELEGRAM_TOKEN": "1:wrong-token"})
    assert sick.exit_code == 1
    assert "@BotFather" in sick.stdout
    assert "wrong-token" not in sick.stdout
