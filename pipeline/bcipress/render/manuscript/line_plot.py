"""The page's curve, in Altair."""

import json
from typing import Any

import altair as alt

from bcipress.render.manuscript.dot_plot import MARKS, ticked
from bcipress.render.manuscript.panel import FONT_SIZE, INK, LINE_HEIGHT, MUTED, Panel, chart_of, wrapped
from bcipress.render.report.curve import Curve, Line

ROOM_FOR_AXIS = 60
TALLEST = 240


def line_plots(curve: Curve, width: float) -> list[Panel]:
    return [
        Panel(_chart(curve, lines, width - ROOM_FOR_AXIS), curve.title, curve.legend)
        for lines in curve.panels
    ]


def _chart(curve: Curve, lines: list[Line], width: float) -> Any:
    height, looks = round(min(TALLEST, 0.75 * width)), [_look(each) for each in lines]
    points = [
        {"line": at, "along": point.along + nudge / width, "mean": point.mean, **looks[at]}
        | dict(zip(("low", "high"), point.interval or (None, None), strict=True))
        for at, (line, nudge) in enumerate(zip(lines, curve.nudges(lines), strict=True))
        for point in line.points
    ]
    places, labels = zip(*curve.ticks, strict=True)
    across = alt.Axis(
        values=list(places),
        labelExpr=f"{json.dumps(labels)}[round(datum.index * {len(labels) - 1})]",
        labelOverlap=False,
        labelFontSize=FONT_SIZE - 1,
        title=wrapped(curve.unit, width),
        titleFontSize=FONT_SIZE,
        titleFontWeight="normal",
        grid=False,
    )
    # An upright label takes less room than a level one, so none is left out.
    upward = ticked(curve.axis, wrapped(curve.axis_title, height), 3 * height)
    scale = alt.Scale(domain=[curve.axis.low, curve.axis.high], zero=False, nice=False)

    def up(field: str) -> alt.Y:
        return alt.Y(f"{field}:Q", scale=scale, axis=upward)

    base = chart_of(points).encode(
        x=alt.X("along:Q", scale=alt.Scale(domain=[0, 1]), axis=across),
        stroke=alt.Stroke("stroke:N", scale=None),
    )
    layers = [
        base.mark_line(strokeWidth=1.5).encode(y=up("mean"), detail="line:N"),
        base.transform_filter("isValid(datum.low)").mark_rule().encode(y=up("low"), y2="high:Q"),
        _marked(base).encode(y=up("mean")),
    ]
    if curve.level is not None:
        level = chart_of([{"level": curve.level}]).mark_rule(strokeDash=[4, 3], color=MUTED)
        layers.insert(0, level.encode(y=up("level")))
    return alt.vconcat(_key(lines, width), alt.layer(*layers, width=round(width), height=height), spacing=8)


def _key(lines: list[Line], width: float) -> Any:
    rows, height = [], 0
    for line in lines:
        text = wrapped(line.label + f" ({line.note})" * bool(line.note), width - 20)
        rows.append({"y": height + LINE_HEIGHT / 2, "text": text, **_look(line)})
        height += len(text) * LINE_HEIGHT + 2
    base = chart_of(rows).encode(y=alt.Y("y:Q", scale=None))
    words = base.mark_text(align="left", fontSize=FONT_SIZE, lineHeight=LINE_HEIGHT, color=INK)
    return alt.layer(
        _marked(base).encode(x=alt.value(5)),
        words.encode(x=alt.value(16), text="text:N"),
        width=round(width),
        height=height,
    )


def _look(line: Line) -> dict[str, str]:
    return dict(zip(("shape", "stroke", "fill"), MARKS[line.mark], strict=True))


def _marked(base: Any) -> Any:
    return base.mark_point(size=60, opacity=1, strokeWidth=1.5).encode(
        stroke=alt.Stroke("stroke:N", scale=None),
        fill=alt.Fill("fill:N", scale=None),
        shape=alt.Shape("shape:N", scale=None),
    )
