"""Corrects the text of replies that still wait in the outbox."""

import json
from collections.abc import Callable, Sequence

from emorag.core.storage.database import Transaction, pages, placeholders


async def rewrite(
    tx: Transaction, line_ids: Sequence[int], change: Callable[[int, str], str]
) -> None:
    """`change` is given a line's id and the text of one message that shows it."""
    for page in pages(line_ids):
        query = f"SELECT * FROM outbox WHERE line_id IN ({placeholders(page)})"
        for row in await tx.fetch(query, *page):
            parcel = json.loads(row["payload"])
            if not (message := parcel["message"]):
                continue
            had_text, message["text"] = message["text"], change(row["line_id"], message["text"])
            # Words cannot be taken out of sound.
            if message.get("voice") or (had_text and not message["text"]):
                await tx.execute("DELETE FROM outbox WHERE sequence = $1", row["sequence"])
            else:
                await tx.execute(
                    "UPDATE outbox SET payload = $1 WHERE sequence = $2",
                    *(json.dumps(parcel), row["sequence"]),
                )
