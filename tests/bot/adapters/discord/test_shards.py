import pytest

from emorag.bot.adapters.discord import adapter as discord_adapter
from emorag.bot.adapters.discord.adapter import DiscordAdapter
from emorag.bot.mail.messages import Outgoing, Speaker
from emorag.core.errors import PlatformError
from tests.bot.adapters.harness import RecordingHost, place_of, serving
from tests.loopback.discord import DiscordLoopback
from tests.loopback.driver import eventually


@pytest.fixture
async def server(monkeypatch):
    monkeypatch.setattr(discord_adapter, "IDENTIFY_PAUSE", 0.01)
    async with DiscordLoopback(shards=3) as server:
        yield server


def sharded(server, ids=None, count=3):
    return DiscordAdapter(server.token, server.api_url, server.gateway_url, count, ids)


async def test_one_process_hears_all_shards_and_resumes_each(server):
    host, mara = RecordingHost(), server.user("Mara")
    chats = [server.group() for _ in range(3)]
    assert [server.shard_of(chat) for chat in chats] == [0, 1, 2]
    async with serving(server, host, sharded(server)):
        await server.drop_connection(2)
        for chat in (*chats, server.dm(mara)):
            await server.say(chat, mara, "hi")
            assert (await host.next()).place == place_of(chat)
        assert host.platforms == ["discord"]
        assert len(server.intents) == 3
    await eventually(lambda: not server.online)


async def test_processes_hear_their_own_shards_and_send_anywhere(server):
    first, second, mara = RecordingHost(), RecordingHost(), server.user("Mara")
    zero, one, two = (server.group() for _ in range(3))
    async with (
        serving(server, first, sharded(server, [0]), wait=False),
        serving(server, second, sharded(server, [2, 1])) as other,
    ):
        for chat, host in [(zero, first), (one, second), (two, second), (server.dm(mara), first)]:
            await server.command(chat, mara, "say", text="hi")
            assert (await host.next()).place == place_of(chat)
        assert first.events.empty() and second.events.empty()
        assert [endpoint for endpoint, _ in server.requests].count("commands") == 1
        await other.send(place_of(zero), Outgoing(text="plain", key="1"))
        await other.send(
            place_of(zero), Outgoing(text="voiced", key="2", speaker=Speaker("holmes", "Holmes"))
        )
        assert [(m.text, m.speaker) for m in server.sent(zero)] == [
            ("plain", None),
            ("voiced", "Holmes"),
        ]


async def test_a_refused_intent_costs_one_identify(server):
    server.content_intent = False
    async with serving(server, RecordingHost(), sharded(server)):
        assert len(server.intents) == 1 + 3


@pytest.mark.parametrize("count", [None, 2])
async def test_a_refused_count_is_explained(server, count):
    with pytest.raises(PlatformError, match="refused the shard count"):
        await sharded(server, count=count).serve(RecordingHost())


@pytest.mark.parametrize(("count", "ids"), [(None, [0]), (0, None), (2, []), (2, [2]), (2, [-1])])
def test_impossible_shards_are_refused(count, ids):
    with pytest.raises(PlatformError, match="shard"):
        DiscordAdapter("token", shard_count=count, shard_ids=ids)
