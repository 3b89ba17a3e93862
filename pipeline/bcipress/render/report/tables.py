"""Tables of scores, of paired changes, of seeds, of training cost and of counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bcipress.errors import InputError
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, CountTable, Uncertain
from bcipress.release.numbers import Format, format_number
from bcipress.render.document.markdown import Grid
from bcipress.render.document.tree import Node, Widget, el, p, sentence, series
from bcipress.render.report import wording
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.figures import chosen_contrasts, shared_reason
from bcipress.render.report.published import Published, require_one_protocol


class Cell(NamedTuple):
    text: str
    note: str = ""
    kind: str = ""
    """What the note is, if it holds bounds: an `interval` or a `range`."""


NOTHING = Cell("—")
Rows = list[list[Cell]]


@dataclass(frozen=True)
class Table(Widget):
    template = "table"

    title: str
    legend: str
    source: list[Node]
    columns: list[str]
    groups: list[tuple[str, Rows]]
    """Rows under a heading, which may be empty."""

    def plain(self) -> list[Node]:
        grid = [self.columns]
        for name, rows in self.groups:
            if name:
                grid.append([name] + [""] * (len(self.columns) - 1))
            grid += [
                [
                    f"{text} ({f'{wording.INTERVAL} ' * (kind == 'interval')}{note})" if note else text
                    for text, note, kind in row
                ]
                for row in rows
            ]
        return [p(el("strong", self.title), f" {self.legend} ", self.source), Grid(grid)]


def score_table(results: Sequence[Published], choice: Choice = DEFAULTS) -> Table:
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
    legend = [f"Each figure is {wording.average(first)}"]
    legend[0] += f". {wording.capital(reason)}." if reason else f", with its {wording.interval_kind(first)}."
    if chances := [
        f"{first.format(name).value(at)} for {METRICS[name].name}"
        for name, at in first.result.chance.items()
        if name in metrics
    ]:
        legend.append(f"Chance is {series(chances)}.")
    if shuffled:
        legend.append(
            f"The last column gives mean {METRICS[metrics[0]].name} over "
            f"{series(map(str, replicates), 'or')} shuffles of the training labels; "
            "their range is not an interval."
        )
    subject = wording.capital(first.measure(metrics[0])) if len(metrics) == 1 else "Scores by metric"
    title = choice.title or f"{subject}, scored in {first.result.design.held_out}"
    legend += [
        f"For {METRICS[name].name}, lower is better." for name in metrics if METRICS[name].lower_is_better
    ]
    return Table(sentence(title), " ".join(legend), source_line(results), columns, groups)


def _by_metric(
    chosen: list[tuple[Published, list[Arm]]], metrics: list[str], choice: Choice, reason: str, shuffled: bool
) -> tuple[list[str], list[tuple[str, Rows]]]:
    groups: dict[tuple[str, str], Rows] = {}
    everything = [arm for _, arms in chosen for arm in arms]
    by_condition = len(chosen) == 1 < len(everything) and len({arm.id for arm in everything}) == 1
    for each, arms in chosen:
        configuration = (each.result.configuration or each.result.title) if len(chosen) > 1 else ""
        for arm in arms:
            label = choice.label(each, arm)
            condition = choice.condition_label(each, arm.condition) if arm.condition else ""
            if by_condition:
                label, condition = condition, label
            row = [Cell(label, choice.note(arm)), *(_score(each, arm, metric, reason) for metric in metrics)]
            name = " · ".join(filter(None, [configuration, condition]))
            groups.setdefault((each.result.id, name), []).append(row)
            if shuffled:
                row.append(_shuffles(each, arm, metrics[0]))
    columns = [
        "Condition" if by_condition else "Arm",
        *(wording.capital(chosen[0][0].measure(metric)) for metric in metrics),
    ]
    return columns + ["Shuffled labels"] * shuffled, [(name, rows) for (_, name), rows in groups.items()]


def _crossed(
    published: Published, arms: list[Arm], metric: str, choice: Choice, reason: str, shuffled: bool
) -> tuple[list[str], list[tuple[str, Rows]]]:
    """Cross arms with conditions, either way round."""
    by_id = {arm.id: arm for arm in arms}
    conditions = list(dict.fromkeys(arm.condition or "" for arm in arms))
    cells = {(arm.id, arm.condition): _score(published, arm, metric, reason) for arm in arms}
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
            entry = published.entries.get(f"{subject.id}@{at}")
            row.append(_shuffles(published, entry, metric) if entry else NOTHING)
    return columns, [("", rows)]


def change_table(published: Published, choice: Choice = DEFAULTS) -> Table:
    metric = choice.metric(published)
    shown = published.with_decimals(choice.decimals, [metric]).format(metric, difference=True)
    contrasts = chosen_contrasts(published, choice)
    counts = [
        name
        for name in ("helped", "harmed", "tied")
        if any(getattr(each, name) is not None for each in contrasts)
    ]
    rows = [
        [
            Cell(
                published.label(contrast, choice.labels.get(contrast.id)), choice.notes.get(contrast.id, "")
            ),
            _estimate(contrast.mean_change, contrast, shown, ""),
            *(_count(getattr(contrast, name)) for name in counts),
        ]
        for contrast in contrasts
    ]
    legend = f"Each change is paired over the {published.people}"
    legend += (
        f", with its {wording.interval_kind(published)}."
        if any(each.interval_95 for each in contrasts)
        else "."
    )
    if counts:
        good = "lower error" if METRICS[metric].lower_is_better else "higher score"
        unit = published.result.cohort.unit
        legend += f" Helped counts the {unit} with a {good} on the first side; harmed, the reverse."
    title = choice.title or f"Paired changes in {published.measure(metric)}"
    columns = ["Contrast", "Change", *map(wording.capital, counts)]
    return Table(sentence(title), legend, source_line([published]), columns, [("", rows)])


def seed_table(published: Published, choice: Choice = DEFAULTS) -> Table | None:
    metric = choice.metric(published)
    shown = published.with_decimals(choice.decimals, [metric]).format(metric)
    seeded = [
        (arm, {str(each.seed): Cell(shown.value(each.mean)) for each in estimate.per_seed_means})
        for arm in choice.entries([published])[0]
        if (estimate := arm.estimates.get(metric)) and estimate.per_seed_means
    ]
    seeds = list(dict.fromkeys(seed for _, means in seeded for seed in means))
    rows = [
        [_arm(published, arm, choice), *(means.get(seed, NOTHING) for seed in seeds)] for arm, means in seeded
    ]
    title = choice.title or f"{wording.capital(published.measure(metric))} by seed"
    legend = f"Each figure is one seed’s mean over the {published.people}. Their spread is not an interval."
    columns = ["Arm", *(f"Seed {seed}" for seed in seeds)]
    return Table(sentence(title), legend, source_line([published]), columns, [("", rows)]) if rows else None


def training_table(published: Published, choice: Choice = DEFAULTS) -> Table | None:
    arms = [arm for arm in choice.entries([published])[0] if arm.training or arm.trainable_parameters]
    timed = any(arm.training for arm in arms)
    rows = [[_arm(published, arm, choice), _count(arm.trainable_parameters)] for arm in arms]
    for row, training in zip(rows, (arm.training for arm in arms), strict=True):
        if training:
            row += [_count(training.fits), Cell(f"{format_number(training.seconds, 1)} s")]
        elif timed:
            row += [NOTHING, NOTHING]
    devices = dict.fromkeys(arm.training.device for arm in arms if arm.training)
    legend = f"Times are totals over all fits, and hold for one implementation on: {'; '.join(devices)}"
    columns = ["Arm", "Trainable parameters", *["Fits", "Training time"] * timed]
    title = sentence(choice.title or "What each arm trains")
    return (
        Table(title, sentence(legend) * timed, source_line([published]), columns, [("", rows)])
        if rows
        else None
    )


def count_table(published: Published, table: CountTable) -> Table:
    rows = [[Cell(cell) if isinstance(cell, str) else _count(cell) for cell in row] for row in table.rows]
    return Table(
        sentence(table.title), table.note or "", source_line([published]), table.columns, [("", rows)]
    )


def _arm(published: Published, arm: Arm, choice: Choice) -> Cell:
    condition = choice.condition_label(published, arm.condition) if arm.condition else ""
    return Cell(choice.label(published, arm), " · ".join(filter(None, [condition, choice.note(arm)])))


def _score(published: Published, arm: Arm, metric: str, reason: str) -> Cell:
    estimate = arm.estimates.get(metric)
    return _estimate(estimate.mean, estimate, published.format(metric), reason) if estimate else NOTHING


def _estimate(value: float, entry: Uncertain, shown: Format, reason_in_caption: str) -> Cell:
    if entry.interval_95:
        return Cell(shown.value(value), shown.span(*entry.interval_95), "interval")
    return Cell(shown.value(value), "" if reason_in_caption else wording.no_interval(entry))


def _shuffles(published: Published, arm: Arm, metric: str) -> Cell:
    if not ((estimate := arm.estimates.get(metric)) and (shuffles := estimate.shuffles)):
        return NOTHING
    shown = published.format(metric)
    return Cell(shown.value(shuffles.shuffled_mean), wording.shuffle_range(shuffles, shown), "range")


def _count(count: int | None) -> Cell:
    return NOTHING if count is None else Cell(f"{count:,}")
