"""Reads a server's error, whatever its layout."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from itertools import islice

_CODE_FIELDS = ("code", "type", "status", "reason", "error_type")
# Other fields can echo the request, and a player's words must not decide what an error means.
_WORD_FIELDS = ("error", "errors", "message", "msg", "detail", "details", "metadata", "raw", "loc")
# A router's reasons for finding no host, and Google's account of a spent quota.
_DETAIL_FIELDS = ("ineligibility_reasons", "configure_url", "violations", "quotaId", "retryDelay")
_CODE = re.compile(r"\d{3,6}|[A-Za-z]{2,30}(?:[_.][A-Za-z]{1,20}){0,5}")
_STATUS = re.compile(r"[45]\d\d")
_MOST_VALUES, _MOST_CHARACTERS, _DEEPEST = 40, 1000, 8


@dataclass(frozen=True)
class Complaint:
    status: int
    """An error inside a 200 answer has the status that its code names, if it names one."""
    words: str
    """For matching only: they can quote the key or a player's message."""
    parameter: str
    summary: str
    """The HTTP status and the codes, which are safe to log."""
    wait_seconds: float
    """The pause that it asks for, or 0."""
    spent_for_the_day: bool


def read_complaint(
    status: int, body: object, key: str | None, headers: Mapping[str, str] | None = None
) -> Complaint:
    values = list(islice(_values("error", body, 0), _MOST_VALUES))
    coded = [value for name, value in values if name in _CODE_FIELDS]
    codes = [code.partition(":")[0] for code in coded]
    codes = [code for code in codes if _CODE.fullmatch(code) and not (key and key in code)]
    shown = ", ".join([code for code in dict.fromkeys(codes) if code != str(status)][:4])
    inner = next((int(code) for code in codes if _STATUS.fullmatch(code)), status)
    # This type is on nearly every 400, and says nothing about the cause.
    words = " ".join(value for _, value in values).replace("invalid_request_error", "")
    delays = [value.removesuffix("s") for name, value in values if name == "retryDelay"]
    return Complaint(
        status=status if status >= 400 else inner,
        words=words,
        parameter=next((value for name, value in values if name == "param"), ""),
        summary=f"{status} ({shown})" if shown else str(status),
        wait_seconds=max(map(_seconds, [(headers or {}).get("retry-after", ""), *delays])),
        spent_for_the_day=any(name == "quotaId" and "PerDay" in value for name, value in values),
    )


def _values(name: str, value: object, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        # A gateway passes the provider's own error on as text.
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if depth > _DEEPEST:
        return
    if isinstance(value, dict):
        if "flagged_input" in value:
            yield "message", "flagged"
        for field in (*_CODE_FIELDS, "param", *_WORD_FIELDS, *_DETAIL_FIELDS):
            yield from _values(field, value.get(field), depth + 1)
    elif isinstance(value, list):
        for each in value[:_MOST_VALUES]:
            yield from _values(name, each, depth + 1)
    elif value is not None:
        yield name, str(value)[:_MOST_CHARACTERS]


def _seconds(asked: str) -> float:
    """A wait is given as a number or as a date. Anything else is 0."""
    with suppress(ValueError):
        return max(0.0, float(asked))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(asked).timestamp() - time.time())
    return 0.0
