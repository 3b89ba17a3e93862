"""Each file of results as a table with one prediction or score a row, whatever its layout."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.rows import Rows, quoted
from bcipress.evaluation.imported.settings import ResultFiles
from bcipress.evaluation.imported.words import plain_metric
from bcipress.evaluation.tables.across import read_across
from bcipress.evaluation.tables.grids import is_workbook, sheets_of
from bcipress.evaluation.tables.patterns import find_files
from bcipress.evaluation.tables.table import (
    PERSON,
    Roles,
    Table,
    TwinHeaders,
    header_key,
    loose_header,
    read_table,
)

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


@dataclass(frozen=True)
class Layout:
    source: ResultFiles
    roles: Roles
    value: str
    """The role that `arm_columns` hold."""

    def read(self, data: Path) -> Rows:
        tables = [
            self._one(file.path, sheet, {**file.fields, **({"sheet": sheet} if sheet else {})})
            for file in find_files(data, self.source.files)
            for sheet in self._sheets(file.path, file.fields)
        ]
        # An arm without seeds or scores may lack those columns; nothing else may be missing from some files.
        for role in [*IDENTITY.keys() - {"seed"}, "trial"]:
            if any(role in table.headers for table in tables):
                for table in tables:
                    table.demand({role: role}, " Other files have one.")
        return Rows.of(tables, {*self.roles, *self.source.named_columns, *self.source.levels})

    @cached_property
    def _usual(self) -> Roles:
        source = self.source
        # A column that is named as `run`, because it restarts the trials, still is the fold or condition.
        named = [header for role, header in source.named_columns.items() if role != "run"]
        taken = set(map(loose_header, [*named, *source.arm_columns, *source.ignore]))
        return {
            role: [name for name in names if loose_header(name) not in taken]
            for role, names in self.roles.items()
            if role not in source.named_columns
        }

    def _sheets(self, path: Path, fields: Mapping[str, str]) -> list[str | None]:
        if not is_workbook(path):
            if self.source.sheet:
                raise InputError(f"{path}: this is not a workbook, so it has no sheets. Remove `sheet`.")
            return [None]
        if self.source.sheet:
            return list(self.source.sheet)
        names = sheets_of(path)
        found = list(self._with_results(path, names, fields)) if names[1:] else []
        if found[1:]:
            raise Question(
                f"{path}: the sheets {some(found)} each hold results. Choose one with "
                f"`sheet = {quoted(found[0])}`. Or list them, and say what a sheet is: "
                f'`sheet = {quoted(found)}` and, for example, `columns = {{ dataset = "sheet" }}`.',
                ("sheet",),
                f"one of {some(found, 20)}",
                found[0],
            )
        return [found[0] if found else None]

    def _with_results(self, path: Path, sheets: list[str], fields: Mapping[str, str]) -> Iterator[str]:
        for sheet in sheets:
            with suppress(InputError):
                headers = self._one(path, sheet, fields).headers
                if any(role in headers for role in self.roles.keys() - IDENTITY.keys()):
                    yield sheet

    def _one(self, path: Path, sheet: str | None, fields: Mapping[str, str]) -> Table:
        """`fields` are those of the file's name, which stand for columns."""
        source, spelled = self.source, {loose_header(name): name for name in fields}
        named = {role: [header] for role, header in source.named_columns.items()}
        usual = {role: names for role, names in self._usual.items() if role in IDENTITY}
        field_of = {
            role: spelled[key]
            for role, names in (usual | named).items()
            for key in map(loose_header, names[::-1])
            if key in spelled
        }
        wide = {f"{self.value} of {arm}": [arm] for arm in source.arm_columns}
        roles = {**self._usual, **named, **wide}
        if source.levels:
            labels = {role: names for role, names in roles.items() if role in (*IDENTITY, "metric")}
            others = [
                *source.ignore,
                *source.keep.keys() - source.levels,
                *source.drop.keys() - source.levels,
            ]
            table = read_across(path, source.levels, labels, others, sheet)
            table = _with_metrics_down(table)
        else:
            required = [role for role in (*named, *wide) if role not in field_of]
            try:
                table = read_table(path, roles, required, sheet)
            except TwinHeaders as error:
                two_rows = ' If the header has two rows, say what they name: `across = ["arm", "metric"]`.'
                raise InputError(f"{error}{two_rows * (self.value == 'score')}") from None
        if table.rows.is_empty():
            raise InputError(f"{table.name}: the table has no rows.")

        for role in field_of.keys() & table.headers.keys():
            cause = (
                f", but the file’s name gives one {role} for all its rows. Write * for that field of `files`."
            )
            table.refuse(role, table.rows[role] != table.rows[role][0], cause)
        for field in (field for field in fields if field not in field_of.values()):
            key = header_key(field)
            field_of[f"{key}_field" if key in {*roles, *table.headers} else key] = field
        rows = table.rows.with_columns(**{name: pl.lit(fields[field]) for name, field in field_of.items()})
        table = replace(table, rows=rows, headers={**table.headers, **field_of})
        across = ' If each person has a column, set `across = "person"`.' * (self.value == "score")
        table.demand({"person": "person"}, f"{HINT} Or put {{{{person}}}} into `files`.{across}")
        return self._stacked(table, wide) if wide else table

    def _stacked(self, table: Table, wide: Roles) -> Table:
        each = (
            table.rows.with_columns(pl.col(role).alias(self.value), arm=pl.lit(arm)).drop(*wide)
            for role, [arm] in wide.items()
        )
        headers = {**table.headers, "arm": "arm", self.value: "a cell"}
        return replace(
            table, rows=pl.concat(each), lines=pl.concat([table.lines] * len(wide)), headers=headers
        )


def _with_metrics_down(table: Table) -> Table:
    """One decoder's table may have a row for each metric, where others have a row for each arm."""
    if "metric" in table.headers or "arm" not in table.headers:
        return table
    if not all(plain_metric(name or "") for name in table.rows["arm"].unique()):
        return table
    headers = {"metric" if role == "arm" else role: header for role, header in table.headers.items()}
    return replace(table, rows=table.rows.rename({"arm": "metric"}), headers=headers)
