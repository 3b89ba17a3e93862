"""The page's confusion matrix, in Altair."""

import json
from typing import Any

import altair as alt

from bcipress.render.manuscript.panel import (
    ACCENT,
    CHARACTER,
    FONT_SIZE,
    INK,
    Panel,
    chart_of,
    heading,
    wrapped,
)
from bcipress.render.report.confusion import Matrix

LARGEST_CELL, SMALLEST_LABELLED_CELL = 72, 38


def heat_map(matrix: Matrix, name: str, width: float) -> Panel:
    cells = [
        {"true": true, "given": given, "share": share, "text": text, "ink": "white" if share > 0.65 else INK}
        for true, row in enumerate(matrix.rows)
        for given, (share, text) in enumerate(row)
    ]
    labels = [wrapped(label, width / 4) for label in matrix.classes]
    longest = max(len(line) for lines in labels for line in lines) * CHARACTER
    cell = min(LARGEST_CELL, (width - longest - 40) / len(labels))

    def classes(title: str, angle: int = 0) -> Any:
        return alt.Axis(
            title=title,
            labelExpr=f"{json.dumps(labels)}[datum.value]",
            labelAngle=angle,
            labelLimit=0,
            labelFontSize=min(FONT_SIZE, cell),
            titleFontSize=FONT_SIZE,
            titleFontWeight="normal",
            ticks=False,
            domain=False,
            labelPadding=6,
        )

    base = chart_of(cells).encode(
        x=alt.X("given:O", axis=classes("Predicted class", -90 * (longest > cell))),
        y=alt.Y("true:O", axis=classes("True class")),
    )
    has_room = cell >= SMALLEST_LABELLED_CELL
    # Where the shares do not fit into their cells, a colour bar gives them.
    bar = None if has_room else alt.Legend(title=None, format="%", orient="bottom", labelFontSize=FONT_SIZE)
    shade = alt.Scale(domain=[0, 1], range=["#f4f8f8", ACCENT], interpolate="rgb")
    layers = [base.mark_rect(stroke="white").encode(fill=alt.Fill("share:Q", scale=shade, legend=bar))]
    if has_room:
        shares = base.mark_text(fontSize=FONT_SIZE)
        layers.append(shares.encode(text="text:N", color=alt.Color("ink:N", scale=None)))
    side = round(cell * len(labels))
    chart = alt.layer(*layers, title=heading(name, width), width=side, height=side)
    return Panel(chart, matrix.title, matrix.legend)
