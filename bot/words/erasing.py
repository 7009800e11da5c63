"""What a person is told before and after an erasure, in chat and on the web."""

from collections.abc import Callable, Sequence

from emorag.core.actions.account.privacy import Losses
from emorag.core.text.language import Count, Text, say, say_list

_MOST_NAMED = 10
_KINDS: dict[str, Callable[[int], Count]] = {
    "line": lambda n: Count(
        "{count} line that you wrote, and the replies to what you wrote",
        "{count} lines that you wrote, and the replies to what you wrote",
        n,
    ),
    "memory": lambda n: Count(
        "{count} memory that characters have of you",
        "{count} memories that characters have of you",
        n,
    ),
    "note": lambda n: Count("{count} note on you", "{count} notes on you", n),
    "persona": lambda n: Count("{count} persona", "{count} personas", n),
    "scene note": lambda n: Count(
        "{count} scene note that you set, also where others play",
        "{count} scene notes that you set, also where others play",
        n,
    ),
    "private story": lambda n: Count("{count} private story", "{count} private stories", n),
    "story name": lambda n: Count(
        "{count} story name that you chose (those stories stay)",
        "{count} story names that you chose (those stories stay)",
        n,
    ),
    "personality report": lambda n: Count(
        "{count} personality report", "{count} personality reports", n
    ),
    "API key": lambda n: Count("{count} API key", "{count} API keys", n),
}
TRACES_REMAIN = Text(
    "I could not finish clearing its traces from my disk, which may be full. "
    "I will keep trying by myself."
)


def what_goes(losses: Losses, with_names: bool) -> list[str]:
    """Without names, the list can be shown where others read along."""

    def named(characters: Count, names: Sequence[str]) -> str:
        shown = say_list([*names[:_MOST_NAMED], *["…"] * (len(names) > _MOST_NAMED)])
        return f"{characters} ({shown})" if with_names else str(characters)

    items = [str(_KINDS[kind](count)) for kind, count in losses.counts.items()]
    if names := losses.characters:
        own = named(Count("{count} character", "{count} characters", len(names)), names)
        items.append(
            say("{characters} of your own, with all lore, pictures and memories", characters=own)
        )
    if names := losses.edited:
        shared = Count("{count} shared character", "{count} shared characters", len(names))
        items.append(say("your changes to {characters}", characters=named(shared, names)))
    return [
        *items,
        say("whatever characters have repeated from you"),
        say("your log-ins to the web app"),
    ]
