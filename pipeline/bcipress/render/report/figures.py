"""The dot-and-interval figure, and that of scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from markupsafe import Markup

from bcipress.errors import InputError
from bcipress.prose import capital, counted, full_stop, sentence, series
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Uncertain
from bcipress.release.numbers import Format, p_equals
from bcipress.render.document.markdown import Lines
from bcipress.render.document.tree import Node, Widget, el, p
from bcipress.render.report import captions, findings, wording
from bcipress.render.report.axis import Axis, axis_around
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.marks import strip
from bcipress.render.report.published import Published, require_one_protocol
from bcipress.render.report.wording import spaced

GROUP_MARKS = ("dot", "square", "triangle", "diamond")


class Row(NamedTuple):
    label: str
    note: str
    value: str
    detail: str
    """The interval, the reason for having none, or a shuffle range, in words."""
    mean: float
    interval: tuple[float, float] | None
    mark: str
    """A group's shape, `ring` for a control or `cross` for shuffles. Each has its own colour."""
    spread: tuple[float, float] | None = None
    """The range of the shuffles, which is no interval."""
    verdict: str = ""

    @property
    def sides(self) -> list[str]:
        return wording.sides(self.label) if self.verdict else [self.label]


@dataclass(frozen=True)
class Figure(Widget):
    template = "figure"

    title: str
    legend: str
    source: list[Node]
    rows: list[Row]
    axis: Axis
    axis_title: str
    line: float | None
    condition: str = ""
    """Heads a figure that shows one condition of several."""
    brief_legend: str = ""
    """For a card, which leaves out the shuffles and the tests."""

    @property
    def full_title(self) -> str:
        return f"{full_stop(self.condition)} {self.title}" if self.condition else self.title

    @property
    def has_long_labels(self) -> bool:
        return any(len(row.label) > wording.LONGEST_LABEL for row in self.rows)

    def plain(self) -> list[Node]:
        rows = [
            f"{row.label}{row.note and f' ({row.note})'}: {row.value}{row.detail and f' ({row.detail})'}"
            + f". {row.verdict}." * bool(row.verdict)
            for row in self.rows
        ]
        return [p(el("strong", self.full_title), f" {self.legend} ", self.source), Lines(rows)]

    @property
    def drawn(self) -> list[tuple[str, str, str, str, str, Markup]]:
        return [
            (*row[:4], row.mark, strip(self.axis, row.mark, row.mean, row.interval, row.spread, self.line))
            for row in self.rows
        ]


def score_figures(results: Sequence[Published], choice: Choice = DEFAULTS) -> list[Figure]:
    """Draw a figure a condition, all on one scale. For a single arm, the conditions are the rows."""
    require_one_protocol(results)
    metric = choice.metric(results[0])
    if len({choice.metric(each) for each in results}) > 1:
        raise InputError(
            "these results have different primary metrics, and a figure shows one. Add :metric:."
        )
    results = [each.with_decimals(choice.decimals, [metric]) for each in results]
    entries = [
        (each, arm) for each, arms in zip(results, choice.entries(results), strict=True) for arm in arms
    ]
    if lacking := [arm.key for _, arm in entries if choice.arms and metric not in arm.estimates]:
        raise InputError(f"there is no figure for {metric} in {series(lacking)}.")
    if not (entries := [(each, arm) for each, arm in entries if metric in arm.estimates]):
        raise InputError(f"none of these arms has a figure for {metric}.")
    panels: dict[str | None, list[tuple[Published, Arm]]] = {}
    split = len({arm.id for _, arm in entries}) > 1
    for each, arm in entries:
        panels.setdefault(arm.condition if split else None, []).append((each, arm))
    drawn = [_score_figure(results, panel, metric, choice) for panel in panels.values()]
    if len(drawn) == 1:
        return drawn
    axis = axis_around(
        [at for each in drawn for at in extent(each.rows, each.line)], results[0].format(metric)
    )
    return [replace(figure, axis=axis) for figure in drawn]


def shared_reason(entries: Sequence[Uncertain]) -> str:
    """Return why there is no interval, if it is the same for all, so that it can be said once."""
    reasons = {entry.no_interval_reason for entry in entries}
    return "" if len(reasons) != 1 or None in reasons else wording.no_interval(entries[0])


def _score_figure(
    results: Sequence[Published], entries: list[tuple[Published, Arm]], metric: str, choice: Choice
) -> Figure:
    first, first_arm = entries[0]
    conditions = {arm.condition for _, arm in entries}
    by_condition = len(conditions) > 1 and len({arm.id for _, arm in entries}) == 1
    groups = [
        each.conditions[arm.condition].group for each, arm in entries if arm.condition and len(conditions) > 1
    ]
    marks = {group: GROUP_MARKS[index % 4] for index, group in enumerate(dict.fromkeys(filter(None, groups)))}
    estimates = [arm.estimates[metric] for _, arm in entries]
    reason = shared_reason(estimates)
    rows = []
    for (each, arm), estimate in zip(entries, estimates, strict=True):
        label, notes, mark = choice.label(each, arm), [choice.note(arm)], "dot"
        if len(conditions) > 1 and arm.condition:
            condition, group = (
                choice.condition_label(each, arm.condition),
                each.conditions[arm.condition].group,
            )
            label, mark = condition if by_condition else f"{label}, {condition}", marks.get(group or "", mark)
            notes.insert(0, group or "")
        if len(results) > 1:
            notes.insert(0, each.result.configuration or each.result.title)
        shown, test = each.format(metric), estimate.permutation
        details = [
            "" if reason else wording.interval(each, estimate, shown),
            p_equals(test.p_value) if test else "",
        ]
        rows.append(
            Row(
                label,
                " · ".join(filter(None, notes)),
                shown.value(estimate.mean),
                "; ".join(filter(None, details)),
                estimate.mean,
                estimate.interval_95,
                "ring" if arm.role == "control" else mark,
            )
        )
    rows += _shuffle_rows(entries, metric, choice)
    line, line_means = level_line(first, first_arm, metric, choice, len(conditions) == len(results) == 1)
    measure = capital(first.measure(metric))
    title = (
        captions.OF_ARM.format(measure=measure, label=choice.label(first, first_arm))
        if by_condition
        else measure
    )
    title = choice.title or wording.with_held_out(
        first, title, (arm for each, arm in entries if each is first)
    )
    only = first_arm.condition if len(conditions) == 1 else None
    head = choice.condition_label(first, only) if only else ""
    arms = [arm for _, arm in entries]
    brief = spaced(
        legend_for(wording.average(first), rows, reason, line_means),
        wording.majority(first, arms, [metric]),
        wording.direction(metric),
        captions.GROUPS * (len(marks) > 1),
    )
    legend = spaced(
        brief, wording.permutations(arms, metric), captions.CROSS * any(row.spread for row in rows)
    )
    axis = axis_around(extent(rows, line), first.format(metric))
    return Figure(full_stop(title), legend, source_line(results), rows, axis, measure, line, head, brief)


def _shuffle_rows(entries: list[tuple[Published, Arm]], metric: str, choice: Choice) -> list[Row]:
    shuffled = [(each, arm, found) for each, arm in entries if (found := arm.estimates[metric].shuffles)]
    several = len({arm.condition for _, arm in entries}) > 1
    if choice.shuffles is None:
        # A row or two show what chance produces. The table has them all.
        decoders = [found for found in shuffled if found[1].role == "decoder"]
        shuffled = [] if several else decoders if len(decoders) <= 2 else decoders[:1]
    elif choice.shuffles != "all":
        ids = dict.fromkeys(["all", "none", *(arm.id for _, arm, _ in shuffled)])
        entries[0][0].pick(choice.shuffles, ids, "shuffles in this figure for")
        shuffled = [found for found in shuffled if found[1].id == choice.shuffles]
    return [
        Row(
            captions.SHUFFLES.format(shuffles=counted(shuffles.replicates, "label shuffle")),
            each.name(arm) if several else choice.label(each, arm),
            each.format(metric).value(shuffles.shuffled_mean),
            wording.shuffle_range(shuffles, each.format(metric)),
            shuffles.shuffled_mean,
            None,
            "cross",
            (shuffles.lowest_replicate, shuffles.highest_replicate),
        )
        for each, arm, shuffles in shuffled
    ]


def level_line(
    published: Published, beside: Arm, metric: str, choice: Choice, one_condition: bool
) -> tuple[float | None, str]:
    shown: Format = published.format(metric)
    if choice.line == "none":
        return None, ""
    base = findings.baseline(published, beside, metric)
    if choice.line is None and base and base.is_majority and one_condition:
        return base.level, captions.MAJORITY_LEVEL.format(level=shown.value(base.level))
    if choice.line in (None, "chance"):
        chance = published.result.chance.get(metric)
        if chance is None and choice.line:
            raise InputError(f"{METRICS[metric].name} has no chance level here. Name a control for :line:.")
        return (None, "") if chance is None else (chance, f"chance, {shown.chance_text}")
    name = str(Key(choice.line or "", beside.condition))
    arm, _ = published.find(name if name in published.entries else choice.line or "", metric)
    if not isinstance(arm, Arm):
        raise InputError(f":line: takes an arm, chance or none, and {choice.line!r} is not an arm.")
    mean = arm.estimates[metric].mean
    return mean, f"{published.name(arm)}, {shown.value(mean)}"


def legend_for(dot: str, rows: list[Row], reason: str, line: str) -> str:
    return spaced(
        (captions.DOT_AND_RING if any(row.mark == "ring" for row in rows) else captions.DOT).format(dot=dot),
        captions.LINE * any(row.interval for row in rows),
        line and captions.DASHES.format(line=line),
        reason and sentence(reason),
    )


def extent(rows: list[Row], line: float | None) -> list[float]:
    drawn = [at for row in rows for at in (row.mean, *(row.interval or ()), *(row.spread or ()))]
    return drawn + ([] if line is None else [line])
