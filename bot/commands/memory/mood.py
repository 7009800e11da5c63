"""Showing the character's mood."""

import asyncio

from emorag.bot.commands.cast.characters import NAME
from emorag.bot.commands.command import Call, command
from emorag.bot.mail.messages import File
from emorag.bot.words.markup import plain
from emorag.core.actions.memory import recalling
from emorag.core.actions.memory.recalling import Feelings
from emorag.core.emotion.vector import FEELING_NAMES, by_name
from emorag.core.text.language import Text, say, say_list
from emorag.core.text.words import excerpt


def _draw(felt: Feelings) -> bytes:
    # Matplotlib takes a second to import, which must not happen on the event loop.
    from emorag.bot.report.mood_chart import draw_mood

    return draw_mood(felt.character.name, felt.character.id, felt.mood, felt.standing.relationship)


@command("mood", Text("Show the character's mood, and how it feels about you"), NAME, public=True)
async def mood(call: Call, name: str = "") -> None:
    felt = await recalling.feelings(call.engine, call.caller, name)
    causes = (felt.causes.get(line or 0) for _, line in felt.mood.causes())
    player, reasons = plain(call.caller.person.name), felt.standing.reasons
    await call.reply(
        say(
            "**{character}** is {mood}.", character=plain(felt.character.name), mood=felt.mood.words
        ),
        *(
            plain(
                say(
                    "It is over what {speaker} said: {line}",
                    speaker=e.speaker,
                    line=excerpt(e.text, 80),
                )
            )
            for e in causes
            if e
        ),
        say_list(
            say("{emotion} {score:.1f}", emotion=FEELING_NAMES[emotion], score=score)
            for emotion, score in by_name(felt.mood.now).items()
        ),
        "",
        say("With {player}: {feeling}.", player=player, feeling=felt.standing.relationship.words),
        *(plain(f"• #{each.id} {excerpt(each.memory.spoken, 100)}") for each in reasons),
        files=[File("mood.png", await asyncio.to_thread(_draw, felt))],
    )
