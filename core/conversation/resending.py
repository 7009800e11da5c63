"""Works out what a history that an app sends means for the stored scene.

It is a new turn unless there is proof of something else. The proof is a `Mark` in each turn's id,
which says what request the turn came from, and replies of ours that the history holds.
"""

import hashlib
import hmac
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Literal, NamedTuple, TypeAlias

from emorag.core.chronicle.line import Line
from emorag.core.conversation.history import History

Intent: TypeAlias = Literal["new", "retry", "edit", "continue"]

_LABEL = "api"
# An app drops its oldest messages as a chat grows, so only the last few tell a place in it.
_MESSAGES_MARKED = 4
_EXCHANGES_SEARCHED = 20


class Mark(NamedTuple):
    """Digests of a request. They are made with its API key, so they give no words away."""

    key: str = ""
    text: str = ""
    files: str = ""
    before: Sequence[str] = ()

    @classmethod
    def of(cls, line: Line) -> "Mark":
        match line.turn.split(":"):
            case [label, _, key, text, files, *before] if label == _LABEL:
                return cls(key, text, files, before)
        return cls()

    def new_turn_id(self) -> str:
        return ":".join([_LABEL, uuid.uuid4().hex, self.key, self.text, self.files, *self.before])


@dataclass(frozen=True)
class Step:
    plays_message: bool
    """Whether the newest user message becomes a line. Otherwise the stored ones are answered."""
    replaces: int | None = None
    """The line that gives way, with all that answered it."""


NEW_TURN, GOING_ON = Step(plays_message=True), Step(plays_message=False)


class Comparison:
    """A history beside the last lines of the scene."""

    def __init__(self, history: History, secret: str, scene: Sequence[Line]) -> None:
        self._history, self._secret = history, secret.encode()
        self._exchanges = history.last_exchanges(_EXCHANGES_SEARCHED)
        turns = [list(lines) for _, lines in groupby(scene, lambda line: line.turn)]
        *self._earlier_turns, last = turns or [[]]
        self._asked = last[0] if last and not last[0].character_key else None
        self._replies = [line for line in last if line.character_key]
        self._was = Mark.of(last[0]) if last else Mark()
        files = b"".join(hashlib.sha256(data).digest() for _, data in history.files)
        self.mark = Mark(
            key=self._digest(""),
            text=self._digest(history.newest or ""),
            files=self._digest(files.hex()),
            before=[self._digest(each.text) for each in history.earlier[-_MESSAGES_MARKED:]],
        )

    def step(self, intent: Intent | None) -> Step:
        asked, replies = self._asked, self._replies
        same_message = (self._was.text, self._was.files) == (self.mark.text, self.mark.files)
        if intent == "new" or not replies:
            return NEW_TURN
        if intent == "continue":
            return GOING_ON
        if intent == "edit":
            return Step(plays_message=True, replaces=asked.id if asked else None)
        if intent == "retry":
            return Step(plays_message=False, replaces=replies[-1].id) if same_message else NEW_TURN
        if self._exchanges[0].replied:
            return self._after_a_reply(same_message)
        if not (asked and self._is_at_the_last_turn() and self._holds_an_earlier_reply()):
            return NEW_TURN
        if same_message:
            return Step(plays_message=False, replaces=replies[0].id)
        return Step(plays_message=True, replaces=asked.id)

    def differing_reply(self) -> tuple[Line, str] | None:
        """The last turn's first reply that the app has other words for, and those words."""
        latest = next((each.replied for each in self._exchanges[:2] if each.replied), "")
        held, rest = self._held(latest)
        differs = rest and held < len(self._replies) and self._was.key == self.mark.key
        return (self._replies[held], rest) if differs else None

    def _after_a_reply(self, same_message: bool) -> Step:
        """The history goes on after its newest user message, so the app wants more."""
        newest, replied = self._exchanges[0]
        held, rest = self._held(replied)
        is_resent = same_message and self._is_at_the_last_turn()
        if is_resent and not rest and held < len(self._replies):
            # The app has given up the pieces that came after those.
            return Step(plays_message=False, replaces=self._replies[held].id)
        was_played = newest is None or (self._asked and self._is_line(newest, self._asked))
        return GOING_ON if is_resent or (held and was_played) else NEW_TURN

    def _is_at_the_last_turn(self) -> bool:
        """Whether the newest message stands where the last turn's did, and came with its key."""
        was, now = self._was, self.mark
        # In a chat that repeats itself, the place after the last turn can look the same.
        after = [*was.before, was.text, self._digest("".join(e.text for e in self._replies))]
        same_place = _end_alike(was.before, now.before) and not _end_alike(after, now.before)
        return was.key == now.key and same_place

    def _holds_an_earlier_reply(self) -> bool:
        """A greeting proves nothing, because every chat may open with it."""
        sent = [(asked, squeezed(replied)) for asked, replied in self._exchanges[1:]]
        for first, *replies in self._earlier_turns:
            joined = set(accumulate(squeezed(line.text) for line in replies))
            if not first.character_key and any(
                replied in joined and (asked is None or self._is_line(asked, first))
                for asked, replied in sent
            ):
                return True
        return False

    def _is_line(self, text: str, line: Line) -> bool:
        """A stored line lacks what was out of character, and has its pictures in words."""
        return text == line.text or self._digest(text) == Mark.of(line).text

    def _held(self, text: str) -> tuple[int, str]:
        """How many of the last turn's replies the text begins with, and what follows them."""
        rest = squeezed(text)
        for count, reply in enumerate(self._replies):
            if not rest.startswith(piece := squeezed(reply.text)):
                return count, rest
            rest = rest.removeprefix(piece)
        return len(self._replies), rest

    def _digest(self, text: str) -> str:
        return hmac.digest(self._secret, squeezed(text).encode(), "sha256").hex()[:12]


def squeezed(text: str) -> str:
    """Without spaces, since each app has its own way to join a reply and its continuation."""
    return text.replace(" ", "").replace("\n", "").replace("\r", "")


def _end_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    shared = min(len(one), len(other))
    return list(one[-shared:]) == list(other[-shared:])
