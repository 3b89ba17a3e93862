"""A table file as a grid of text cells, whatever program saved it."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from bcipress.errors import InputError, some
from bcipress.files import read_bytes

LINE = "_line"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
"""Lines."""

Fit = Callable[[Sequence[str]], tuple[int, ...]]
"""How well some cells would do as the header. Its first number is 1 if they name every required column."""


def read_grid(path: Path, fit: Fit) -> tuple[pl.DataFrame, str]:
    """Return the cells from the header down, with each row's `LINE`, and the separator if there is one."""
    content = read_bytes(path)
    if path.suffix.lower() in WORKBOOKS:
        return _workbook(content, path, fit), ""
    text = _decoded(content, path)
    lines = list(islice(io.StringIO(text[: 2**17]), HEADER_WITHIN))
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty.")
    tried = [
        (at, mark)
        for at, line in enumerate(lines)
        for mark in [each for each in SEPARATORS if each in line] or ","
    ]
    start, separator = max(tried, key=lambda one: fit(_cells(lines[one[0]], one[1])))
    body = text[sum(map(len, lines[:start])) :]
    grid = _regular(body, separator)
    if grid is None:
        grid = _irregular(body, separator, path, start)
    return grid.with_columns(pl.col(LINE) + start), separator


def _decoded(content: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    # A table is not prose, so its punctuation counts against no encoding, and valid UTF-8 is UTF-8.
    matches = from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False
    )
    match = min(matches, key=lambda each: each.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        )
    text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _regular(body: str, separator: str) -> pl.DataFrame | None:
    """Read quickly, if each row is one line, none is wider than the header, and each quote opens its cell."""
    try:
        grid = pl.read_csv(body.encode(), separator=separator, has_header=False, infer_schema=False)
    except pl.exceptions.PolarsError:
        return None
    if '"' in body and (f'{separator} "' in body or grid.height != body.count("\n", 0, -1) + 1):
        return None
    return grid.with_row_index(LINE, 1)


def _irregular(body: str, separator: str, path: Path, above: int) -> pl.DataFrame:
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    lines = [1]
    try:
        for cells in reader:
            width = len(rows[0] if rows else cells)
            if "".join(cells[width:]).strip():
                raise InputError(
                    f"{path}:{above + lines[-1]}: this row has {len(cells)} cells, "
                    f"and the header has {width}. "
                    f"Put quotes around any cell that holds {separator!r}."
                )
            rows.append(cells[:width] + [""] * (width - len(cells)))
            lines.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(f"{path}:{above + lines[-1]}: a quote is not closed properly ({error}).") from None
    return pl.DataFrame(rows, orient="row").with_columns(pl.Series(LINE, lines[:-1], pl.UInt32))


def _workbook(content: bytes, path: Path, fit: Fit) -> pl.DataFrame:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        load = partial(book.load_sheet, header_row=None, skip_rows=0)
        sheets = {name: load(name, dtypes="string").to_polars() for name in book.sheet_names}
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path}: this workbook cannot be read: {str(error).splitlines()[0]}") from None
    best = {
        name: _best_row(sheet.head(HEADER_WITHIN).rows(), fit)
        for name, sheet in sheets.items()
        if sheet.height
    }
    if not best:
        raise InputError(f"{path}: the workbook is empty.")
    name = max(best, key=lambda name: best[name][0])
    rivals = [other for other in best if best[other][0] == best[name][0] and best[name][0][0]]
    if len(rivals) > 1:
        raise InputError(f"{path}: the sheets {some(rivals)} each hold such a table. Give each its own file.")
    cells = pl.DataFrame(list(map(_in_full, sheets[name], load(name, dtypes="float").to_polars())))
    cells = cells.select(pl.all().str.normalize("NFC").str.replace_all("\xa0", " "))
    return cells.with_row_index(LINE, 1).slice(best[name][1])


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds to nine decimals, which would tie probabilities near 0 and 1."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)


def _best_row(rows: Iterable[Sequence[str | None]], fit: Fit) -> tuple[tuple[int, ...], int]:
    fits = [fit([cell or "" for cell in row]) for row in rows]
    return max(fits), fits.index(max(fits))
