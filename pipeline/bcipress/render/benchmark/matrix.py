"""Scores of several results: as a matrix of arms by protocols, and as one long list."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import NamedTuple, Self

from bcipress.errors import InputError
from bcipress.prose import full_stop, series
from bcipress.release.model import Arm
from bcipress.render.benchmark import sentences as said
from bcipress.render.benchmark.columns import Column, Score, columns_of
from bcipress.render.document.markdown import Grid
from bcipress.render.document.tree import Node, Widget, el, joined, link, nodes, p
from bcipress.render.report import wording
from bcipress.render.report.choice import DEFAULTS, Choice
from bcipress.render.report.credits import source_line
from bcipress.render.report.published import Published, pick
from bcipress.render.report.tables import NOTHING, Cell, TableWidget

MOST_CELLS_IN_WORDS, MOST_COLUMNS_IN_TEXT = 12, 6
MOST_PRINTED_COLUMNS = 7


class MatrixRow(NamedTuple):
    label: str
    note: str
    scores: list[Score | None]

    def remark(self, score: Score) -> str:
        """Say how an arm differs from the one that heads its row."""
        own = [said.CALLED.format(label=score.label) * (score.label != self.label)]
        return " · ".join(filter(None, own + [score.note] * (score.note != self.note)))


@dataclass(frozen=True)
class ScoreMatrix(Widget):
    template = "overview"

    title: str
    legend: str
    source: list[Node]
    columns: list[Column]
    rows: list[MatrixRow]

    @property
    def is_dense(self) -> bool:
        """Whether signs take the place of words."""
        return len(self.columns) * len(self.rows) > MOST_CELLS_IN_WORDS

    @property
    def is_wide(self) -> bool:
        return len(self.columns) > MOST_COLUMNS_IN_TEXT

    @cached_property
    def key(self) -> dict[str, str]:
        words: dict[str, dict[str, None]] = {shape: {} for shape in said.KEY}
        for shape, text in (sign for each in self.columns for score in each.scores for sign in score.signs):
            words[shape][text] = None
        return {shape: series(texts, "or") for shape, texts in words.items() if texts}

    @property
    def shared_facts(self) -> list[str]:
        return [fact for fact in self.columns[0].facts if all(fact in each.facts for each in self.columns)]

    @property
    def printed_legend(self) -> str:
        """For a manuscript, whose headings leave out what all columns share."""
        shared = said.EVERY_COLUMN.format(facts="; ".join(self.shared_facts)) * bool(self.shared_facts)
        key = "; ".join(f"{shape} {words}" for shape, words in self.key.items())
        return wording.spaced(self.legend, shared, key and f"Key: {key}.")

    @property
    def designs(self) -> list[tuple[str, int]]:
        """What the columns were tested on, and how many neighbours share it."""
        return [(text, len(list(run))) for text, run in groupby(each.held_out for each in self.columns)]

    @property
    def printed(self) -> list[Self]:
        """Paper cannot scroll, so a wide matrix is printed in parts."""
        return self.parts(MOST_PRINTED_COLUMNS) if len(self.columns) > MOST_PRINTED_COLUMNS else []

    def parts(self, most: int) -> list[Self]:
        size = math.ceil(len(self.columns) / math.ceil(len(self.columns) / most))
        return [
            replace(
                self,
                columns=self.columns[at : at + size],
                rows=[row._replace(scores=row.scores[at : at + size]) for row in self.rows],
            )
            for at in range(0, len(self.columns), size)
        ]

    def without_links(self) -> Self:
        """For a notebook, where the results have no pages."""
        return replace(self, columns=[each._replace(address="") for each in self.columns])

    def plain(self) -> list[Node]:
        head = ["Arm", *(each.heading() for each in self.columns)]
        rows = [
            [
                _noted(row.label, row.note),
                *(_in_words(each, row.remark(each)) if each else said.NOT_RUN for each in row.scores),
            ]
            for row in self.rows
        ]
        caption = p(el("strong", self.title), f" {self.legend} ", self.source)
        return [caption, Grid([head, *rows]), _links(self.columns)]

    def wide_table(self) -> TableWidget:
        """Return the matrix as a manuscript's table, with signs."""

        def cell(row: MatrixRow, score: Score | None) -> Cell:
            if not score:
                return Cell(said.NOT_RUN)
            signs = "".join(sign.shape for sign in score.signs)
            note = "; ".join(filter(None, [score.figure.note, score.test, row.remark(score)]))
            return Cell(wording.spaced(score.figure.text, signs), note, score.figure.kind)

        rows = [[Cell(row.label, row.note), *(cell(row, each) for each in row.scores)] for row in self.rows]
        heads = ["Arm", *(each.title for each in self.columns)]
        own = [each.heading(self.shared_facts) for each in self.columns]
        described = said.COLUMNS.format(columns="; ".join(own)) * (own != heads[1:])
        legend = wording.spaced(self.printed_legend, described)
        return TableWidget(self.title, legend, self.source, heads, [("", rows)])

    def long_table(self) -> TableWidget:
        """Return a row a score, for a spreadsheet."""

        def cells(row: MatrixRow, score: Score | None) -> list[Cell]:
            if not score:
                return [Cell(row.label, said.NOT_RUN), *[NOTHING] * 4]
            words = [
                score.test.partition(";")[0].removeprefix("p ").removeprefix("= "),
                *(sign.words for sign in score.signs),
            ]
            beside = [Cell(text) if text else NOTHING for text in [*words, "", ""][:3]]
            return [Cell(score.label, score.note), score.figure, *beside]

        groups = [
            (each.heading(), [cells(row, row.scores[at]) for row in self.rows])
            for at, each in enumerate(self.columns)
        ]
        heads = ["Arm", "Score", "p", "Against chance", "Against the controls"]
        return TableWidget(self.title, self.legend, self.source, heads, groups)


@dataclass(frozen=True)
class ScoreList(Widget):
    """Scores under each result's own heading, for results that need have no arm in common."""

    template = "score_list"

    columns: list[Column]
    title: str = said.SCORE_LIST
    legend: str = said.SCORE_LIST_LEGEND

    def plain(self) -> list[Node]:
        return nodes(
            p(el("strong", self.title), f" {self.legend}"),
            [
                [
                    p(
                        link(each.address, each.title),
                        f". {'; '.join(filter(None, [*each.facts, each.no_interval]))}.",
                    ),
                    Grid([["Arm", "Score"], *([_noted(*own[1:3]), _in_words(own)] for own in each.scores)]),
                ]
                for each in self.columns
            ],
        )


def score_matrix(results: Sequence[Published], choice: Choice = DEFAULTS) -> ScoreMatrix:
    """Set results side by side. Each column has its own metric, so nothing is combined."""
    columns = [
        column
        for each, arms in zip(results, _chosen_arms(results, choice), strict=True)
        for column in columns_of(each, arms, choice)
    ]
    if not columns:
        raise InputError(f"none of these arms was run in {series(choice.conditions, 'or')}.")
    found: dict[tuple[str, str, bool], list[Score | None]] = {}
    for at, column in enumerate(columns):
        for score in column.scores:
            found.setdefault(score.row, [None] * len(columns))[at] = score
    order = {name: at for at, name in enumerate(choice.arms)}
    rows = [_row(found[key]) for key in sorted(found, key=lambda key: order.get(key[0], key[1] == "control"))]
    legend = wording.spaced(
        said.MATRIX_LEGEND,
        said.PERMUTATIONS * any(score.test for each in columns for score in each.scores),
        said.NOT_ADJUSTED,
        *_missing_intervals(columns),
        said.SIDE_BY_SIDE * (len({each.release.release_id for each in results}) > 1),
    )
    return ScoreMatrix(full_stop(choice.title or said.MATRIX), legend, source_line(results), columns, rows)


def _chosen_arms(results: Sequence[Published], choice: Choice) -> list[list[Arm]]:
    """An arm or a condition need only be in one of the results."""
    arms = {arm.id: None for each in results for arm in each.result.arms}
    conditions = {name: None for each in results for name in each.conditions}
    choice.require_rows([*arms, *conditions, *(each.result.id for each in results)])
    for names, known, what in ((choice.arms, arms, "an arm"), (choice.conditions, conditions, "a condition")):
        for name in names:
            pick(name, known, f"none of these results has {what}")
    return [
        [
            arm
            for arm in each.result.arms
            if arm.id in (choice.arms or arms) and arm.condition in (None, *(choice.conditions or conditions))
        ]
        for each in results
    ]


def _missing_intervals(columns: Sequence[Column]) -> list[str]:
    names: dict[str, dict[str, None]] = {}
    for each in columns:
        names.setdefault(each.no_interval, {})[f"“{each.name}”"] = None
    return [
        said.IN_COLUMNS.format(names=series(own), reason=reason) for reason, own in names.items() if reason
    ]


def _row(scores: list[Score | None]) -> MatrixRow:
    ran = [each for each in scores if each]
    # A note that is true of some columns only goes into their cells.
    return MatrixRow(ran[0].label, min((each.note for each in ran), key=len), scores)


def _noted(text: str, note: str) -> str:
    return f"{text} ({note})" if note else text


def _in_words(score: Score, remark: str = "") -> str:
    claims = (sign.words for sign in score.signs)
    return "; ".join(filter(None, [score.figure.in_words, score.test, remark, *claims]))


def _links(columns: Iterable[Column]) -> Node:
    pages = {each.address: each.name for each in columns}
    return p("Results: ", joined("; ", (link(*page) for page in pages.items())), ".")
