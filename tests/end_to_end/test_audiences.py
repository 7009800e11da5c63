"""Who can see a Discord channel decides where its lines are recalled."""

import pytest

from tests.loopback.discord_payloads import VIEW_CHANNEL
from tests.support.live import ask, command, live

pytestmark = pytest.mark.usefixtures("dialect")


@pytest.fixture
def knows(discord, model):
    async def knows(chat, word):
        await ask(discord, chat, discord.user("Noor"), "What is the password to the safe?")
        return word in model.prompt()

    return knows


async def tell(discord, chat, word):
    await ask(discord, chat, discord.user("Mara"), f"The password to my safe is {word}.")


async def test_lines_of_restricted_channels_stay_with_their_audience(discord, knows):
    hall = discord.group()
    role, tom = discord.role(hall), discord.user("Tom")
    adult = discord.channel(hall, nsfw=True)
    no_role, no_tom, no_tom_either = (discord.channel(hall) for _ in range(3))
    for chat, target in ((no_role, role), (no_tom, tom), (no_tom_either, tom)):
        discord.overwrite(chat, target, deny=VIEW_CHANNEL)
    secrets = {adult: "zanzibar", no_role: "timbuktu", no_tom: "samarkand"}
    async with live(discord):
        for chat, word in secrets.items():
            await tell(discord, chat, word)
        for chat, word in secrets.items():
            assert await knows(discord.thread(chat), word)
            assert not await knows(hall, word)
            assert await knows(no_tom_either, word) is (chat == no_tom)


async def test_channels_share_where_only_a_role_sees_anything(discord, knows):
    hall = discord.group(everyone=0)
    member = discord.role(hall, VIEW_CHANNEL)
    garden, staff = discord.channel(hall), discord.channel(hall)
    discord.overwrite(staff, member, deny=VIEW_CHANNEL)
    async with live(discord):
        await tell(discord, hall, "zanzibar")
        await tell(discord, staff, "timbuktu")
        assert await knows(garden, "zanzibar")
        assert not await knows(garden, "timbuktu")


@pytest.mark.parametrize("while_down", [True, False])
async def test_stored_lines_follow_a_channel_that_is_restricted_later(discord, knows, while_down):
    hall = discord.group()
    study, hidden, doomed = (discord.channel(hall) for _ in range(3))
    archived = discord.thread(study)
    secrets = {study: "zanzibar", archived: "timbuktu", discord.thread(hidden): "samarkand"}

    def restrict():
        discord.archive(archived)
        discord.archive(list(secrets)[-1])
        discord.delete_channel(doomed)
        discord.overwrite(study, discord.user("Tom"), deny=VIEW_CHANNEL)
        discord.deny_bot(hidden, VIEW_CHANNEL)

    async with live(discord):
        for chat, word in (*secrets.items(), (doomed, "kathmandu")):
            await tell(discord, chat, word)
        assert await knows(discord.channel(hall), "timbuktu")
        if not while_down:
            restrict()
            assert not await knows(hall, "zanzibar")
    if while_down:
        restrict()
    async with live(discord):
        for word in secrets.values():
            assert not await knows(hall, word)
        assert await knows(hall, "kathmandu")
        assert await knows(study, "timbuktu")


async def test_a_channels_threads_go_into_the_story_that_it_keeps(discord, knows):
    ada = discord.user("Ada")
    hall = discord.group(owner=ada)
    garden = discord.channel(hall)
    chats = [discord.thread(hall), discord.thread(hall), discord.thread(garden)]
    async with live(discord):
        for chat, word in zip(chats, ("zanzibar", "timbuktu", "samarkand"), strict=True):
            await tell(discord, chat, word)
        discord.archive(chats[1])
        done = await command(discord, hall, ada, "story", action="keep", confirm="yes")
        assert "The scene goes on" in done.text
        for word in ("zanzibar", "timbuktu", "samarkand"):
            assert await knows(hall, word) is (word != "samarkand")
            assert await knows(garden, word) is (word == "samarkand")
