"""Tables as papers print them, whose header rows name people, arms or metrics."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.tables.grids import Grid, read_grid
from bcipress.evaluation.tables.table import NO_NUMBER, Roles, Table, header_key, loose_header, role_places

_NUMBER = r"[-+−]?[0-9]*[.,]?[0-9]+"
_WITH_SPREAD = (
    rf"^({_NUMBER}) *(%?)\** *(?:(?:±|\+/?[-−]) *{_NUMBER} *(%?)|\( *±? *{_NUMBER} *%? *\))?[*†‡]*$"
)


def holds_numbers(column: pl.Series) -> bool:
    """Whether most cells that are filled are numbers, with or without a spread."""
    cells = column.replace(list(NO_NUMBER), None).drop_nulls()
    is_number = cells.str.contains(_WITH_SPREAD) | cells.cast(pl.Float64, strict=False).is_not_null()
    return 2 * is_number.sum() > len(cells)


def has_spreads(column: pl.Series) -> bool:
    return (column.str.contains(_WITH_SPREAD) & column.str.contains(r".[±(+]")).any()


def without_spreads(table: Table, columns: Collection[str]) -> Table:
    """Read `57.5 ± 3.1`, `57.5 (3.1)` and `57.5*` as 57.5."""
    present = pl.col([name for name in columns if name in table.headers])
    bare = present.str.replace(_WITH_SPREAD, "${1}${2}${3}").str.replace("%%$", "%")
    return replace(table, rows=table.rows.with_columns(bare))


def printed_grid(path: Path, sheet: str | None) -> Grid:
    """Return the rows from the first that has more than a title."""
    # Split at commas, a line with semicolons and decimal commas may have more cells than its header.
    grid = read_grid(path, lambda cells: (not re.search("[;\t|]", "".join(cells)), len(cells)), sheet)
    filled = (at for at, row in enumerate(grid.cells.iter_rows()) if any(row[1:]))
    start = next(filled, grid.cells.height)
    return replace(grid, cells=grid.cells[start:], lines=grid.lines[start:])


def _describes(column: pl.Series, header: str) -> bool:
    """A column such as S7 that says "failed" throughout is still someone's, and must not vanish."""
    words = column.replace(list(NO_NUMBER), None).drop_nulls()
    return bool(len(words)) and not (
        words.str.contains(_WITH_SPREAD).any() or holds_numbers(words) or re.search("[0-9]", header)
    )


def read_across(
    path: Path, levels: Sequence[str], roles: Roles, others: Collection[str], sheet: str | None = None
) -> Table:
    """Return a row for each number, under `score`. Each header row gives it one of the columns `levels`.

    Columns that have a role, are among the headers `others`, or hold text, describe their row.
    """
    grid = printed_grid(path, sheet)
    rows, where = grid.cells.rows(), f"{path}[{sheet}]" if sheet else path
    # pandas writes the name of the first column on a line of its own, below the header rows.
    starts = (
        at for at in range(len(levels), len(rows)) if re.search("[0-9]", "".join(filter(None, rows[at])))
    )
    if (start := next(starts, None)) is None:
        raise InputError(f"{where}: no row of numbers follows the header.")
    is_row = [at >= start and any(row) and row not in rows[:start] for at, row in enumerate(rows)]
    body, lines = grid.cells.filter(is_row), grid.lines.filter(is_row)
    stacked = [[cell for cell in column if cell] for column in zip(*rows[:start], strict=True)]
    header = [cells[-1] if cells else "" for cells in stacked]

    places = role_places(header, {role: names for role, names in roles.items() if role not in levels})
    down = "arm" if "person" in levels else "person"
    named = set(map(loose_header, others))
    values: list[int] = []
    for at, column in enumerate(body):
        is_other = not named.isdisjoint(map(loose_header, stacked[at]))
        if at in places.values() or (column.is_null().all() and not header[at]):
            continue
        # People may be numbered, and a first column without a header numbers the rows.
        is_numbering = at == 0 and holds_numbers(column) and not column.str.contains("[.,±]").any()
        is_wanted = down not in {*places, *levels}
        if is_numbering:
            is_label = not header[0] or (down == "person" and is_wanted)
        else:
            is_label = _describes(column, header[at]) or (at == 0 and not holds_numbers(column))
        if is_label and not is_other and is_wanted and (down == "person" or not is_numbering):
            places[down] = at
        elif not (is_label or is_other):
            values.append(at)
        elif key := header_key(header[at]):
            places[f"{key}_column" if key in {*roles, *levels, "score", *places} else key] = at
    if not values:
        raise InputError(f"{where}:{grid.lines[0]}: no column holds scores.")

    labels = [body[:, at].alias(name) for name, at in places.items()]
    described = [at for role, at in places.items() if role in roles or role == down]
    parts = []
    for at in values:
        names = {}
        for depth, level in enumerate(levels):
            # A merged cell has its text in its first column.
            reach = (
                [at]
                if level == levels[-1]
                else range(at, max((each for each in described if each < at), default=-1), -1)
            )
            name = next(filter(None, (rows[depth][each] for each in reach)), None)
            if name is None or (level in ("arm", "metric") and re.fullmatch(_WITH_SPREAD, name)):
                raise InputError(
                    f"{where}:{grid.lines[depth]}: this row should name the {level} of column {at + 1}, and "
                    f"it holds {name or 'nothing'}. `across` lists what each header row holds, from the top."
                )
            names[level] = pl.lit(name)
        parts.append(pl.DataFrame([*labels, body[:, at].alias("score")]).with_columns(**names))
    headers = {name: header[at] or name for name, at in places.items()} | {each: each for each in levels}
    long = pl.concat(parts), pl.concat([lines] * len(parts))
    return Table(path, *long, headers | {"score": "a cell"}, grid.lines[0], grid.separator, sheet)
