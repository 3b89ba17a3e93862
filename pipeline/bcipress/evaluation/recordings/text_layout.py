"""How a table of signals is laid out as text, and its cells a block of rows at a time."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.tables.grids import SEPARATORS, encoding_of
from bcipress.evaluation.tables.table import NOT_AVAILABLE

_BLOCK = 2**24
_HEAD_LINES = 200
_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_RATE = re.compile(
    r"(?i)\b(?:(eeg|exg)[ _]?)?(?:sampl(?:e|ing)[ _]?(?:rate|freq\w*)|sampling|srate|sfreq|fs)"
    r"(?: ?[(\[](k?)hz[)\]])?[ :=,;|\t]+(?:eeg_)?([0-9]+(?:[.,][0-9]+)?) *([,;|\t]?khz|[mµ]?s\b|bit)?"
)
_UNIT = re.compile(r"[(\[]?([mnuµμ]?V|m?s|sec)[)\]]?")
MISSING = ["", "NA", *NOT_AVAILABLE]


@dataclass(frozen=True)
class Layout:
    path: Path
    encoding: str
    separator: str
    skipped: int
    """The lines above the first row of samples."""
    names: list[str]
    """Empty where the file has no header."""
    hz: float | None
    """The rate that its opening lines state."""
    head: list[list[str]]
    """The cells of its first rows."""

    @property
    def width(self) -> int:
        return len(self.names) or len(self.head[0])

    @cached_property
    def numbers(self) -> Floats:
        """The first rows, as (columns, rows). NaN is no number."""
        with suppress(ValueError):
            return np.array(self.head, dtype=float).reshape(len(self.head), self.width).T
        rows = ([*row, *[""] * (self.width - len(row))][: self.width] for row in self.head)
        return np.array([list(map(as_number, row)) for row in rows]).T

    def is_words(self, place: int) -> bool:
        """A column that is empty at first may yet hold numbers."""
        others = [self.head[at][place : place + 1] for at in np.flatnonzero(np.isnan(self.numbers[place]))]
        words = sum(cell not in MISSING for cells in others for cell in cells)
        return words > len(self.head) - len(others)

    def blocks(self, numeric: Sequence[int], text: Sequence[int]) -> Iterator[pl.DataFrame]:
        """Yield these columns, each under its place. An empty cell is null."""
        kinds = {str(place): pl.Float64 if place in numeric else pl.String for place in range(self.width)}
        chosen, line = sorted({*numeric, *text}), self.skipped + 1
        commas = "," in "".join([row[place] for row in self.head for place in numeric if place < len(row)])
        with self.path.open(encoding=self.encoding) as file:
            list(islice(file, self.skipped))
            while block := file.read(_BLOCK) + file.readline():
                content = block.encode()
                # NumPy counts several times as fast as `str.count`.
                ends, separators = (
                    np.count_nonzero(np.frombuffer(content, np.uint8) == ord(mark))
                    for mark in ("\n", self.separator)
                )
                rows = int(ends) + (not block.endswith("\n"))
                try:
                    if '"' in block or separators != rows * (self.width - 1):
                        raise pl.exceptions.ComputeError
                    yield pl.read_csv(
                        content,
                        has_header=False,
                        separator=self.separator,
                        schema=kinds,
                        columns=chosen,
                        decimal_comma=commas,
                    )
                except pl.exceptions.PolarsError:
                    yield self._row_by_row(block, line, numeric, chosen)
                line += rows

    def _row_by_row(self, block: str, first: int, numeric: Sequence[int], chosen: list[int]) -> pl.DataFrame:
        """Read a block that has quotes, blank lines or a fault, and name the line of any fault."""
        rows, lines, needed = [], [], max(numeric, default=-1) + 1
        for line, cells in enumerate(_cells(io.StringIO(block), self.separator), first):
            # A whole row of empty cells is a lost sample, and keeps its place.
            if not any(cells) and len(cells) < max(2, needed):
                continue
            if len(cells) < needed or any(cells[self.width :]):
                last = line == first + block.count("\n")
                fix = "The recorder may have been stopped while it wrote this row: delete it."
                raise InputError(
                    f"line {line} has {len(cells)} cells, and its header has {self.width}. "
                    + (fix if last else "Fix that line, or export the recording again.")
                )
            rows.append([cells[place] if place < len(cells) else "" for place in chosen])
            lines.append(line)
        table = pl.DataFrame(rows, {str(place): pl.String for place in chosen}, orient="row")
        table = table.select(pl.all().replace(MISSING, None))
        for place in numeric:
            written = table[str(place)]
            plain = written.str.replace("−", "-", literal=True)
            if not written.str.contains(".", literal=True).any():
                plain = plain.str.replace(",", ".", literal=True)
            values = plain.cast(pl.Float64, strict=False)
            if (wrong := (values.is_null() & written.is_not_null()).arg_true()).len():
                name = self.names[place] if self.names else f"column {place + 1}"
                raise InputError(
                    f"on line {lines[wrong[0]]}, {name} is {written[wrong[0]]!r}, "
                    "which is not a plain number like 1234.5."
                )
            table = table.with_columns(values)
        return table


def layout_of(path: Path) -> Layout:
    """The samples begin at the first line that, like those after it, is mostly numbers."""
    with path.open("rb") as file:
        encoding = encoding_of(_whole_lines(file.read(2**17)), path)
    with path.open(encoding=encoding) as text:
        lines = [line.rstrip("\n") for line in islice(text, _HEAD_LINES)]
    last = [line for line in lines if line.strip()][-12:-1] or lines
    marks = sorted(SEPARATORS, key=",".__eq__)
    found = (mark for mark in (*marks, " ") if 2 * sum(mark in line.strip(" ") for line in last) > len(last))
    separator = next(found, ",")
    rows = list(_cells(iter(lines), separator))
    widths = [len(row) for row in _cells(iter(last), separator)]
    usual = max(widths, key=widths.count, default=0)
    start = next((at for at, row in enumerate(rows) if len(row) >= usual - 1 and _is_samples(row)), None)
    if start is None:
        raise InputError("it holds no rows of numbers, so it is not a table of signals.")
    above = [row for row in rows[:start] if any(row)]
    opening = "\n".join(lines[:start]).replace("\xa0", " ")
    units = above.pop() if above[1:] and _is_units(above[-1]) else []
    is_header = above and len(above[-1]) >= usual - 1 and sum(map(bool, above[-1])) >= min(2, usual)
    names = [name.replace("\xa0", " ") for name in above[-1]] if is_header else []
    for place, unit in enumerate(map(_UNIT.fullmatch, units[: len(names)])):
        names[place] += f" ({unit[1]})" if unit and unit[1].endswith("V") else ""
    # Emotiv's TestBench lists the names among other facts on its first line.
    if listed := re.search(r"\blabels:([^,;\t\n]+)", opening):
        names = listed[1].split()
    head = [row for row in rows[start:] if any(row)]
    return Layout(path, encoding, separator, start, names, _stated_rate(opening), head)


def as_number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return math.nan


def _stated_rate(opening: str) -> float | None:
    """Return None where the lines leave a doubt: several sensors' rates, a period, or `1,000`."""
    rates: dict[float, bool] = {}
    for of_eeg, kilo, number, unit in _RATE.findall(opening):
        if kilo or unit.lower().endswith("khz"):
            rates[1000 * as_number(number)] = bool(of_eeg)
        elif not unit:
            rates[0 if re.fullmatch("[0-9]{1,2}[.,]000", number) else as_number(number)] = bool(of_eeg)
    chosen = [rate for rate in rates if rates[rate]] or list(rates)
    return (len(chosen) == 1 and chosen[0]) or None


def _is_units(cells: Sequence[str]) -> bool:
    return any(_UNIT.fullmatch(cell) for cell in cells) or not any(map(str.isalnum, "".join(cells)))


def _is_samples(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell]
    numbers = [cell for cell in filled if _NUMBER.fullmatch(cell)]
    # Channels may be headed 0, 1, 2 or 1, 2, 3.
    is_header = len(numbers) > 2 and any(
        numbers == [str(first + place) for place in range(len(numbers))] for first in (0, 1)
    )
    return not is_header and 2 * len(numbers) >= len(filled) > 0 and not _RATE.match(",".join(filled))


def _cells(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        return (line.split() for line in lines)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ([*map(str.strip, row)] for row in rows)


def _whole_lines(head: bytes) -> bytes:
    """Do not end within a character, which would rule its encoding out."""
    end = max(head.rfind(b"\n"), head.rfind(b"\r")) + 1 or len(head)
    return head[: end + end % 2 if b"\0" in head else end]
