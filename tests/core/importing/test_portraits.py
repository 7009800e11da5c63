import io
from dataclasses import replace

from PIL import Image

from emorag.core.cast.assets import AVATAR
from emorag.core.importing.bundled import install_bundled, read_bundled
from emorag.core.importing.exporter import export_card
from emorag.core.importing.formats.recognise import read_upload
from emorag.core.importing.plan import Destination
from emorag.core.personality.assessor import _UNPROMPTED
from emorag.core.storage.memory import characters
from tests.support.cards import picture
from tests.support.club import ADMIN, HALL, attached
from tests.support.sprites import pack

BUNDLED = read_bundled()


def test_each_has_a_small_portrait_notes_and_tags():
    for material in BUNDLED.values():
        data = material.assets[AVATAR]
        assert Image.open(io.BytesIO(data)).size == (600, 900) and len(data) < 60_000
        assert material.profile.notes and material.profile.tags and not material.unused


async def test_an_install_from_before_gets_them_and_keeps_its_own(dialect, club):
    engine, db, own = club.engine, club.engine.database, picture()
    for name, material in BUNDLED.items():
        profile = material.profile.model_copy(update={"tags": (), "notes": "Old."})
        old = replace(material, profile=profile, assets={AVATAR: own} if name == "gm" else {})
        # The owner has made Anne and the Game Master their own.
        to = Destination(name, bundle=None if name in ("anne", "gm") else "earlier")
        await engine.importer.apply(await engine.importer.plan(old, to))
    await club.say(HALL, ADMIN, "/import into=holmes", attachment=attached(pack("joy")))
    before = {name: await engine.characters.with_id("", name) for name in BUNDLED}
    assert not await characters.assets(db, "", "holmes")

    await install_bundled(db, engine.importer)
    for name, material in BUNDLED.items():
        now = await engine.characters.with_id(HALL.community, name)
        card = read_upload((await export_card(db, now, ".png"))[0], "card.png")
        shown, wanted = card.assets[AVATAR], own if name == "gm" else material.assets[AVATAR]
        assert Image.open(io.BytesIO(shown)).tobytes() == Image.open(io.BytesIO(wanted)).tobytes()
        shared = await engine.characters.with_id("", name)
        prompted = [each.profile.model_dump(exclude=_UNPROMPTED) for each in (shared, before[name])]
        assert prompted[0] == prompted[1]
        assert (shared.profile.notes == "Old.") == (name in ("anne", "gm"))
        if name == "wukong":
            assert card.profile.card["data"]["tags"] == list(material.profile.tags)
