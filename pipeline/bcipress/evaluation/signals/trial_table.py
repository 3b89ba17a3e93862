"""All recordings' trials as one table."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.names import channel_key, naturally_sorted, numbered
from bcipress.evaluation.scoring.records import Truth
from bcipress.evaluation.signals.reduction import Reduced, Request, unequal_lengths
from bcipress.evaluation.signals.trials import Trials


def disagreements(recordings: list[Reduced], requests: list[Request]) -> Iterator[str]:
    """Find what would make a feature's column mean one thing in one recording and another in the next."""
    first = recordings[0]
    channels = [channel_key(name) for name in first.cut.channels]
    for other in recordings[1:]:
        both = f"{first.entry.name} and {other.entry.name}"
        if (own := [channel_key(name) for name in other.cut.channels]) != channels:
            odd = [
                name
                for name in first.cut.channels + other.cut.channels
                if channel_key(name) in {*own} ^ {*channels}
            ]
            yield f"{both} differ in their channels ({some(odd)}). List those that all recordings share."
            return
        if not np.isclose(other.cut.hz, first.cut.hz, rtol=1e-6):
            yield (
                f"{both} differ in their rate ({first.cut.hz:g} and {other.cut.hz:g} Hz). "
                f'Add the step {{ kind = "resample", hz = {min(first.cut.hz, other.cut.hz):g} }}.'
            )
            return
        for request in requests:
            resized = other.features[request.key].shape[1:] != first.features[request.key].shape[1:]
            if resized or (request.feature.needs_equal_lengths and other.cut.samples != first.cut.samples):
                yield f"{both}: {unequal_lengths(request.feature)}"
                return


def join_tables(recordings: list[Reduced]) -> pl.DataFrame:
    tables = [
        recording.cut.table.with_columns(
            _file=pl.lit(recording.entry.name),
            _whole=pl.lit(recording.cut.signature, pl.String),
            _entry=number,
        )
        for number, recording in enumerate(recordings)
    ]
    table = pl.concat(tables, how="diagonal_relaxed").with_row_index("_row")
    if (nameless := table.filter(pl.col("person").fill_null("") == "")).height:
        raise InputError(f"{nameless['_file'][0]}: a trial has no person.")
    recording = pl.struct("_entry", "_clock").rank("dense").cast(pl.Int64) - 1
    defaults = {"position": pl.col("_position"), "progress": pl.col("_progress")}
    defaults["recording"] = recording.cast(pl.String)
    return table.with_columns(
        _recording=recording,
        _trial=(pl.int_range(pl.len()).over("person") + 1).cast(pl.String),
        **{name: values for name, values in defaults.items() if name not in table.columns},
    )


def truth_of(table: pl.DataFrame, trials: Trials) -> Truth:
    named = table.select("person", pl.col("_trial").alias("trial"), pl.col("^session$"))
    if trials.label:
        classes = tuple(trials.classes or naturally_sorted(table["_label"]))
        return Truth(named, numbered(table["_label"], classes), classes)
    values = table.select(pl.col(trials.targets).cast(pl.Float64, strict=False)).to_numpy()
    if (bad := np.argwhere(~np.isfinite(values))).size:
        row, target = int(bad[0, 0]), trials.targets[bad[0, 1]]
        raise InputError(
            f"{table['_file'][row]}: the target {target!r} is {table[target][row]!r}, which is no number."
        )
    return Truth(named, values, targets=tuple(trials.targets))
