"""Showing the character's mood."""

import asyncio

from emorag.bot.commands.cast.characters import NAME
from emorag.bot.commands.command import Call, command
from emorag.bot.mail.messages import File
from emorag.bot.words.markup import plain
from emorag.core.actions.memory import recalling
from emorag.core.actions.memory.recalling import Feelings
from emorag.core.emotion.vector import by_name
from emorag.core.text.language import Text
from emorag.core.text.words import excerpt


def _draw(felt: Feelings) -> bytes:
    # Matplotlib takes a second to import, which must not happen on the event loop.
    from emorag.bot.report.mood_chart import draw_mood

    return draw_mood(felt.character.name, felt.character.id, felt.mood, felt.standing.relationship)


@command("mood", Text("Show the character's mood, and how it feels about you"), NAME, public=True)
async def mood(call: Call, name: str = "") -> None:
    felt = await recalling.feelings(call.engine, call.caller, name)
    causes = (felt.causes.get(line or 0) for _, line in felt.mood.causes())
    standing, reasons = felt.standing.relationship.in_words(), felt.standing.reasons
    await call.reply(
        f"**{plain(felt.character.name)}** is {felt.mood.in_words() or 'at rest'}.",
        *(plain(f"It is over what {e.speaker} said: {excerpt(e.text, 80)}") for e in causes if e),
        ", ".join(f"{name} {score:.1f}" for name, score in by_name(felt.mood.now).items()),
        f"\nWith {plain(call.caller.person.name)}: {standing or 'no lasting feeling yet'}.",
        *(plain(f"• #{each.id} {excerpt(each.memory.spoken, 100)}") for each in reasons),
        files=[File("mood.png", await asyncio.to_thread(_draw, felt))],
    )
