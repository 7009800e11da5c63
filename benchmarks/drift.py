"""False alarms, power and cost of the drift test, by simulation: python -m benchmarks.drift

Each report has all nine dimensions and a baseline of its own. Every question is taken to recall a
new memory, which is the dearest case.
"""

import argparse
import asyncio

from tests.support.simulated_drift import simulate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reports", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print("| Noise | Bend | Baseline | False alarms | Shifts of 0.5 found | Unsure | Answers |")
    print("|---" * 7 + "|")
    rows: list[tuple[float, float, int | None]] = [
        *((0.62, bend, None) for bend in (0.1, 0.3, 0.5)),
        *((noise, 0.1, None) for noise in (0.35, 0.99)),
        *((0.62, 0.1, earlier) for earlier in (0, 4)),
    ]
    for noise, bend, earlier in rows:
        got = asyncio.run(simulate(noise, bend, arguments.reports, earlier, arguments.seed))
        baseline = "full grown" if earlier is None else f"at report {earlier + 1}"
        growth = f", and {got.baseline_answers:.0f} for the baseline" * (earlier is not None)
        shares = " | ".join(f"{each:.1%}" for each in (got.false_alarms, got.found, got.unsure))
        print(
            f"| {noise} | {bend} | {baseline} | {shares} | {got.answers:.0f}{growth} |", flush=True
        )


if __name__ == "__main__":
    main()
