"""The one reader of tables: CSV, TSV or a workbook, with every cell as text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Self

import polars as pl

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.tables.grids import read_grid

Roles = Mapping[str, Sequence[str]]
"""For each column that a reader knows, the headers that it may have, best first."""

PERSON = ("person", "subject", "participant", "participant_id", "subject_id", "person_id", "subj", "sub")
NOT_AVAILABLE = ("n/a", "N/A", "#N/A", "nan", "NaN", "NAN")
"""Not `NA`, which may be someone's initials."""
NO_NUMBER = (*NOT_AVAILABLE, "NA", "na", "None", "null", "NULL", "-", "–", "—")
_LETTER = re.compile(r"[^\W\d_]")
_WITH_COMMA = r"^[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?$"
_GROUPED = r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


class TwinHeaders(InputError):
    """The header may be one of two rows."""


def header_key(header: str) -> str:
    """Spell a header one way: `Trial Type` is `trial_type`."""
    return re.sub(r"[\s_]+", "_", header.strip("#\ufeff \t\n")).lower()


@lru_cache(maxsize=4096)
def loose_header(header: str) -> str:
    """Headers that are alike in this spelling name the same column."""
    return re.sub("[_.-]", "", header_key(header))


@dataclass(frozen=True)
class Table:
    path: Path
    rows: pl.DataFrame
    """Each column under its role or else its `header_key`. An empty cell is null."""
    lines: pl.Series
    """Each row's line in the file."""
    headers: Mapping[str, str]
    """Each column's header as it was written."""
    header_line: int
    separator: str
    sheet: str | None = None
    """Where one was chosen."""

    @property
    def name(self) -> str:
        return f"{self.path}[{self.sheet}]" if self.sheet else str(self.path)

    def where(self, kept: pl.Series) -> Self:
        return replace(self, rows=self.rows.filter(kept), lines=self.lines.filter(kept))

    def demand(self, wanted: Mapping[str, str], hint: str = "") -> None:
        """Stop unless there is a column for each role, which a message calls by the name given for it."""
        raise_any(
            f"{self.name}:{self.header_line}: there is no column {name!r} among "
            f"{some(self.headers.values(), 12)}.{hint.format(role=role)}"
            for role, name in wanted.items()
            if role not in self.headers
        )

    def at(self, row: int) -> str:
        return f"{self.name}:{self.lines[row]}"

    def refuse(self, column: str, wrong: pl.Series, cause: str) -> None:
        """Stop at the first wrong cell, and count the others."""
        if (places := wrong.arg_true()).len():
            cell, more = self.rows[column][places[0]], places.len() - 1
            what = f"{self.headers[column]} " + ("is empty" if cell is None else f"is {cell!r}")
            others = f" The same holds for {more:,} more {'row' if more == 1 else 'rows'}." if more else ""
            raise InputError(f"{self.at(places[0])}: {what}{cause}{others}")

    def require(self, *columns: str) -> None:
        for column in (name for name in columns if self.rows[name].has_nulls()):
            self.refuse(column, self.rows[column].is_null(), ". Fill it in, or delete the row.")

    def numbers(self, column: str) -> pl.Series:
        """Return a column as finite numbers, null where a cell is empty or says that there is none."""
        text = self.rows[column]
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count():
            text = text.replace(list(NO_NUMBER), None).str.replace("−", "-", literal=True)
            bare = self._with_points(column, text.str.strip_suffix("%").str.strip_chars_end())
            values = bare.cast(pl.Float64, strict=False) / (1 + 99 * text.str.ends_with("%").cast(pl.Float64))
            self.refuse(
                column, values.is_null() & text.is_not_null(), ", which is not a plain number like 1234.5."
            )
        elif self.separator == ";" and self._has_decimal_commas():
            self._refuse_grouped(column, text, text.str.contains(".", literal=True))
        self.refuse(column, values.is_infinite(), ", which is not finite.")
        return values.fill_nan(None)

    def as_text(self) -> pl.DataFrame:
        """Return the columns with `n/a` as null and with decimal points, whatever the file's locale."""
        columns = []
        for column in self.rows:
            text = column.replace(list(NOT_AVAILABLE), None).str.replace("^−([0-9.,]+)$", "-$1")
            commas = text.str.contains(_WITH_COMMA)
            if commas.any() and (commas | text.str.contains(r"^([-+]?[0-9]+|NA)$")).all():
                text = self._with_points(column.name, text)
            columns.append(text)
        return pl.DataFrame(columns)

    def _with_points(self, column: str, text: pl.Series) -> pl.Series:
        commas = text.str.contains(_WITH_COMMA)
        if commas.any():
            if text.str.contains(r"^[-+]?[0-9]*\.[0-9]").any():
                self.refuse(column, commas, ", but other rows have a decimal point. Use one decimal mark.")
            if self.separator != ";":
                self._refuse_grouped(column, text, commas)
        return text.str.replace(",", ".", literal=True)

    def _refuse_grouped(self, column: str, text: pl.Series, marked: pl.Series) -> None:
        if text.filter(marked).str.contains(_GROUPED).all():
            cause = ", whose mark may be decimal or may group thousands. Save plain numbers, like 1234.5."
            self.refuse(column, marked, cause)

    def _has_decimal_commas(self) -> bool:
        return any(column.str.contains(_WITH_COMMA).any() for column in self.rows.head(1000))


def role_places(cells: Sequence[str], roles: Roles) -> dict[str, int]:
    """Return where each role's best header stands among the cells."""
    keys = [loose_header(cell) for cell in cells]
    found = {
        role: [keys.index(key) for key in map(loose_header, names) if key in keys]
        for role, names in roles.items()
    }
    return {role: places[0] for role, places in found.items() if places}


def read_table(path: Path, roles: Roles, required: Sequence[str] = (), sheet: str | None = None) -> Table:
    """Read a table. Its header is the line, and its separator the one, that best yields `roles`."""
    known = {loose_header(header) for headers in roles.values() for header in headers}

    def fit(cells: Sequence[str]) -> tuple[int, ...]:
        found = {} if known.isdisjoint(map(loose_header, cells)) else role_places(cells, roles)
        words = len(list(filter(_LETTER.search, cells)))
        return all(role in found for role in required), len(found), words

    grid = read_grid(path, fit, sheet)
    cells, lines = grid.cells, grid.lines
    header = [cell or "" for cell in cells.row(0)]
    places = role_places(header, roles)

    # Files that were joined end to end repeat their header.
    repeated = pl.all_horizontal(pl.nth(at).eq_missing(cell) for at, cell in enumerate(cells.row(0)))
    is_row = cells.select(~(repeated | pl.all_horizontal(pl.all().is_null()))).to_series()
    cells = cells.slice(1) if is_row.sum() == cells.height - 1 else cells.filter(is_row)

    first: dict[str, int] = {}
    for at, cell in enumerate(header):
        key = header_key(cell)
        if key and first.setdefault(key, at) != at and not cells[:, first[key]].equals(cells[:, at]):
            twins = some(repr(header[place]) for place in (first[key], at))
            raise TwinHeaders(
                f"{path}:{lines[0]}: two columns have one name ({twins}). Rename or delete one."
            )
    for key, at in first.items():
        if at not in places.values():
            # Polars would take such a name for a pattern of names.
            is_pattern = re.fullmatch(r"\*|\^.*\$", key)
            places[f"{key}_column" if key in roles or is_pattern else key] = at
    rows = pl.DataFrame([cells[:, at].alias(name) for name, at in places.items()])
    headers = {name: header[at] for name, at in places.items()}
    table = Table(path, rows, lines.filter(is_row), headers, lines[0], grid.separator, sheet)
    table.demand({role: roles[role][0] for role in required})
    return table
