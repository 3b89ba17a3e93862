"""A table file as a grid of text cells, whatever program saved it."""

import csv
import io
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from bcipress.errors import InputError, some, suggest
from bcipress.files import read_bytes

if TYPE_CHECKING:
    from fastexcel import ExcelReader

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
"""Lines."""

Fit = Callable[[Sequence[str]], tuple[int, ...]]
"""How well some cells would do as the header. Its first number is 1 if they name every required column."""


@dataclass(frozen=True)
class Grid:
    cells: pl.DataFrame
    """Text without surrounding spaces. An empty cell is null."""
    lines: pl.Series
    """Each row's line in the file."""
    separator: str = ""


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOKS


def sheets_of(path: Path) -> list[str]:
    with _as_workbook(path) as book:
        return book.sheet_names


def read_grid(path: Path, fit: Fit, sheet: str | None = None) -> Grid:
    """Return the cells from the header down. A workbook's sheet is by default the one that fits best."""
    grid = _workbook(path, fit, sheet) if is_workbook(path) else _text(path, fit)
    return replace(grid, cells=grid.cells.select(pl.all().str.strip_chars().replace("", None)))


def _numbered(cells: pl.DataFrame, above: int, separator: str = "") -> Grid:
    return Grid(cells, pl.int_range(cells.height, dtype=pl.UInt32, eager=True) + above + 1, separator)


def _text(path: Path, fit: Fit) -> Grid:
    text = _decoded(read_bytes(path), path)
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
    cells = _regular(body, separator)
    return _irregular(body, separator, path, start) if cells is None else _numbered(cells, start, separator)


def encoding_of(content: bytes, path: Path) -> str:
    """Return a codec that reads the text, without its byte-order mark."""
    from charset_normalizer import from_bytes

    # A table is not prose, so its punctuation counts against no encoding, and valid UTF-8 is UTF-8.
    matches = from_bytes(
        content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10, preemptive_behaviour=False
    )
    match = min(matches, key=lambda each: each.encoding == "cp1252", default=None)
    if match is None or "\0" in str(match):
        raise InputError(
            f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8."
        )
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _decoded(content: bytes, path: Path) -> str:
    text = unicodedata.normalize("NFC", content.decode(encoding_of(content, path))).replace("\xa0", " ")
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
    return grid


def _irregular(body: str, separator: str, path: Path, above: int) -> Grid:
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
    return Grid(pl.DataFrame(rows, orient="row"), pl.Series(lines[:-1], dtype=pl.UInt32) + above, separator)


@contextmanager
def _as_workbook(path: Path) -> Iterator["ExcelReader"]:
    import fastexcel

    try:
        yield fastexcel.read_excel(read_bytes(path))
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path}: this workbook cannot be read: {str(error).splitlines()[0]}") from None


def _workbook(path: Path, fit: Fit, chosen: str | None) -> Grid:
    with _as_workbook(path) as book:
        if chosen and chosen not in book.sheet_names:
            raise InputError(f"{path}: there is no sheet {chosen!r}. {suggest(chosen, book.sheet_names)}")
        load = partial(book.load_sheet, header_row=None, skip_rows=0)
        names = [chosen] if chosen else book.sheet_names
        sheets = {name: load(name, dtypes="string").to_polars() for name in names}
    best = {
        name: _best_row(sheet.head(HEADER_WITHIN).rows(), fit)
        for name, sheet in sheets.items()
        if sheet.height
    }
    if not best:
        raise InputError(f"{path}: {f'the sheet {chosen!r}' if chosen else 'the workbook'} is empty.")
    name = max(best, key=lambda name: best[name][0])
    rivals = [other for other in best if best[other][0] == best[name][0] and best[name][0][0]]
    if len(rivals) > 1:
        raise InputError(f"{path}: the sheets {some(rivals)} each hold such a table. Give each its own file.")
    cells = pl.DataFrame(list(map(_in_full, sheets[name], load(name, dtypes="float").to_polars())))
    cells = cells.select(pl.all().str.normalize("NFC").str.replace_all("\xa0", " "))
    return _numbered(cells.slice(best[name][1]), best[name][1])


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds to nine decimals, which would tie probabilities near 0 and 1."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)


def _best_row(rows: Iterable[Sequence[str | None]], fit: Fit) -> tuple[tuple[int, ...], int]:
    fits = [fit([cell or "" for cell in row]) for row in rows]
    return max(fits), fits.index(max(fits))
