"""The page's dot-and-interval figure, in Altair."""

import json
from typing import Any

import altair as alt

from bcipress.render.manuscript.panel import (
    ACCENT,
    CHARACTER,
    FONT_SIZE,
    INK,
    LINE_HEIGHT,
    MUTED,
    Panel,
    chart_of,
    heading,
    wrapped,
)
from bcipress.render.report.axis import Axis
from bcipress.render.report.figures import Figure, Row

MARKS = {
    "dot": ("circle", ACCENT, ACCENT),
    "square": ("square", "#b0481b", "#b0481b"),
    "triangle": ("triangle-up", "#6a4aa5", "#6a4aa5"),
    "diamond": ("diamond", "#4c6b12", "#4c6b12"),
    "ring": ("circle", MUTED, "white"),
    "cross": ("M-.8-.8L.8 .8M.8-.8L-.8 .8", MUTED, "white"),
}
"""Shape, stroke and fill."""
GAP = 12
SHARE_FOR_WORDS = 0.3


def dot_plots(figures: list[Figure], width: float) -> list[Panel]:
    """Draw figures whose axes are equally long, so that their marks can be compared."""
    rows = [[_row(row, width * SHARE_FOR_WORDS) for row in figure.rows] for figure in figures]
    beside = sum(
        max(len(line) for own in rows for row in own for line in row[side]) for side in ("label", "value")
    )
    plot = round(width - beside * CHARACTER - 2 * GAP)
    return [_panel(figure, own, plot, width) for figure, own in zip(figures, rows, strict=True)]


def _panel(figure: Figure, rows: list[dict[str, Any]], plot: int, width: float) -> Panel:
    height = 0
    for row in rows:
        own = (max(len(row["label"]), len(row["value"])) + 1) * LINE_HEIGHT
        row["y"], height = height + own / 2, height + own
    axis = ticked(figure.axis, wrapped(figure.axis_title, plot + 100), plot)
    scale = alt.Scale(domain=[figure.axis.low, figure.axis.high], zero=False, nice=False)

    def along(field: str) -> alt.X:
        return alt.X(f"{field}:Q", scale=scale, axis=axis)

    def words(field: str, align: Any, x: int) -> Any:
        middle = alt.expr(f"{-LINE_HEIGHT / 2} * (length(datum.{field}) - 1)")
        text = base.mark_text(align=align, fontSize=FONT_SIZE, lineHeight=LINE_HEIGHT, color=INK, dy=middle)
        return text.encode(x=alt.value(x), text=f"{field}:N")

    base = chart_of(rows).encode(y=alt.Y("y:Q", scale=None))
    stroke = alt.Stroke("stroke:N", scale=None)
    spans = base.transform_filter("isValid(datum.low)").encode(stroke=stroke)
    bands = base.transform_filter("isValid(datum.lowest)").mark_rule(strokeWidth=11, color=MUTED, opacity=0.2)
    layers = [
        bands.encode(x=along("lowest"), x2="highest:Q"),
        spans.mark_rule(strokeWidth=2).encode(x=along("low"), x2="high:Q"),
        *(spans.mark_tick(size=15, thickness=0.5, opacity=1).encode(x=along(end)) for end in ("low", "high")),
        base.mark_point(size=70, opacity=1, strokeWidth=1.5).encode(
            x=along("mean"),
            stroke=stroke,
            fill=alt.Fill("fill:N", scale=None),
            shape=alt.Shape("shape:N", scale=None),
        ),
        words("label", "right", -GAP),
        words("value", "left", plot + GAP),
    ]
    if figure.line is not None:
        level = chart_of([{"level": figure.line}]).mark_rule(strokeDash=[4, 3], color=MUTED)
        layers.insert(0, level.encode(x=along("level")))
    chart = alt.layer(*layers, title=heading(figure.condition, width), width=plot, height=height)
    return Panel(chart, figure.title, figure.legend)


def _row(row: Row, width: float) -> dict[str, Any]:
    label = row.label + f" ({row.note})" * bool(row.note)
    return {
        "label": wrapped(label, width),
        "value": [
            row.value,
            *(line for part in (*row.detail.split("; "), row.verdict) for line in wrapped(part, width)),
        ],
        "mean": row.mean,
        **dict(zip(("low", "high"), row.interval or (None, None), strict=True)),
        **dict(zip(("lowest", "highest"), row.spread or (None, None), strict=True)),
        **dict(zip(("shape", "stroke", "fill"), MARKS[row.mark], strict=True)),
    }


def ticked(axis: Axis, title: list[str], width: float) -> alt.Axis:
    values, labels = zip(*axis.ticks, strict=True)
    is_crowded = (max(map(len, labels)) + 1) * CHARACTER > width / (len(values) - 1)
    shown = [label if not (is_crowded and at % 2) else "" for at, label in enumerate(labels)]
    return alt.Axis(
        values=list(values),
        labelExpr=f"{json.dumps(shown)}[round(datum.index * {len(values) - 1})]",
        labelFlush=False,
        labelOverlap=False,
        labelFontSize=FONT_SIZE - 1,
        title=title,
        titleFontSize=FONT_SIZE,
        titleFontWeight="normal",
        gridColor="#eeeeee",
    )
