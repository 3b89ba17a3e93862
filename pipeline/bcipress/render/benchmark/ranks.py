"""Mean ranks. Only an interval that overlaps no other names a winner."""

from bcipress.errors import InputError
from bcipress.prose import counted, full_stop
from bcipress.release.model import MeanRank
from bcipress.release.numbers import format_number
from bcipress.render.benchmark import sentences as said
from bcipress.render.benchmark.study import Benchmark, stale
from bcipress.render.report import captions, wording
from bcipress.render.report.axis import MOST_STEPS, Axis
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.figures import Figure, Row, extent, legend_for, shared_reason
from bcipress.render.report.findings import side_of
from bcipress.render.report.tables import Cell, TableWidget

DECIMALS = 2


def rank_text(rank: float) -> str:
    return format_number(rank, DECIMALS)


def in_words(rank: MeanRank) -> str:
    return _cell(rank).in_words


def rank_verdict(study: Benchmark) -> str:
    best, *others = _best_first(study)
    if not best.interval_95 or not all(each.interval_95 for each in others):
        return said.RANKS_WITHOUT_INTERVALS
    if overlapping := sum(side_of(each, best.interval_95[1]) != 1 for each in others):
        return said.NO_WINNER.format(others=counted(overlapping, "other"))
    home = next(each for each in study.results if best.arm in each.entries)
    return said.WINNER.format(arm=home.name(home.entries[best.arm]))


def rank_figure(study: Benchmark, choice: Choice = DEFAULTS) -> Figure:
    ranks = _best_first(study)
    choice.entries(study.results)
    reason, rows = shared_reason(ranks), []
    for rank in ranks:
        home = next(each for each in study.results if rank.arm in each.entries)
        arm = home.entries[rank.arm]
        notes = [arm.condition and choice.condition_label(home, arm.condition), choice.note(arm)]
        bounds = rank.interval_95 and f"{captions.INTERVAL} {_span(rank.interval_95)}"
        rows.append(
            Row(
                choice.label(home, arm),
                " · ".join(filter(None, [*notes, arm.test_data_used and said.USES_TEST_DATA])),
                rank_text(rank.mean_rank),
                bounds or wording.no_interval(rank) * (not reason),
                rank.mean_rank,
                rank.interval_95,
                "ring" if arm.role == "control" else "dot",
            )
        )
    ranked = [each for each in study.results if not each.result.design.leakage_allowed]
    dot = said.RANK_DOT.format(datasets=counted(len({each.result.dataset for each in ranked}), "dataset"))
    key = wording.spaced(legend_for(dot, rows, reason, ""), rank_verdict(study))
    last = max(len(rows), *extent(rows, 2))
    step = -int((1 - last) // MOST_STEPS)
    return Figure(
        full_stop(choice.title or said.RANKS.format(count=len(rows))),
        wording.spaced(
            key, stale(ranked), said.RANK_LIMIT, said.RANKED_WITHOUT * (len(ranked) < len(study.results))
        ),
        source_line(ranked),
        rows,
        Axis(1, last, [(at, str(at)) for at in range(1, int(last) + 1, step)]),
        said.RANK_AXIS,
        None,
        brief_legend=key,
    )


def rank_table(study: Benchmark) -> TableWidget:
    figure = rank_figure(study)
    rows = [
        [Cell(row.label, row.note), _cell(rank)]
        for row, rank in zip(figure.rows, _best_first(study), strict=True)
    ]
    legend = wording.spaced(said.RANK_TABLE, rank_verdict(study), said.RANK_LIMIT)
    return TableWidget(figure.title, legend, figure.source, ["Arm", "Mean rank"], [("", rows)])


def _best_first(study: Benchmark) -> list[MeanRank]:
    if not study.overview.ranks:
        raise InputError(f"{study.id} has no mean ranks. They need two arms that ran in every protocol.")
    return sorted(study.overview.ranks, key=lambda each: each.mean_rank)


def _cell(rank: MeanRank) -> Cell:
    text = rank_text(rank.mean_rank)
    return (
        Cell(text, _span(rank.interval_95), "interval")
        if rank.interval_95
        else Cell(text, wording.no_interval(rank))
    )


def _span(bounds: tuple[float, float]) -> str:
    return " to ".join(map(rank_text, bounds))
