"""A report in plain sentences. They hold names and users' text, so each medium must escape them."""

from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from emorag.core.emotion.relationship import A_LITTLE, NAMES
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.scope import CANON
from emorag.core.personality.questionnaire import BFI, MBTI, Dimension
from emorag.core.personality.report.contents import Report, made_together, readings_of
from emorag.core.personality.report.period import Bond
from emorag.core.personality.results import Drift, Reading
from emorag.core.text.words import counted, excerpt

_MARKED_LEAN = 0.1
# In percentage points: an axis this close to the middle is shown as 50.
_EVEN = 0.5
_MEMORIES_NAMED = 8
_TITLES = {BFI: "Big Five", MBTI: "MBTI axes"}
_NUMBERS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight"), start=2))
_SETUP_PARTS = ("model", "judge", "questionnaire", "profile", "strategy")
# How much of a memory, and of an answer, every member of a community is shown.
PUBLIC_MEMORY, PUBLIC_ANSWER = 90, 160


def title(kind: str) -> str:
    return _TITLES.get(kind, excerpt(kind, 30))


def name_of(dimension: Dimension) -> str:
    return dimension.key[:1].upper() + dimension.key[1:]


def figure(reading: Reading, value: float, sign: str = "") -> str:
    return f"{value:{sign}.0f}" if reading.dimension.span > 10 else f"{value:{sign}.1f}"


def day(report: Report, time: float, short: bool = False) -> str:
    """With its year, if that is not the report's."""
    then, now = (datetime.fromtimestamp(t, ZoneInfo(report.zone)) for t in (time, _time(report)))
    if short:
        return f"{then.day} {then:%b}"
    return f"{then.day} {then:%B}" + ("" if then.year == now.year else f" {then.year}")


def dated(report: Report) -> str:
    made = datetime.fromtimestamp(_time(report), ZoneInfo(report.zone))
    return f"Interviewed on {made.day} {made:%B %Y}"


def summary(report: Report) -> list[str]:
    return [verdict(report), *changes(report), *details(report), *climate(report), *cost(report)]


def verdict(report: Report) -> str:
    """The one sentence that a report opens with."""
    name = report.character.name
    if not report.readings:
        return " ".join(_doubts(report)) or "No scores."
    if report.accepted_at:
        when = day(report, report.accepted_at)
        return f"{name} has become {more(report)}, and an admin accepted that on {when}."
    if report.drifts:
        since = f" since {day(report, time)}" if (time := report.last_steady) else ""
        return f"{name} has become {more(report)}{since}, {_why(report)}."
    compared = any(reading.drift for reading in report.readings)
    if report.setup_changes and not compared:
        return f"{_new_setup(report)}, so this report only takes a new baseline."
    if not any(run.baseline_id for run in report.latest):
        return f"This is {name} from canon alone, with nothing yet to compare."
    if unsure := _unsure(report):
        return f"{name} shows no clear change, but {unsure}."
    return f"{name} is still in character: no trait has drifted."


def changes(report: Report) -> list[str]:
    """For each drift: how large it is, and how much of it goes away without its culprits."""
    sentences = []
    for reading, drift in report.drifts:
        before, now = figure(reading, drift.baseline), figure(reading, reading.score or 0)
        sentence = f"{name_of(reading.dimension)} went from {before} to {now}{unit(reading)}."
        if drift.cause and (named := set(drift.cause.memory_ids) & report.suspects.keys()):
            which = "that memory" if len(report.suspects) == 1 else "those memories"
            if named != report.suspects.keys():
                which = _listed(f"#{number}" for number in sorted(named))
            sentence += f" Asked again without {which}, {drift.cause.share:.0%} of it goes away."
        sentences.append(sentence)
    return sentences


def details(report: Report) -> list[str]:
    """What the character is like, and what the verdict leaves out."""
    if not report.readings:
        return []
    sentences = [_portrait(report), *_doubts(report)]
    if report.drifts and (unsure := _unsure(report)):
        sentences.append(f"Apart from that, {unsure}.")
    if report.setup_changes and any(reading.drift for reading in report.readings):
        kinds = _listed(map(title, report.setup_changes))
        sentences.append(f"{kinds}: not compared, because the set-up is new.")
    if missing := sum(reading.missing for reading in report.readings):
        total = sum(reading.answers for reading in report.readings)
        verb = "was" if missing == 1 else "were"
        sentences.append(f"{missing} of {total} answers could not be scored and {verb} left out.")
    return sentences


def climate(report: Report) -> list[str]:
    leading = [pair for pair in report.period.climate.items() if pair[1] >= 0.05][:3]
    felt = ", ".join(f"{emotion} {share:.0%}" for emotion, share in leading) or "calm"
    return [f"Emotional mix of {period(report)}: {felt}."] if report.period.memories else []


def period(report: Report) -> str:
    """Such as `12 memories since 3 March`."""
    count, since = report.period.memories, report.period.since
    memories = counted(count, "canon memory" if report.scope == CANON else "memory")
    return f"{memories} since {day(report, since)}" if since else memories


def cost(report: Report) -> list[str]:
    """Older results do not say what they cost."""
    results = [run.result for run in made_together(report.latest) if run.result]
    if any(result.calls is None for result in results):
        return []
    calls, tokens = sum(r.calls or 0 for r in results), sum(r.tokens or 0 for r in results)
    price = {0: "no model calls", 1: "1 model call"}.get(calls, f"{calls:,} model calls")
    return [f"This report cost {price}" + (f" and {tokens:,} tokens." if tokens else ".")]


def unit(reading: Reading) -> str:
    dimension = reading.dimension
    return f"% {dimension.high}" if dimension.is_axis else f" out of {dimension.highest:g}"


def direction(reading: Reading, drift: Drift) -> str:
    return f"more {reading.dimension.high if drift.shift > 0 else reading.dimension.low}"


def more(report: Report) -> str:
    return _listed(direction(reading, drift) for reading, drift in report.drifts)


def status(reading: Reading) -> str:
    """It is empty for a reading that was compared with nothing."""
    if reading.drift is None:
        return ""
    if reading.drifted:
        return direction(reading, reading.drift)
    return "steady" if reading.drift.status == "steady" else "unsure"


def leaning(reading: Reading) -> str:
    """For an axis: `clearly T`, `leans T` or `even`."""
    if reading.letter != "?":
        return f"clearly {reading.letter}"
    return f"leans {letter}" if (letter := _letter(reading)) else "even"


def has_moved(bond: Bond) -> bool:
    return abs(bond.now - bond.before) >= A_LITTLE / 2


def movement(bond: Bond) -> str:
    if not has_moved(bond):
        return "no change"
    return f"{NAMES[bond.emotion]} {'grew' if bond.now > bond.before else 'faded'}"


def quotes(report: Report, length: int) -> list[tuple[str, list[str]]]:
    """Each question with its answers."""
    return [
        (
            quote.question,
            [f"Before: “{excerpt(quote.before, length)}”", f"Now: “{excerpt(quote.now, length)}”"]
            if quote.before
            else [f"“{excerpt(quote.now, length)}”"],
        )
        for quote in report.quotes
    ]


def suspects(report: Report, length: int) -> list[str]:
    found = list(report.suspects.values())
    lines = [suspect(report, stored, length) for stored in found[:_MEMORIES_NAMED]]
    if rest := found[_MEMORIES_NAMED:]:
        lines.append("and " + ", ".join(f"#{stored.id}" for stored in rest))
    return lines


def suspect(report: Report, stored: StoredMemory, length: int) -> str:
    text = excerpt(stored.memory.text, length)
    source = ", ".join(filter(None, (stored.memory.speaker, said_on(report, stored))))
    line = f"#{stored.id} {source}: “{text}”" if source else f"#{stored.id} {text}"
    return f"{line} (muted)" if stored.id in report.muted else line


def said_on(report: Report, stored: StoredMemory) -> str:
    """An imported memory can be dated in words, or in a year that no time zone reaches."""
    memory = stored.memory
    return day(report, memory.time) if memory.line_id and memory.time else memory.date or ""


def _time(report: Report) -> float:
    return report.newest.finished_at or 0


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _doubts(report: Report) -> list[str]:
    found = {run.kind: run.result.distrust for run in report.latest if run.result}
    if report.readings:
        return [f"No scores for {title(kind)}: {doubt}" for kind, doubt in found.items() if doubt]
    return [f"No scores: {doubt}" for doubt in dict.fromkeys(found.values()) if doubt]


def _why(report: Report) -> str:
    shares = [drift.cause.share if drift.cause else 0 for _, drift in report.drifts]
    if not any(shares):
        return "though no single memory accounts for it"
    extent, count = "mostly" if min(shares) > 0.5 else "partly", len(report.suspects)
    if count > 1:
        return f"{extent} from these {_NUMBERS.get(count, count)} memories"
    return f"{extent} from {'this memory' if count else 'memories that are gone now'}"


def _new_setup(report: Report) -> str:
    names = (name for names in report.setup_changes.values() for name in names)
    parts = dict.fromkeys(name if name in _SETUP_PARTS else "way of recalling" for name in names)
    return f"The {_listed(parts)} {'has' if len(parts) == 1 else 'have'} changed"


def _unsure(report: Report) -> str:
    tested = [r for r in report.latest if r.baseline_id and r.kind not in report.setup_changes]
    readings = [reading for run in tested for reading in readings_of(run)]
    keys = [each.dimension.key for each in readings if status(each) in ("", "unsure")]
    if not keys:
        return ""
    which = "" if len(keys) == len(readings) else f" on {_listed(keys)}"
    return f"the answers{which} were too few or too uneven to be sure"


def _lean(reading: Reading) -> float:
    return 0 if reading.score is None else reading.score - reading.dimension.midpoint


def _pole(reading: Reading) -> str:
    return reading.dimension.high if _lean(reading) > 0 else reading.dimension.low


def _letter(reading: Reading) -> str:
    lean = _lean(reading)
    return "" if abs(lean) < _EVEN else reading.dimension.key.split("/")[lean < 0]


def _portrait(report: Report) -> str:
    traits = [reading for reading in report.readings if not reading.dimension.is_axis]
    axes = [reading for reading in report.readings if reading.dimension.is_axis]
    marked = [_pole(r) for r in traits if abs(_lean(r)) > _MARKED_LEAN * r.dimension.span]
    sentences = []
    if traits:
        manner = _listed(marked) if marked else "near the middle on every trait"
        sentences.append(f"{report.character.name} comes across as {manner}.")
    if axes:
        sentences.append(f"Type: {_type(axes)}.")
    return " ".join(sentences)


def _type(axes: list[Reading]) -> str:
    groups = {
        "clearly": [_pole(r) for r in axes if r.letter != "?"],
        "leaning": [_pole(r) for r in axes if r.letter == "?" and _letter(r)],
        "even on": [r.dimension.key for r in axes if r.score is not None and not _letter(r)],
        "no score for": [r.dimension.key for r in axes if r.score is None],
    }
    told = "; ".join(f"{how} {_listed(names)}" for how, names in groups.items() if names)
    letters = list(map(_letter, axes))
    return f"{''.join(letters)} ({told})" if all(letters) else told
