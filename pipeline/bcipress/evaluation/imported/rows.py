"""Files of predictions or scores, read as one table that remembers where each row came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.imported.settings import ResultFiles
from bcipress.evaluation.tables.patterns import Found, find_files
from bcipress.evaluation.tables.table import PERSON, Roles, Table, read_table
from bcipress.files import sha256_of

FILE, ROW, LINE = "_file", "_row", "_line"
IDENTITY: Roles = {
    "person": PERSON,
    "arm": ("arm", "pipeline", "model", "model_name", "decoder", "method", "classifier", "algorithm"),
    "condition": ("condition",),
    "seed": ("seed", "random_state"),
    "session": ("session", "session_id"),
    "run": ("run",),
    "fold": ("fold",),
    "dataset": ("dataset",),
}
HINT = ' Name it with `columns = {{ {role} = "…" }}`.'
_SUMMARIES = {"mean", "average", "avg", "median", "total", "overall", "all", "std", "stdev", "summary"}
_KEPT_APART = {
    "cross-person": ["person"],
    "cross-session": ["person", "session"],
    "cross-run": ["person", "session", "run"],
}


@dataclass(frozen=True)
class Rows:
    tables: list[Table]
    frame: pl.DataFrame
    """Text, with `FILE`, `LINE`, and `ROW`: a row's place among those of all `tables`."""

    @classmethod
    def read(
        cls, source: ResultFiles, data: Path, roles: Roles, columns: Mapping[str, str], value: str
    ) -> Self:
        """Read every file. `value` is the role that `arm_columns` hold."""
        named = {role: [header] for role, header in columns.items()}
        # A column that is named as `run`, because it restarts the trials, still is the fold or condition.
        taken = {header.casefold() for role, header in columns.items() if role != "run"}
        taken |= {header.casefold() for header in source.arm_columns}
        usual = {role: [name for name in names if name not in taken] for role, names in roles.items()}
        wide = {f"{value} of {arm}": [arm] for arm in source.arm_columns}
        tables = [
            _one_file(file, usual | named | wide, [*named, *wide], value)
            for file in find_files(data, source.files)
        ]
        # An arm without seeds or scores may lack those columns; nothing else may be missing from some files.
        for role in [*IDENTITY.keys() - {"seed"}, "trial"]:
            if any(role in table.headers for table in tables):
                for table in tables:
                    table.demand({role: role}, " Other files have one.")
        parts = (
            table.rows.with_columns(pl.lit(number).alias(FILE), table.lines.alias(LINE))
            for number, table in enumerate(tables)
        )
        rows = cls(tables, pl.concat(parts, how="diagonal", rechunk=True).with_row_index(ROW))
        rows = rows.with_plain("person", "seed", "session", "run", "fold")
        rows._refuse_summaries()
        rows._refuse_leaks(source)
        return rows

    @property
    def name(self) -> str:
        more = len(self.tables) - 1
        return f"{self.tables[0].path}" + (f" and {more} more" if more else "")

    @property
    def hashes(self) -> list[str]:
        return sorted({sha256_of(table.path) for table in self.tables})

    def present(self, *columns: str) -> list[str]:
        return [name for name in columns if name in self.frame.columns]

    def at(self, row: int) -> str:
        return f"{self.tables[self.frame[FILE][row]].path}:{self.frame[LINE][row]}"

    def named(self, row: int, *columns: str) -> str:
        return ", ".join(
            f"{name} {cell!r}" for name in self.present(*columns) if (cell := self.frame[name][row])
        )

    def where(self, kept: pl.Series | pl.Expr) -> Self:
        return replace(self, frame=self.frame.filter(kept))

    def with_columns(self, *columns: pl.Series | pl.Expr) -> Self:
        return replace(self, frame=self.frame.with_columns(columns))

    def with_plain(self, *columns: str) -> Self:
        """Make 1 and 1.0 one value."""
        frame = self.frame
        for name in self.present(*columns):
            odd = {
                value: plain
                for value in frame[name].unique().drop_nulls()
                if (plain := plain_label(value)) != value
            }
            frame = frame.with_columns(pl.col(name).replace(odd)) if odd else frame
        return replace(self, frame=frame)

    def numbers(self, column: str) -> pl.Series:
        parts = [
            table.numbers(column)
            if column in table.headers
            else pl.repeat(None, table.rows.height, dtype=pl.Float64, eager=True)
            for table in self.tables
        ]
        return pl.concat(parts).gather(self.frame[ROW]).alias(column)

    def refuse(self, column: str, wrong: pl.Series, cause: str) -> None:
        """Stop in the first file that has a wrong row."""
        if wrong.any():
            rows = self.frame.filter(wrong)
            number = rows[FILE][0]
            table, before = self.tables[number], sum(table.rows.height for table in self.tables[:number])
            table.demand({column: column})
            places = pl.int_range(before, before + table.rows.height, dtype=pl.UInt32, eager=True)
            table.refuse(column, places.is_in(rows[ROW].implode()), cause)

    def first_alike(self, *keys: str) -> pl.Series:
        """Return, for each row, the first with the same keys."""
        return self.frame.with_row_index("_at").select(pl.first("_at").over(self.present(*keys))).to_series()

    def refuse_repeats(self, *keys: str) -> None:
        frame, first = self.frame, self.first_alike(*keys)
        if (again := (first != pl.int_range(frame.height, eager=True)).arg_true()).is_empty():
            return
        row, earlier = again[0], first[again[0]]
        differing = [
            name for name in frame.columns if name[0] != "_" and frame[name][row] != frame[name][earlier]
        ]
        fix = (
            f"They differ in {some(differing)}. If one of these tells them apart, say what it is, such as "
            '`columns = { condition = "…" }`; or else keep one row.'
            if differing
            else "Keep one of them."
        )
        count = f" {again.len():,} rows repeat an earlier one." if again.len() > 1 else ""
        raise InputError(
            f"{self.at(row)}: {self.named(row, *keys)} is already at {self.at(earlier)}. {fix}{count}"
        )

    def _refuse_summaries(self) -> None:
        summaries = [
            name for name in self.frame["person"].unique() if name.casefold().strip(".:") in _SUMMARIES
        ]
        if summaries:
            cause = ", which looks like a summary and would be counted as one more person. Delete the row."
            self.refuse("person", self.frame["person"].is_in(summaries), cause)

    def _refuse_leaks(self, source: ResultFiles) -> None:
        apart = _KEPT_APART.get(str(source.design), [])
        if not apart or len(self.present("fold", apart[-1])) < 2:
            return
        unit = self.present("dataset", "arm", "condition", "seed", *apart)
        other = self.frame.select(pl.col("fold").first().over(unit)).to_series()
        if (split := (other != self.frame["fold"]).arg_true()).len():
            row = split[0]
            raise InputError(
                f"{self.at(row)}: leakage: {self.named(row, *apart)} is in fold {other[row]} and in fold "
                f"{self.frame['fold'][row]}, so each fold’s model may have been "
                "trained on the other’s trials. "
                f"That is not a {source.design} design. Mend the folds, or declare the design that was run."
            )


def _one_file(file: Found, roles: Roles, required: Sequence[str], value: str) -> Table:
    role_of = {name: role for role, names in IDENTITY.items() for name in names}
    in_name = {role_of[field]: text for field, text in file.fields.items() if field in role_of}
    table = read_table(file.path, roles, required)
    if table.rows.is_empty():
        raise InputError(f"{table.path}: the table has no rows.")
    for role in in_name.keys() & table.headers.keys():
        cause = f", but the file’s name gives one {role} for all its rows. Write * for that field of `files`."
        table.refuse(role, table.rows[role] != table.rows[role][0], cause)
    rows = table.rows.with_columns(**{role: pl.lit(text) for role, text in in_name.items()})
    headers = {**table.headers, **{role: role for role in in_name}}
    if wide := [role for role in roles if role.startswith(f"{value} of ")]:
        each = (
            rows.with_columns(pl.col(role).alias(value), arm=pl.lit(roles[role][0])).drop(wide)
            for role in wide
        )
        rows, headers = pl.concat(each), {**headers, "arm": "arm", value: f"one arm’s {value}"}
    table = replace(table, rows=rows, headers=headers, lines=pl.concat([table.lines] * (len(wide) or 1)))
    table.demand({"person": "person"}, HINT + " Or put {{person}} into `files`.")
    table.require(*(role for role in [*IDENTITY, "trial"] if role in headers and role != "seed"))
    return table
