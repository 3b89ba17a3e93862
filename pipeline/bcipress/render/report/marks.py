"""One row's marks as SVG. Places are percentages, so the strip stretches while its marks keep their shape."""

from markupsafe import Markup

from bcipress.render.report.axis import Axis

SHAPES = {
    "dot": 'circle r="4.5"',
    "ring": 'circle r="4.5"',
    "cross": 'path d="M-4-4l8 8m0-8l-8 8"',
    "square": 'path d="M-4-4h8v8h-8z"',
    "triangle": 'path d="M0-5l5 9h-10z"',
    "diamond": 'path d="M0-5l5 5-5 5-5-5z"',
}


Span = tuple[float, float] | None


def strip(axis: Axis, mark: str, mean: float, interval: Span, spread: Span, line: float | None) -> Markup:
    level = span = ""
    if line is not None:
        at = axis.at(line)
        level = f'<line class="level" x1="{at}" x2="{at}" y2="100%"/>'
    if interval:
        low, high = axis.at(interval[0]), axis.at(interval[1])
        # The end caps are taller than the dot, which would otherwise hide a narrow interval.
        span = (
            f'<line class="span" x1="{low}" x2="{high}"/><line x1="{low}" x2="{low}" y1="-8" y2="8"/>'
            f'<line x1="{high}" x2="{high}" y1="-8" y2="8"/>'
        )
    if spread:
        # A wide pale band with no caps, so that it cannot be taken for an interval.
        span = f'<line class="band" x1="{axis.at(spread[0])}" x2="{axis.at(spread[1])}"/>'
    point = f'<svg x="{axis.at(mean)}"><{SHAPES[mark]} class="mark"/></svg>'
    return Markup(f'<svg aria-hidden="true">{level}<svg y="50%">{span}{point}</svg></svg>')
