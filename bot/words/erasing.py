"""What a person is told before and after an erasure, in chat and on the web."""

from collections.abc import Sequence

from emorag.core.actions.account.privacy import Losses
from emorag.core.text.words import counted

_MOST_NAMED = 10
_KINDS = {
    "line": "{} that you wrote, and the replies to what you wrote",
    "memory": "{} that characters have of you",
    "note": "{} on you",
    "scene note": "{} that you set, also where others play",
    "story name": "{} that you chose (those stories stay)",
}
TRACES_REMAIN = (
    "I could not finish clearing its traces from my disk, which may be full. "
    "I will keep trying by myself."
)


def what_goes(losses: Losses, with_names: bool) -> list[str]:
    """Without names, the list can be shown where others read along."""

    def characters(names: Sequence[str], noun: str) -> str:
        shown = ", ".join([*names[:_MOST_NAMED], *["…"] * (len(names) > _MOST_NAMED)])
        return counted(len(names), noun) + (f" ({shown})" if with_names else "")

    items = [
        _KINDS.get(noun, "{}").format(counted(count, noun)) for noun, count in losses.counts.items()
    ]
    if losses.characters:
        own = characters(losses.characters, "character")
        items.append(f"{own} of your own, with all lore, pictures and memories")
    if losses.edited:
        items.append(f"your changes to {characters(losses.edited, 'shared character')}")
    return [*items, "whatever characters have repeated from you", "your log-ins to the web app"]
