"""Tables whose rows belong to recordings, by the fields of the file pattern."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.core.names import person_key, plain_label
from bcipress.evaluation.tables.patterns import Found
from bcipress.evaluation.tables.table import PERSON, Roles, Table, read_table

_BIDS_PREFIX = {"person": "sub-", "session": "ses-"}
_HEADERS = {"person": PERSON, "session": ("session", "session_id")}


def roles_for(fields: Iterable[str]) -> Roles:
    return {field: _HEADERS.get(field, (field,)) for field in fields}


def rows_of_each(table: Table, files: Sequence[Found], keys: Sequence[str]) -> list[list[int]]:
    """Return, for each file, the rows whose `keys` are that file's."""
    table.require(*keys)
    spell = {key: _spelling(key, table.rows[key], [file.fields[key] for file in files]) for key in keys}
    rows = defaultdict(list)
    for row, values in enumerate(table.rows.select(keys).iter_rows(named=True)):
        rows[tuple(spell[key](values[key]) for key in keys)].append(row)
    chosen = [rows[tuple(spell[key](file.fields[key]) for key in keys)] for file in files]
    if lacking := dict.fromkeys(
        _named(file.fields, keys) for file, found in zip(files, chosen, strict=True) if not found
    ):
        held = table.rows.select(keys).unique(maintain_order=True).iter_rows(named=True)
        raise InputError(
            f"{table.path}: there is no row for {some(lacking)}. Its rows are for "
            f"{some(_named(row, keys) for row in held) or 'nothing'}."
        )
    return chosen


def with_side_table(files: Sequence[Found], path: Path) -> list[Found]:
    """Add a table's other columns to each file's fields."""
    fields = list(files[0].fields)
    table = read_table(path, roles_for(fields))
    keys = [
        field for field in fields if field in table.headers and all(field in file.fields for file in files)
    ]
    if not keys:
        raise InputError(
            f"{path}: none of its columns ({some(table.headers.values())}) is a field of `files` "
            f"({some(fields) or 'it has none'}), so its rows cannot be matched to recordings."
        )
    chosen, text = rows_of_each(table, files, keys), table.as_text().drop(keys)
    raise_any(
        f"{table.at(rows[1])}: this is a second row for {_named(file.fields, keys)}. "
        "Keep one, or add a column "
        "that tells them apart and is a field of `files`."
        for file, rows in zip(files, chosen, strict=True)
        if text[rows].n_unique() > 1
    )
    return [
        replace(
            file,
            # An empty cell stays a column, so that a study can select on one that few people fill in.
            fields={
                **file.fields,
                **{
                    name: cell or file.fields.get(name, "")
                    for name, cell in text.row(rows[0], named=True).items()
                },
            },
        )
        for file, rows in zip(files, chosen, strict=True)
    ]


def _spelling(key: str, in_table: Iterable[str], in_names: Iterable[str]) -> Callable[[str], str]:
    """Let a spreadsheet's 7 stand for a file's 007, unless either side has both."""

    def plain(value: str) -> str:
        return plain_label(value).removeprefix(_BIDS_PREFIX.get(key, ""))

    def loose(value: str) -> str:
        return person_key(plain(value)) if key == "person" or plain(value).isdecimal() else plain(value)

    sides = [set(map(plain, side)) for side in (in_table, in_names)]
    return loose if all(len(set(map(loose, side))) == len(side) for side in sides) else plain


def _named(values: Mapping[str, str], keys: Sequence[str]) -> str:
    return " ".join(f"{key} {values[key]!r}" for key in keys)
