"""One contrast in each protocol, and its pooled difference."""

from dataclasses import dataclass, replace
from functools import cached_property

from bcipress.errors import InputError
from bcipress.prose import full_stop
from bcipress.release.metrics import METRICS
from bcipress.release.model import Contrast, PooledContrast
from bcipress.release.numbers import Format, p_values
from bcipress.render.benchmark import sentences as said
from bcipress.render.benchmark.study import Benchmark, stale
from bcipress.render.report import captions, claims, findings, wording
from bcipress.render.report.axis import axis_around
from bcipress.render.report.cards import MOST_ROWS
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.differences import difference_row, multiplicity, worded_verdict
from bcipress.render.report.figures import Figure, Row, extent, legend_for
from bcipress.render.report.findings import Finding
from bcipress.render.report.published import Published, pick
from bcipress.render.report.tables import Cell, TableWidget, estimate_cell, p_cell

FEW_DATASETS = 10
"""With fewer, τ is too uncertain to show that datasets agree."""


@dataclass(frozen=True)
class Forest:
    """A contrast in the results that share one metric and unit."""

    study: Benchmark
    metric: str
    holders: list[tuple[Published, Contrast]]

    @cached_property
    def pooled(self) -> PooledContrast | None:
        here = {each.result.id for each, _ in self.holders}
        listed = self.study.overview.pooled_contrasts.get(self.metric, [])
        return next((each for each in listed if each.id == self.id and here >= set(each.results)), None)

    @property
    def id(self) -> str:
        return self.holders[0][1].id

    @property
    def label(self) -> str:
        # The longest is one that owns up to random weights, if any does.
        return max((each.label(contrast) for each, contrast in self.holders), key=len)

    @cached_property
    def members(self) -> list[tuple[Published, Contrast]]:
        return [pair for pair in self.holders if self.pooled and pair[0].result.id in self.pooled.results]

    @cached_property
    def shown(self) -> Format:
        formats = (each.format(self.metric, difference=True) for each, _ in self.members or self.holders)
        return max(formats, key=lambda each: each.decimals or 0)

    @property
    def why_not_pooled(self) -> str:
        reasons = {each.id: each.reason for each in self.study.overview.not_pooled}
        return said.NOT_POOLED.format(reason=reasons.get(self.id, said.NOT_IN_METRIC).rstrip("."))

    @property
    def difference(self) -> PooledContrast:
        if not self.pooled:
            raise InputError(f"{self.study.id}/{self.id} has no pooled difference. {self.why_not_pooled}")
        return self.pooled

    @cached_property
    def finding(self) -> Finding:
        is_first = self.id == next(iter(self.study.contrasts))
        return findings.of_pooled(self.difference, self.members, self.metric, stands_alone=is_first)

    @property
    def tau(self) -> str:
        return self.shown.value(self.difference.tau).removeprefix("+")

    @property
    def bounds(self) -> str:
        pooled = self.difference
        return self.shown.span(*pooled.interval_95) if pooled.interval_95 else wording.no_interval(pooled)

    @property
    def interval(self) -> str:
        return f"{captions.INTERVAL} {self.bounds}" if self.difference.interval_95 else self.bounds

    @property
    def multiplicity(self) -> list[str]:
        several = len(self.study.overview.pooled_contrasts.get(self.metric, [])) > 1
        within = (multiplicity(each, self.metric) for each, _ in self.holders)
        return [*dict.fromkeys([*within, captions.HOLM * several])]

    @property
    def heading(self) -> str:
        """Heads it among other forests that share one caption."""
        named = f"{self.label} ({self.holders[0][0].measure(self.metric)})."
        return wording.spaced(named, None if self.pooled else self.why_not_pooled)

    def verdict(self) -> str:
        found, (first, contrast) = self.finding, self.members[0]
        parts = claims.verdict_parts(first, contrast, self.metric, found)
        return said.VERDICTS[found.verdict].format(**parts, count=len(self.members))

    def with_decimals(self, decimals: int | None) -> "Forest":
        holders = [(each.with_decimals(decimals, [self.metric]), own) for each, own in self.holders]
        return replace(self, holders=holders)

    def figure(self, choice: Choice = DEFAULTS) -> Figure:
        rows = [
            difference_row(each, contrast, self.metric, *self._named(each, choice))
            for each, contrast in self.holders
        ]
        if pooled := self.pooled:
            rows.append(
                Row(
                    said.POOLED_ROW,
                    said.POOLED_OVER.format(count=len(self.members), tau=self.tau),
                    self.shown.value(pooled.mean_change),
                    "; ".join([self.interval, *p_values(pooled)]),
                    pooled.mean_change,
                    pooled.interval_95,
                    "diamond",
                    verdict=worded_verdict(self.finding),
                )
            )
        key = wording.spaced(
            legend_for(said.FOREST_DOT, rows, "", captions.NO_DIFFERENCE),
            said.DIAMOND if pooled else self.why_not_pooled,
            captions.SMALLER_ERROR * METRICS[self.metric].lower_is_better,
        )
        return Figure(
            self._title(choice),
            wording.spaced(key, self._remarks()),
            source_line([each for each, _ in self.holders]),
            rows,
            axis_around(extent(rows, 0), self.shown),
            captions.DIFFERENCE_AXIS.format(measure=self._measure),
            0,
            brief_legend=key,
        )

    def card_figure(self, choice: Choice = DEFAULTS) -> Figure:
        """A card has room for a few rows, and the pooled one must be among them."""
        figure = self.figure(choice)
        if len(figure.rows) <= MOST_ROWS or not self.pooled:
            return figure
        return replace(
            figure,
            title=full_stop(said.POOLED_ONLY.format(label=self.label, measure=self._measure)),
            rows=figure.rows[-1:],
            brief_legend=wording.spaced(
                said.DIAMOND, captions.LINE, captions.DASHES.format(line=captions.NO_DIFFERENCE)
            ),
        )

    def table(self) -> TableWidget:
        entries: list[tuple[Published, Contrast | PooledContrast, Format]] = [
            (each, own, each.format(self.metric, difference=True)) for each, own in self.holders
        ]
        entries += [(self.holders[0][0], self.pooled, self.shown)] if self.pooled else []
        figure = self.figure()
        rows = [
            [
                Cell(row.label, f"{row.note} · {row.verdict}"),
                estimate_cell(each, own.mean_change, own, shown, ""),
                p_cell(own.p_value),
                p_cell(own.p_adjusted),
            ]
            for row, (each, own, shown) in zip(figure.rows, entries, strict=True)
        ]
        legend = wording.spaced(
            said.FOREST_TABLE, said.LAST_ROW if self.pooled else self.why_not_pooled, self._remarks()
        )
        heads = ["Protocol", "Change", "p", "Adjusted p"]
        return TableWidget(figure.title, legend, figure.source, heads, [("", rows)])

    @property
    def _measure(self) -> str:
        return self.holders[0][0].measure(self.metric) + captions.IN_POINTS * self.shown.percent

    def _title(self, choice: Choice) -> str:
        label = choice.labels.get(self.id) and self.holders[0][0].label(
            self.holders[0][1], choice.labels[self.id]
        )
        return full_stop(choice.title or said.FOREST.format(label=label or self.label, measure=self._measure))

    def _named(self, published: Published, choice: Choice) -> tuple[str, str]:
        name = published.result.id
        left_out = self.pooled.left_out if self.pooled else {}
        reason = left_out.get(name, said.UNSAID) if self.pooled and name not in self.pooled.results else ""
        notes = [
            published.people,
            choice.notes.get(name),
            captions.SUPERSEDED.lower() * bool(published.superseded_by),
            reason and said.NOT_POOLED_ROW.format(reason=reason.rstrip(".")),
        ]
        return choice.labels.get(name) or published.short_title, " · ".join(filter(None, notes))

    def _remarks(self) -> str:
        count = len(self.members)
        return wording.spaced(
            said.TAU.format(tau=self.tau) if self.pooled else None,
            said.ROUGH_TAU.format(count=count) * (0 < count < FEW_DATASETS),
            stale(each for each, _ in self.members),
            *self.multiplicity,
        )


def forests(study: Benchmark, name: str, metric: str | None = None) -> list[Forest]:
    """Return a contrast in `metric`, or else in as few metrics as show every result that has it.

    The first is the earliest metric in which it is pooled, primary ones first, whatever the scores.
    """
    holders = pick(name, study.contrasts, f"{study.id} has no contrast")
    alike: dict[tuple[str, str | None], list[tuple[Published, Contrast]]] = {}
    for each, contrast, own in holders:
        alike.setdefault((own, each.unit(own)), []).append((each, contrast))
    found = [Forest(study, own, pairs) for (own, _), pairs in alike.items()]
    primary = {each.result.metrics[0] for each, _, _ in holders}
    found.sort(key=lambda each: (not each.pooled, each.metric not in primary))
    if metric:
        pick(metric, {each.metric: None for each in found}, f"{study.id}/{name} has no figure for")
        return [each for each in found if each.metric == metric]
    needed, shown = [], set[str]()
    for forest in found:
        if not (results := {each.result.id for each, _ in forest.holders}) <= shown:
            needed.append(forest)
            shown |= results
    return needed


def chosen_forests(study: Benchmark, choice: Choice) -> list[Forest]:
    if not study.contrasts:
        raise InputError(f"{study.id} has no overview of any contrast.")
    choice.require_rows([*study.contrasts, *(each.result.id for each in study.results)])
    return [
        each.with_decimals(choice.decimals)
        for name in choice.contrasts or study.contrasts
        for each in forests(study, name, next(iter(choice.metrics), None))
    ]


def shared_legend(shown: list[Forest], opening: str) -> str:
    return wording.spaced(
        opening,
        said.FORESTS_POOLED * any(each.pooled for each in shown),
        *dict.fromkeys(wording.direction(each.metric) and captions.SMALLER_ERROR for each in shown),
        *dict.fromkeys(text for each in shown for text in each.multiplicity),
    )
