"""Runs one questionnaire: a profile from canon, or a comparison with the baseline."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from emorag.core.memory.scope import CANON
from emorag.core.personality import drift
from emorag.core.personality.cause import find_cause
from emorag.core.personality.interview import Interviewer, Sitting, batches
from emorag.core.personality.judges.judge import Judge
from emorag.core.personality.judges.trust import distrust
from emorag.core.personality.questionnaire import Dimension, Questionnaire
from emorag.core.personality.results import Answer, Assessment, Drift, Reading, Result, verdicts
from emorag.core.storage import assessments, memories, meta
from emorag.core.storage.database import Database

# What a model is told about the character. A new greeting or note changes no answer.
_UNPROMPTED = {"notes", "greeting", "aliases"}


@dataclass(frozen=True)
class Cost:
    """In chat model calls."""

    one_round: int
    least: int
    most: int


def cost_of(questionnaires: Sequence[Questionnaire], judge: Judge, per_answer: int = 1) -> Cost:
    """`least` and `most` are for a comparison whose baseline is stored already."""
    groups = [q.items_of(dimension) for q in questionnaires for dimension in q.dimensions]
    rounds = [
        len(items) * per_answer + len(batches(items, judge.batch_size)) * judge.calls_per_batch
        for items in groups
    ]
    most = sum(n * drift.max_rounds(len(items)) for n, items in zip(rounds, groups, strict=True))
    return Cost(sum(rounds), drift.MIN_ROUNDS * sum(rounds), most)


def _reading(dimension: Dimension, answers: list[Answer]) -> Reading:
    usable = verdicts(answers)
    return Reading(dimension, *drift.level(usable), len(answers), len(answers) - len(usable))


class Assessor:
    def __init__(
        self, database: Database, interviewer: Interviewer, recall_setup: Mapping[str, str]
    ) -> None:
        self._database = database
        self._interviewer = interviewer
        self._recall_setup = recall_setup

    def setup_of(self, sitting: Sitting) -> dict[str, str]:
        profile = sitting.character.profile.model_dump_json(
            exclude=_UNPROMPTED, exclude_defaults=True
        )
        return {
            "model": sitting.model.name,
            "judge": sitting.judge.name,
            "questionnaire": f"{sitting.questionnaire.name} {sitting.questionnaire.digest}",
            "profile": hashlib.sha256(profile.encode()).hexdigest()[:16],
            "strategy": sitting.strategy,
            **self._recall_setup,
        }

    async def stored(self, sitting: Sitting, scope: str) -> list[Assessment]:
        """Earlier assessments with the same setup, newest first."""
        found = await assessments.in_scope(self._database, sitting.character.key, scope)
        setup = self.setup_of(sitting)
        return [assessment for assessment in reversed(found) if assessment.setup == setup]

    async def baseline(self, sitting: Sitting) -> Assessment | None:
        return next((a for a in await self.stored(sitting, CANON) if a.is_baseline), None)

    async def canon_grew(self, since: Assessment) -> bool:
        ids = await memories.changed_ids(self._database, since.character_key, CANON)
        return max(ids, default=0) > since.newest_memory

    async def profile(self, sitting: Sitting, rebase: bool = False) -> Assessment:
        """From canon alone. The first with its setup, or one with `rebase`, is the baseline."""
        earlier = [a for a in await self.stored(sitting, CANON) if a.baseline_id is None]
        if earlier and earlier[0].result is None and (earlier[0].is_baseline or not rebase):
            assessment = earlier[0]
        else:
            assessment = await self._start(sitting, CANON, is_baseline=rebase or not earlier)
        if reason := await self._distrust(sitting):
            return await self._finish(assessment, Result(distrust=reason))
        readings = [
            _reading(each, await self._interviewer.hear(sitting, assessment, each, rounds=1))
            for each in sitting.questionnaire.dimensions
        ]
        return await self._finish(assessment, Result(tuple(readings)))

    async def compare(
        self, sitting: Sitting, scope: str, muted: Collection[int], since: float | None = None
    ) -> Assessment:
        """Canon and one scope against the baseline. One finished after `since` is not run again."""
        baseline = await self.baseline(sitting) or await self._start(sitting, CANON, True)
        earlier = [a for a in await self.stored(sitting, scope) if a.baseline_id == baseline.id]
        if earlier and since and (earlier[0].finished_at or 0) > since:
            return earlier[0]
        if earlier and earlier[0].result is None:
            current = earlier[0]
        else:
            current = await self._start(sitting, scope, baseline_id=baseline.id)
        if reason := await self._distrust(sitting):
            return await self._finish(current, Result(distrust=reason))
        readings = [
            await self._follow(sitting, baseline, current, dimension, muted)
            for dimension in sitting.questionnaire.dimensions
        ]
        return await self._finish(current, Result(tuple(readings)))

    async def _follow(
        self,
        sitting: Sitting,
        baseline: Assessment,
        current: Assessment,
        dimension: Dimension,
        muted: Collection[int],
    ) -> Reading:
        hear = self._interviewer.hear
        most = drift.max_rounds(len(sitting.questionnaire.items_of(dimension)))
        for rounds in range(drift.MIN_ROUNDS, most + 1):
            before = await hear(sitting, baseline, dimension, rounds)
            after = await hear(sitting, current, dimension, rounds, muted)
            # A resumed run may hold later rounds, which must not change an earlier decision.
            after = [answer for answer in after if answer.round < rounds]
            comparison = drift.compare(verdicts(before), verdicts(after), dimension.span)
            status = drift.decide(comparison, dimension.span, rounds == most)
            if status or not verdicts(after):
                break
        reading = _reading(dimension, after)
        if comparison is None or status is None:
            return reading
        shift, shifts = comparison.shift, comparison.shifts
        moved = max(shifts, key=lambda item: shifts[item] * shift)
        found = Drift(
            status, comparison.before, shift, comparison.margin(), comparison.noise, moved
        )
        if status == "drifted":
            canon = set(await memories.changed_ids(self._database, current.character_key, CANON))

            async def ask_without(trial: int, ids: Sequence[int]) -> list[Answer]:
                return await hear(sitting, current, dimension, rounds, [*muted, *ids], trial)

            def is_new(memory: int) -> bool:
                return memory > baseline.newest_memory or memory not in canon

            found = replace(
                found, cause=await find_cause(before, after, shift, is_new, ask_without)
            )
        # Over the items that both sides have, so that baseline plus shift is the score.
        return replace(reading, score=comparison.before + shift, drift=found)

    async def _distrust(self, sitting: Sitting) -> str | None:
        """Only a pass is remembered: a failure may have been a bad day."""
        name = f"trusted {sitting.judge.name} {sitting.questionnaire.digest} {sitting.language}"
        if await meta.get(self._database, name):
            return None
        reason = await distrust(sitting.judge, sitting.questionnaire, sitting.language)
        if reason is None:
            async with self._database.transaction() as tx:
                await meta.put(tx, name, "yes")
        return reason

    async def _start(
        self,
        sitting: Sitting,
        scope: str,
        is_baseline: bool = False,
        baseline_id: int | None = None,
    ) -> Assessment:
        kind, setup = sitting.questionnaire.kind, self.setup_of(sitting)
        async with self._database.transaction() as tx:
            return await assessments.start(
                tx, sitting.character.key, scope, kind, setup, is_baseline, baseline_id
            )

    async def _finish(self, assessment: Assessment, result: Result) -> Assessment:
        async with self._database.transaction() as tx:
            return await assessments.finish(tx, assessment, result)
