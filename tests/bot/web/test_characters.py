import io
import json
import re

import pytest
from aiohttp import FormData
from PIL import Image
from playwright.async_api import expect

from emorag.core.actions.forms import version
from tests.support.cards import card, entry, json_card, picture, png_card, world_info
from tests.support.club import ADMIN, ELSEWHERE, HALL, MARA, dm
from tests.support.web import look

AT = f"?at={HALL.community}"
IVY = card(
    "Ivy Thorne",
    description="{{char}} keeps the glasshouse at the edge of the moor, and trusts plants more "
    "than people. {{moonphase}}",
    lore=[
        entry(["foxglove"], "The foxgloves by the gate were her mother's.", name="Foxgloves"),
        entry(["moor", "heather"], "Nobody crosses the moor after dark.", name="The moor"),
    ],
)


def upload(name, data, field="file", **more):
    form = FormData(more)
    form.add_field(field, data, filename=name)
    return form


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


async def test_a_card_is_dropped_in_edited_and_exported(club, model, visit):
    page = await visit(f"/characters{AT}", ADMIN)
    dropped = await page.evaluate_handle(
        """bytes => {
            const data = new DataTransfer();
            data.items.add(new File([new Uint8Array(bytes)], "ivy.png"));
            return data;
        }""",
        list(png_card(IVY)),
    )
    await page.dispatch_event("#import", "drop", {"dataTransfer": dropped})
    await page.get_by_role("button", name="Import", exact=True).click()
    await expect(page.locator("#imported")).to_contain_text("moonphase")
    await expect(page.locator(".portrait", has_text="Ivy Thorne")).to_contain_text("2 lore entries")
    await look(page, "characters")

    await page.get_by_role("link", name="Open").click()
    await page.get_by_label("Personality").fill("Wary, exact and secretly kind.")
    await expect(page.locator("label", has_text="Personality")).to_contain_text("9 tokens")
    await page.get_by_label("Change the picture").set_input_files(
        file("new.jpg", picture("JPEG", "olive"))
    )
    await expect(page.get_by_role("status")).to_have_text("The picture is changed.")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("status")).to_have_text("Saved.")
    await look(page, "character")
    await club.say(HALL, ADMIN, "/character switch ivy-thorne")
    await club.say(HALL, MARA, "Hello.")
    assert "secretly kind" in model.prompt()

    async with page.expect_download() as downloading:
        await page.get_by_role("link", name="JSON").click()
    exported = json.loads((await (await downloading.value).path()).read_text())
    assert exported["data"]["personality"] == "Wary, exact and secretly kind."

    await page.get_by_role("button", name="Delete").click()
    await page.locator("#confirm").get_by_role("button", name="Delete").click()
    await expect(page.locator(".portrait")).to_have_count(5)


async def test_lore_is_edited_and_tried(club, model, visit):
    await (await club.client(ADMIN)).post(f"/import{AT}", upload("ivy.json", json_card(IVY)))
    page = await visit(f"/characters/ivy-thorne/lore{AT}", ADMIN)
    await page.get_by_text("New entry").click()
    new = page.locator("#entry-new")
    await new.get_by_label("Content").fill("The well has been dry for years.")
    page.refusals = [400]
    await new.get_by_role("button", name="Add the entry").click()
    await expect(page.get_by_role("alert")).to_contain_text("Give a key")
    await new.get_by_label("Primary keywords").fill("well, water")
    await new.get_by_role("button", name="Add the entry").click()
    await expect(page.get_by_role("status")).to_have_text("The entry is saved.")

    await page.get_by_label("Try a line").fill("Is there water out on the moor?")
    await page.get_by_role("button", name="See which entries fire").click()
    await expect(page.locator("#fired .recalled")).to_have_count(2)
    await expect(page.locator("#fired")).to_contain_text("The line has moor")
    moor = page.locator(".entry", has_text="The moor")
    await moor.locator("summary").first.click()
    await look(page, "lore")
    await moor.get_by_label("Content").fill("The moor is safe now.")
    await moor.get_by_role("button", name="Save").click()
    await expect(moor.locator("summary").first).to_contain_text("safe now")
    await club.say(HALL, ADMIN, "/character switch ivy-thorne")
    await club.say(HALL, MARA, "Shall we cross the moor?")
    assert "safe now" in model.prompt() and "after dark" not in model.prompt()


async def test_two_people_who_edit_one_field_are_told(club, visit):
    page = await visit(f"/characters/holmes{AT}", ADMIN)
    await page.get_by_label("Scenario").fill("A wet morning.")
    await club.say(HALL, ADMIN, "/edit holmes scenario A dry night.")
    page.refusals = [409]
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("alert")).to_contain_text("Someone else changed this")
    await expect(page.locator(".theirs")).to_contain_text("A dry night.")
    await expect(page.get_by_label("Scenario")).to_have_value("A wet morning.")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_role("status")).to_have_text("Saved.")
    for community, scenario in ((HALL.community, "A wet morning"), (ELSEWHERE.community, "foggy")):
        holmes = await club.engine.characters.with_id(community, "holmes")
        assert scenario in holmes.profile.scenario


async def test_imports_show_progress_and_say_what_is_wrong(dialect, club):
    admin = await club.client(ADMIN)
    book = json.dumps(world_info(hound="It glows.")).encode()
    assert "whose it is" in (await admin.post(f"/import{AT}", upload("book.json", book))).error
    tried = await admin.post(f"/import{AT}", upload("a.json", book, into="holmes", mode="dry-run"))
    assert all(words in tried.events[-1]["html"] for words in ("would have", "as a lorebook"))
    assert (await club.engine.characters.named(HALL.community, "holmes")).profile.lorebook is None
    added = await admin.post(f"/import{AT}", upload("book.json", book, into="holmes"))
    assert "progress" in added.events[0] and "1 lore entry" in added.events[-1]["html"]
    assert (await admin.post(f"/import{AT}", upload("a.png", picture()))).error
    huge = await admin.post(f"/import{AT}", upload("a.txt", io.BytesIO(bytes(21 * 2**20))))
    assert huge.status == 413 and "20 MiB" in huge.error


async def test_the_owner_imports_for_everyone_and_a_player_only_for_themselves(club):
    await (await club.client()).post("/import?at=everywhere", upload("ivy.json", json_card(IVY)))
    await (await club.client(MARA)).post("/characters", name="Bob", description="An innkeeper.")
    assert "Bob" in await club.say(dm(MARA), MARA, "/character")
    listed = await club.say(HALL, MARA, "/character")
    assert "Ivy" in listed and "Bob" not in listed


@pytest.mark.parametrize("data", [b"<svg xmlns='http://www.w3.org/2000/svg'/>", b"GIF89a"])
async def test_only_real_pictures_become_avatars(club, data):
    admin, address = await club.client(ADMIN), f"/characters/holmes/picture{AT}"
    assert "not a picture" in (await admin.post(address, upload("a.png", data, "picture"))).error
    await admin.post(address, upload("a.svg", picture("GIF") + b"<script>", "picture"))
    served = await admin.get(address)
    assert Image.open(io.BytesIO(served.body)).format == "PNG" and b"<script>" not in served.body


async def test_greetings_are_added_and_removed(club):
    admin, address = await club.client(ADMIN), f"/characters/holmes{AT}"
    for old, new, count in (("", "Come in.", 2), ("Come in.", "", 1)):
        name = "alternate_greetings.0"
        await admin.post(address, {name: new, f"based-on:{name}": version(old)})
        page = (await admin.get(address)).text
        assert len(re.findall('textarea name="alternate_greetings', page)) == count


async def test_a_narrator_is_made_and_played_on_the_web(club, model, visit):
    page, role = await visit("/characters?at=me", MARA), re.compile("^Narrator: ")
    await page.get_by_role("button", name="New character").click()
    await page.locator("#new").get_by_label("Name").fill("Fate")
    await page.get_by_label(role).check()
    await page.get_by_role("button", name="Create").click()
    await expect(page.locator("#profile").get_by_label(role)).to_be_checked()
    await look(page, "narrator-profile")
    await page.get_by_label(role).uncheck()
    await page.locator("#save").click()
    await expect(page.get_by_text("Saved.")).to_be_visible()
    assert "`fate` Fate\n" in await club.say(dm(MARA), MARA, "/character")

    page = await visit("/chat/gm", MARA)
    await page.locator("form:has(#send) textarea").fill("I open the door.")
    await page.locator("#send").click()
    await expect(page.locator(".reply:not(.coming)").last).to_contain_text("Quite so.")
    assert "narrator of a role-play" in model.prompt() and "time of its own" not in model.prompt()
    await expect(page.get_by_text("Towards you:")).to_have_count(0)
    await page.locator("form:has(#send) textarea").fill("/roll 2d6 to climb")
    await page.locator("#send").click()
    await expect(page.locator(".own").last).to_contain_text("rolls 2d6 (to climb)")
    assert "Mara: *rolls 2d6 (to climb)" in model.requests[-1]["messages"][-1]["content"]
    await look(page, "narrator-chat")
