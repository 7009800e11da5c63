"""The chronicle's commands, through the real client libraries."""

import re

from tests.support.live import ask, command, live


async def test_notes_and_a_recap_on_each_platform(home, model, platforms):
    async with live(*platforms):
        for platform in platforms:
            group, ada = platform.group(), platform.user("Ada", admin=True)
            await ask(platform, group, ada, "The ferry is late")
            assert "The ferry is late" in (await command(platform, group, ada, "recap")).text
            added = await command(platform, group, ada, "notes", action="add", text="Oswin: rows")
            number = re.search(r"\d+", added.text)[0]
            await command(
                platform, group, ada, "notes", action="correct", number=number, text="is dead"
            )
            assert "is dead" in (await command(platform, group, ada, "notes", subject="osw")).text
            assert "2 lines" in (await command(platform, group, ada, "chronicle")).text
