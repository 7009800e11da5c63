import pytest

from emorag.bot.adapters.discord.adapter import DiscordAdapter
from emorag.bot.mail.messages import Button, File, Outgoing, Reply
from emorag.core.errors import PlatformError
from emorag.core.places.place import Place
from tests.bot.adapters.harness import place_of, serving
from tests.loopback import discord_payloads as payloads
from tests.loopback.discord import DiscordLoopback
from tests.loopback.discord_rules import MESSAGE_CONTENT
from tests.loopback.driver import eventually


@pytest.fixture
async def server():
    async with DiscordLoopback() as server:
        yield server


@pytest.mark.parametrize("by_command", [False, True])
async def test_a_place_has_the_audience_of_its_channel(server, host, adapter, by_command):
    public = server.group()
    staff = server.channel(public, restricted=True)
    secret = server.thread(public, private=True)
    unknown = server.channel(public, cached=False)
    elsewhere = server.group(cached=False)
    for chat, room, parent in [
        (public, None, None),
        (staff, staff.key, None),
        (server.thread(public), None, public.key),
        (server.thread(staff), staff.key, staff.key),
        (secret, secret.key, public.key),
        (unknown, unknown.key, None),
        (elsewhere, elsewhere.key, None),
    ]:
        if by_command:
            await server.command(chat, server.user("Mara"), "say", text="hi")
        else:
            await server.say(chat, server.user("Mara"), "hi")
        assert (await host.next()).place == Place(chat.key, chat.community, False, room, parent)


async def test_bots_are_marked_and_what_nobody_said_is_dropped(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    await server.say(chat, mara, "bot", author=payloads.user(mara) | {"bot": True})
    await server.say(chat, mara, "webhook", webhook_id="7")
    await server.say(chat, mara, "thread created", type=18)
    await server.say(chat, mara, "")
    await server.say(chat, mara, "person")
    heard = [await host.next() for _ in range(3)]
    assert {e.text: e.from_bot for e in heard} == {"bot": True, "webhook": True, "person": False}


async def test_the_bots_role_addresses_it_and_other_mentions_become_names(server, host, adapter):
    chat, tom = server.group(), server.user("Tom")
    text = f"<@&{payloads.bot_role(chat.guild)}> meet <@{tom.id}> in <#{chat.id}> <:wave:77>"
    await server.say(chat, server.user("Mara"), text, mentions=[payloads.user(tom)])
    heard = await host.next()
    assert (heard.text, heard.addressed) == ("meet @Tom in #tavern :wave:", True)


async def test_commands_are_registered_for_servers_and_dms(server, adapter):
    command = server.commands["character"]
    action, character = command["options"]
    assert command["contexts"] == [0, 1]
    assert [choice["value"] for choice in action["choices"]] == ["use", "show"]
    assert character["autocomplete"]


@pytest.mark.parametrize(
    ("name", "options", "ephemeral"),
    [("say", {"text": "hi"}, False), ("character", {"action": "use", "id": "ada"}, True)],
)
async def test_every_part_of_an_answer_has_the_same_audience(
    server, host, adapter, name, options, ephemeral
):
    chat = server.group()
    await server.command(chat, server.user("Mara"), name, **options)
    invocation = await host.next()
    assert (invocation.name, invocation.arguments) == (name, options)
    await invocation.respond(Reply("@everyone " * 300))
    assert [part.ephemeral for part in server.sent(chat)] == [ephemeral] * 2
    assert all(part.raw["allowed_mentions"] == {"parse": []} for part in server.sent(chat))


async def test_a_silent_command_stops_thinking(server, host, adapter):
    await server.command(server.group(), server.user("Mara"), "say", text="hi")
    await host.next()
    (interaction,) = server.interactions
    assert interaction.thinking
    host.running[0].set_result(None)
    await eventually(lambda: not interaction.thinking)


async def test_a_repeated_interaction_runs_once(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    await server.command(chat, mara, "say", text="hi")
    await host.next()
    await server.redeliver()
    await server.say(chat, mara, "next")
    assert (await host.next()).text == "next"
    assert server.interactions[0].thinking


async def test_the_owner_is_an_admin(server, host, adapter):
    mara = server.user("Mara")
    await server.command(server.group(owner=mara), mara, "say", text="hi")
    assert await (await host.next()).is_admin()


async def test_completions_are_cut_to_what_discord_takes(server, adapter):
    words = await server.autocomplete(server.group(), server.user("Mara"), "character", "id", "a")
    assert words == [f"character id a {number}" for number in range(25)]


async def test_a_reply_pings_nobody(server, adapter):
    chat = server.group()
    said = await server.say(chat, server.user("Mara"), "hi")
    await adapter.send(place_of(chat), Outgoing("@everyone <@&1>", "1", reply_to=said.key))
    raw = (await server.next_message(chat)).raw
    assert raw["allowed_mentions"] == {"parse": []}
    assert int(raw["message_reference"]["message_id"]) == said.id


async def test_a_reply_is_sent_plainly_where_history_cannot_be_read(server, adapter):
    chat = server.group()
    server.fail_sends(status=403, code=160002)
    await adapter.send(place_of(chat), Outgoing("Hello", "1", reply_to="discord:5"))
    assert "message_reference" not in (await server.next_message(chat)).raw


async def test_sending_again_after_a_lost_answer_posts_once(server, adapter):
    chat, message = server.group(), Outgoing("Hello", "a rather long key " * 5)
    server.fail_sends(delivered=True)
    with pytest.raises(PlatformError):
        await adapter.send(place_of(chat), message)
    sent = await adapter.send(place_of(chat), message)
    assert [posted.key for posted in server.sent(chat)] == [sent]


async def test_without_the_content_intent_mentions_still_work(server, host, caplog):
    server.content_intent = False
    async with serving(server, host):
        await server.say(server.group(), server.user("Mara"), "hi", mention=True)
        assert (await host.next()).text == "hi"
    assert [bool(intents & MESSAGE_CONTENT) for intents in server.intents] == [True, False]
    assert ["Message Content Intent" in line for line in caplog.messages] == [True]


async def test_a_dropped_connection_resumes_at_the_proxy(server, host):
    server.resume_url = f"{server.gateway_url}/elsewhere"
    async with serving(server, host):
        await server.drop_connection()
        await server.say(server.group(), server.user("Mara"), "missed")
        assert (await host.next()).text == "missed"
    assert len(server.intents) == 1


async def test_a_rest_proxy_is_asked_for_the_gateway(server, host):
    async with serving(server, host, DiscordAdapter(server.token, server.api_url)):
        assert ("gateway", {}) in server.requests


async def test_a_missing_gateway_is_explained_and_tried_again(server, host, short_pauses, caplog):
    adapter = DiscordAdapter(server.token, server.api_url, f"{server.gateway_url}/missing")
    async with serving(server, host, adapter, wait=False):
        await eventually(lambda: caplog.text.count("Cannot reach Discord (its gateway") > 3)


async def test_a_gateway_that_hangs_up_at_first_is_tried_again(server, host, short_pauses):
    server.hang_ups = 4
    async with serving(server, host):
        assert host.platforms == ["discord"]


async def test_only_who_may_view_and_age_tell_audiences_apart(server, host, adapter):
    hall, mara = server.group(), server.user("Mara")
    role = server.role(hall)
    one, twin, personal, quiet = (server.channel(hall) for _ in range(4))
    adult, adult_too = (server.channel(hall, nsfw=True) for _ in range(2))
    for chat in (one, twin, adult_too):
        server.overwrite(chat, role, deny=payloads.VIEW_CHANNEL)
    for chat in (twin, quiet):
        server.overwrite(chat, mara, deny=payloads.SEND_MESSAGES)
    server.overwrite(personal, mara, deny=payloads.VIEW_CHANNEL)
    await server.say(hall, mara, "hi")
    await host.next()
    told = host.audiences[hall.community]
    assert told.keys() == {chat.key for chat in (one, twin, personal, adult, adult_too)}
    assert told[one.key] == told[twin.key]
    assert len(set(told.values())) == 4


@pytest.mark.parametrize(("name", "public"), [("say", True), ("character", False)])
async def test_an_answer_after_the_token_ran_out_keeps_its_audience(
    server, host, adapter, name, public
):
    chat, mara = server.group(), server.user("Mara")
    await server.command(chat, mara, name)
    invocation = await host.next()
    server.expire_interactions()
    await invocation.respond(Reply("word " * 500, (File("a.png", b"x"),)))
    shown, spared = (chat, server.dm(mara)) if public else (server.dm(mara), chat)
    assert sum(part.text.count("word") for part in server.sent(shown)) == 500
    assert server.sent(shown)[-1].files == {"a.png": b"x"}
    assert server.sent(spared) == []


async def test_age_restriction_reaches_threads_and_commands_carry_roles(server, host, adapter):
    public, mara = server.group(), server.user("Mara", roles=[7])
    adult = server.channel(public, nsfw=True)
    for chat in (adult, server.thread(adult), server.thread(adult, private=True), public):
        await server.say(chat, mara, "hi")
        await server.command(chat, mara, "say", text="hi")
        line, invocation = await host.next(), await host.next()
        assert line.place.age_restricted is invocation.place.age_restricted is (chat != public)
        assert invocation.roles == {"discord:7"}


async def test_previews_and_the_bots_own_edits_are_not_edits(server, host, adapter):
    chat, mara = server.group(), server.user("Mara")
    sent = await adapter.send(place_of(chat), Outgoing("Hi", "1"))
    await adapter.edit(place_of(chat), sent, Outgoing("Hello", "1"))
    said = await server.say(chat, mara, "link")
    await server.unfurl(said)
    await server.edit(said, "")
    await server.unfurl(said)
    await server.say(chat, mara, "last")
    first, (_, edit), last = [await host.next() for _ in range(3)]
    assert (first.text, edit.text, last.text) == ("link", "", "last")


async def test_an_edit_that_cannot_be_read_blanks_nothing(server, host):
    server.content_intent = False
    async with serving(server, host):
        chat, mara = server.group(), server.user("Mara")
        await server.edit(await server.say(chat, mara, "one"), "two")
        await server.say(chat, mara, "last", mention=True)
        assert (await host.next()).text == "last"


async def test_deletions_follow_their_messages(server, host, adapter):
    host.failures = 2
    chat, mara = server.group(), server.user("Mara")
    said = [await server.say(chat, mara, text) for text in "abc"]
    await server.delete(said[0])
    await server.purge(*said[1:])
    assert [(await host.next()).text for _ in said] == list("abc")
    assert [await host.next() for _ in said] == [("deleted", chat.key, m.key) for m in said]


async def test_every_arrival_of_a_server_is_membership_and_an_outage_is_no_departure(server, host):
    old = server.group()
    async with serving(server, host):
        await server.outage(old)
        new = server.group()
        await eventually(lambda: len(host.memberships) == 3)
    assert sorted(host.memberships) == [(chat.community, True) for chat in (old, old, new)]


async def test_a_silent_press_in_a_thread_leaves_its_message(server, host, adapter):
    public, mara = server.group(), server.user("Mara")
    thread = server.thread(public, private=True)
    place = Place(thread.key, thread.community, room=thread.key, parent=public.key)
    await adapter.send(place, Outgoing("Hi", "1", buttons=(Button("Go", "go", "1"),)))
    await server.press(thread, mara, await server.next_message(thread), "Go")
    assert (await host.next()).place == place
    host.running[0].set_result(None)
    await server.say(thread, mara, "later")
    assert (await host.next()).text == "later"
    assert server.interactions[0].acknowledged
    assert len(server.current(thread)) == 1
