import asyncio

from playwright.async_api import expect

from emorag.core.actions.forms import version
from tests.loopback.openai import failure
from tests.support.cards import picture
from tests.support.club import HALL, MARA, NOOR, dm
from tests.support.played import play
from tests.support.web import look


async def send(page, text):
    await page.get_by_label("Your message").fill(text)
    await page.keyboard.press("Enter")


def last_reply(page):
    return page.locator(".line.reply:not(.coming)").last


async def confirm(page, name):
    await page.get_by_role("button", name=name).first.click()
    await page.locator("#confirm").get_by_role("button", name=name).click()


async def test_a_chat_continues_the_dms_memory_and_shows_what_was_recalled(club, model, visit):
    await play(club, model, dm(MARA), MARA)
    page = await visit("/chat/anne", MARA)
    await expect(last_reply(page)).to_contain_text("Anne")
    model.script += (
        "*Anne drops her basket.* Not the pond again! I was so frightened the last time that I "
        "dreamt of cracking ice for a week. Which way did she run?",
        "Then we must go at once, before it is dark. *She snatches the lantern from its hook.* "
        "I am dreadfully afraid, but we found her before, and we shall again.",
    )
    await send(page, "*runs up the lane* Anne, I can't find Biscuit anywhere!")
    await expect(last_reply(page)).to_contain_text("Not the pond again")
    await send(page, "Towards the ice. I'm so scared for her.")
    await expect(last_reply(page)).to_contain_text("we must go at once")
    assert "Biscuit ran onto the ice" in model.prompt()
    recalled = page.locator("#behind a", has_text="Biscuit ran onto the ice")
    await expect(recalled).to_contain_text("Same")
    await expect(page.locator(".wheel .fear .felt")).to_be_visible()
    await expect(last_reply(page).locator("em")).to_have_text(
        "She snatches the lantern from its hook."
    )
    await look(page, "chat")
    await recalled.click()
    await expect(page.get_by_role("heading", level=1)).to_contain_text("A memory of Anne")


async def test_retry_takes_edit_undo_and_persona(club, model, visit):
    page = await visit("/chat", MARA)
    await expect(last_reply(page)).to_contain_text("violin")
    await page.get_by_role("button", name="As Mara").click()
    await page.get_by_label("Name").fill("Captain Vey")
    await page.get_by_role("button", name="Play this persona").click()
    await expect(page.get_by_role("button", name="As Captain Vey")).to_be_visible()

    model.script += ("First take.", "Second take.", "Third take.", "And more.")
    await send(page, "My ship is gone. ((keep it short))")
    await expect(last_reply(page)).to_contain_text("First take.")
    assert "Captain Vey: My ship is gone." in model.prompt() and "keep it short" in model.prompt()
    await page.get_by_role("button", name="Retry").click()
    await expect(last_reply(page)).to_contain_text("Second take.")
    await page.get_by_role("button", name="Steer").click()
    await page.get_by_label("What should be different?").fill("he refuses")
    await page.keyboard.press("Enter")
    await expect(last_reply(page)).to_contain_text("3 of 3")
    assert "he refuses" in model.prompt()
    await page.get_by_label("Earlier take").click()
    await expect(last_reply(page)).to_contain_text("2 of 3")
    assert await club.remembered() == [("My ship is gone.", "Second take.")]

    own = page.locator(".line.own")
    await own.get_by_role("button", name="Edit").click()
    await own.get_by_role("textbox").fill("My boat is gone.")
    await own.get_by_role("button", name="Save").click()
    await expect(own.locator(".story")).to_have_text("My boat is gone.")
    assert await club.remembered() == [("My boat is gone.", "Second take.")]

    await page.get_by_role("button", name="Continue").click()
    await expect(last_reply(page)).to_contain_text("And more.")
    await confirm(page, "Undo")
    await expect(last_reply(page).locator(".story")).to_have_text("Second take.")
    await confirm(page, "Undo")
    await expect(own).to_have_count(0)
    assert await club.remembered() == []


async def test_a_reply_that_fails_or_is_stopped_before_it_begins_keeps_what_was_typed(
    club, model, visit
):
    page = await visit("/chat/holmes", MARA)
    await expect(last_reply(page)).to_contain_text("violin")
    asked, cut_off = asyncio.Event(), asyncio.Event()

    async def no_word(_):
        asked.set()
        try:
            while True:
                yield b": waiting\n\n"
                await asyncio.sleep(0.05)
        finally:
            cut_off.set()

    model.script.append(no_word)
    await send(page, "Guess where I have been.")
    await asked.wait()
    await page.get_by_label("Stop").click()
    await cut_off.wait()
    await expect(page.get_by_label("Your message")).to_have_value("Guess where I have been.")

    model.default = failure(401)
    await page.get_by_label("Send").click()
    page.refusals = [502]
    await expect(page.get_by_role("alert")).to_contain_text("cannot use the model")
    await expect(page.get_by_label("Your message")).to_have_value("Guess where I have been.")
    assert await club.remembered() == []


async def test_web_chat_is_private_and_obeys_the_limits(dialect, club, model):
    await club.restart(user_rate_limit=2)
    mara, noor = await club.client(MARA), await club.client(NOOR)
    assert not (await mara.post("/chat/holmes/say", text="The password is quince.")).error
    assert "quince" not in (await noor.get("/chat/holmes")).text
    await noor.post("/chat/holmes/say", text="What is the password?")
    await club.say(HALL, NOOR, "What is the password?")
    assert "quince" not in model.prompt(-1) + model.prompt(-2)
    await club.say(dm(MARA), MARA, "What is the password?")
    assert "quince" in model.prompt()
    assert (await mara.post("/chat/holmes/say", text="And again?")).status == 429


async def test_a_tab_that_is_behind_cannot_undo_a_later_turn(club):
    mara = await club.client(MARA)
    await mara.post("/chat/holmes/say", text="One.")
    (row,) = await club.engine.database.fetch("SELECT MAX(id) AS id FROM lines")
    await mara.post("/chat/holmes/say", text="Two.")
    assert (await mara.post("/chat/holmes/undo", line=row["id"])).status == 409
    assert len(await club.remembered()) == 2


async def test_a_picture_and_a_recording_are_sent(club, model, media, visit):
    await club.restart(**media.settings("vision", "transcribe"))
    page = await visit("/chat/holmes", MARA)
    await expect(last_reply(page)).to_contain_text("violin")
    files = [
        {"name": name, "mimeType": "image/png", "buffer": data}
        for name, data in (("cat.png", picture()), ("torn.png", b"torn"))
    ]
    # Chromium's own test microphone gives beeps so short that they can count as silence.
    await page.evaluate("""() => { navigator.mediaDevices.getUserMedia = async () => {
        const sound = new AudioContext(), tone = sound.createOscillator();
        const microphone = tone.connect(sound.createMediaStreamDestination());
        tone.start();
        await sound.resume();
        return microphone.stream;
    }; }""")
    await page.get_by_label("Attach a picture").set_input_files(files)
    await page.get_by_label("Record a voice note").click()
    await expect(page.get_by_label("Record a voice note")).to_have_attribute("aria-pressed", "true")
    # A recording needs some length.
    await page.wait_for_timeout(1500)
    await page.get_by_label("Record a voice note").click()
    await expect(page.locator("#attached button")).to_have_count(3)
    await look(page, "attaching")
    await page.get_by_label("Send").click()
    await expect(page.get_by_role("status")).to_contain_text("because it is damaged")
    await expect(page.locator(".line.own")).to_contain_text("ginger cat")
    assert "pear tree" in model.prompt()


async def test_a_reply_is_read_aloud_once_and_a_scene_is_drawn(club, model, media, visit):
    await club.restart(**media.settings("speech", "image"), speech_voice="low", daily_drawings=1)
    model.default = "*He bows.* Good evening."
    page = await visit("/chat/holmes", MARA)
    await expect(last_reply(page)).to_contain_text("violin")
    await send(page, "We stand on the bridge.")
    await expect(last_reply(page)).to_contain_text("He bows")
    listen = last_reply(page).get_by_role("button", name="Listen")
    for _ in range(2):
        await listen.click()
        await expect(listen).to_have_attribute("aria-pressed", "true")
        await expect(listen).to_have_attribute("aria-pressed", "false")
    assert [each["input"] for each in media.spoken] == ["Good evening."]

    await page.get_by_role("button", name="Draw").click()
    await page.get_by_role("button", name="This scene").click()
    await expect(page.get_by_alt_text("The drawing")).to_have_js_property("complete", True)
    await expect(page.get_by_role("link", name="Save")).to_be_visible()
    assert "bridge" in media.drawn[0]["prompt"]
    await look(page, "drawing")
    page.refusals = [429]
    await page.get_by_role("button", name="This scene").click()
    await expect(page.get_by_role("alert")).to_contain_text("1 drawing a day")


async def test_a_chat_that_always_speaks_needs_no_click(club, media, visit):
    await club.restart(**media.settings("speech"), speech_voice="low")
    choice = {"speech": "always", "based-on:speech": version("")}
    assert not (await (await club.client(MARA)).post("/community/settings", **choice)).error
    page = await visit("/chat/holmes", MARA)
    await expect(page.locator("[data-listens=now] button")).to_be_visible()
    await send(page, "Good evening.")
    await expect(last_reply(page)).to_contain_text("Quite so.")
    await expect(last_reply(page).locator("[aria-pressed=true]")).to_be_visible()
