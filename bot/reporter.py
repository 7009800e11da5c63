"""Runs a requested personality report in the background, and posts it once."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from emorag.bot.courier import Courier, outgoing, parcels
from emorag.bot.engine import Engine
from emorag.bot.failures import apology
from emorag.bot.markup import plain
from emorag.bot.messages import File, Reply
from emorag.bot.venue import Venue
from emorag.core.cast.character import Character
from emorag.core.community.budget import billed_to
from emorag.core.errors import InputError, ModelError, StorageError
from emorag.core.memory.scope import Place
from emorag.core.models.priority import BackgroundModel
from emorag.core.personality.assessor import Cost, cost_of
from emorag.core.personality.interview import Sitting
from emorag.core.personality.loading import load_questionnaire
from emorag.core.personality.questionnaire import Questionnaire
from emorag.core.personality.report import words
from emorag.core.personality.report.contents import Report, gather
from emorag.core.storage import mail, mutes, reports
from emorag.core.storage.reports import Request

_PROGRESS_SECONDS = 120
# A model that is down is waited for this long. Answers so far are kept for the next report.
_PATIENCE_SECONDS = 3600


async def questionnaires(engine: Engine) -> list[Questionnaire]:
    names = engine.settings.questionnaires
    return [await asyncio.to_thread(load_questionnaire, name) for name in names]


async def report_cost(engine: Engine) -> Cost:
    judge = engine.judge(lambda model: model)
    return cost_of(await questionnaires(engine), judge, 2 if engine.settings.rater == "llm" else 1)


def _draw(report: Report) -> bytes:
    # Matplotlib takes a second to import, which must not happen on the event loop.
    from emorag.core.personality.report.picture import draw_report

    return draw_report(report)


async def latest_report(engine: Engine, character: Character, place: Place) -> Reply | None:
    report = await gather(engine.database, character, place.shared_scope)
    if report is None:
        return None
    lines = [f"**{plain(character.name)}: personality**", *map(plain, words.summary(report))]
    if suspects := words.suspects(report, 90):
        lines += ["", "An admin can silence these memories with /mute:", *map(plain, suspects)]
    for question, answers in words.quotes(report, 160):
        lines += ["", f"*{plain(question)}*", *map(plain, answers)]
    picture = File("personality.png", await asyncio.to_thread(_draw, report))
    return Reply("\n".join(lines), (picture,))


class Reporter:
    def __init__(self, engine: Engine, courier: Courier) -> None:
        self._engine = engine
        self._courier = courier

    async def run(self, report_id: str) -> None:
        engine = self._engine
        request = await reports.with_id(engine.database, int(report_id))
        character = request and await engine.cast.with_key(
            request.place.community, request.character_key
        )
        if not request or not character or request.finished_at:
            return
        try:
            venue = await Venue.at(engine, request.place)
            if not venue.admits(character):
                raise InputError("That character is marked adult, and this channel is not.")
            with billed_to(request.place.community, background=True):
                await self._assess(request, character, venue)
            reply = await latest_report(engine, character, request.place)
        except Exception as error:
            waited = time.time() - request.requested_at
            if (
                isinstance(error, ModelError | StorageError)
                and waited < _PATIENCE_SECONDS
                and not request.announced
            ):
                raise
            reply = Reply(f"The report on {plain(character.name)} stopped. {apology(error)}")
        place, reply = request.place, reply or Reply("")
        whole = replace(outgoing(place, ""), files=reply.files)
        packed = parcels(place, whole, await self._courier.split(place, reply.text))
        async with engine.database.transaction() as tx:
            if await reports.finish(tx, request.id):
                await mail.post(tx, place, "", packed)
        self._courier.dispatch(request.place.conversation)

    async def _assess(self, request: Request, character: Character, venue: Venue) -> None:
        engine, place = self._engine, request.place
        muted = await mutes.muted(engine.database, place.community)
        model = BackgroundModel(venue.model, engine.traffic)
        judge = engine.judge(lambda model: BackgroundModel(model, engine.traffic))
        on_answer = self._progress(request, character)
        for questionnaire in await questionnaires(engine):
            sitting = Sitting(character, questionnaire, venue.strategy, model, judge, on_answer)
            await engine.assessor.compare(sitting, request.scope, muted, since=request.requested_at)

    def _progress(self, request: Request, character: Character) -> Callable[[], None]:
        answers, pause, next_note = 0, _PROGRESS_SECONDS, time.monotonic() + _PROGRESS_SECONDS

        def on_answer() -> None:
            nonlocal answers, pause, next_note
            answers += 1
            if request.announced and time.monotonic() > next_note:
                # Ever less often, so that a long interview does not fill the channel.
                pause *= 2
                next_note = time.monotonic() + pause
                note = f"Still interviewing {plain(character.name)}: {answers} answers so far."
                self._courier.notify(request.place, note)

        return on_answer
