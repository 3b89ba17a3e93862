"""One part of a drawn figure, and the look that all share. Sizes are pixels, before scaling to print."""

import re
import textwrap
from typing import Any, NamedTuple

import altair as alt

INK, MUTED, ACCENT = "#1d2327", "#565e65", "#0f5c68"
FONT_SIZE, LINE_HEIGHT = 12, 14
CHARACTER = 5.8
"""The mean width of a character."""


class Panel(NamedTuple):
    chart: Any
    title: str
    legend: str


def chart_of(rows: list[dict[str, Any]]) -> Any:
    return alt.Chart(alt.Data(values=rows))  # type: ignore[no-untyped-call]


def wrapped(text: str, width: float) -> list[str]:
    """Break text into lines, but not between a pair of bounds."""
    joined = re.sub(r"[\d%] to [-−+\d]|\d pp|p [=<] ", lambda found: found[0].replace(" ", "\xa0"), text)
    lines = textwrap.wrap(joined, max(int(width / CHARACTER), 6))
    return [line.replace("\xa0", " ") for line in lines]


def heading(text: str, width: float) -> Any:
    """Name a panel, even in a figure that has no caption."""
    lines = wrapped(text, width / 1.1)
    return (
        alt.Title(lines, anchor="start", frame="bounds", fontSize=FONT_SIZE, color=INK)
        if lines
        else alt.Undefined
    )
