"""The rows that a study keeps, and what its result says of that."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from bcipress.errors import InputError, located, some, suggest
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.setting_types import Range, describe_selection, selected
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.rows import Rows, keep_line
from bcipress.evaluation.imported.settings import ResultFiles
from bcipress.evaluation.imported.summary_arithmetic import is_summary_name
from bcipress.prose import series
from bcipress.release.model import Note


@dataclass(frozen=True)
class Selected:
    source: ResultFiles
    everyone: pl.DataFrame
    """Each `person` in the files, and their `dataset` if there is one."""
    personal_columns: set[str]

    @classmethod
    def of(cls, rows: Rows, source: ResultFiles, at: Callable[..., str]) -> tuple[Self, Rows]:
        """`at` locates a key of the source's table in the study."""
        kept, personal = pl.repeat(True, rows.frame.height, eager=True), set()
        for key, selection in (("keep", source.keep), ("drop", source.drop)):
            for name, choices in selection.items():
                with located(at(key)):
                    column = _column(rows, name)
                    for choice in choices:
                        _require_match(rows, column, choice)
                found = pl.Series(selected(rows.frame, {column: choices}))
                kept &= found == (key == "keep")
                owners = rows.frame.filter(found).select(pl.col("person").n_unique().over(column))
                if (owners.to_series() == 1).any():
                    personal.add(name)
        if not kept.any():
            raise InputError(f"{at('keep' if source.keep else 'drop')}: no row of {rows.name} is left.")
        everyone = rows.frame.select(rows.present("dataset", "person")).drop_nulls("person").unique()
        everyone = everyone.filter(~pl.col("person").is_in(list(filter(is_summary_name, everyone["person"]))))
        return cls(source, everyone, personal), rows.where(kept)

    @property
    def people(self) -> set[str]:
        return set(self.everyone["person"])

    def exclusions(self, rows: Rows, people: str) -> Counter[str]:
        """Count who is not among the rows of one dataset."""
        own = self.everyone
        if rows.present("dataset"):
            own = own.filter(pl.col("dataset") == rows.frame["dataset"][0])
        return +Counter(
            {f"{people} not selected": len(set(own["person"]) - set(rows.frame["person"].unique()))}
        )

    def notes(self, pooled: Sequence[str]) -> list[Note]:
        """`pooled` are the headers of columns that divide a person's rows, and that the study ignores."""
        source, personal = self.source, self.personal_columns
        said = [f"Only rows {describe_selection(source.keep, personal)} were used."] if source.keep else []
        said += [
            f"Rows {describe_selection({name: choices}, personal)} were left out."
            for name, choices in source.drop.items()
        ]
        said += [f"Rows that differ in {series(pooled, 'or')} were taken together."] if pooled else []
        return [Note(topic="Rows", text=" ".join(said))] if said else []


def one_study_each(rows: Rows, column: str, names: list[str], cause: str) -> Question:
    return Question(
        f"{rows.name}: {column} holds {some(names)}, {cause}. Write a study for each, with a line such as "
        f"{keep_line(column, names[0])}.",
        ("keep", column),
        f"one of {some(names, 20)}",
        names[0],
    )


def _column(rows: Rows, name: str) -> str:
    if not (found := rows.called(name)):
        raise InputError(f"{rows.name} has no column {name!r}. {suggest(name, rows.headers.values())}")
    return found[0]


def _require_match(rows: Rows, column: str, choice: str | Range) -> None:
    """A value that no row has is most likely misspelt, and would leave in what was meant to go."""
    if not selected(rows.frame, {column: [choice]}).any():
        held = naturally_sorted(rows.frame[column].drop_nulls().unique())
        wanted = str(choice) if isinstance(choice, Range) else repr(choice)
        raise InputError(
            f"{rows.headers[column]} is never {wanted} in {rows.name}. {suggest(str(choice), held)}"
        )
