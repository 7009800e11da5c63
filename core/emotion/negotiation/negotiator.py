"""Runs the turns of a round, the role swap and the third model's rounds."""

from collections.abc import Sequence
from dataclasses import dataclass

from emorag.core.emotion.negotiation import prompts
from emorag.core.emotion.negotiation.demonstrations import Demonstrations
from emorag.core.emotion.negotiation.meters import Counted
from emorag.core.emotion.negotiation.outcome import (
    DISCRIMINATOR,
    GENERATOR,
    Outcome,
    Round,
    Stance,
    Turn,
    conclude,
    conflict,
)
from emorag.core.emotion.negotiation.parsing import read_stance
from emorag.core.emotion.negotiation.task import Example
from emorag.core.emotion.rater import Utterance
from emorag.core.errors import ModelError
from emorag.core.models.chat import ChatModel


@dataclass(frozen=True)
class Case:
    subject: Utterance
    examples: Sequence[Example]


class Negotiator:
    def __init__(self, demonstrations: Demonstrations, turn_limit: int) -> None:
        self._demonstrations = demonstrations
        self._task = demonstrations.task
        self._turn_limit = turn_limit

    async def case(self, subject: Utterance, held_out: bool = False) -> Case:
        return Case(subject, await self._demonstrations.nearest(subject.text, held_out))

    async def settle(self, case: Case, models: Sequence[ChatModel]) -> Outcome:
        """The whole method, with two or three models. A model's failure is part of the outcome."""
        first, second, *others = models
        rounds = await self._both_ways(case, first, second)
        if others and conflict(rounds):
            for party in (first, second):
                rounds += await self._both_ways(case, others[0], party)
        return conclude(rounds)

    async def round(self, case: Case, generator: ChatModel, discriminator: ChatModel) -> Round:
        turns: list[Turn] = []
        said: list[Stance] = []
        while len(turns) < self._turn_limit and not Round(tuple(turns)).agreed:
            turn = await self.turn(case, discriminator if len(turns) % 2 else generator, said)
            turns.append(turn)
            if turn.stance is None:
                break
            said.append(turn.stance)
        return Round(tuple(turns))

    async def turn(self, case: Case, model: ChatModel, said: Sequence[Stance] = ()) -> Turn:
        task, counted = self._task, Counted(model)
        reviews = len(said) % 2 == 1
        role = DISCRIMINATOR if reviews else GENERATOR
        prompt = prompts.for_discriminator if reviews else prompts.for_generator
        try:
            shown = [(e, await self._demonstrations.reasoning(counted, e)) for e in case.examples]
            answer = await counted.complete(
                prompt(task, shown, case.subject, said),
                max_tokens=task.answer_tokens,
                temperature=0,
            )
        except ModelError as error:
            return Turn(model.name, role, error=str(error), calls=counted.calls)
        proposed = said[-1].label if reviews else None
        stance = read_stance(task, answer.text, proposed, answer.truncated)
        problem = None if stance else f"{model.name} gave no clear decision."
        return Turn(model.name, role, answer.text, stance, problem, counted.calls)

    async def _both_ways(self, case: Case, one: ChatModel, other: ChatModel) -> list[Round]:
        return [await self.round(case, one, other), await self.round(case, other, one)]
