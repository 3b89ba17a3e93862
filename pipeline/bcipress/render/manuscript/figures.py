"""A figure with its words drawn in, for a paper or a slide. It has the page's rows and scale."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert

from bcipress.errors import InputError
from bcipress.files import write_atomically
from bcipress.render.benchmark.forest import chosen_forests, shared_legend
from bcipress.render.benchmark.matrix import score_matrix
from bcipress.render.benchmark.ranks import rank_figure
from bcipress.render.benchmark.sentences import FORESTS, FORESTS_KEY
from bcipress.render.benchmark.study import Benchmark
from bcipress.render.manuscript.dot_plot import dot_plots
from bcipress.render.manuscript.heat_map import heat_map
from bcipress.render.manuscript.line_plot import line_plots
from bcipress.render.manuscript.panel import CHARACTER, FONT_SIZE, INK, MUTED, Panel
from bcipress.render.manuscript.request import Kind, format_of, maker_of, source_of, usual_kind
from bcipress.render.manuscript.score_grid import score_grids
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.confusion import confusion_matrix
from bcipress.render.report.curve import curve_figure
from bcipress.render.report.differences import difference_figure
from bcipress.render.report.figures import score_figures
from bcipress.render.report.published import Published


def _scores(published: Published, choice: Choice, width: float) -> list[Panel]:
    return dot_plots(score_figures([published], choice), width)


def _differences(published: Published, choice: Choice, width: float) -> list[Panel]:
    return dot_plots([difference_figure(published, choice)], width)


def _confusion(published: Published, choice: Choice, width: float) -> list[Panel]:
    main = next(
        (arm for arm in (published.main_arm, *published.result.arms) if arm.confusion), published.main_arm
    )
    arms = published.arms(choice.arms or [main.id], choice.conditions)
    return [heat_map(confusion_matrix(published, arm), published.name(arm), width) for arm in arms]


def _pooled(study: Benchmark, choice: Choice, width: float) -> list[Panel]:
    forests = chosen_forests(study, choice)
    figures = [each.figure() for each in forests]
    if len(forests) > 1:
        legend = shared_legend(forests, FORESTS_KEY)
        figures = [
            replace(each.figure(), title=FORESTS, legend=legend, condition=each.heading) for each in forests
        ]
    return dot_plots(figures, width)


KINDS: dict[str, Kind[Callable[[Any, Choice, float], list[Panel]]]] = {
    "scores": Kind(_scores, ("arms", "conditions", "metrics")),
    "differences": Kind(_differences, ("contrasts", "metrics")),
    "confusion": Kind(_confusion, ("arms", "conditions")),
    "curve": Kind(
        lambda published, choice, width: line_plots(curve_figure(published, choice), width),
        ("arms", "conditions", "metrics"),
    ),
    "overview": Kind(
        lambda study, choice, width: score_grids(score_matrix(study.results, choice), width),
        ("arms", "conditions", "metrics"),
        of_study=True,
    ),
    "pooled": Kind(_pooled, ("contrasts", "metrics"), of_study=True),
    "ranks": Kind(lambda study, _, width: dot_plots([rank_figure(study)], width), (), of_study=True),
}
FORMATS: dict[str, Callable[[str], bytes]] = {
    ".svg": str.encode,
    ".png": lambda svg: vl_convert.svg_to_png(svg, ppi=300),
    ".pdf": vl_convert.svg_to_pdf,
}
COLUMNS = {"single": 89, "double": 183}
"""Widths in millimetres."""
NARROWEST, WIDEST = 70, 500
POINTS_A_MILLIMETRE = 72 / 25.4
PRINTED_FONT_POINTS = 7.5
PADDING = 6


def write_figure(
    subject: Published | Benchmark,
    out: Path,
    kind: str | None = None,
    choice: Choice = DEFAULTS,
    *,
    width: str = "double",
    bare: bool = False,
) -> str:
    """Write a figure, and return its caption. A `bare` one leaves the caption out of the image."""
    convert, millimetres = format_of(out, FORMATS, "a figure"), _millimetres(width)
    pixels = millimetres * POINTS_A_MILLIMETRE * FONT_SIZE / PRINTED_FONT_POINTS - 2 * PADDING
    kind = kind or usual_kind(subject)
    panels = maker_of(kind, KINDS, choice, subject)(subject, choice, pixels)
    title = " ".join(dict.fromkeys(panel.title for panel in panels))
    legend = " ".join([*dict.fromkeys(panel.legend for panel in panels), source_of(subject, kind)])
    chart = alt.vconcat(*(panel.chart for panel in panels), spacing=24, padding=PADDING, background="white")
    if not bare:
        chart = chart.properties(title=_caption(title, legend, pixels))
    svg = vl_convert.vegalite_to_svg(chart.configure_view(stroke=None).to_dict())
    # Converters read a plain number as points, but a browser or an editor would take it for pixels.
    size = (millimetres, "mm") if convert is str.encode else (millimetres * POINTS_A_MILLIMETRE, "")
    write_atomically(out, convert(_resized(svg, pixels + 2 * PADDING, *size)))
    return f"{title} {legend}"


def _millimetres(width: str) -> float:
    number = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:mm)?", width)
    millimetres = float(number[1]) if number else COLUMNS.get(width, 0)
    if not NARROWEST <= millimetres <= WIDEST:
        raise InputError(
            f"--width {width}: give single, double, or millimetres from {NARROWEST} to {WIDEST}."
        )
    return millimetres


def _caption(title: str, legend: str, width: float) -> alt.Title:
    return alt.Title(
        textwrap.wrap(title, int(width / CHARACTER / 1.15)),
        subtitle=textwrap.wrap(legend, int(width / CHARACTER * 1.1)),
        anchor="start",
        frame="bounds",
        offset=12,
        color=INK,
        subtitleColor=MUTED,
        subtitleFontSize=FONT_SIZE - 1,
        subtitlePadding=6,
    )


def _resized(svg: str, planned: float, width: float, unit: str) -> str:
    """Give a drawing an exact width. Words have no known width until they are drawn, so it may overshoot."""

    def sized(found: re.Match[str]) -> str:
        drawn, height = float(found[1]), float(found[2])
        box = max(drawn, planned)
        return (
            f'width="{width:g}{unit}" height="{height * width / box:g}{unit}" '
            f'viewBox="{(drawn - box) / 2:g} 0 {box:g} {height:g}">'
            f'<rect x="{(drawn - box) / 2:g}" width="{box:g}" height="{height:g}" fill="white"/>'
        )

    return re.sub(r'width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*">', sized, svg, count=1)
