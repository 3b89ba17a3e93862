"""Scores against the conditions' values, such as a calibration budget: a line for each arm and group."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from markupsafe import Markup

from bcipress.errors import InputError
from bcipress.prose import capital, full_stop, sentence, series
from bcipress.release.key import Key
from bcipress.release.model import Arm
from bcipress.release.numbers import MINUS
from bcipress.render.document.markdown import Lines
from bcipress.render.document.tree import Node, Widget, el, p
from bcipress.render.report import captions, wording
from bcipress.render.report.axis import Axis, axis_around
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.figures import GROUP_MARKS, level_line, shared_reason
from bcipress.render.report.marks import SHAPES
from bcipress.render.report.published import Published
from bcipress.render.report.tables import Cell, TableWidget, estimate_cell

CONTROL_MARKS = ("ring", "cross")
LOG_FROM_RATIO = 20
# Shares of the plot's width.
MARGIN, CLOSEST_TICKS = 0.07, 0.11
NUDGE_PIXELS = 6


class Point(NamedTuple):
    value: str
    """The condition's, as text."""
    along: float
    """From 0 at the plot's left edge to 1 at its right."""
    mean: float
    interval: tuple[float, float] | None
    figure: Cell


class Line(NamedTuple):
    label: str
    note: str
    is_control: bool
    points: list[Point]
    mark: str = ""

    @property
    def in_words(self) -> str:
        return "; ".join(f"{each.figure.in_words} at {each.value}" for each in self.points)


@dataclass(frozen=True)
class Curve(Widget):
    template = "curve"

    title: str
    legend: str
    source: list[Node]
    lines: list[Line]
    axis: Axis
    axis_title: str
    ticks: list[tuple[float, str]]
    unit: str
    level: float | None

    @property
    def panels(self) -> list[list[Line]]:
        """Lines differ in shape, so many are drawn in several panels. Each repeats the first controls."""
        controls = [each for each in self.lines if each.is_control][: len(CONTROL_MARKS)]
        others = [each for each in self.lines if each not in controls]
        count = max(1, math.ceil(len(others) / len(GROUP_MARKS)))
        size = math.ceil(len(others) / count)
        return [
            [
                each._replace(mark=mark)
                for own, marks in ((others[at * size :][:size], GROUP_MARKS), (controls, CONTROL_MARKS))
                for each, mark in zip(own, marks, strict=False)
            ]
            for at in range(count)
        ]

    def height(self, score: float) -> str:
        return self.axis.at(self.axis.low + self.axis.high - score)

    def nudges(self, panel: Sequence[Line]) -> list[float]:
        """Lines stand a little apart, so that their intervals do not hide each other."""
        return [(at - (len(panel) - 1) / 2) * NUDGE_PIXELS for at in range(len(panel))]

    def drawn(self, line: Line) -> Markup:
        places = [(f"{each.along:.2%}", self.height(each.mean), each.interval) for each in line.points]
        marks = [
            f'<line class="join" x1="{x}" y1="{y}" x2="{next_x}" y2="{next_y}"/>'
            for (x, y, _), (next_x, next_y, _) in pairwise(places)
        ]
        for x, y, interval in places:
            if ends := [self.height(end) for end in interval or ()]:
                caps = "".join(f'<line x1="-3" x2="3" y1="{end}" y2="{end}"/>' for end in ends)
                marks.append(f'<svg x="{x}" class="bar"><line y1="{ends[0]}" y2="{ends[1]}"/>{caps}</svg>')
            marks.append(f'<svg x="{x}" y="{y}">{self.shape(line)}</svg>')
        return Markup("".join(marks))

    def shape(self, line: Line) -> Markup:
        return Markup(f'<{SHAPES[line.mark]} class="mark"/>')

    def plain(self) -> list[Node]:
        rows = [f"{each.label}{each.note and f' ({each.note})'}: {each.in_words}." for each in self.lines]
        return [p(el("strong", self.title), f" {self.legend} ", self.source), Lines(rows)]


def has_curve(published: Published) -> bool:
    places = [(each.group, each.value) for each in published.result.conditions if each.value is not None]
    return len(set(places)) == len(places) and any(len(arms) > 1 for arms in _lines(published, DEFAULTS))


def curve_figure(published: Published, choice: Choice = DEFAULTS) -> Curve:
    if not has_curve(published):
        raise InputError(captions.NO_CURVE.format(result=published.result.id))
    metric = choice.metric(published)
    published = published.with_decimals(choice.decimals, [metric])
    if not (by_line := _lines(published, choice)):
        raise InputError(f"none of these arms has a figure for {metric} in a condition with a value.")
    arms = [arm for own in by_line for arm in own]
    values = sorted({_value(published, arm) for arm in arms})
    is_log = values[0] > 0 and values[-1] >= LOG_FROM_RATIO * values[0]
    places = _places(values, is_log)
    estimates = [arm.estimates[metric] for arm in arms]
    reason, shown = shared_reason(estimates), published.format(metric)
    lines = [_line(published, own, metric, places, reason, choice) for own in by_line]
    level, level_means = level_line(published, arms[0], metric, choice, False)
    unit = published.result.condition_unit or captions.CONDITION_VALUE
    measure = capital(published.measure(metric))
    off_the_curve = [f"“{each.label}”" for each in published.result.conditions if each.value is None]
    legend = wording.spaced(
        captions.CURVE_MARK.format(mean=wording.average(published)),
        captions.CURVE_BAR * any(each.interval_95 for each in estimates),
        level_means and captions.DASHES.format(line=level_means),
        reason and sentence(reason),
        captions.CURVE_NUDGED * (len(lines) > 1),
        captions.OFF_THE_CURVE.format(conditions=series(off_the_curve)) if off_the_curve else None,
        wording.majority(published, arms, [metric]),
        wording.direction(metric),
    )
    title = wording.with_held_out(published, captions.CURVE.format(measure=measure, unit=unit), arms)
    drawn = [at for each in estimates for at in (each.mean, *(each.interval_95 or ()))]
    return Curve(
        full_stop(choice.title or title),
        legend,
        source_line([published]),
        lines,
        axis_around(drawn + ([] if level is None else [level]), shown),
        measure,
        _ticks(places),
        capital(unit) + captions.LOG_SCALE * is_log,
        level,
    )


def curve_table(published: Published, choice: Choice = DEFAULTS) -> TableWidget:
    curve = curve_figure(published, choice)
    groups = [
        (
            each.label + f" ({each.note})" * bool(each.note),
            [[Cell(at.value), at.figure] for at in each.points],
        )
        for each in curve.lines
    ]
    heads = [curve.unit.removesuffix(captions.LOG_SCALE), curve.axis_title]
    metric = choice.metric(published)
    level = published.format(metric).chance_text
    legend = wording.spaced(
        captions.EACH_FIGURE.format(mean=wording.average(published)),
        level and captions.CHANCE_IS.format(levels=level),
        wording.majority(published, published.result.arms, [metric]),
        wording.direction(metric),
    )
    return TableWidget(curve.title, legend, curve.source, heads, groups)


def _lines(published: Published, choice: Choice) -> list[list[Arm]]:
    metric, found = choice.metric(published), dict[str, dict[str | None, list[Arm]]]()
    for arm in choice.entries([published])[0]:
        condition = published.conditions.get(arm.condition or "")
        if condition and condition.value is not None and metric in arm.estimates:
            found.setdefault(arm.id, {}).setdefault(condition.group, []).append(arm)
    return [
        sorted(arms, key=lambda arm: _value(published, arm))
        for own in found.values()
        for arms in own.values()
    ]


def _line(
    published: Published,
    arms: list[Arm],
    metric: str,
    places: dict[float, float],
    reason: str,
    choice: Choice,
) -> Line:
    first, points = arms[0], []
    for arm in arms:
        value, estimate = _value(published, arm), arm.estimates[metric]
        figure = estimate_cell(published, estimate.mean, estimate, published.format(metric), reason)
        points.append(Point(_text(value), places[value], estimate.mean, estimate.interval_95, figure))
    group = published.conditions[first.condition or ""].group
    lacking = [
        _text(each.value)
        for each in published.result.conditions
        if each.group == group
        and each.value is not None
        and str(Key(first.id, each.id)) not in published.entries
    ]
    notes = [group, choice.note(first), captions.NOT_RUN_AT.format(values=series(lacking)) if lacking else ""]
    return Line(
        choice.label(published, first), " · ".join(filter(None, notes)), first.role == "control", points
    )


def _value(published: Published, arm: Arm) -> float:
    return published.conditions[arm.condition or ""].value or 0


def _text(value: float) -> str:
    return f"{value:,.10g}".replace("-", MINUS)


def _places(values: list[float], is_log: bool) -> dict[float, float]:
    scaled = [math.log(value) if is_log else value for value in values]
    width = scaled[-1] - scaled[0]
    shares = [(at - scaled[0]) / width if width else 0.5 for at in scaled]
    return {value: MARGIN + share * (1 - 2 * MARGIN) for value, share in zip(values, shares, strict=True)}


def _ticks(places: dict[float, float]) -> list[tuple[float, str]]:
    """Label each value that has room on a phone."""
    ticks, last = [], -1.0
    for value, along in places.items():
        has_room = along - last >= CLOSEST_TICKS
        ticks.append((along, _text(value) * has_room))
        last = along if has_room else last
    return ticks
