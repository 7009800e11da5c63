"""A report as one picture, narrow enough for a phone. Lengths are in inches, from the top left."""

from collections.abc import Sequence
from typing import Any

import regex
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emorag.bot.report import words
from emorag.core import charts
from emorag.core.charts import ACCENT, ALARM, GREY, INK, PALE, WIDTH_INCHES
from emorag.core.emotion.relationship import A_LITTLE, DEEP
from emorag.core.emotion.vector import COLOURS, EMOTIONS, NEUTRAL
from emorag.core.personality.report import trend
from emorag.core.personality.report.contents import Report, readings_of
from emorag.core.personality.results import Assessment, Reading
from emorag.core.text.language import say
from emorag.core.text.words import excerpt

_LEFT, _RIGHT, _TREND_LEFT = 0.2, WIDTH_INCHES - 0.2, 3.35
_TOP, _HEADING, _SCORE, _KEY, _MIX, _BOND, _SCALE = 0.75, 0.42, 0.66, 0.3, 0.7, 0.3, 0.25
_TREND_RUNS, _EMOTIONS_IN_A_ROW = 12, 4
_FAINT = "#5f6670"
_COLOUR_OF = dict(zip(EMOTIONS, COLOURS, strict=True))


class _Sheet:
    """A figure that is filled from the top down."""

    def __init__(self, figure: Figure) -> None:
        figure.set_layout_engine("none")
        self._figure = figure
        self._height = figure.get_figheight()
        self.top = _TOP

    def text(self, left: float, down: float, text: str, **style: Any) -> None:
        x, y = left / WIDTH_INCHES, 1 - (self.top + down) / self._height
        self._figure.text(x, y, text, va="baseline", **style)

    def axes(self, left: float, right: float, down: float, height: float) -> Axes:
        bottom, width = 1 - (self.top + down + height) / self._height, (right - left) / WIDTH_INCHES
        axes = self._figure.add_axes((left / WIDTH_INCHES, bottom, width, height / self._height))
        axes.set_axis_off()
        return axes

    def heading(self, text: str) -> None:
        self.text(_LEFT, 0.28, text, size=12, weight="bold")
        self.top += _HEADING


def draw_report(report: Report) -> bytes:
    series = [runs[-_TREND_RUNS:] for runs in report.history.values() if readings_of(runs[-1])]
    period = report.period
    height = _TOP + _KEY + sum(_HEADING + _SCORE * len(readings_of(runs[-1])) for runs in series)
    height += _HEADING + _MIX if period.memories else 0
    height += _HEADING + _BOND * len(period.bonds) + _SCALE if period.bonds else 0
    with charts.canvas(height + 0.1) as figure:
        charts.set_title(figure, report.character.name, report.character.id, say("personality"))
        # By default its distance from the top grows with the picture.
        figure.texts[0].set(x=_LEFT / WIDTH_INCHES, y=1 - 0.18 / height, ha="left")
        sheet = _Sheet(figure)
        sheet.text(_LEFT, -0.12, words.dated(report), size=10, color=_FAINT)
        for runs in series:
            _draw_questionnaire(sheet, report, runs)
        sheet.text(_LEFT, 0.12, _key(report, series), size=9, color=_FAINT)
        sheet.top += _KEY
        if period.memories:
            _draw_mix(sheet, report)
        if period.bonds:
            _draw_bonds(sheet, report)
        return charts.as_png(figure)


def _key(report: Report, series: Sequence[Sequence[Assessment]]) -> str:
    if not series:
        return say("No scores: the judge was not trusted.")
    key = say("● now    grey: where the true score probably lies")
    if any(reading.drift for reading in report.readings):
        key = say("● now    | baseline    grey: within noise")
    return f"{key}    " + say("¦ new baseline") if any(map(trend.new_baselines, series)) else key


def _draw_questionnaire(sheet: _Sheet, report: Report, runs: Sequence[Assessment]) -> None:
    has_trend = len(runs) > 1
    if has_trend:
        for left, run, side in ((_TREND_LEFT, runs[0], "left"), (_RIGHT, runs[-1], "right")):
            date = words.day(report, run.finished_at or 0, short=True)
            sheet.text(left, 0.28, date, size=9, color=_FAINT, ha=side)
        sheet.text((_TREND_LEFT + _RIGHT) / 2, 0.28, "→", size=9, color=_FAINT, ha="center")
    sheet.heading(words.title(runs[-1].kind))
    for reading in readings_of(runs[-1]):
        colour = ALARM if reading.drifted and report.awaits_decision else ACCENT
        _draw_score(sheet, reading, _TREND_LEFT - 0.25 if has_trend else _RIGHT, colour)
        if has_trend:
            _draw_trend(sheet.axes(_TREND_LEFT, _RIGHT, 0, _SCORE - 0.14), runs, reading)
        sheet.top += _SCORE


def _draw_score(sheet: _Sheet, reading: Reading, right: float, colour: str) -> None:
    scale, drift = reading.dimension, reading.drift
    sheet.text(_LEFT, 0.12, excerpt(words.name_of(scale), 17), size=10.5)
    style = {"color": colour, "weight": "bold"} if reading.drifted else {}
    sheet.text(right, 0.12, _label(reading), size=10.5, ha="right", **style)
    for left, pole, side in ((_LEFT, scale.low, "left"), (right, scale.high, "right")):
        sheet.text(left, 0.46, excerpt(words.term(pole), 18), size=9, color=_FAINT, ha=side)
    axes = sheet.axes(_LEFT, right, 0.18, 0.16)
    axes.set(xlim=(scale.lowest, scale.highest), ylim=(-1, 1))
    axes.axhline(0, color=GREY, lw=0.6, zorder=2)
    if reading.score is None:
        return
    centre, margin = (drift.baseline, drift.margin) if drift else (reading.score, reading.margin)
    axes.barh(0, 2 * (margin or 0), 1.6, centre - (margin or 0), color=PALE)
    if drift:
        axes.plot([centre, reading.score], [0, 0], color=colour, lw=2)
        axes.plot(centre, 0, "|", ms=13, mew=1.5, color=INK, clip_on=False)
    axes.plot(reading.score, 0, "o", ms=7.5, color=colour, clip_on=False)


def _label(reading: Reading) -> str:
    if reading.score is None:
        return say("no score")
    score = words.figure(reading, reading.score)
    if reading.drift and reading.drifted:
        if reading.dimension.is_axis:
            score = excerpt(words.with_unit(reading, score), len(score) + 14)
        return f"{words.figure(reading, reading.drift.baseline)} → {score}"
    if reading.dimension.is_axis:
        score = words.leaning(reading)
    return say("{score} (unsure)", score=score) if words.is_unsure(reading) else score


def _draw_trend(axes: Axes, runs: Sequence[Assessment], latest: Reading) -> None:
    points = trend.points(runs, latest.dimension.key)
    for at in trend.new_baselines(runs):
        axes.axvline(at - 0.5, color=GREY, ls="--", lw=1)
    for point in points:
        low, high = point.band
        axes.bar(point.at, high - low, 1, low, color=PALE)
        if last := point.joins:
            axes.plot([last.at, point.at], [last.score, point.score], color=ACCENT, lw=1.2)
        colour = ALARM if point.reading.drifted else ACCENT
        axes.plot(point.at, point.score, "o", ms=4, color=colour, zorder=3, clip_on=False)
    # At least half of the scale, so that noise does not look like movement.
    scores = [point.score for point in points] or [latest.dimension.midpoint]
    middle = (min(scores) + max(scores)) / 2
    reach = max(latest.dimension.span / 4, 0.7 * (max(scores) - min(scores)))
    axes.set(xlim=(-0.5, len(runs) - 0.5), ylim=(middle - reach, middle + reach))


def _draw_mix(sheet: _Sheet, report: Report) -> None:
    sheet.text(_RIGHT, 0.28, words.period(report), size=9, color=_FAINT, ha="right")
    sheet.heading(say("Emotional mix"))
    climate = report.period.climate
    axes, left = sheet.axes(_LEFT, _RIGHT, 0, 0.18), 0.0
    axes.set(xlim=(0, 1), ylim=(-0.5, 0.5))
    shares = {**climate, NEUTRAL: 1 - sum(climate.values())}
    handles = []
    for emotion, share in shares.items():
        colour, label = _COLOUR_OF.get(emotion, PALE), words.share_of(emotion, share)
        bar = axes.barh(0, share, 1, left, color=colour, ec="white", label=label)
        handles += [bar] if share >= 0.005 else []
        left += share
    # A legend fills its columns first, and is read by rows.
    columns = (handles[first::_EMOTIONS_IN_A_ROW][:2] for first in range(_EMOTIONS_IN_A_ROW))
    axes.legend(
        handles=[handle for column in columns for handle in column],
        loc="upper left",
        bbox_to_anchor=(0, -0.4),
        borderaxespad=0,
        ncols=_EMOTIONS_IN_A_ROW,
        frameon=False,
        fontsize=8.5,
        borderpad=0,
        handlelength=0.7,
        handletextpad=0.3,
        columnspacing=0.8,
    )
    sheet.top += _MIX


def _draw_bonds(sheet: _Sheet, report: Report) -> None:
    sheet.heading(say("Towards the most active players"))
    bonds = report.period.bonds
    axes = sheet.axes(_TREND_LEFT, _RIGHT, -0.06, _BOND * len(bonds))
    most = max(DEEP, *(max(bond.before, bond.now) for bond in bonds))
    axes.set(xlim=(0, 1.15 * most), ylim=(len(bonds) - 0.5, -0.5))
    for level, name in ((A_LITTLE, say("a little")), (DEEP, say("deep"))):
        axes.axvline(level, color=PALE, lw=1, zorder=0)
        axes.text(level, len(bonds) - 0.4, name, size=9, color=_FAINT, ha="center", va="top")
    for row, bond in enumerate(bonds):
        name, family = _drawable(bond.name)
        sheet.text(_LEFT, 0.14, name, size=10.5, family=family)
        sheet.text(1.55, 0.14, words.movement(bond), size=10.5, color=_FAINT)
        colour = _COLOUR_OF[bond.emotion] if words.has_moved(bond) else GREY
        axes.plot([bond.before, bond.now], [row, row], color=colour, lw=2)
        axes.plot(bond.before, row, "|", ms=10, mew=1.5, color=INK, clip_on=False)
        axes.plot(bond.now, row, "o", ms=7, color=colour, clip_on=False)
        sheet.top += _BOND


def _drawable(name: str) -> tuple[str, str | None]:
    """The name and its font. Pictographs are left out if no font has them with the letters."""
    for label in (name, regex.sub(r"[^\p{L}\p{N} ]", "", name)):
        label = excerpt(label, 13 if label.isascii() else 9)
        if label and (family := charts.font_for(label)):
            return label, family
    return say("A player"), None
