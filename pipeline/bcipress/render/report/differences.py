"""The figure of paired differences."""

from bcipress.errors import InputError
from bcipress.prose import capital, full_stop
from bcipress.release.metrics import METRICS
from bcipress.release.model import Contrast
from bcipress.release.numbers import p_values
from bcipress.render.report import captions, findings, sentences, wording
from bcipress.render.report.axis import axis_around
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.claims import brief
from bcipress.render.report.credits import source_line
from bcipress.render.report.figures import Figure, Row, extent, legend_for, shared_reason
from bcipress.render.report.published import Published
from bcipress.render.report.wording import spaced


def difference_figure(published: Published, choice: Choice = DEFAULTS) -> Figure:
    metric = choice.metric(published)
    published = published.with_decimals(choice.decimals, [metric])
    shown = published.format(metric, difference=True)
    contrasts = chosen_contrasts(published, choice)
    reason = shared_reason(contrasts)
    rows = [
        difference_row(
            published,
            contrast,
            metric,
            published.label(contrast, choice.labels.get(contrast.id)),
            choice.notes.get(contrast.id, ""),
            reason,
        )
        for contrast in contrasts
    ]
    measure = published.measure(metric) + captions.IN_POINTS * shown.percent
    key = spaced(
        legend_for(captions.PAIRED.format(people=published.people), rows, reason, captions.NO_DIFFERENCE),
        captions.SMALLER_ERROR * METRICS[metric].lower_is_better,
    )
    return Figure(
        full_stop(
            choice.title or wording.with_held_out(published, captions.DIFFERENCES.format(measure=measure))
        ),
        spaced(key, multiplicity(published, metric)),
        source_line([published]),
        rows,
        axis_around(extent(rows, 0), shown),
        captions.DIFFERENCE_AXIS.format(measure=measure),
        0,
        brief_legend=key,
    )


def difference_row(
    published: Published, contrast: Contrast, metric: str, label: str, note: str, reason_in_caption: str = ""
) -> Row:
    shown = published.format(metric, difference=True)
    details = [wording.interval(published, contrast, shown)] * (not reason_in_caption)
    return Row(
        label,
        note,
        shown.value(contrast.mean_change),
        "; ".join(details + _tests(published, contrast, metric)),
        contrast.mean_change,
        contrast.interval_95,
        "dot",
        verdict=row_verdict(published, contrast, metric),
    )


def row_verdict(published: Published, contrast: Contrast, metric: str) -> str:
    return worded_verdict(findings.of_contrast(published, contrast, metric))


def worded_verdict(found: findings.Finding) -> str:
    said, reason = brief(found)
    if found.clear_lead or found.verdict is findings.Verdict.SMALL:
        said = sentences.FIRST_SIDE.format(verdict=said)
    # The row itself shows whether its interval includes zero.
    plain = found.verdict in (findings.Verdict.DIFFERENT, findings.Verdict.UNCLEAR)
    return capital(said) + f" ({reason})" * (not plain)


def multiplicity(published: Published, metric: str) -> str:
    declared = published.contrasts(metric).values()
    if len(declared) < 2 or not any(each.interval_95 for each in declared):
        return ""
    return captions.HOLM if any(each.p_adjusted is not None for each in declared) else captions.NOT_ADJUSTED


def _tests(published: Published, contrast: Contrast, metric: str) -> list[str]:
    margin = captions.MARGIN.format(margin=wording.margin(published, contrast, metric))
    return p_values(contrast) + [margin] * bool(contrast.margin)


def chosen_contrasts(published: Published, choice: Choice) -> list[Contrast]:
    metric = choice.metric(published)
    if not (declared := published.contrasts(metric)):
        raise InputError(f"{published.result.id} declares no paired contrast in {metric}.")
    choice.require_rows(declared)
    return [published.pick(name, declared, "contrast") for name in choice.contrasts or declared]
