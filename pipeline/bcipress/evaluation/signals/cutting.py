"""From a recording and its list of trials to processed, masked windows."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Bools, Floats, Ints
from bcipress.evaluation.core.trial_set import TrialRows
from bcipress.evaluation.signals.recording import Recording, Windows
from bcipress.evaluation.signals.steps import RecordingStep, apply_steps, cropped, warm_up_of
from bcipress.evaluation.signals.trials import MaskRule, TrialList, Trials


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


def cut(
    recording: Recording, fields: Mapping[str, str], trials: Trials, steps: list[RecordingStep]
) -> tuple[Cut, list[Windows]]:
    """Return the trial table, and its windows in runs of equal length."""
    listed = TrialList(recording, fields, trials)
    if recording.signals.ndim == 2:
        pairs = _from_continuous(recording, listed, trials, steps)
    elif steps or trials.length or trials.span:
        raise InputError(
            "its trials are already cut, so span, length and the recording's own steps do not apply."
        )
    else:
        pairs = _from_trials(recording, listed, trials)

    batches, marks, counts, faults = [], [], [], []
    for raw, windows in pairs:
        broken = _broken_rules(raw, recording.rails, trials.mask)
        available = ~np.any([np.zeros(raw.shape[:2], bool), *broken.values()], axis=0)
        windows = apply_steps(trials.steps, replace(windows, available=available))
        damaged = (available & ~np.isfinite(raw).all(-1)).any(-1)
        loud = _too_loud(windows, trials.reject) & ~damaged
        kept = ~damaged & ~loud
        if kept.any():
            signals = windows.signals if kept.all() else windows.signals[kept]
            batches.append(replace(windows, signals=signals, available=available[kept]))
        counts.append(
            pl.DataFrame({name: each.sum(-1) for name, each in {"Available": available, **broken}.items()})
        )
        marks += signatures(raw)
        faults.append((damaged, loud))
    if pairs:
        whole = signatures(recording.signals[None])[0] if recording.signals.ndim == 2 else None
        listed.update(signature=pl.Series(marks, dtype=pl.String), mask_counts=pl.concat(counts))
        listed.update(file_signature=pl.repeat(whole, len(marks), dtype=pl.String, eager=True))
        damaged, loud = map(np.concatenate, zip(*faults, strict=True))
        listed.leave_out(damaged, "windows with non-finite samples")
        listed.leave_out(loud[~damaged], f"windows over {trials.reject or 0:g} µV peak to peak")
    hz, samples = batches[0].hz if batches else recording.hz, {batch.signals.shape[-1] for batch in batches}
    return Cut(listed.rows, listed.exclusions, listed.labels_seen, recording.channels, hz, samples), batches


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
) -> list[tuple[Floats, Windows]]:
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
        listed.leave_out(unwanted[kept], f"windows {reason}")
        kept &= ~unwanted

    (starts, stops), (raw_starts, raw_stops) = bounds(whole.hz), bounds(raw_hz)
    changes = np.flatnonzero((np.diff(stops - starts) != 0) | (np.diff(raw_stops - raw_starts) != 0)) + 1
    pairs = []
    for run in np.split(np.arange(len(starts)), changes) if len(starts) else ():
        before = _slices(raw, raw_starts[run], raw_stops[run])
        after = _slices(whole.signals[0], starts[run], stops[run]) if steps else _bridged(before)
        pairs.append((before, replace(whole, signals=after, start=trials.window[0] if trials.window else 0)))
    return pairs


def _slices(signals: Floats, starts: Ints, stops: Ints) -> Floats:
    return np.stack([signals[:, start:stop] for start, stop in zip(starts, stops, strict=True)])


def _from_trials(recording: Recording, listed: TrialList, trials: Trials) -> list[tuple[Floats, Windows]]:
    signals = recording.signals[listed.rows.event]
    windows = Windows(signals, recording.hz, recording.channels, recording.start)
    windows = cropped(windows, trials.window) if trials.window else windows
    start = listed.table["onset"].to_numpy() + windows.start
    listed.update(start=start, stop=start + windows.signals.shape[-1] / windows.hz)
    return [(windows.signals, replace(windows, signals=_bridged(windows.signals)))] if len(signals) else []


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
