"""A report in plain sentences. They hold names and users' text, so each medium must escape them."""

from datetime import datetime
from zoneinfo import ZoneInfo

from emorag.core.emotion.relationship import A_LITTLE, NAMES
from emorag.core.emotion.vector import FEELING_NAMES
from emorag.core.memory.memory import StoredMemory
from emorag.core.memory.ranking.strategies import TITLES
from emorag.core.memory.scope import CANON
from emorag.core.personality.questionnaire import BFI, MBTI, Dimension
from emorag.core.personality.report.contents import Report, made_together, readings_of
from emorag.core.personality.report.period import Bond
from emorag.core.personality.results import Drift, Reading
from emorag.core.text.language import Text, current_language, say, say_count, say_list
from emorag.core.text.words import excerpt

_MARKED_LEAN = 0.1
# In percentage points: an axis this close to the middle is shown as 50.
_EVEN = 0.5
_MEMORIES_NAMED = 8
_TITLES = {BFI: Text("Big Five"), MBTI: Text("MBTI axes")}
# The bundled questionnaires keep theirs in English, because judges are told them.
_TERMS = {
    each.template: each
    for each in (
        Text("extraversion"),
        Text("reserved"),
        Text("outgoing"),
        Text("agreeableness"),
        Text("hard-edged"),
        Text("warm"),
        Text("conscientiousness"),
        Text("easygoing"),
        Text("disciplined"),
        Text("neuroticism"),
        Text("steady"),
        Text("easily shaken"),
        Text("openness"),
        Text("conventional"),
        Text("curious"),
        Text("introverted"),
        Text("extraverted"),
        Text("intuitive"),
        Text("sensing"),
        Text("feeling"),
        Text("thinking"),
        Text("judging"),
        Text("perceiving"),
    )
}
_NUMBERS = {
    2: Text("two"),
    3: Text("three"),
    4: Text("four"),
    5: Text("five"),
    6: Text("six"),
    7: Text("seven"),
    8: Text("eight"),
}
_SETUP_PARTS = {
    "model": Text("model"),
    "judge": Text("judge"),
    "questionnaire": Text("questionnaire"),
    "profile": Text("profile"),
    "strategy": Text("strategy"),
}
# How much of a memory, and of an answer, every member of a community is shown.
PUBLIC_MEMORY, PUBLIC_ANSWER = 90, 160


def title(kind: str) -> str:
    return str(_TITLES.get(kind, excerpt(kind, 30)))


def term(word: str) -> str:
    """A dimension's key, or the word for one of its ends."""
    return str(_TERMS.get(word, word))


def name_of(dimension: Dimension) -> str:
    name = term(dimension.key)
    return name[:1].title() + name[1:]


def figure(reading: Reading, value: float, sign: str = "") -> str:
    return current_language().format_field(value, f"{sign}.{int(reading.dimension.span <= 10)}f")


def day(report: Report, time: float, short: bool = False) -> str:
    """With its year, if that is not the report's."""
    then, now = (datetime.fromtimestamp(t, ZoneInfo(report.zone)) for t in (time, _time(report)))
    if short:
        return say("{day:d MMM}", day=then)
    return say("{day:d MMMM}", day=then) if then.year == now.year else say("{day:date}", day=then)


def dated(report: Report) -> str:
    made = datetime.fromtimestamp(_time(report), ZoneInfo(report.zone))
    return say("Interviewed on {day:date}", day=made)


def summary(report: Report) -> list[str]:
    return [verdict(report), *changes(report), *details(report), *climate(report), *cost(report)]


def verdict(report: Report) -> str:
    """The one sentence that a report opens with."""
    name = report.character.name
    if not report.readings:
        return " ".join(_doubts(report)) or say("No scores.")
    if report.accepted_at:
        return say(
            "{character} has become {changes}, and an admin accepted that on {day}.",
            character=name,
            changes=more(report),
            day=day(report, report.accepted_at),
        )
    if report.drifts and (time := report.last_steady):
        return say(
            "{character} has become {changes} since {day}, {cause}.",
            character=name,
            changes=more(report),
            day=day(report, time),
            cause=_why(report),
        )
    if report.drifts:
        return say(
            "{character} has become {changes}, {cause}.",
            character=name,
            changes=more(report),
            cause=_why(report),
        )
    if report.setup_changes and not any(reading.drift for reading in report.readings):
        return _new_setup(report)
    if not any(run.baseline_id for run in report.latest):
        return say(
            "This is {character} from canon alone, with nothing yet to compare.", character=name
        )
    if unsure := _unsure(report):
        return say("{character} shows no clear change, but {doubt}.", character=name, doubt=unsure)
    return say("{character} is still in character: no trait has drifted.", character=name)


def changes(report: Report) -> list[str]:
    """For each drift: how large it is, and how much of it goes away without its culprits."""
    sentences = []
    for reading, drift in report.drifts:
        before, now = figure(reading, drift.baseline), figure(reading, reading.score or 0)
        sentence = say(
            "{trait} went from {before} to {now}.",
            trait=name_of(reading.dimension),
            before=before,
            now=with_unit(reading, now),
        )
        if drift.cause and (named := set(drift.cause.memory_ids) & report.suspects.keys()):
            sentence += f" {_without(report, named, drift.cause.share)}"
        sentences.append(sentence)
    return sentences


def _without(report: Report, named: set[int], share: float) -> str:
    if named != report.suspects.keys():
        return say(
            "Asked again without {memories:and}, {share:.0%} of it goes away.",
            memories=[f"#{number}" for number in sorted(named)],
            share=share,
        )
    return say_count(
        "Asked again without that memory, {share:.0%} of it goes away.",
        "Asked again without those memories, {share:.0%} of it goes away.",
        len(named),
        share=share,
    )


def details(report: Report) -> list[str]:
    """What the character is like, and what the verdict leaves out."""
    if not report.readings:
        return []
    sentences = [_portrait(report), *_doubts(report)]
    if report.drifts and (unsure := _unsure(report)):
        sentences.append(say("Apart from that, {doubt}.", doubt=unsure))
    if report.setup_changes and any(reading.drift for reading in report.readings):
        kinds = list(map(title, report.setup_changes))
        sentences.append(say("{kinds:and}: not compared, because the set-up is new.", kinds=kinds))
    if missing := sum(reading.missing for reading in report.readings):
        sentences.append(
            say_count(
                "{count} of {total} answers could not be scored and was left out.",
                "{count} of {total} answers could not be scored and were left out.",
                missing,
                total=sum(reading.answers for reading in report.readings),
            )
        )
    return sentences


def climate(report: Report) -> list[str]:
    leading = [share_of(*pair) for pair in report.period.climate.items() if pair[1] >= 0.05]
    felt = say_list(leading[:3]) or say("calm")
    mix = say("Emotional mix of {memories}: {emotions}.", memories=period(report), emotions=felt)
    return [mix] if report.period.memories else []


def share_of(emotion: str, share: float) -> str:
    return say("{emotion} {share:.0%}", emotion=FEELING_NAMES[emotion], share=share)


def period(report: Report) -> str:
    """Such as `12 memories since 3 March`."""
    count, since = report.period.memories, report.period.since
    memories = say_count("{count} memory", "{count} memories", count)
    if report.scope == CANON:
        memories = say_count("{count} canon memory", "{count} canon memories", count)
    return (
        say("{memories} since {day}", memories=memories, day=day(report, since))
        if since
        else memories
    )


def cost(report: Report) -> list[str]:
    """Older results do not say what they cost."""
    results = [run.result for run in made_together(report.latest) if run.result]
    if any(result.calls is None for result in results):
        return []
    calls, tokens = sum(r.calls or 0 for r in results), sum(r.tokens or 0 for r in results)
    price = say_count("{count:,} model call", "{count:,} model calls", calls)
    parts = [price if calls else say("no model calls")]
    if tokens:
        parts.append(say_count("{count:,} token", "{count:,} tokens", tokens))
    return [say("This report cost {amounts:and}.", amounts=parts)]


def with_unit(reading: Reading, score: str) -> str:
    dimension = reading.dimension
    if dimension.is_axis:
        return say("{score}% {quality}", score=score, quality=term(dimension.high))
    return say("{score} out of {most:g}", score=score, most=dimension.highest)


def direction(reading: Reading, drift: Drift) -> str:
    end = reading.dimension.high if drift.shift > 0 else reading.dimension.low
    return say("more {quality}", quality=term(end))


def more(report: Report) -> str:
    return say_list((direction(reading, drift) for reading, drift in report.drifts), "and")


def is_unsure(reading: Reading) -> bool:
    return reading.drift is not None and reading.drift.status == "unsure"


def status(reading: Reading) -> str:
    """It is empty for a reading that was compared with nothing."""
    if reading.drift is None:
        return ""
    if reading.drifted:
        return direction(reading, reading.drift)
    return say("unsure") if is_unsure(reading) else say("steady")


def leaning(reading: Reading) -> str:
    """For an axis: `clearly T`, `leans T` or `even`."""
    if reading.letter != "?":
        return say("clearly {letter}", letter=reading.letter)
    return say("leans {letter}", letter=letter) if (letter := _letter(reading)) else say("even")


def strategy_title(name: str) -> str:
    return str(TITLES.get(name, name))


def has_moved(bond: Bond) -> bool:
    return abs(bond.now - bond.before) >= A_LITTLE / 2


def movement(bond: Bond) -> str:
    if not has_moved(bond):
        return say("no change")
    if bond.now > bond.before:
        return say("{feeling} grew", feeling=NAMES[bond.emotion])
    return say("{feeling} faded", feeling=NAMES[bond.emotion])


def quotes(report: Report, length: int) -> list[tuple[str, list[str]]]:
    """Each question with its answers."""
    found = []
    for quote in report.quotes:
        answers = [now := say("“{text}”", text=excerpt(quote.now, length))]
        if quote.before:
            before = say("“{text}”", text=excerpt(quote.before, length))
            answers = [say("Before: {answer}", answer=before), say("Now: {answer}", answer=now)]
        found.append((quote.question, answers))
    return found


def suspects(report: Report, length: int) -> list[str]:
    found = list(report.suspects.values())
    lines = [suspect(report, stored, length) for stored in found[:_MEMORIES_NAMED]]
    if rest := found[_MEMORIES_NAMED:]:
        lines.append(say("and {others:list}", others=[f"#{stored.id}" for stored in rest]))
    return lines


def suspect(report: Report, stored: StoredMemory, length: int) -> str:
    text = excerpt(stored.memory.text, length)
    source = ", ".join(filter(None, (stored.memory.speaker, said_on(report, stored))))
    line = f"#{stored.id} " + (
        say("{source}: “{text}”", source=source, text=text) if source else text
    )
    return say("{memory} (muted)", memory=line) if stored.id in report.muted else line


def said_on(report: Report, stored: StoredMemory) -> str:
    """An imported memory can be dated in words, or in a year that no time zone reaches."""
    memory = stored.memory
    return day(report, memory.time) if memory.line_id and memory.time else memory.date or ""


def _time(report: Report) -> float:
    return report.newest.finished_at or 0


def _doubts(report: Report) -> list[str]:
    """A doubt is stored in English. It tells the operator what to mend, as the log does."""
    found = {run.kind: run.result.distrust for run in report.latest if run.result}
    doubts = {kind: doubt for kind, doubt in found.items() if doubt}
    if report.readings:
        return [
            say("No scores for {kind}: {reason}", kind=title(kind), reason=doubt)
            for kind, doubt in doubts.items()
        ]
    return [say("No scores: {reason}", reason=doubt) for doubt in dict.fromkeys(doubts.values())]


def _why(report: Report) -> str:
    shares = [drift.cause.share if drift.cause else 0 for _, drift in report.drifts]
    if not any(shares):
        return say("though no single memory accounts for it")
    count = len(report.suspects)
    which = say_count(
        "this memory", "these {number} memories", count, number=_NUMBERS.get(count, count)
    )
    which = which if count else say("memories that are gone now")
    if min(shares) > 0.5:
        return say("mostly from {memories}", memories=which)
    return say("partly from {memories}", memories=which)


def _new_setup(report: Report) -> str:
    names = (name for names in report.setup_changes.values() for name in names)
    parts = dict.fromkeys(_SETUP_PARTS.get(name, Text("way of recalling")) for name in names)
    return say_count(
        "The {parts:and} has changed, so this report only takes a new baseline.",
        "The {parts:and} have changed, so this report only takes a new baseline.",
        len(parts),
        parts=parts,
    )


def _unsure(report: Report) -> str:
    tested = [r for r in report.latest if r.baseline_id and r.kind not in report.setup_changes]
    readings = [reading for run in tested for reading in readings_of(run)]
    keys = [term(each.dimension.key) for each in readings if not each.drift or is_unsure(each)]
    if not keys:
        return ""
    if len(keys) == len(readings):
        return say("the answers were too few or too uneven to be sure")
    return say("the answers on {traits:and} were too few or too uneven to be sure", traits=keys)


def _lean(reading: Reading) -> float:
    return 0 if reading.score is None else reading.score - reading.dimension.midpoint


def _pole(reading: Reading) -> str:
    return term(reading.dimension.high if _lean(reading) > 0 else reading.dimension.low)


def _letter(reading: Reading) -> str:
    lean = _lean(reading)
    return "" if abs(lean) < _EVEN else reading.dimension.key.split("/")[lean < 0]


def _portrait(report: Report) -> str:
    traits = [reading for reading in report.readings if not reading.dimension.is_axis]
    axes = [reading for reading in report.readings if reading.dimension.is_axis]
    marked = [_pole(r) for r in traits if abs(_lean(r)) > _MARKED_LEAN * r.dimension.span]
    name, sentences = report.character.name, []
    if marked:
        sentences.append(
            say("{character} comes across as {qualities:and}.", character=name, qualities=marked)
        )
    elif traits:
        sentences.append(
            say("{character} comes across as near the middle on every trait.", character=name)
        )
    if axes:
        sentences.append(say("Type: {type}.", type=_type(axes)))
    return " ".join(sentences)


def _type(axes: list[Reading]) -> str:
    groups = []
    if clear := [_pole(r) for r in axes if r.letter != "?"]:
        groups.append(say("clearly {qualities:and}", qualities=clear))
    if slight := [_pole(r) for r in axes if r.letter == "?" and _letter(r)]:
        groups.append(say("leaning {qualities:and}", qualities=slight))
    if even := [r.dimension.key for r in axes if r.score is not None and not _letter(r)]:
        groups.append(say("even on {axes:and}", axes=even))
    if unscored := [r.dimension.key for r in axes if r.score is None]:
        groups.append(say("no score for {axes:and}", axes=unscored))
    told, letters = "; ".join(groups), list(map(_letter, axes))
    return f"{''.join(letters)} ({told})" if all(letters) else told
