"""The figure of paired differences."""

from bcipress.errors import InputError
from bcipress.prose import full_stop
from bcipress.release.metrics import METRICS
from bcipress.release.model import Contrast
from bcipress.render.report import wording
from bcipress.render.report.axis import axis_around
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.figures import Figure, Row, extent, legend_for, shared_reason
from bcipress.render.report.published import Published


def difference_figure(published: Published, choice: Choice = DEFAULTS) -> Figure:
    metric = choice.metric(published)
    shown = published.with_decimals(choice.decimals, [metric]).format(metric, difference=True)
    contrasts = chosen_contrasts(published, choice)
    reason = shared_reason(contrasts)
    rows = [
        Row(
            published.label(contrast, choice.labels.get(contrast.id)),
            choice.notes.get(contrast.id, ""),
            shown.value(contrast.mean_change),
            "" if reason else wording.interval(published, contrast, shown),
            contrast.mean_change,
            contrast.interval_95,
            "dot",
        )
        for contrast in contrasts
    ]
    measure = published.measure(metric) + ", in percentage points" * shown.percent
    dot = f"the paired difference over the {published.people}"
    legend = legend_for(dot, wording.interval_kind(published, paired=True), rows, reason, "no difference")
    if METRICS[metric].lower_is_better:
        legend += " Below zero, the first side has the smaller error."
    if len(published.contrasts(metric)) > 1 and not reason:
        legend += " No interval is adjusted for there being several contrasts."
    title = choice.title or f"Paired differences in {measure}, scored in {published.result.design.held_out}"
    axis = axis_around(extent(rows, 0), shown)
    return Figure(
        full_stop(title), legend, source_line([published]), rows, axis, f"Difference in {measure}", 0
    )


def chosen_contrasts(published: Published, choice: Choice) -> list[Contrast]:
    metric = choice.metric(published)
    if not (declared := published.contrasts(metric)):
        raise InputError(f"{published.result.id} declares no paired contrast in {metric}.")
    choice.require_rows(declared)
    return [published.pick(name, declared, "contrast") for name in choice.contrasts or declared]
