"""A table for a spreadsheet: the page's rounded figures, one a cell, with their units in the heads."""

import csv
import io
import re

from bcipress.release.numbers import MINUS
from bcipress.render.document.tree import text_of
from bcipress.render.exports.data import inert
from bcipress.render.report.tables import NOTHING, Cell, TableWidget

_FIGURE = re.compile(rf"([+{MINUS}]?[\d,]+(?:\.\d+)?) ?(%|pp)?")
_BOUNDS = re.compile(rf"(?:range )?{_FIGURE.pattern} to {_FIGURE.pattern}")
_ENDS = {"interval": ("95% interval, low", "95% interval, high"), "range": ("lowest", "highest")}


def csv_table(table: TableWidget) -> str:
    label, *heads = table.columns
    rows = [(group, row) for group, own in table.groups for row in own]
    columns = [
        ("Group", [inert(group) for group, _ in rows]),
        (label, [inert(row[0].text) for _, row in rows]),
        ("Note", [inert(row[0].note) for _, row in rows]),
    ]
    for at, head in enumerate(heads, 1):
        parts = [_parts(head, row[at]) for _, row in rows]
        names = dict.fromkeys(name for part in parts for name in part)
        columns += [(name, [part.get(name, "") for part in parts]) for name in names]
    caption = f"{table.title} {table.legend} {text_of(table.source)}"
    columns.append(("Caption", [inert(caption), *[""] * (len(rows) - 1)]))
    # Without the byte order mark, Excel misreads UTF-8.
    text = io.StringIO("\ufeff")
    text.seek(1)
    csv.writer(text).writerows(
        zip(*([inert(head), *cells] for head, cells in columns if any(cells)), strict=True)
    )
    return text.getvalue()


def _parts(head: str, cell: Cell) -> dict[str, object]:
    if cell == NOTHING:
        return {}
    if not (figure := _FIGURE.fullmatch(cell.text)):
        return {head: inert(cell.text)}
    name = f"{head} ({figure[2]})" if figure[2] else head
    parts: dict[str, object] = {name: _plain(figure[1])}
    if bounds := _BOUNDS.fullmatch(cell.note):
        return parts | {
            f"{name}: {end}": _plain(at) for end, at in zip(_ENDS[cell.kind], bounds.group(1, 3), strict=True)
        }
    return parts | {f"{head}: note": inert(cell.note)}


def _plain(figure: str) -> str:
    return figure.replace(MINUS, "-").replace(",", "").removeprefix("+")
