"""The table of scores, with metrics, conditions or arms as its columns."""

from collections.abc import Callable, Sequence

from bcipress.errors import InputError
from bcipress.prose import capital, full_stop, series
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, ArmEstimate
from bcipress.release.numbers import Format, p_equals
from bcipress.render.report import captions, wording
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.figures import shared_reason
from bcipress.render.report.published import Published, require_one_protocol
from bcipress.render.report.tables import NOTHING, Cell, CellRows, TableWidget, estimate_cell, p_cell


def score_table(results: Sequence[Published], choice: Choice = DEFAULTS) -> TableWidget:
    require_one_protocol(results)
    first = results[0]
    known = {metric: metric for each in results for metric in each.result.metrics}
    metrics = [first.pick(name, known, "metric") for name in choice.metrics or known]
    if choice.columns != "metrics":
        if len(choice.metrics) > 1 or len(results) > 1 or not first.conditions:
            raise InputError(f":columns: {choice.columns} needs one result, with conditions, and one metric.")
        metrics = metrics[:1]
    results = [each.with_decimals(choice.decimals, metrics) for each in results]
    chosen = list(zip(results, choice.entries(results), strict=True))
    estimates = [
        found
        for _, arms in chosen
        for arm in arms
        for name, found in arm.estimates.items()
        if name in metrics
    ]
    reason = shared_reason(estimates)
    if choice.shuffles not in (None, "none"):
        raise InputError("in a table, :shuffles: can only be none.")
    primary = (arm.estimates.get(metrics[0]) for _, arms in chosen for arm in arms)
    replicates = sorted({each.shuffles.replicates for each in primary if each and each.shuffles})
    shuffled = bool(replicates) and choice.shuffles is None and choice.columns != "conditions"
    if choice.columns == "metrics":
        columns, groups = _by_metric(chosen, metrics, choice, reason, shuffled)
    else:
        columns, groups = _crossed(*chosen[0], metrics[0], choice, reason, shuffled)
    arms, mean = [arm for _, own in chosen for arm in own], wording.average(first)
    chances = [
        captions.LEVEL_FOR.format(level=level, metric=METRICS[name].name)
        for name in metrics
        if (level := first.format(name).chance_text)
    ]
    named = {"metric": METRICS[metrics[0]].name, "people": first.people}
    legend = wording.spaced(
        (captions.EACH_FIGURE_ALONE if reason else captions.EACH_FIGURE).format(
            mean=mean, reason=capital(reason)
        ),
        captions.CHANCE_IS.format(levels=series(chances)) if chances else None,
        wording.majority(first, arms, metrics),
        captions.SD.format(**named) * ("SD" in columns[1:] and choice.columns == "metrics"),
        wording.permutations(arms, metrics[0]),
        captions.SHUFFLE_COLUMN.format(**named, counts=series(map(str, replicates), "or"))
        if shuffled
        else None,
        *(
            captions.LOWER_IS_BETTER_FOR.format(metric=METRICS[name].name)
            for name in metrics
            if METRICS[name].lower_is_better
        ),
    )
    subject = capital(first.measure(metrics[0])) if len(metrics) == 1 else "Scores by metric"
    title = choice.title or wording.with_held_out(first, subject, chosen[0][1])
    return TableWidget(full_stop(title), legend, source_line(results), columns, groups)


# Columns that follow the first metric, where any arm has a figure for them.
BESIDE: dict[str, Callable[[ArmEstimate, Format], Cell]] = {
    "SD": lambda each, shown: (
        NOTHING if each.sd is None else Cell(shown.bare(each.sd) + " pp" * shown.percent)
    ),
    "p": lambda each, _: p_cell(each.permutation.p_value if each.permutation else None),
    "Majority rate": lambda each, shown: (
        NOTHING if each.majority_rate is None else Cell(shown.value(each.majority_rate))
    ),
}


def _beside(column: str, published: Published, arm: Arm, metric: str) -> Cell:
    estimate = arm.estimates.get(metric)
    return BESIDE[column](estimate, published.format(metric)) if estimate else NOTHING


def _by_metric(
    chosen: list[tuple[Published, list[Arm]]], metrics: list[str], choice: Choice, reason: str, shuffled: bool
) -> tuple[list[str], list[tuple[str, CellRows]]]:
    groups: dict[tuple[str, str], CellRows] = {}
    everything = [arm for _, arms in chosen for arm in arms]
    by_condition = len(chosen) == 1 < len(everything) and len({arm.id for arm in everything}) == 1
    beside = [
        column
        for column in BESIDE
        if any(_beside(column, each, arm, metrics[0]) != NOTHING for each, arms in chosen for arm in arms)
    ]
    for each, arms in chosen:
        configuration = (each.result.configuration or each.result.title) if len(chosen) > 1 else ""
        for arm in arms:
            label = choice.label(each, arm)
            condition = choice.condition_label(each, arm.condition) if arm.condition else ""
            if by_condition:
                label, condition = condition, label
            row = [Cell(label, choice.note(arm)), *(_score(each, arm, metric, reason) for metric in metrics)]
            row[2:2] = [_beside(column, each, arm, metrics[0]) for column in beside]
            name = " · ".join(filter(None, [configuration, condition]))
            groups.setdefault((each.result.id, name), []).append(row)
            if shuffled:
                row.append(_shuffles(each, arm, metrics[0]))
    columns = [
        "Condition" if by_condition else "Arm",
        *(capital(chosen[0][0].measure(metric)) for metric in metrics),
    ]
    columns[2:2] = beside
    return columns + ["Shuffled labels"] * shuffled, [(name, rows) for (_, name), rows in groups.items()]


def _crossed(
    published: Published, arms: list[Arm], metric: str, choice: Choice, reason: str, shuffled: bool
) -> tuple[list[str], list[tuple[str, CellRows]]]:
    """Cross arms with conditions, either way round."""
    by_id = {arm.id: arm for arm in arms}
    conditions = list(dict.fromkeys(arm.condition or "" for arm in arms))
    cells = {(arm.id, arm.condition): _with_test(published, arm, metric, reason) for arm in arms}
    if choice.columns == "conditions":
        rows = [
            [
                Cell(choice.label(published, arm), choice.note(arm)),
                *(cells.get((name, at), NOTHING) for at in conditions),
            ]
            for name, arm in by_id.items()
        ]
        return ["Arm", *(choice.condition_label(published, at) for at in conditions)], [("", rows)]
    columns = [
        "Condition",
        *(choice.label(published, arm) + " (control)" * (arm.role == "control") for arm in by_id.values()),
    ]
    rows = [
        [
            Cell(
                choice.condition_label(published, at),
                choice.notes.get(at) or published.conditions[at].group or "",
            ),
            *(cells.get((name, at), NOTHING) for name in by_id),
        ]
        for at in conditions
    ]
    if shuffled:
        subject = next(arm for arm in arms if _shuffles(published, arm, metric) != NOTHING)
        columns.append(f"Shuffled labels: {choice.label(published, subject)}")
        for at, row in zip(conditions, rows, strict=True):
            entry = published.entries.get(str(Key(subject.id, at)))
            row.append(_shuffles(published, entry, metric) if entry else NOTHING)
    return columns, [("", rows)]


def _score(published: Published, arm: Arm, metric: str, reason: str) -> Cell:
    estimate = arm.estimates.get(metric)
    if not estimate:
        return NOTHING
    return estimate_cell(published, estimate.mean, estimate, published.format(metric), reason)


def _with_test(published: Published, arm: Arm, metric: str, reason: str) -> Cell:
    """A crossed table has no column to spare, so a p-value joins its score."""
    cell = _score(published, arm, metric, reason)
    if (estimate := arm.estimates.get(metric)) and (test := estimate.permutation):
        return cell._replace(text=f"{cell.text}, {p_equals(test.p_value)}")
    return cell


def _shuffles(published: Published, arm: Arm, metric: str) -> Cell:
    if not ((estimate := arm.estimates.get(metric)) and (shuffles := estimate.shuffles)):
        return NOTHING
    shown = published.format(metric)
    return Cell(shown.value(shuffles.shuffled_mean), wording.shuffle_range(shuffles, shown), "range")
