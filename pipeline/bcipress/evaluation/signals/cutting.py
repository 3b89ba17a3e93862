"""From a recording and its list of trials to processed, masked windows."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Bools, Floats, Ints
from bcipress.evaluation.core.trial_set import TrialRows
from bcipress.evaluation.signals.recording import Recording, Windows
from bcipress.evaluation.signals.steps import RecordingStep, apply_steps, cropped, warm_up_of
from bcipress.evaluation.signals.trial_list import TrialList
from bcipress.evaluation.signals.trials import MaskRule, Trials

PIECE = 2**22
"""About how many values are cut at once. Overlapping windows hold many times what their recording does."""


@dataclass(frozen=True)
class Cut:
    """What is kept of one recording besides its features."""

    rows: TrialRows
    exclusions: Counter[str]
    labels_seen: set[str]
    channels: tuple[str, ...]
    hz: float
    samples: set[int]
    """The lengths of its processed windows."""
    lost: Counter[tuple[str, str | None]]
    """Trials that the study wanted and cannot use, by person and class."""
    notes: tuple[str, ...]
    """Sentences for the published method."""
    unit: str


def cut(
    recording: Recording,
    fields: Mapping[str, str],
    trials: Trials,
    steps: list[RecordingStep],
    use: Callable[[Windows], None],
) -> Cut:
    """Return the trial table, and hand its windows to `use` in order, in pieces of equal length."""
    listed, already_cut = TrialList(recording, fields, trials), recording.signals.ndim == 3
    if not already_cut:
        pairs = _from_continuous(recording, listed, trials, steps)
    elif steps or (trials.span and not trials.length):
        raise InputError(
            "its trials are already cut, so the recording's own steps do not apply, nor does span without "
            "length. Use `steps` and `window` in [trials]."
        )
    else:
        pairs = _from_trials(recording, listed, trials)

    marks, counts, faults, hz, samples = [], [], [], recording.hz, set()
    for raw, windows in pairs:
        broken = _broken_rules(raw, recording.rails, trials.mask)
        available = ~np.any([np.zeros(raw.shape[:2], bool), *broken.values()], axis=0)
        windows = apply_steps(trials.steps, replace(windows, available=available))
        damaged = (available & ~np.isfinite(raw).all(-1)).any(-1)
        loud = _too_loud(windows, trials.reject) & ~damaged
        kept = ~damaged & ~loud
        if kept.any():
            signals = windows.signals if kept.all() else windows.signals[kept]
            use(replace(windows, signals=signals, available=available[kept]))
            hz = windows.hz
            samples.add(signals.shape[-1])
        counts.append(
            pl.DataFrame({name: each.sum(-1) for name, each in {"Available": available, **broken}.items()})
        )
        marks += signatures(raw)
        faults.append((damaged, loud))
    if faults:
        whole = signatures(recording.signals[None])[0] if recording.signals.ndim == 2 else None
        listed.update(signature=pl.Series(marks, dtype=pl.String), mask_counts=pl.concat(counts))
        listed.update(file_signature=pl.Series([whole] * len(marks), dtype=pl.String))
        damaged, loud = map(np.concatenate, zip(*faults, strict=True))
        listed.leave_out(damaged, "windows with non-finite samples")
        listed.leave_out(loud[~damaged], f"windows over {trials.reject or 0:g} {recording.unit} peak to peak")
    notes = (*recording.notes, *trials.notes(already_cut))
    return Cut(
        listed.rows,
        listed.exclusions,
        listed.labels_seen,
        recording.channels,
        hz,
        samples,
        listed.lost,
        notes,
        recording.unit,
    )


def signatures(windows: Floats) -> list[str | None]:
    """Recognise the same samples under another name or header. Flat windows are alike by nature."""
    samples = np.ascontiguousarray(windows[..., :: max(1, windows.shape[-1] // 64)])
    with np.errstate(invalid="ignore"):
        varied = (np.abs(np.diff(samples)) > 0).mean(axis=(1, 2)) > 0.01
    return [
        hashlib.sha256(sample.data).hexdigest()[:24] if varies else None
        for sample, varies in zip(samples, varied, strict=True)
    ]


def _from_continuous(
    recording: Recording, listed: TrialList, trials: Trials, steps: list[RecordingStep]
) -> Iterator[tuple[Floats, Windows]]:
    raw, raw_hz = recording.signals, recording.hz
    whole = apply_steps(steps, Windows(_bridged(raw)[None], raw_hz, recording.channels))

    def bounds(hz: float) -> tuple[Ints, Ints]:
        onset, duration = (
            np.rint(np.nan_to_num(listed.table[name].to_numpy()) * hz) for name in ("onset", "duration")
        )
        first, last = np.rint(np.multiply(trials.window, hz)) if trials.window else (0, duration)
        return (onset + first).astype(int), (onset + last).astype(int)

    (starts, stops), (raw_starts, raw_stops) = bounds(whole.hz), bounds(raw_hz)
    if (stops - starts < 2).any():
        raise InputError(f"at {whole.hz:g} Hz, a window holds fewer than two samples.")
    fits = (
        (np.minimum(starts, raw_starts) >= 0)
        & (stops <= whole.signals.shape[-1])
        & (raw_stops <= raw.shape[-1])
    )
    start, stop, half_sample = raw_starts / raw_hz, raw_stops / raw_hz, 0.5 / raw_hz
    listed.update(start=start, stop=stop)
    first, last = trials.span or (-np.inf, np.inf)
    breaks, bad = np.reshape(recording.boundaries, (-1, 1)), np.reshape(recording.bad_spans, (-1, 2, 1))
    kept = np.ones(len(start), dtype=bool)
    for reason, unwanted in {
        "that do not fit in the recording": ~fits,
        "outside the span": (start < first - half_sample) | (stop > last + 3 * half_sample),
        "within the filter’s warm-up": start < warm_up_of(steps) - 1e-9,
        "across a boundary": ((start < breaks - half_sample) & (stop > breaks + half_sample)).any(0),
        "that touch a bad span": ((start < bad[:, 1] - 1e-9) & (stop > bad[:, 0] + 1e-9)).any(0),
    }.items():
        listed.leave_out(unwanted[kept], f"windows {reason}", by_choice=reason == "outside the span")
        kept &= ~unwanted

    (starts, stops), (raw_starts, raw_stops) = bounds(whole.hz), bounds(raw_hz)
    changes = np.flatnonzero((np.diff(stops - starts) != 0) | (np.diff(raw_stops - raw_starts) != 0)) + 1
    for run in np.split(np.arange(len(starts)), changes) if len(starts) else ():
        for piece in _pieces(run, len(raw) * (raw_stops - raw_starts)[run[0]]):
            before = _slices(raw, raw_starts[piece], raw_stops[piece])
            after = _slices(whole.signals[0], starts[piece], stops[piece]) if steps else _bridged(before)
            yield before, replace(whole, signals=after, start=trials.window[0] if trials.window else 0)


def _pieces(windows: Ints, values_each: int) -> list[Ints]:
    size = max(1, PIECE // values_each)
    return [windows[first : first + size] for first in range(0, len(windows), size)]


def _slices(signals: Floats, starts: Ints, stops: Ints) -> Floats:
    return np.stack([signals[:, start:stop] for start, stop in zip(starts, stops, strict=True)])


def _from_trials(recording: Recording, listed: TrialList, trials: Trials) -> Iterator[tuple[Floats, Windows]]:
    whole, own = (
        Windows(recording.signals, recording.hz, recording.channels, recording.start),
        listed.rows.event,
    )
    whole = cropped(whole, trials.window) if trials.window else whole
    size, firsts = whole.signals.shape[-1], np.zeros(len(own), int)
    if trials.length:
        whole, size = replace(whole, start=0), min(size, round(trials.length * whole.hz))
        if size < 2:
            raise InputError(f"at {whole.hz:g} Hz, a window holds fewer than two samples.")
        firsts = np.rint((listed.offsets - recording.start) * whole.hz).astype(int)
        firsts = firsts.clip(0, whole.signals.shape[-1] - size)
    start = listed.table["onset"].to_numpy() + whole.start
    listed.update(start=start, stop=start + size / whole.hz)
    for piece in _pieces(np.arange(len(own)), len(whole.channels) * size):
        raw = np.stack([whole.signals[own[at], :, firsts[at] : firsts[at] + size] for at in piece])
        yield raw, replace(whole, signals=_bridged(raw))


def _bridged(signals: Floats) -> Floats:
    """Draw a line across non-finite samples, which a filter would otherwise spread over everything."""
    finite = np.isfinite(signals)
    if finite.all():
        return signals
    bridged, times = signals.copy(), np.arange(signals.shape[-1])
    for row in map(tuple, np.argwhere(~finite.all(-1))):
        known = finite[row]
        bridged[row] = np.interp(times, times[known], signals[row][known]) if known.any() else 0
    return bridged


def _broken_rules(raw: Floats, rails: Floats | None, rules: list[MaskRule]) -> dict[str, Bools]:
    broken = {}
    if "constant" in rules:
        broken["Constant"] = raw.min(-1) == raw.max(-1)
    if "non_finite" in rules:
        broken["Not finite"] = ~np.isfinite(raw).all(-1)
    if "rail" in rules:
        if rails is None:
            raise InputError(
                "its header declares no digital limits, so it cannot take a rail mask. EDF and BDF do."
            )
        broken["At the lower rail"] = raw.min(-1) <= rails[:, 0]
        broken["At the upper rail"] = raw.max(-1) >= rails[:, 1]
    return broken


def _too_loud(windows: Windows, limit: float | None) -> Bools:
    if limit is None:
        return np.zeros(len(windows.signals), dtype=bool)
    return np.asarray(((np.ptp(windows.signals, axis=-1) > limit) & windows.available).any(-1))
