import asyncio
import io

import pytest
from PIL import Image
from playwright.async_api import expect

from tests.bot.web.test_characters import AT, file, upload
from tests.bot.web.test_chat import confirm, last_reply, send
from tests.support.cards import json_card
from tests.support.club import ADMIN, ELSEWHERE, MARA, STRANGE_ADMIN
from tests.support.sprites import COLOURS, pack, sprite, unpacked
from tests.support.web import look

FRIGHTENED = "*Anne backs away, trembling.* I am terrified! Something is out there, and I'm scared."
GLAD = "*Anne laughs for joy.* Oh, how wonderful! I am so happy that I could dance all day!"


async def share(club, data):
    owner = await club.client()
    answer = await owner.post("/import?at=everywhere", upload("faces.zip", data, into="anne"))
    assert answer.error is None


async def assert_shows(page, label):
    portrait = page.get_by_role("img", name=f": {label}")
    await portrait.evaluate("image => image.decode()")
    drawn = Image.open(io.BytesIO(await portrait.screenshot())).convert("RGB")
    coat = drawn.getpixel((drawn.width // 2, drawn.height - 10))
    assert coat == pytest.approx(COLOURS[label], abs=8)


async def test_the_portrait_follows_the_feeling_of_each_reply(club, model, visit):
    page = await visit("/chat/anne", MARA)
    await expect(last_reply(page)).to_be_visible()
    await expect(page.locator("#face")).to_have_count(0)
    await share(club, pack("neutral", "fear", "joy"))
    await page.reload()
    await assert_shows(page, "neutral")

    model.script += (FRIGHTENED, GLAD)
    await send(page, "Did you hear that?")
    await assert_shows(page, "fear")
    await look(page, "chat-face")

    arrived = asyncio.Event()

    async def slowly(route):
        await arrived.wait()
        await route.continue_()

    await page.route("**/faces/*/picture?*", slowly)
    await send(page, "It is only Diana, with a cake.")
    await expect(last_reply(page)).to_contain_text("how wonderful")
    await assert_shows(page, "fear")
    arrived.set()
    await assert_shows(page, "joy")
    assert len(model.requests) == 2

    await confirm(page, "Undo")
    await assert_shows(page, "fear")
    await page.set_viewport_size({"width": 375, "height": 740})
    await expect(page.get_by_label("Your message")).to_be_in_viewport(ratio=1)
    assert (await page.locator("#lines").bounding_box())["y"] < page.viewport_size["height"] / 8
    await page.get_by_role("button", name="Mind").click()
    await look(page, "chat-face-mind")


async def test_a_pack_with_only_neutral_shows_it_for_every_feeling(club, model, visit):
    await share(club, pack("neutral"))
    page = await visit("/chat/anne", MARA)
    await expect(last_reply(page)).to_be_visible()
    model.script.append(FRIGHTENED)
    await send(page, "Did you hear that?")
    await expect(last_reply(page)).to_contain_text("terrified")
    await assert_shows(page, "neutral")


async def test_faces_are_imported_edited_and_exported_in_one_community(club, visit):
    page = await visit(f"/characters/anne/faces{AT}", ADMIN)
    page.refusals = [400]
    status = page.locator("#notices")
    await look(page, "faces-none")
    await page.get_by_label("Sprite pack").set_input_files(file("ivy.json", json_card()))
    await expect(page.get_by_text("That is not a sprite pack")).to_be_visible()
    labels = ("neutral", "fear", "nervousness", "joy", "wink")
    await page.get_by_label("Sprite pack").set_input_files(file("anne.zip", pack(*labels)))
    await expect(page.locator("#imported")).to_contain_text("fear, joy, nervousness, neutral")
    await expect(page.locator("#faces-anger")).to_contain_text("neutral stands in")
    await expect(page.locator("#faces-other")).to_contain_text("wink")
    await look(page, "faces")

    await page.get_by_label("Strength of anger").select_option("annoyance")
    await page.get_by_label("Add a picture for anger").set_input_files(file("a", sprite("cross")))
    await expect(page.locator("#faces-anger")).to_contain_text("annoyance")
    await page.get_by_label("Replace fear").set_input_files(file("a.png", b"no picture"))
    await expect(status).to_contain_text("That picture cannot be used")
    await page.get_by_label("Replace fear").set_input_files(file("b", sprite("joy", "WEBP")))
    await expect(status).to_have_text("The face is replaced.")
    await confirm(page, "Remove joy")
    await expect(page.locator("#faces-joy")).to_contain_text("stands in")

    async with page.expect_download() as downloading:
        await page.get_by_role("link", name="Export the pack").click()
    files = unpacked((await (await downloading.value).path()).read_bytes())
    kept = ("annoyance", "fear", "nervousness", "neutral", "wink")
    assert sorted(files) == [f"{label}.png" for label in kept]
    assert Image.open(io.BytesIO(files["fear.png"])).getpixel((200, 590))[:3] == COLOURS["joy"]

    address = await page.locator("#faces-fear img").first.get_attribute("src")
    stranger = await club.client(STRANGE_ADMIN)
    for tried in (address, f"{address.partition('?')[0]}?at={ELSEWHERE.community}"):
        assert (await stranger.get(tried)).status == 404
