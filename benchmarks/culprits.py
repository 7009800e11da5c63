"""Whether a report names the right memories: python -m benchmarks.culprits

Each report plants one to six culprits among 200 turns of talk, for one of the nine dimensions.
A culprit is a turn in the words of four of that dimension's questions, so that they recall it.
The bot's own recall fills each prompt. The interviewee is a script: it answers 1.5 points higher
or lower if a culprit is in the prompt, with the noise of `benchmarks.drift` and a bend of 0.3.
"""

import argparse
import asyncio
import tempfile
from pathlib import Path

from emorag.core.personality import drift
from tests.support.culprits import MOST_CULPRITS, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=drift.BASELINE_ROUNDS, help="of the baseline")
    parser.add_argument("--seed", type=int, default=0)
    with tempfile.TemporaryDirectory() as folder:
        counts = asyncio.run(measure(Path(folder), **vars(parser.parse_args())))
    print(
        "| Culprits | Drift found | Named that are culprits | Culprits named | Answers to trace |"
    )
    print("|---" * 5 + "|")
    for how_many, count in sorted(counts.items()):
        shares = (("drifted", "reports"), ("right", "named"), ("right", "planted"))
        cells = " | ".join(f"{count[part] / max(count[whole], 1):.1%}" for part, whole in shares)
        tracing = count["answers"] / max(count["drifted"], 1)
        print(f"| {how_many or f'1 to {MOST_CULPRITS}'} | {cells} | {tracing:.0f} |")


if __name__ == "__main__":
    main()
