"""Tells a channel that scheduled reports are about to start, or whom they skipped."""

from collections.abc import Sequence

from emorag.bot.mail.outbox import outgoing, parcels
from emorag.bot.words.markup import plain
from emorag.bot.words.results import report_price
from emorag.core.actions.reports.schedules import FEWEST_NEW_MEMORIES, FirstReport, Notice, Skipped
from emorag.core.cast.character import Character
from emorag.core.places.place import Place
from emorag.core.storage.database import Transaction
from emorag.core.storage.mail import outbox_rows
from emorag.core.text.words import counted, excerpt

# This process may not serve the platform, and so cannot split a notice. It has to fit one message.
_MOST_NAMES, _LONGEST_NAME = 12, 40


async def post_notice(tx: Transaction, place: Place, notice: Notice) -> None:
    """Queues it in the outbox, where a process that serves the platform picks it up."""
    text = _first_report(notice) if isinstance(notice, FirstReport) else _skipped(notice)
    # With no author it would count as a report, and go whenever a player's text does.
    await outbox_rows.post(tx, place, "schedule", parcels(place, outgoing(place, ""), [text]))


def _first_report(notice: FirstReport) -> str:
    names = _listed([_name(character) for character in notice.characters])
    return (
        "Personality reports, which show whether play has changed a character, start here in "
        f"24 hours: {plain(notice.schedule.in_words())}. Due for one: {names}. "
        f"For each character, a report takes {report_price(notice.cost)}. "
        "An admin can stop them with `/schedule off`."
    )


def _skipped(notice: Skipped) -> str:
    names = _listed(
        [f"{_name(p.character)} ({counted(p.new_memories, 'new memory')})" for p in notice.plays]
    )
    return (
        f"No personality report this time for {names}: a scheduled one needs "
        f"{FEWEST_NEW_MEMORIES}. An admin can run one now with `/assess`."
    )


def _name(character: Character) -> str:
    return plain(excerpt(character.name, _LONGEST_NAME))


def _listed(names: Sequence[str]) -> str:
    shown, rest = ", ".join(names[:_MOST_NAMES]), len(names) - _MOST_NAMES
    return f"{shown} and {rest} more" if rest > 0 else shown
