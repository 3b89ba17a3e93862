"""The page's matrix of scores, in Altair. One too wide for the figure is drawn in parts."""

from typing import Any

import altair as alt

from bcipress.render.benchmark import sentences as said
from bcipress.render.benchmark.columns import Score
from bcipress.render.benchmark.matrix import MatrixRow, ScoreMatrix
from bcipress.render.manuscript.panel import FONT_SIZE, INK, LINE_HEIGHT, MUTED, Panel, chart_of, wrapped

NARROWEST_COLUMN, SHARE_FOR_LABELS, WIDEST_LABEL, GAP = 88, 0.3, 130, 8
SHADE = "#e2eced"


def score_grids(matrix: ScoreMatrix, width: float) -> list[Panel]:
    labels = min(WIDEST_LABEL, width * SHARE_FOR_LABELS)
    parts = matrix.parts(max(1, int((width - labels) / NARROWEST_COLUMN)))
    column = (width - labels) / len(parts[0].columns)
    return [
        Panel(_grid(part, matrix.shared_facts, labels, column), matrix.title, matrix.printed_legend)
        for part in parts
    ]


def _grid(matrix: ScoreMatrix, shared: list[str], labels: float, column: float) -> Any:
    heads = [[each.title, *(fact for fact in each.facts if fact not in shared)] for each in matrix.columns]
    texts = [[["Arm"], *heads]]
    texts += [[[row.label, row.note], *(_cell(row, each) for each in row.scores)] for row in matrix.rows]
    shaded = [
        [False] * len(heads),
        *([bool(each and each.is_clear) for each in row.scores] for row in matrix.rows),
    ]
    lefts = [0, *(labels + at * column for at in range(len(heads) + 1))]
    words, boxes, rules, top = [], [], [{"y": 0.0}], 0.0
    for row, shades in zip(texts, shaded, strict=True):
        cells = [
            [
                (line, not at)
                for at, text in enumerate(cell)
                for line in wrapped(text, (right - left - GAP) / 1.08)
            ]
            for cell, left, right in zip(row, lefts, lefts[1:], strict=False)
        ]
        bottom = top + max(map(len, cells)) * LINE_HEIGHT + GAP
        for cell, left, is_shaded in zip(cells, lefts, [False, *shades], strict=False):
            boxes += [{"x": left, "x2": left + column, "y": top, "y2": bottom}] * is_shaded
            words += [
                {
                    "x": left + GAP / 2,
                    "y": top + GAP / 2 + (at + 0.5) * LINE_HEIGHT,
                    "text": line,
                    "main": is_main,
                }
                for at, (line, is_main) in enumerate(cell)
            ]
        rules.append({"y": (top := bottom)})
    x, y = alt.X("x:Q", scale=None), alt.Y("y:Q", scale=None)
    text = chart_of(words).encode(x=x, y=y, text="text:N")
    return alt.layer(
        chart_of(boxes).mark_rect(color=SHADE).encode(x=x, y=y, x2="x2:Q", y2="y2:Q"),
        chart_of(rules).mark_rule(color=MUTED, strokeWidth=0.4).encode(y=y),
        text.transform_filter("datum.main").mark_text(align="left", fontSize=FONT_SIZE, color=INK),
        text.transform_filter("!datum.main").mark_text(align="left", fontSize=FONT_SIZE - 1, color=MUTED),
        width=round(lefts[-1]),
        height=round(top),
    )


def _cell(row: MatrixRow, score: Score | None) -> list[str]:
    if not score:
        return ["", said.NOT_RUN]
    signs = "".join(sign.shape for sign in score.signs)
    return [f"{score.figure.text} {signs}", score.below, score.test, row.remark(score)]
