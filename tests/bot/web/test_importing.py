from playwright.async_api import expect

from tests.support.cards import card, json_card
from tests.support.club import ADMIN, ELSEWHERE, HALL, MARA, NOOR, OWNER, VAULT, dm
from tests.support.importing import bring, whatsapp_export
from tests.support.web import look

CHAT = whatsapp_export((NOOR, "The door code is 4417."))


async def send(page, data, expected, **fields):
    chosen = {"name": "file.txt", "mimeType": "text/plain", "buffer": data}
    await page.get_by_label("File to import").set_input_files(chosen)
    for name, value in fields.items():
        field = page.locator(f"#import [name={name}]")
        await (field.fill(value) if name == "id" else field.select_option(value))
    await page.get_by_role("button", name="Import", exact=True).click()
    await expect(page.locator("#imported")).to_contain_text(expected)


async def knows(club, model, place, person=MARA):
    await club.say(place, person, "What is the door code?")
    return "4417" in model.prompt()


async def test_the_owner_s_chat_stays_in_their_own_chats(club, model, visit):
    page = await visit("/characters?at=everywhere", OWNER)
    await send(page, CHAT, "only in your own chats", into="holmes")
    assert not await knows(club, model, HALL) and not await knows(club, model, ELSEWHERE)
    assert await knows(club, model, dm(OWNER), OWNER)


async def test_the_character_that_the_owner_s_chat_makes_is_theirs_alone(club, visit):
    page = await visit("/characters?at=everywhere", OWNER)
    await send(page, CHAT, "No community sees this character", id="mum")
    assert await club.engine.characters.with_id(HALL.community, "mum") is None
    await page.get_by_role("link", name="Open", exact=True).click()
    await expect(page.get_by_role("heading", name="mum", exact=True)).to_be_visible()


async def test_a_restricted_channel_keeps_a_file_until_it_is_shared(club, model, visit):
    club.in_vault.add(ADMIN.id)
    page = await visit(f"/characters?at={HALL.community}&in={VAULT.conversation}", ADMIN)
    await send(page, CHAT, "only in this channel", into="holmes")
    assert not await knows(club, model, HALL)
    await send(page, CHAT, "throughout the community", into="holmes", scope="community")
    assert await knows(club, model, HALL)


async def test_a_namesake_is_kept_and_a_replacement_is_undone(club, visit):
    page = await visit(f"/characters?at={HALL.community}", ADMIN)
    bees, pirate = (json_card(card(creator_notes=text)) for text in ("Keeps bees.", "A pirate."))
    await send(page, bees, "The file is imported")
    await send(page, pirate, "both are kept")
    await expect(page.locator(".portrait", has_text="Keeps bees.")).to_have_count(1)
    await look(page, "import-namesake")
    await send(page, pirate, "It replaced the earlier card", id="ivy")
    await expect(page.locator(".portrait", has_text="Keeps bees.")).to_have_count(0)
    await send(page, pirate, "is back", id="ivy", mode="undo")
    await expect(page.locator(".portrait", has_text="Keeps bees.")).to_have_count(1)


async def test_the_people_of_an_imported_chat_are_listed_by_name(club, visit):
    await bring(club, HALL, CHAT, "into=holmes")
    page = await visit(f"/memory?at={HALL.community}&character=holmes", ADMIN)
    await expect(page.locator("option[value='guest:Noor']")).to_have_text("Noor")
