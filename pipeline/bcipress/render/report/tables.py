"""The table, and those of paired changes, of seeds, of tuning, of training cost and of counts."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from bcipress.prose import capital, full_stop
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, CountTable, Uncertain
from bcipress.release.numbers import Format, format_number, format_p
from bcipress.render.document.markdown import Grid
from bcipress.render.document.tree import Node, Widget, el, p
from bcipress.render.report import captions, wording
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.differences import chosen_contrasts, multiplicity, row_verdict
from bcipress.render.report.published import Published


class Cell(NamedTuple):
    text: str
    note: str = ""
    kind: str = ""
    """`interval` or `range` where the note holds bounds, `words` for a verdict, or `contrast`."""

    @property
    def sides(self) -> list[str]:
        return wording.sides(self.text) if self.kind == "contrast" else [self.text]

    @property
    def in_words(self) -> str:
        kind = f"{captions.INTERVAL} " * (self.kind == "interval")
        return f"{self.text} ({kind}{self.note})" if self.note else self.text


NOTHING = Cell("—")
CellRows = list[list[Cell]]


@dataclass(frozen=True)
class TableWidget(Widget):
    template = "table"

    title: str
    legend: str
    source: list[Node]
    columns: list[str]
    groups: list[tuple[str, CellRows]]
    """Rows under a heading, which may be empty."""

    def plain(self) -> list[Node]:
        grid = [self.columns]
        for name, rows in self.groups:
            if name:
                grid.append([name] + [""] * (len(self.columns) - 1))
            grid += [[cell.in_words for cell in row] for row in rows]
        return [p(el("strong", self.title), f" {self.legend} ", self.source), Grid(grid)]


def change_table(published: Published, choice: Choice = DEFAULTS) -> TableWidget:
    metric = choice.metric(published)
    shown = published.with_decimals(choice.decimals, [metric]).format(metric, difference=True)
    contrasts = chosen_contrasts(published, choice)
    counts = [
        name
        for name in ("helped", "harmed", "tied")
        if any(getattr(each, name) is not None for each in contrasts)
    ]
    tests = {
        name: head
        for name, head in (("p_value", "p"), ("p_adjusted", "Adjusted p"))
        if any(getattr(each, name) is not None for each in contrasts)
    }
    rows = [
        [
            Cell(
                published.label(contrast, choice.labels.get(contrast.id)),
                " · ".join(
                    filter(None, [choice.notes.get(contrast.id), row_verdict(published, contrast, metric)])
                ),
                "contrast",
            ),
            estimate_cell(published, contrast.mean_change, contrast, shown, ""),
            *(p_cell(getattr(contrast, name)) for name in tests),
            *(_count(getattr(contrast, name)) for name in counts),
        ]
        for contrast in contrasts
    ]
    helped = captions.HELPED[METRICS[metric].lower_is_better].format(unit=published.result.cohort.unit)
    legend = wording.spaced(
        captions.EACH_CHANGE[any(each.interval_95 for each in contrasts)].format(people=published.people),
        helped * bool(counts),
        multiplicity(published, metric),
    )
    title = choice.title or captions.CHANGES.format(measure=published.measure(metric))
    columns = ["Contrast", "Change", *tests.values(), *map(capital, counts)]
    return TableWidget(full_stop(title), legend, source_line([published]), columns, [("", rows)])


def seed_table(published: Published, choice: Choice = DEFAULTS) -> TableWidget | None:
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
    title = choice.title or captions.BY_SEED.format(measure=capital(published.measure(metric)))
    legend = wording.spaced(
        captions.EACH_SEED.format(mean=wording.average(published)),
        wording.majority(published, (arm for arm, _ in seeded), [metric]),
    )
    columns = ["Arm", *(f"Seed {seed}" for seed in seeds)]
    return (
        TableWidget(full_stop(title), legend, source_line([published]), columns, [("", rows)])
        if rows
        else None
    )


def training_table(published: Published, choice: Choice = DEFAULTS) -> TableWidget | None:
    arms = [arm for arm in choice.entries([published])[0] if arm.training or arm.trainable_parameters]
    timed = any(arm.training for arm in arms)
    rows = [[_arm(published, arm, choice), _count(arm.trainable_parameters)] for arm in arms]
    for row, training in zip(rows, (arm.training for arm in arms), strict=True):
        if training:
            row += [_count(training.fits), Cell(f"{format_number(training.seconds, 1)} s")]
        elif timed:
            row += [NOTHING, NOTHING]
    kept = [arm.training and arm.training.epochs for arm in arms]
    for row, epochs in zip(rows, kept, strict=True) if any(kept) else ():
        row.append(Cell(" to ".join(map(str, dict.fromkeys(epochs)))) if epochs else NOTHING)
    devices = dict.fromkeys(arm.training.device for arm in arms if arm.training)
    legend = captions.TIMES.format(devices="; ".join(devices))
    columns = ["Arm", "Trainable parameters", *["Fits", "Training time"] * timed, *["Epoch kept"] * any(kept)]
    title = full_stop(choice.title or captions.TRAINING)
    return (
        TableWidget(title, full_stop(legend) * timed, source_line([published]), columns, [("", rows)])
        if rows
        else None
    )


def tuning_table(published: Published, arm: Arm) -> TableWidget | None:
    if not arm.tuning:
        return None
    names = list(dict.fromkeys(name for tried in arm.tuning for name in tried.values))
    fits = sum(tried.folds for tried in arm.tuning)
    rows = [
        [
            *(_setting(tried.values[name]) if name in tried.values else NOTHING for name in names),
            Cell(f"{tried.folds:,} of {fits:,}"),
        ]
        for tried in arm.tuning
    ]
    title = captions.TUNING.format(arm=published.name(arm))
    return TableWidget(
        title, captions.TUNING_LEGEND, source_line([published]), [*names, "Fits won"], [("", rows)]
    )


def _setting(value: object) -> Cell:
    return Cell(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def p_cell(p: float | None) -> Cell:
    return NOTHING if p is None else Cell(format_p(p))


def count_table(published: Published, table: CountTable) -> TableWidget:
    rows = [[Cell(cell) if isinstance(cell, str) else _count(cell) for cell in row] for row in table.rows]
    return TableWidget(
        full_stop(table.title), table.note or "", source_line([published]), table.columns, [("", rows)]
    )


def _arm(published: Published, arm: Arm, choice: Choice) -> Cell:
    condition = choice.condition_label(published, arm.condition) if arm.condition else ""
    return Cell(choice.label(published, arm), " · ".join(filter(None, [condition, choice.note(arm)])))


def estimate_cell(
    published: Published, value: float, entry: Uncertain, shown: Format, reason_in_caption: str
) -> Cell:
    if wording.same_for_all(published, entry):
        return Cell(shown.value(value), captions.SAME, "range")
    if entry.interval_95:
        return Cell(shown.value(value), shown.span(*entry.interval_95), "interval")
    return Cell(shown.value(value), "" if reason_in_caption else wording.no_interval(entry))


def _count(count: int | None) -> Cell:
    return NOTHING if count is None else Cell(f"{count:,}")
