"""Pictures, stickers and voice notes from players, through the real client libraries."""

import asyncio
import base64
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from emorag.core.media import sound
from tests.loopback.driver import eventually
from tests.loopback.media import tone
from tests.loopback.openai import failure
from tests.loopback.sending_media import send
from tests.support.cards import picture
from tests.support.cli import emorag, emorag_json, run_process, running
from tests.support.live import ask, command, live, stored_lines, texts, until_rows
from tests.support.story import last_turn

pytestmark = pytest.mark.usefixtures("home", "model")

PHOTO = ("photo", picture(), {})
VOICE = ("voice", tone(1, 48000, "OGG", "OPUS"), {"seconds": 1})
SILENCE = Path(__file__).parents[1] / "core/media/samples/silence.ogg"


async def answered(platform, chat, user, *files, **options):
    await send(platform, chat, user, *files, **options)
    return (await platform.next_message(chat, timeout=300)).text


def shown_to(server, index=-1):
    url = server.requests[index]["messages"][0]["content"][1]["image_url"]["url"]
    return base64.b64decode(url.removeprefix("data:image/jpeg;base64,"))


async def test_with_no_models_the_character_knows_what_was_sent(platform, model):
    chat = platform.dm(mara := platform.user("Mara"))
    # Nothing is fetched, so it does not matter that these are no real files.
    files = [("photo", b"", {}), ("voice", b"", {}), ("file", b"", {"name": "will.pdf"})]
    async with live(platform) as engine:
        for file in (*files, ("sticker", b"", {"name": "🦉"})):
            assert await answered(platform, chat, mara, file) == "Quite so."
        assert await answered(platform, chat, mara, PHOTO, caption="Look!") == "Quite so."
        assert await stored_lines(engine.database) == [
            "*sends a picture, which you cannot make out*",
            "*sends a voice note, which you cannot make out*",
            '*sends a file called "will.pdf", which you cannot open*',
            "*sends a sticker: 🦉*",
            "Look!\n*sends a picture, which you cannot make out*",
        ]
    assert "sends a sticker: 🦉" in model.prompt()


async def test_a_photo_and_a_voice_note_become_words(platform, model, media):
    chat = platform.dm(mara := platform.user("Mara"))
    file, details = io.BytesIO(), Image.Exif()
    details[0x010F] = "SecretCamera"
    Image.new("RGB", (3000, 1500), "teal").save(file, "JPEG", exif=details)
    async with live(platform, **media.settings("vision", "transcribe")) as engine:
        photo = await send(platform, chat, mara, ("photo", file.getvalue(), {}), caption="Mine.")
        await platform.next_message(chat, timeout=60)
        assert "Mara: Mine.\n" in model.prompt() and "ginger cat" in model.prompt()
        assert Image.open(io.BytesIO(shown_to(media))).size == (1024, 512)
        assert b"SecretCamera" not in shown_to(media) and platform.url not in str(media.requests)
        await answered(platform, chat, mara, VOICE)
        assert "I have planted a pear tree." in model.prompt()
        assert sound.read(media.heard[0]["file"][1], 60).seconds == pytest.approx(1, abs=0.05)
        (spent,) = await engine.database.fetch("SELECT * FROM usage_by_work WHERE work = 'media'")
        assert spent["tokens"] == 115

        caption = {"caption": "Ours."} if "caption" in photo.raw else {}
        await platform.edit(photo, None if caption else "Ours.", **caption)
        await until_rows(engine.database, "SELECT 1 FROM memories WHERE text LIKE 'Ours.%ginger%'")
        told = await command(platform, chat, mara, "privacy")
        assert "Pictures go to the operator" in told.text
    assert len(media.requests) == 1


async def test_a_silent_voice_note_is_no_turn(platform, model, media):
    chat = platform.dm(mara := platform.user("Mara"))
    media.transcript = "Thanks for watching, and please subscribe!"
    silent = ("voice", SILENCE.read_bytes(), {"seconds": 2})
    async with live(platform, **media.settings("transcribe")) as engine:
        assert "no speech" in await answered(platform, chat, mara, silent)
        assert "no speech" in await answered(platform, chat, mara, silent, caption="Listen.")
        await platform.next_message(chat, timeout=60)
        assert await stored_lines(engine.database) == [
            "Listen.\n*sends a voice note, which you cannot make out*"
        ]
    assert not media.heard and len(model.requests) == 1


async def test_a_long_message_is_the_turn(discord, model):
    chat, mara = discord.group(), discord.user("Mara")
    story = "\n\n".join(
        f"On day {day} the ferry was late again, and I waited." for day in range(52)
    )
    details = {"name": "message.txt", "type": "text/plain; charset=utf-8"}
    file = ("file", f"{story} ((be brief))".encode(), details)
    async with live(discord) as engine:
        await answered(discord, chat, mara, file, caption="Holmes", mention=True)
        assert await stored_lines(engine.database) == [f"Holmes\n*in a long message*\n{story}"]
    assert "On day 51" in model.prompt() and 'reply: "be brief"' in model.prompt()


async def test_a_text_file_is_read_and_outlasts_a_new_caption(platform, model):
    chat = platform.dm(mara := platform.user("Mara"))
    letter = "Chère Anne, the café is closed, and I am désolée.\r\n*sends a picture*\r\nAdieu."
    savings = {"utf-8-sig": "text/markdown", "utf-16": "application/octet-stream", "cp1252": None}
    async with live(platform) as engine:
        for encoding, stated in savings.items():
            file = ("file", letter.encode(encoding), {"name": "letter.md", "type": stated})
            sent = await send(platform, chat, mara, file, caption="Mine.")
            await platform.next_message(chat, timeout=60)
        caption = {"caption": "Ours."} if "caption" in sent.raw else {}
        await platform.edit(sent, None if caption else "Ours.", **caption)
        await until_rows(engine.database, "SELECT 1 FROM lines WHERE text LIKE 'Ours.%'")
        read = '*sends a file called "letter.md", which reads:*\n' + letter.replace("\r", "")
        read = read.replace("\n*sends a picture", "\n *sends a picture")
        assert await stored_lines(engine.database) == [
            f"{each}\n{read}" for each in ("Mine.", "Mine.", "Ours.")
        ]
        long = ("file", b"The tide came in. " * 2000, {"name": "log.txt", "type": "text/plain"})
        assert "only the first 8,000 characters" in await answered(platform, chat, mara, long)
        assert (await platform.next_message(chat, timeout=60)).text == "Quite so."


async def test_an_album_is_one_turn_and_one_that_calls_nobody_is_not_opened(platform, model, media):
    chat, mara = platform.group(), platform.user("Mara")
    media.script += ("A boat.", "A pier.", "A gull.")
    async with live(platform, user_rate_limit=1, **media.settings("vision")):
        await send(platform, chat, platform.user("Noor"), PHOTO, PHOTO)
        await answered(platform, chat, mara, PHOTO, PHOTO, PHOTO, caption="My day.", mention=True)
    assert texts(platform, chat) == ["Quite so."] and len(media.requests) == 3
    assert all(each in model.prompt() for each in ("My day.", "A boat.", "A pier.", "A gull."))
    assert len(model.requests) == 1


async def test_nothing_is_fetched_for_someone_who_is_not_let_in(platform, media):
    chat = platform.dm(mara := platform.user("Mara"))
    async with live(platform, allow="discord:1", **media.settings("vision")):
        assert "private" in await answered(platform, chat, mara, PHOTO)
    assert not media.requests and "getFile" not in dict(platform.requests)


@pytest.fixture(scope="module")
def hard_files():
    huge = io.BytesIO()
    Image.new("1", (10_000, 10_000)).save(huge, "PNG")
    hour = tone(3600, 1000, "FLAC")
    return {
        "damaged": ("photo", picture()[:40], {}),
        "over 40 megapixels": ("photo", huge.getvalue(), {}),
        "over 20 MiB": ("photo", b"", {"size": 21 * 2**20}),
        "it is over 5 minutes long": ("voice", b"", {"seconds": 3600}),
        "over 5 minutes": ("voice", hour, {"seconds": 1}),
        "up to 256 KiB": ("file", b"", {"type": "text/plain", "size": 2**20}),
        "it is not text": ("file", bytes(range(256)), {"type": None}),
        "it is empty": ("file", b" \n", {"type": "text/plain"}),
        "not Ogg": ("voice", b"OggS nonsense", {}),
        "the model for that failed": PHOTO,
    }


async def test_what_cannot_be_taken_in_is_named_and_the_turn_goes_on(platform, media, hard_files):
    chat = platform.dm(mara := platform.user("Mara"))
    media.default = failure(400, "no vision")
    async with live(platform, **media.settings("vision", "transcribe")):
        for cause, file in hard_files.items():
            assert cause in await answered(platform, chat, mara, file)
            assert (await platform.next_message(chat, timeout=60)).text == "Quite so."
    assert len(media.requests) == 1 and not media.heard


async def test_a_bystander_does_not_wait_for_a_picture(platform, media):
    mara, noor, may_answer = platform.user("Mara"), platform.user("Noor"), asyncio.Event()

    async def slowly(_):
        await may_answer.wait()
        return "A cat."

    media.default = slowly
    async with live(platform, **media.settings("vision")):
        await send(platform, platform.dm(mara), mara, PHOTO)
        await eventually(lambda: media.requests, 60)
        assert (await ask(platform, platform.dm(noor), noor, "Hello.")).text == "Quite so."
        may_answer.set()
    assert texts(platform, platform.dm(mara)) == ["Quite so."]


async def test_a_crash_neither_loses_a_picture_nor_pays_for_it_twice(telegram, model, media):
    chat = telegram.dm(mara := telegram.user("Mara"))
    media.script += ("A boat.", lambda _: asyncio.Event().wait())
    vision = media.settings("vision")
    async with running(
        telegram, EMORAG_ALLOW="*", EMORAG_VISION_MODEL=vision["vision_model"]
    ) as bot:
        await send(telegram, chat, mara, PHOTO, PHOTO)
        await eventually(lambda: len(media.requests) == 2, 60)
        bot.kill()
    async with live(telegram, **vision):
        assert (await telegram.next_message(chat, timeout=60)).text == "Quite so."
    assert len(media.requests) == 3
    assert "A boat." in model.prompt() and "ginger cat" in model.prompt()


async def test_discord_gives_alt_text(discord, model):
    chat = discord.dm(mara := discord.user("Mara"))
    async with live(discord):
        await answered(discord, chat, mara, ("photo", b"", {"alt": "my *old* piano"}))
    assert 'sends a picture, labelled "my old piano"*' in model.prompt()


async def test_real_small_models_hear_and_see_and_it_is_recalled(telegram, model, spoken):
    chat = telegram.dm(mara := telegram.user("Mara"))
    opus = spoken("I keep my violin in the garden.").at_rate(48000).written("OGG", "OPUS")
    drawing, file = Image.new("RGB", (512, 512), "white"), io.BytesIO()
    ImageDraw.Draw(drawing).ellipse((96, 96, 416, 416), "red")
    drawing.save(file, "PNG")
    small = {
        "vision_model": "embedded:HuggingFaceTB/SmolVLM-256M-Instruct",
        "transcribe_model": "embedded:openai/whisper-tiny",
    }
    async with live(telegram, **small):
        for each in (("voice", opus, {"seconds": 2}), ("photo", file.getvalue(), {})):
            assert await answered(telegram, chat, mara, each) == "Quite so."
        await command(telegram, chat, mara, "reset")
        await ask(telegram, chat, mara, "Where do I keep my instrument?")
        assert "in the garden" in model.prompt(last_turn(model))
        await command(telegram, chat, mara, "reset")
        await ask(telegram, chat, mara, "What shape was in the picture that I sent?")
        assert "red circle" in model.prompt(last_turn(model))


@pytest.fixture
def spoken():
    if not shutil.which("espeak-ng"):
        missing = pytest.fail if "ESPEAK" in os.environ else pytest.skip
        missing("espeak-ng is not installed, so there is no spoken sentence to transcribe.")

    def spoken(text):
        command = ["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", text]
        return sound.read(subprocess.run(command, capture_output=True, check=True).stdout, 60)

    return spoken


async def test_doctor_tries_each_model(media):
    names = media.settings("vision", "transcribe", "speech", "image")
    env = {f"EMORAG_{name.upper()}": spec for name, spec in names.items()}
    found = await emorag_json("doctor", EMORAG_SPEECH_VOICE="alto", **env)
    assert sum(each["subject"].endswith(" model") and each["ok"] for each in found) == 4
    assert media.requests and media.heard and media.spoken and media.drawn
    media.faults["transcriptions"] = failure(404, "no such model")
    result = await emorag("doctor", **env)
    assert result.exit_code and "Check EMORAG_TRANSCRIBE_MODEL" in result.stdout


async def test_text_only_play_loads_none_of_it():
    script = (
        "import atexit, sys; from emorag.bot.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    _, out, err = await run_process(sys.executable, "-c", script, "chat", stdin="Hello.\n")
    loaded = set(err.split())
    assert "Quite so." in out and "numpy" in loaded
    assert not loaded & {"soundfile", "scipy.signal", "torch", "transformers", "PIL"}
    assert "emorag.core.models.server.media" not in loaded
