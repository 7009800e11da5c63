"""Finds the form of request that a server takes, and rides out its passing faults."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import stamina

from emorag.core.errors import ContextOverflowError, UnexplainedRefusalError
from emorag.core.models.chat import Request
from emorag.core.models.server.adaptations import Adaptations
from emorag.core.models.server.connection import Connection
from emorag.core.models.server.faults import (
    SYSTEM_ROLE,
    CrashError,
    PassingError,
    RejectedPartError,
    SilenceError,
)
from emorag.core.models.server.providers import caches_when_asked
from emorag.core.models.server.request_body import (
    CACHE_MARK,
    LIMIT_NAMES,
    OWN_PARTS,
    CacheMarks,
    build_body,
    has_marks,
    tuning_parts,
)
from emorag.core.models.server.wire import Received
from emorag.core.models.template_marks import find_answer

ATTEMPTS = 3


class Dialect:
    def __init__(self, name: str, connection: Connection, extra: Mapping[str, Any]) -> None:
        self._name = name
        self._connection = connection
        self._extra = extra
        self._rejected: Adaptations[bool] = Adaptations()
        self._refusing = False
        self._marks = CacheMarks() if caches_when_asked(name) else None
        self._took_marks = False

    @property
    def sets_the_limit(self) -> bool:
        """False if the operator chose the limit on tokens, or the server takes none."""
        body = build_body(Request([], 0, 0, None), 0, self._extra, self._known())
        return any(body.get(name) == 0 for name in LIMIT_NAMES)

    async def send(
        self, request: Request, limit: int, enough: Callable[[Received], bool]
    ) -> Received:
        """A part is remembered as rejected only once a request without it has worked."""
        known = self._known()
        named: set[str] = set()
        guess: Sequence[str] = ()
        guesses: Iterator[Sequence[str]] | None = None
        marked = self._marks.places(request.messages) if self._marks else ()
        while True:
            without = {*known, *named, *guess}
            body = build_body(request, limit, self._extra, without, marked)
            try:
                received = await self._persist(body, enough)
            except RejectedPartError as error:
                if error.part in without:
                    raise
                named.add(error.part)
            except ContextOverflowError:
                if limit == request.max_tokens or without >= set(LIMIT_NAMES):
                    raise
                named.update(LIMIT_NAMES)
            except CrashError:
                # A server that expects plain text may crash where another would refuse.
                if self._took_marks or not has_marks(body):
                    raise
                named.add(CACHE_MARK)
            except UnexplainedRefusalError:
                guesses = guesses or self._guesses(body, limit > request.max_tokens, known)
                if (following := next(guesses, None)) is None:
                    self._refusing = True
                    raise
                guess = following
            else:
                break
        self._refusing = False
        self._took_marks = self._took_marks or has_marks(body)
        # The request failed until a guess's last part went, so only that one is proven.
        proven = guess if guess == LIMIT_NAMES else guess[-1:]
        for part in sorted({*named, *proven} - known):
            self._rejected.keep(part, True, f"Requests to {self._name} now go without {part}.")
        return received

    def _guesses(
        self, body: dict[str, Any], has_room: bool, known: set[str]
    ) -> Iterator[Sequence[str]]:
        """What to leave out, in turn, when a refusal names no cause. A refused request is free."""
        # A request that fails only once is no evidence, so the first guess changes nothing.
        if not self._refusing:
            yield ()
        # Room for reasoning may be what does not fit. With no limit, the server gives what is left.
        if has_room and not known.issuperset(LIMIT_NAMES):
            yield LIMIT_NAMES
        parts = [part for part in (*tuning_parts(body), SYSTEM_ROLE) if part not in known]
        for count in range(1, len(parts) + 1):
            yield parts[:count]

    def _known(self) -> set[str]:
        return {part for part in (*OWN_PARTS, *self._extra) if self._rejected.get(part, False)}

    async def _persist(self, body: dict[str, Any], enough: Callable[[Received], bool]) -> Received:
        silences = 0

        def again(error: BaseException) -> bool | float:
            nonlocal silences
            # Each silence takes the whole time-out, so a second one is enough.
            silences += isinstance(error, SilenceError)
            return isinstance(error, PassingError) and silences < 2 and (error.wait_seconds or True)

        async for attempt in stamina.retry_context(
            on=again, attempts=ATTEMPTS, timeout=None, wait_initial=0.3
        ):
            with attempt:
                received = await self._connection.send(body, enough)
                if not received.cut and not find_answer(received.content).text:
                    raise PassingError(
                        f"{self._name} gave an empty answer. If its context is small, "
                        "lower EMORAG_CONTEXT_TOKENS."
                    )
        return received
