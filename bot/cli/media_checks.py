"""Has each media model that is set do one small job, for `emorag doctor`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack

import numpy as np

from emorag.bot import app
from emorag.bot.mail.adapter import Finding
from emorag.bot.settings import Settings
from emorag.core.errors import EmoragError
from emorag.core.media import pictures
from emorag.core.media.sound import Sound
from emorag.core.models.media import MediaModels
from emorag.core.models.server.providers import hosted_at


async def check(settings: Settings) -> AsyncIterator[Finding]:
    for work in settings.media_models:
        subject = f"{work.capitalize()} model"
        others = {f"{each}_model": "" for each in settings.media_models if each != work}
        try:
            async with AsyncExitStack() as stack:
                models = app.open_media(settings.model_copy(update=others), stack)
                yield Finding(subject, True, await _try(models, settings.speech_voice))
        except EmoragError as error:
            yield Finding(subject, False, str(error))
    provider = settings.speech_model and hosted_at(settings.url_of(settings.speech_model) or "")
    if provider and provider.speech_ends:
        advice = (
            f"{provider.name} gave {provider.speech_ends} as the day on which all its speech "
            "models shut down. Name another server in EMORAG_SPEECH_MODEL, as NAME@URL."
        )
        yield Finding("Speech server", False, advice, fatal=False)


async def _try(models: MediaModels, voice: str) -> str:
    if models.describer:
        from PIL import Image

        await models.describer.describe(pictures.as_jpeg(Image.new("RGBA", (64, 64), "red")))
        return f"{models.describer.name} describes a picture"
    if models.transcriber:
        hum = (0.2 * np.sin(np.arange(16_000) / 10)).astype(np.float32)
        await models.transcriber.transcribe(Sound(hum, 16_000))
        return f"{models.transcriber.name} listens"
    if models.painter:
        drawn = await models.painter.draw("A red apple on a table.")
        await asyncio.to_thread(_read_drawing, drawn)
        return f"{models.painter.name} draws"
    if not (models.synthesiser and voice):
        raise EmoragError("has no voice to try. Set EMORAG_SPEECH_VOICE to one of the server's.")
    await models.synthesiser.speak("Good evening.", voice)
    return f"{models.synthesiser.name} speaks as {voice}"


def _read_drawing(drawn: bytes) -> None:
    try:
        pictures.read(drawn)
    except EmoragError as error:
        raise EmoragError(f"Its picture is no use, because {error}.") from None
