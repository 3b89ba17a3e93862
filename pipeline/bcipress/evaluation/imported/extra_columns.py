"""Columns that have no role. One that divides the rows may mix training with test rows, or two decoders."""

from collections.abc import Collection

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.rivals import open_extras
from bcipress.evaluation.imported.rows import ENTRY, PARTS, Rows, keep_line, quoted
from bcipress.evaluation.imported.settings import ResultFiles
from bcipress.evaluation.imported.words import is_of_test, is_split_flag, training_among, words_of
from bcipress.evaluation.tables.across import holds_numbers
from bcipress.evaluation.tables.patterns import fields_in

_FEW = 20
"""A column with no more values than this may well name arms or conditions."""
_SPLITS = 3
"""Training, validation and test."""
_ONE_MODEL = ("person", *ENTRY, "seed", *PARTS)


def refuse_training_rows(rows: Rows, source: ResultFiles) -> None:
    """Whole people or sessions may be marked as training data, and then no person's rows are divided."""
    kept = rows.called(*source.keep)
    # A session may be called "train" and still have been held out, which naming its column declares.
    parts = [name for name in rows.present(*PARTS) if name == "fold" or name not in source.named_columns]
    for name in (name for name in (*open_extras(rows, source), *parts) if name not in kept):
        if not _has_few(rows.frame[name]) or name == "cs_mode":
            continue
        header, values = rows.headers[name], _values(rows, name)
        words = [word for word in words_of(header) if word != "is"]
        of_splits = words in (["split"], ["subset"], ["partition"])
        is_flag, training = is_split_flag(header), training_among(values)
        if len(values) > 1 and rows.present("truth") and rows.determine(["truth"], name):
            continue
        if (
            (training and (values[1:] or of_splits))
            or (is_flag and len(values) == 2)
            or (of_splits and 1 < len(values) <= _SPLITS and not holds_numbers(rows.frame[name]))
        ):
            others = [value for value in values if value not in training] or ["test"]
            likely = next(filter(is_of_test, others), None)
            settled = (
                f"columns = {{ {name} = {quoted(header)} }}"
                if name in ("session", "run")
                else f"ignore = [{quoted(header)}]"
            )
            problem = (
                f"{rows.at(rows.frame[name].index_of((training or values)[0]) or 0)}: {header} holds "
                f"{some(values)}, so rows that a model was trained on would be scored. Choose the held-out "
                f"rows with {keep_line(name, likely or '…')}. If every row was held out, set "
                f"`{settled}`."
            )
            if not values[1:]:
                raise InputError(problem)
            wanted = f"the held-out rows, of {some(values, _FEW)}"
            raise Question(problem, ("keep", name), wanted, likely or others[0])


def pooled_columns(rows: Rows, source: ResultFiles) -> list[str]:
    """Return the headers of the ignored columns whose rows are taken together."""
    whole = rows.present("dataset", *_ONE_MODEL)
    ignored = [name for name in rows.called(*source.ignore) if name in rows.extras]
    return [
        rows.headers[name]
        for name in ignored
        if _has_few(rows.frame[name]) and not rows.determine(whole, name)
    ]


def refuse_dividing(rows: Rows, source: ResultFiles, used: Collection[str], of_classes: bool) -> None:
    """Stop unless each column or field that divides one person's predictions is used or ignored."""
    fields = rows.called(*fields_in(source.files[0]), *["sheet"] * bool(source.sheet))
    unknown = [name for name in open_extras(rows, source) if name not in (*used, *rows.called(*source.keep))]
    dividing = [
        name
        for name in unknown
        if _divides(rows, name, name in fields)
        and not (of_classes and name not in fields and _is_about_classes(rows, name))
    ]
    if dividing:
        names = [rows.headers[name] for name in dividing]
        raise Question(
            f"{rows.name}: rows that differ in {some(names)} would be pooled, and {names[0]} holds "
            f"{some(_values(rows, dividing[0]))}. Say what it is, such as "
            f"`columns = {{ arm = {quoted(names[0])} }}`, or choose rows with "
            f"{keep_line(dividing[0])}. If all are held-out trials of one decoder, set "
            f"`ignore = {quoted([*source.ignore, *names])}`.",
            ("ignore",),
            f"rows differ in {some(names, _FEW)}. List the columns whose rows are all held-out trials of "
            "one decoder, and name any other in `columns` or `keep`",
            names,
        )


def _is_about_classes(rows: Rows, name: str) -> bool:
    """Such as a class's name, whether the prediction was right, or a prediction that is not used."""
    values = rows.frame[name].unique()
    are_classes = values.is_in(rows.frame["truth"].unique().implode()).all() and not holds_numbers(values)
    return are_classes or rows.determine(["truth", "predicted"], name)


def _divides(rows: Rows, name: str, is_field: bool) -> bool:
    frame, cell = rows.frame, rows.present(*_ONE_MODEL)
    distinct = frame[name].n_unique()
    if distinct == 1 or (2 * distinct > frame.height and not is_field):
        return False
    # Notes on a few trials divide nothing.
    if frame[name].null_count() > 0.9 * frame.height and not training_among([*_values(rows, name), "test"]):
        return False
    sizes = frame.group_by(*cell, name).agg(pl.len().alias("Rows")).group_by(cell).agg("Rows")["Rows"]
    sizes = sizes.filter(sizes.list.len() > 1)
    if sizes.is_empty() or is_field:
        return not sizes.is_empty()
    parts, smallest = sizes.list.len(), sizes.list.min()
    is_even = ((smallest == sizes.list.max()) & (smallest > 1)).all()
    has_trials = bool(rows.present("trial"))
    # A latency or a rating fills its values unevenly. Without trial ids, so might a setting of the decoder.
    is_index = (sizes.list.max() == 1).all() and not (
        rows.present("truth") and rows.determine(["person"], "truth")
    )
    least = _SPLITS if has_trials or is_index else _FEW
    if not is_even and distinct > least and holds_numbers(frame[name].unique()):
        return False
    is_sweep = is_even and not has_trials and (smallest >= parts).all()
    return is_sweep or distinct <= _FEW or (parts <= (sizes.list.sum() // 2).clip(0, _FEW)).any()


def refuse_same_trials_twice(rows: Rows, source: ResultFiles) -> None:
    """Without trial ids, two decoders' files that `*` matches show only in having the same true labels."""
    columns = rows.present(*_ONE_MODEL, "truth")
    if not rows.tables[1:] or "truth" not in columns or rows.called(*source.ignore):
        return
    table = np.repeat(np.arange(len(rows.tables)), [each.rows.height for each in rows.tables])
    frame = rows.frame.select(*columns, pl.Series("table", table))
    labels = frame.group_by(*columns[:-1], "table", maintain_order=True).agg("truth")
    twins = labels.filter(pl.col("truth").list.n_unique() > 1).group_by(columns, maintain_order=True).all()
    for first, second, *_ in twins["table"].filter(twins["table"].list.len() > 1):
        raise InputError(
            f"{rows.tables[first].name} and {rows.tables[second].name} hold the same person’s true labels in "
            "the same order, and would be pooled. Name the part of `files` in which they differ, as {arm}, "
            '{seed} or {session}. To pool them, name it {part} and set `ignore = ["part"]`.'
        )


def _has_few(column: pl.Series) -> bool:
    """Counting a column of scores is slow, and its first rows show that it has many values."""
    return all(part.n_unique() <= _FEW for part in (column.head(10_000), column))


def _values(rows: Rows, name: str) -> list[str]:
    return naturally_sorted(rows.frame[name].drop_nulls().unique())
