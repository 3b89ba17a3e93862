"""What timestamps and sample counters say about a recording's rate and its gaps."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import polars as pl

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats, Ints

_REACH = 2.0
"""Seconds on either side of a jump that show whether it lasts. Wireless headsets catch up within it."""
_RATE_TOLERANCE = 0.01
"""Crystals are far better than this, and 250 Hz is told from 256 Hz."""
_ROUNDING = 0.003
Origin = Literal["start", "clock"]


class RateError(InputError):
    hz = 0.0
    """What the timestamps show."""


class OriginError(InputError):
    """Onsets fit the recording both as timestamps and as seconds from its start."""


@dataclass(frozen=True)
class Clock:
    hz: float
    gaps: Ints
    """The first sample after each."""
    times: Floats
    """Smoothed timestamps, in seconds."""
    positions: Floats
    """The samples at which `times` were read."""
    measured: bool
    """Whether the rate rests on the timestamps alone."""

    @classmethod
    def of(cls, times: Floats, stated: float | None, skips: Ints | None = None) -> Self:
        """`times` are seconds, and `skips` the samples at which a counter shows a loss."""
        if not (known_times := np.isfinite(times)).all():
            raise InputError(
                f"its sample {known_times.argmin() + 1:,} has no timestamp. Fill it in, or delete that row."
            )
        if len(times) < 2 or not (rough := rough_rate(times)):
            raise InputError(
                "its timestamps do not advance. Export it with finer timestamps, or without any."
            )
        known = np.empty(0, np.intp) if skips is None else skips
        agrees = stated and abs(rough / stated - 1) < 0.1
        hz = stated if stated and agrees else _rate_between(times, _lasting_jumps(times, rough))[0] or rough
        gaps = np.union1d(known, _lasting_jumps(times, hz))
        found, doubt = _rate_between(times, gaps)
        if stated and found and abs(found / stated - 1) > _RATE_TOLERANCE + doubt:
            error = RateError(
                f"its rate is given as {stated:g} Hz, but its timestamps advance at {found:.4g} Hz. If the "
                f"timestamps are right, write `arrays = {{ hz = {_nominal(found, doubt):g} }}`. "
                "If they are not, export the recording without them."
            )
            error.hz = _nominal(found, doubt)
            raise error
        hz = stated or _nominal(found or rough, doubt)
        return cls(hz, gaps, *_knots(times, gaps, hz), measured=not stated)

    @classmethod
    def steady(cls, samples: int, hz: float, gaps: Ints) -> Self:
        """For a file with no timestamps, in which nothing says how long a gap was."""
        return cls(hz, gaps, np.empty(0), np.array([0.0, samples - 1]), measured=False)

    @property
    def boundaries(self) -> list[float]:
        return list((self.gaps / self.hz).tolist())

    def onsets_at(self, times: Floats) -> Floats:
        """Return where these timestamps lie, in seconds of samples. One within a gap is NaN."""
        if (np.diff(self.times) < 0).any():
            raise InputError(
                "its timestamps go back in time, so an event's time could mean two samples. "
                "Split the file where its clock starts again."
            )
        held = np.clip(times, self.times[0], self.times[-1])
        positions = np.interp(held, self.times, self.positions)
        in_gap = np.isin(np.floor(positions) + 1, self.gaps) & (positions % 1 > 0)
        # Within half a sample of a gap's edge, the nearest sample is still the right one.
        edge = np.interp(np.rint(positions), self.positions, self.times)
        in_gap &= np.abs(edge - held) > 0.5 / self.hz
        return np.where(in_gap, np.nan, positions / self.hz + times - held)

    def placed(self, events: pl.DataFrame, since: Origin | None) -> pl.DataFrame:
        """Move onsets that are timestamps, or seconds since the first, to where their samples are."""
        if not self.times.size:
            if self.gaps.size:
                raise InputError(
                    "it has lost samples and has no timestamps, so onsets in seconds cannot be placed. "
                    'Give them in samples, with `unit = "samples"` in `events`.'
                )
            return events
        onsets = events["onset"].to_numpy()
        moved = self.onsets_at(onsets + self.times[0] * ((since or self._origin_of(onsets)) == "start"))
        return events.with_columns(pl.Series("onset", moved, nan_to_null=True))

    def _origin_of(self, onsets: Floats) -> Origin:
        first, last = self.times[0], self.times[-1]
        on_clock, from_start = (((first <= at) & (at <= last)).sum() for at in (onsets, onsets + first))
        if abs(first) < 1.5 / self.hz or 2 * on_clock <= from_start:
            return "start"
        if 2 * from_start <= on_clock:
            return "clock"
        raise OriginError(
            f"its timestamps begin at {first:.6g} s, so the onsets in its table have two readings. "
            'In `events`, set `since = "clock"` if they are timestamps too, or `since = "start"` if they '
            "count from the first sample."
        )

    def notes(self) -> list[str]:
        rate = f"The sampling rate, {self.hz:g} Hz, was taken from the timestamps."
        gaps = "Where a recording had lost samples, no window crossed the gap."
        return [rate] * self.measured + [gaps] * bool(self.gaps.size)


def rough_rate(times: Floats) -> float:
    """Return samples per unit of time, whether timestamps come evenly or in bursts; or 0."""
    steps = np.diff(times[: 2**17])
    lag = max(1, min(len(steps) // 3, 4096))
    taken = np.median(times[lag : len(steps) + 1] - times[: len(steps) + 1 - lag])
    overall = float(lag / taken) if taken > 0 else 0
    usual = np.median(steps)
    even = steps[np.abs(steps - usual) <= 0.51 * usual]
    if usual <= 0 or even.size < 0.8 * steps.size:
        return overall
    # Frequent losses lower the overall rate, and packets that arrive in a rush raise the rate within them.
    within = float(1 / even.mean())
    return overall if overall and _off_usual(overall) < _off_usual(within) else within


def per_second(rough: float, hz: float | None) -> float:
    """Return how many of the timestamps' units make a second, given the samples in one unit."""
    if hz:
        return float(1000.0 ** np.clip(round(np.log10(hz / rough) / 3), 0, 3))
    return next((each for each in (1, 1e3, 1e6) if rough * each > 5), 1e9)


def _off_usual(rate: float) -> float:
    """Return the share by which a rate, in any unit of time, is off those that devices have."""
    hz = rate * 1000.0 ** np.ceil(np.log10(16 / rate) / 3)
    return float(abs(_nearest_usual(hz) / hz - 1))


def _nearest_usual(hz: float) -> float:
    usual = 2.0 ** round(np.log2(hz)), 25.0 * round(hz / 25), 20.0 * round(hz / 20)
    return float(min(usual, key=lambda rate: abs(rate - hz)))


def counter_skips(counter: Floats) -> Ints:
    """Return where a counter of samples or of packets, which may wrap round, takes an unusual step."""
    steps = np.diff(counter)
    sizes, counts = np.unique(steps[: 2**17], return_counts=True)
    moving = counts * (sizes > 0)
    usual = sizes[(counts > 0.2 * counts.sum()) | (moving > 0.5 * moving.sum())]
    wraps = (counter[:-1] == np.fmax.reduce(counter)) & (counter[1:] == np.fmin.reduce(counter))
    odd = ~np.isin(steps, usual) & ~wraps & np.isfinite(steps)
    return np.flatnonzero(odd) + 1 if odd.size and odd.mean() < 0.1 else np.empty(0, np.intp)


def _lateness(times: Floats, hz: float) -> Floats:
    late = np.arange(len(times), dtype=np.float64)
    late /= -hz
    late += times
    return late


def _lasting_jumps(times: Floats, hz: float) -> Ints:
    """Find where all later samples are later than all earlier ones. Jitter comes back; a loss does not."""
    late, reach = _lateness(times, hz), max(2, round(_REACH * hz))
    # Timestamps in whole milliseconds slip by one now and then, as the clocks drift apart.
    is_rounded = np.allclose(times[:64], times[:64].round(3), rtol=0, atol=1e-6)
    least = max(0.5 / hz, 0.0015 * is_rounded)
    jumps = np.diff(late)
    np.abs(jumps, out=jumps)
    at = np.flatnonzero(jumps > least) + 1
    # Most jitter has come back within a few samples, which spares the longer look.
    for distance in np.geomspace(max(2, reach / 32), reach, 16).astype(int):
        direction = np.sign(late[at] - late[at - 1])
        ahead, behind = np.minimum(at + distance - 1, len(late) - 1), np.maximum(at - distance, 0)
        margins = late[np.maximum(ahead, at)] - late[at - 1], late[at] - late[np.minimum(behind, at - 1)]
        at = at[(direction * margins[0] > least) & (direction * margins[1] > least)]
    sides = ((late[max(place - reach, 0) : place], late[place : place + reach]) for place in at)
    apart = [max(after.min() - before.max(), before.min() - after.max()) for before, after in sides]
    at = at[np.array(apart) > least]
    # Near either end there is no time to catch up, so a jump must also be the largest that jitter makes.
    sizes, jumps[at - 1] = jumps[at - 1], 0
    return np.asarray(at[((at >= reach) & (at <= len(late) - reach)) | (sizes > 2 * jumps.max())])


def _rate_between(times: Floats, gaps: Ints) -> tuple[float, float]:
    """Return the rate within the unbroken stretches, and the share by which jitter could put it off."""
    firsts, lasts = np.append(0, gaps), np.append(gaps, len(times)) - 1
    if (seconds := (times[lasts] - times[firsts]).sum()) <= 0:
        return 0, 0
    hz = (lasts - firsts).sum() / seconds
    longest = (lasts - firsts).argmax()
    jitter = np.ptp(_lateness(times[firsts[longest] : lasts[longest] + 1][: 2**13], hz))
    return float(hz), float(jitter * np.sqrt(len(firsts)) / seconds)


def _nominal(hz: float, doubt: float) -> float:
    """Return the rate that the device was set to, so that its recordings agree on it."""
    for rate in (_nearest_usual(hz), float(round(hz))):
        if abs(rate / hz - 1) <= _ROUNDING + doubt:
            return rate
    return float(f"{hz:.4g}")


def _knots(times: Floats, gaps: Ints, hz: float) -> tuple[Floats, Floats]:
    """Average jitter away over a few seconds at a time, and keep the clock's drift."""
    at, positions = [], []
    for first, stop in pairwise([0, *gaps.tolist(), len(times)]):
        edges = np.linspace(0, stop - first, max(1, round((stop - first) / hz / 2 / _REACH)) + 1).astype(int)
        late = np.add.reduceat(_lateness(times[first:stop], hz) - times[first], edges[:-1]) / np.diff(edges)
        own = np.concatenate([[0], (edges[:-1] + edges[1:] - 1) / 2, [stop - first - 1]])
        at.append(times[first] + own / hz + np.concatenate([late[:1], late, late[-1:]]))
        positions.append(first + own)
    return np.concatenate(at), np.concatenate(positions)
