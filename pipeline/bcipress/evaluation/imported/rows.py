"""Files of predictions or scores, as one table that remembers where each row came from."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import plain_labels
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.tables.table import Table, loose_header
from bcipress.files import sha256_of

ENTRY = ("arm", "condition")
"""The columns that a `Key` stands for."""
PARTS = ("session", "run", "fold")


def quoted(value: str | list[str]) -> str:
    """As it is typed in a study file."""
    return json.dumps(value, ensure_ascii=False)


def keep_line(column: str, value: str = "…") -> str:
    key = column if re.fullmatch("[A-Za-z0-9_-]+", column) else quoted(column)
    return f"`keep = {{ {key} = {quoted(value)} }}`"


@dataclass(frozen=True)
class Rows:
    tables: list[Table]
    """As they were written, less the rows that were left out."""
    frame: pl.DataFrame
    """Their rows end to end, as text."""
    roles: Collection[str]
    """The columns whose meaning is known."""
    keys: pl.Series
    """Each row's `arm` or `arm@condition`, once `Naming` has given those their ids."""

    @classmethod
    def of(cls, tables: list[Table], roles: Collection[str]) -> Self:
        frame = pl.concat((table.rows for table in tables), how="diagonal", rechunk=True)
        return cls(tables, frame, roles, pl.repeat("", frame.height, eager=True))

    @property
    def name(self) -> str:
        more = len(self.tables) - 1
        return self.tables[0].name + (f" and {more} more" if more else "")

    @property
    def hashes(self) -> list[str]:
        return sorted({sha256_of(table.path) for table in self.tables})

    @property
    def headers(self) -> dict[str, str]:
        """Each column's header, as the first file that has it writes it."""
        written = {name: header for table in self.tables[::-1] for name, header in table.headers.items()}
        return {name: written.get(name, name) for name in self.frame.columns}

    @property
    def extras(self) -> list[str]:
        return [name for name in self.frame.columns if name not in self.roles]

    def present(self, *columns: str) -> list[str]:
        return [name for name in columns if name in self.frame.columns]

    def called(self, *names: str) -> list[str]:
        """Return the columns that a study means by these names: their headers, or else their roles."""
        known = {loose_header(name): name for name in self.frame.columns}
        known |= {loose_header(header): name for name, header in self.headers.items()}
        return [known[key] for key in map(loose_header, names) if key in known]

    def at(self, row: int) -> str:
        for table in self.tables:
            if row < table.rows.height:
                break
            row -= table.rows.height
        return table.at(row)

    def named(self, row: int, *columns: str) -> str:
        return ", ".join(
            f"{name} {cell!r}" for name in self.present(*columns) if (cell := self.frame[name][row])
        )

    def where(self, kept: pl.Series) -> Self:
        if kept.all(ignore_nulls=False):
            return self
        tables = [table.where(own) for table, own in self._by_table(kept)]
        return replace(self, tables=tables, frame=self.frame.filter(kept), keys=self.keys.filter(kept))

    def with_columns(self, *columns: pl.Series | pl.Expr) -> Self:
        return replace(self, frame=self.frame.with_columns(columns))

    def with_plain(self, *columns: str) -> Self:
        """Make 1 and 1.0 one value."""
        return self.with_columns(*(plain_labels(self.frame[name]) for name in self.present(*columns)))

    def numbers(self, column: str) -> pl.Series:
        parts = [
            table.numbers(column)
            if column in table.headers
            else pl.repeat(None, table.rows.height, dtype=pl.Float64, eager=True)
            for table in self.tables
        ]
        return pl.concat(parts).alias(column)

    def determine(self, columns: list[str], other: str) -> bool:
        """Whether rows that agree in `columns` also agree in `other`."""
        # The first rows mostly show that they do not.
        frames = self.frame.head(10_000), self.frame
        return all(each.n_unique([*columns, other]) == each.n_unique(columns) for each in frames)

    def refuse(self, column: str, wrong: pl.Series, cause: str) -> None:
        """Stop in the first file that has a wrong row."""
        for table, own in self._by_table(wrong) if wrong.any() else ():
            if own.any():
                table.demand({column: column})
                table.refuse(column, own, cause)

    def first_alike(self, *keys: str) -> pl.Series:
        """Return, for each row, the first with the same keys."""
        present = self.present(*keys)
        return self.frame[present].with_row_index("Row").select(pl.first("Row").over(present)).to_series()

    def refuse_repeats(self, *keys: str, may_average: bool = False) -> None:
        first = self.first_alike(*keys)
        if (again := (first != pl.int_range(self.frame.height, eager=True)).arg_true()).is_empty():
            return
        row = again[0]
        problem = f"{self.at(row)}: {self.named(row, *keys)} is already at {self.at(first[row])}."
        count = f" {again.len():,} rows repeat an earlier one." if again.len() > 1 else ""
        if not (telling := self._telling_apart(self.present(*keys))):
            raise InputError(f"{problem} Keep one of them.{count}")
        names = [self.headers[name] for name in telling]
        problem += (
            f"{count} They differ in {some(names)}. Say what that is, such as "
            f"`columns = {{ condition = {quoted(names[0])} }}`, or choose rows with "
            f"{keep_line(telling[0])}."
        )
        if not may_average:
            raise InputError(problem)
        wanted = f"rows repeat, and differ in {some(names)}. List here those whose rows are to be averaged"
        raise Question(
            f"{problem} To average them, set `ignore = {quoted(names)}`.", ("ignore",), wanted, names
        )

    def _telling_apart(self, keys: list[str]) -> list[str]:
        """Return the columns with the fewest values that tell repeated rows apart."""
        found: list[str] = []
        others = (name for name in self.extras if name not in keys)
        for name in sorted(others, key=lambda name: self.frame[name].n_unique()):
            if not self.determine([*keys, *found], name):
                found.append(name)
        return found

    def _by_table(self, column: pl.Series) -> Iterator[tuple[Table, pl.Series]]:
        start = 0
        for table in self.tables:
            yield table, column.slice(start, table.rows.height)
            start += table.rows.height
