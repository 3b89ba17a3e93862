"""One figure with its words drawn in, for a paper or a slide. It has the page's rows and scale."""

import json
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert

from bcipress.errors import InputError
from bcipress.files import write_atomically
from bcipress.render.cache import Cache
from bcipress.render.catalog import Catalog
from bcipress.render.inputs import read_inputs
from bcipress.render.report import credits
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.differences import difference_figure
from bcipress.render.report.figures import Figure, score_figures
from bcipress.render.settings import require_site

FORMATS: dict[str, Callable[[dict[str, Any]], bytes]] = {
    ".svg": lambda chart: vl_convert.vegalite_to_svg(chart).encode(),
    ".png": lambda chart: vl_convert.vegalite_to_png(chart, ppi=300),
    ".pdf": vl_convert.vegalite_to_pdf,
}
INK, MUTED = "#1d2327", "#565e65"
MARKS = {
    "dot": ("circle", "#0f5c68", "#0f5c68"),
    "square": ("square", "#b0481b", "#b0481b"),
    "triangle": ("triangle-up", "#6a4aa5", "#6a4aa5"),
    "diamond": ("diamond", "#4c6b12", "#4c6b12"),
    "ring": ("circle", MUTED, "white"),
    "cross": ("M-.8-.8L.8 .8M.8-.8L-.8 .8", MUTED, "white"),
}
"""Shape, stroke and fill."""
WIDTH, LINE_HEIGHT, LABEL_CHARACTERS, CAPTION_CHARACTERS = 300, 14, 38, 120


def write_figure(
    root: Path, result_id: str, out: Path, choice: Choice = DEFAULTS, differences: bool = False
) -> None:
    if out.suffix.lower() not in FORMATS:
        raise InputError(
            f"{out}: a figure is written as {', '.join(FORMATS)}. End the name with one of them."
        )
    require_site(root)
    published = Catalog(read_inputs(root).releases, Cache(root)).result(result_id)
    figures = [difference_figure(published, choice)] if differences else score_figures([published], choice)
    panels = [_panel(figure, credits.standalone_source(published)) for figure in figures]
    chart = alt.vconcat(*panels, spacing=32, padding=12, background="white").configure_view(stroke=None)
    content = FORMATS[out.suffix.lower()](chart.to_dict())
    try:
        write_atomically(out, content)
    except OSError as error:
        raise InputError(f"{out}: cannot be written: {error.strerror}.") from None


def _panel(figure: Figure, source: str) -> Any:
    rows: list[dict[str, Any]] = [
        {
            "label": textwrap.wrap(row.label + f" ({row.note})" * bool(row.note), LABEL_CHARACTERS),
            "value": [row.value, *textwrap.wrap(row.detail, LABEL_CHARACTERS)],
            "mean": row.mean,
            **dict(zip(("low", "high"), row.interval or (None, None), strict=True)),
            **dict(zip(("shape", "stroke", "fill"), MARKS[row.mark], strict=True)),
        }
        for row in figure.rows
    ]
    height = 0
    for row in rows:
        own = (max(len(row["label"]), len(row["value"])) + 1) * LINE_HEIGHT
        row["y"], height = height + own / 2, height + own
    ticks = dict(figure.axis.ticks)
    labels = f"{json.dumps(list(ticks.values()))}[round(datum.index * {len(ticks) - 1})]"
    axis = alt.Axis(
        values=list(ticks),
        labelExpr=labels,
        labelFlush=False,
        labelFontSize=11,
        title=figure.axis_title,
        titleFontWeight="normal",
        gridColor="#eeeeee",
    )
    scale = alt.Scale(domain=[figure.axis.low, figure.axis.high], zero=False, nice=False)

    def along(field: str) -> alt.X:
        return alt.X(f"{field}:Q", scale=scale, axis=axis)

    def words(field: str, align: Any, x: int) -> Any:
        middle = alt.expr(f"{-LINE_HEIGHT / 2} * (length(datum.{field}) - 1)")
        text = base.mark_text(align=align, fontSize=12, lineHeight=LINE_HEIGHT, color=INK, dy=middle)
        return text.encode(x=alt.value(x), text=f"{field}:N")

    base = alt.Chart(alt.Data(values=rows)).encode(y=alt.Y("y:Q", scale=None))  # type: ignore[no-untyped-call]
    stroke = alt.Stroke("stroke:N", scale=None)
    spans = base.transform_filter("isValid(datum.low)").encode(stroke=stroke)
    layers = [
        spans.mark_rule(strokeWidth=2).encode(x=along("low"), x2="high:Q"),
        *(spans.mark_tick(size=15, thickness=0.5, opacity=1).encode(x=along(end)) for end in ("low", "high")),
        base.mark_point(size=70, opacity=1, strokeWidth=1.5).encode(
            x=along("mean"),
            stroke=stroke,
            fill=alt.Fill("fill:N", scale=None),
            shape=alt.Shape("shape:N", scale=None),
        ),
        words("label", "right", -16),
        words("value", "left", WIDTH + 16),
    ]
    if figure.line is not None:
        level = alt.Chart(alt.Data(values=[{"level": figure.line}]))  # type: ignore[no-untyped-call]
        layers.insert(0, level.mark_rule(strokeDash=[4, 3], color=MUTED).encode(x=along("level")))
    title = alt.Title(
        textwrap.wrap(figure.full_title, CAPTION_CHARACTERS - 25),
        subtitle=textwrap.wrap(f"{figure.legend} {source}", CAPTION_CHARACTERS),
        anchor="start",
        frame="bounds",
        offset=12,
        color=INK,
        subtitleColor=MUTED,
        subtitleFontSize=11,
        subtitlePadding=6,
    )
    return alt.layer(*layers, title=title, width=WIDTH, height=height)
