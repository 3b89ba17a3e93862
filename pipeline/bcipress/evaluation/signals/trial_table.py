"""All recordings' trials as one table."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any, some
from bcipress.evaluation.core.arrays import combined
from bcipress.evaluation.core.names import channel_key, naturally_sorted, numbered
from bcipress.evaluation.core.trial_set import TrialSet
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


def _copies(recordings: list[Reduced], apart: Collection[str]) -> Iterator[str]:
    """Find a person's files whose trials are all in another of theirs."""
    seen: dict[tuple[str | None, ...], list[tuple[str, set[str]]]] = {}
    for each in sorted(recordings, key=lambda each: -each.cut.rows.columns.height):
        name, fields = each.entry.name, each.entry.fields
        own = set(each.cut.rows.signature.drop_nulls())
        others = seen.setdefault((each.cut.rows.columns["person"][0], *map(fields.get, apart)), [])
        if own and (first := next((other for other, held in others if own <= held), None)):
            yield (
                f"the trials of {name} are also in {first}, and would be counted twice. Remove the copy, or "
                f'leave it out in [recordings], by its path below the data folder: `without_files = ["…"]`.'
            )
        others.append((name, own))


def join_trials(recordings: list[Reduced], trials: Trials, apart: Collection[str] = ()) -> TrialSet:
    """`apart` are the columns that conditions select by, so files that differ in them may be alike."""
    raise_any(_copies(recordings, apart))
    parts = [recording.cut.rows for recording in recordings]
    joined: dict[str, Any] = {}
    for name in vars(parts[0]):
        own = [getattr(part, name) for part in parts]
        how: Any = "diagonal_relaxed" if isinstance(own[0], pl.DataFrame) else "vertical"
        joined[name] = np.concatenate(own) if isinstance(own[0], np.ndarray) else pl.concat(own, how=how)
    number = np.repeat(np.arange(len(parts)), [part.columns.height for part in parts])
    file = joined["file"] = pl.Series([recording.entry.name for recording in recordings])[number]
    joined["recording"] = combined(number, joined["recording"])
    joined["event"] = combined(joined["recording"], joined["event"])

    table = joined["columns"]
    if (nameless := table["person"].fill_null("") == "").any():
        raise InputError(f"{file.filter(nameless)[0]}: a trial has no person.")
    trial = (pl.int_range(pl.len()).over("person") + 1).cast(pl.String)
    ids = table.select("person", trial.alias("trial"), pl.col("^session$"))
    if trials.label:
        names = trials.class_names(table)
        classes = trials.class_order or tuple(naturally_sorted(names.unique()))
        return TrialSet(ids, numbered(names, classes), classes, **joined)
    values = table.select(pl.col(trials.targets).cast(pl.Float64, strict=False)).to_numpy()
    if (bad := np.argwhere(~np.isfinite(values))).size:
        row, target = int(bad[0, 0]), trials.targets[bad[0, 1]]
        raise InputError(f"{file[row]}: the target {target!r} is {table[target][row]!r}, which is no number.")
    return TrialSet(ids, values, targets=tuple(trials.targets), **joined)
