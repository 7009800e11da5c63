"""Measure the embedded judge: python -m benchmarks.judge

The answers are model-written and model-labelled. Do not tune the judge on them.
"""

import asyncio
import json
import time
from collections import defaultdict
from pathlib import Path

from emorag.core.personality.judges.entailment import EntailmentJudge
from emorag.core.personality.judges.judge import Exchange
from emorag.core.personality.questionnaire import BFI, MBTI
from emorag.core.personality.questionnaires import built_in

ANSWERS = Path(__file__).with_name("judge_answers.jsonl")
DIMENSIONS = {each.key: each for kind in (BFI, MBTI) for each in built_in(kind).dimensions}


async def measure(language: str, lines: list[str]) -> None:
    """Right means on the labelled side of the midpoint; a missing score is wrong."""
    judge = EntailmentJudge()
    await judge.score(DIMENSIONS["openness"], [Exchange("", "Load the model.", True)], language)
    results: dict[str, list[bool]] = defaultdict(list)
    missing = 0
    started = time.perf_counter()
    for row in map(json.loads, lines):
        if row["language"] == language:
            dimension = DIMENSIONS[row["dimension"]]
            exchange = Exchange(row["question"], row["answer"], row["keyed_high"])
            [score] = await judge.score(dimension, [exchange], language)
            missing += score is None
            lean = 0 if score is None else score - dimension.midpoint
            results[dimension.key].append(lean > 0 if row["high"] else lean < 0)
    every = [right for rights in results.values() for right in rights]
    print(
        f"{language}: {sum(every)}/{len(every)} right ({sum(every) / len(every):.1%}), "
        f"{missing} missing, {(time.perf_counter() - started) / len(every):.2f} s an answer"
    )
    for key, rights in results.items():
        print(f"  {key:18} {sum(rights)}/{len(rights)}")


def main() -> None:
    lines = ANSWERS.read_text("utf-8").splitlines()
    for language in ("en", "zh"):
        asyncio.run(measure(language, lines))


if __name__ == "__main__":
    main()
