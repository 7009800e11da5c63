"""Faces in chats, through the real client libraries."""

import io

import pytest
from PIL import Image

from tests.loopback.driver import eventually
from tests.loopback.openai import staged
from tests.support.cards import json_card
from tests.support.live import ask, command, live, until_idle, until_shown
from tests.support.sprites import COLOURS, pack

pytestmark = pytest.mark.usefixtures("home", "model")

FRIGHTENED = "*backs away, trembling* I am terrified! Something is out there, and I'm scared."
GLAD = "*laughs for joy* Oh, how wonderful! I am so happy that I could dance all day!"


async def chat_with_faces(platform, labels=("neutral", "fear", "joy")):
    chat, mara = platform.group(), platform.user("Mara", admin=True)
    await platform.upload(chat, mara, "import", "ivy.json", json_card())
    await platform.next_message(chat, timeout=60)
    await platform.upload(chat, mara, "import", "faces.zip", pack(*labels), into="ivy")
    await platform.next_message(chat, timeout=60)
    await command(platform, chat, mara, "character", action="switch", name="ivy")
    return chat, mara


def label(message):
    """Of the sprite that a message shows, by the colour of its cap."""
    if embeds := message.raw.get("embeds"):
        data = message.files[embeds[0]["thumbnail"]["url"].removeprefix("attachment://")]
    elif not (data := message.raw.get("picture")):
        return None
    image = Image.open(io.BytesIO(data))
    assert image.format == "WEBP" and max(image.size) <= 512
    assert (image.width == image.height) == bool(embeds), "Only a thumbnail is cut to the head."
    cap = image.getpixel((image.width // 2, image.height // 7))[:3]
    return next(name for name, rgb in COLOURS.items() if cap == pytest.approx(rgb, abs=10))


def shown(platform, chat):
    return list(filter(None, map(label, platform.current(chat))))


async def play(platform, engine, chat, user, text="Well?"):
    before = len(platform.sent(chat))
    await platform.say(chat, user, text, mention=True)
    await eventually(lambda: len(platform.sent(chat)) > before, 60)
    await until_idle(engine.database)


async def test_the_face_is_that_of_the_take_that_stands(platform, model, dialect):
    model.script.extend([FRIGHTENED, GLAD])
    async with live(platform) as engine:
        chat, mara = await chat_with_faces(platform)
        await play(platform, engine, chat, mara)
        assert shown(platform, chat) == ["fear"]
        for options, text, face in (({}, "wonderful", "joy"), ({"hint": 1}, "terrified", "fear")):
            await platform.command(chat, mara, "retry", **options)
            await until_shown(platform, chat, text)
            await until_idle(engine.database)
            assert shown(platform, chat) == [face]
        await platform.command(chat, mara, "undo")
        await eventually(lambda: not shown(platform, chat), 60)


async def test_a_lone_neutral_face_shows_until_faces_are_switched_off(platform, model):
    model.script.extend([FRIGHTENED, GLAD])
    async with live(platform) as engine:
        chat, mara = await chat_with_faces(platform, ["neutral"])
        await command(platform, chat, mara, "channel", setting="faces", value="off")
        await play(platform, engine, chat, mara)
        assert not shown(platform, chat)
        await platform.command(chat, mara, "channel", setting="faces", value="on")
        await platform.command(chat, mara, "retry")
        await eventually(lambda: shown(platform, chat) == ["neutral"], 60)


async def test_a_sticker_comes_only_with_a_change_and_is_uploaded_once(telegram, model):
    model.script.extend(
        [
            FRIGHTENED,
            "*screams in terror* Run, it will kill us! I am so afraid!",
            GLAD,
            "*shakes with fear* Hide me, I beg you! This dread is more than I can bear!",
        ]
    )
    async with live(telegram) as engine:
        chat, mara = await chat_with_faces(telegram)
        for _ in range(4):
            await play(telegram, engine, chat, mara)
    assert shown(telegram, chat) == ["fear", "joy", "fear"]
    assert [bool(each.files) for each in telegram.sent(chat) if label(each)] == [True, True, False]


async def test_a_sticker_that_cannot_be_sent_does_not_hold_up_the_chat(telegram, model):
    model.script.extend([FRIGHTENED, GLAD])
    telegram.fail("sendSticker", count=100)
    async with live(telegram):
        chat, mara = await chat_with_faces(telegram)
        await ask(telegram, chat, mara, "Well?")
        assert "wonderful" in (await ask(telegram, chat, mara, "And now?")).text


@pytest.mark.parametrize("voice", ["auto", "own"])
async def test_a_streamed_reply_gains_its_thumbnail(discord, model, voice):
    async with live(discord) as engine:
        chat, mara = await chat_with_faces(discord)
        await command(discord, chat, mara, "channel", setting="voice", value=voice)
        before = len(discord.sent(chat))
        model.script.append(staged(FRIGHTENED, lambda: discord.sent(chat)[before:], " Run!"))
        model.script.append(GLAD)
        for _ in range(2):
            await play(discord, engine, chat, mara)
    assert shown(discord, chat) == ["fear", "joy"] and discord.edits(chat)
    assert bool(discord.current(chat)[-1].speaker) == (voice == "own")


async def test_where_uploads_are_refused_the_words_still_come(discord, model):
    async with live(discord, stream=False):
        chat, mara = await chat_with_faces(discord)
        discord.fail_sends(status=403, code=50013)
        reply = await ask(discord, chat, mara, "Well?")
    assert reply.text == "Quite so." and not reply.files
