"""kill -9 at random moments under load: python -m benchmarks.kills"""

import argparse
import asyncio
import tempfile
from pathlib import Path

from tests.support.kills import survive_kills


def report(kills: int = 50) -> None:
    with tempfile.TemporaryDirectory() as home:
        account, health = asyncio.run(survive_kills(Path(home), kills))
    print(
        f"| {kills} kills, {account.accepted} messages | {account.lost} lost, "
        f"{account.doubled_memories} memories doubled, {account.out_of_order} chats out of order, "
        f"{account.doubled_sends} sends doubled, integrity check {health} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    report(parser.parse_args().kills)
