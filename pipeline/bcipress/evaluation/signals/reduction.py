"""Recordings, read one at a time and reduced to cached features."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from bcipress.errors import InputError, raise_any, suggest
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import channel_key
from bcipress.evaluation.core.setting_types import selected
from bcipress.evaluation.runtime.cache import identity_of, key_of
from bcipress.evaluation.runtime.executor import Executor, Threads
from bcipress.evaluation.signals.cutting import Cut, cut
from bcipress.evaluation.signals.features import SignalFeature
from bcipress.evaluation.signals.recording import Entry, Windows
from bcipress.evaluation.signals.steps import RecordingStep, Step, apply_steps
from bcipress.evaluation.signals.trials import NUMBERED_LATER, Trials

MOST_PROBLEMS = 20


@dataclass(frozen=True)
class Montage:
    """An arm's choice among the channels that were read. An empty `only` is all of them."""

    only: list[str]
    without: list[str]

    def positions(self, channels: Sequence[str]) -> list[int]:
        position = {channel_key(name): index for index, name in enumerate(channels)}
        raise_any(
            f"an arm names the channel {name!r}, which was not read. {suggest(name, channels)}"
            for name in self.only + self.without
            if channel_key(name) not in position
        )
        left_out = set(map(channel_key, self.without))
        wanted = dict.fromkeys(map(channel_key, self.only or channels))
        if not (chosen := [position[key] for key in wanted if key not in left_out]):
            raise InputError("an arm leaves out every channel.")
        return chosen


@dataclass(frozen=True)
class Request:
    """A feature, on an arm's channels and after the arm's steps."""

    feature: SignalFeature
    montage: Montage
    steps: list[Step]

    @cached_property
    def key(self) -> str:
        return key_of(identity_of(self.feature), self.montage, self.steps)

    def extract(self, windows: Windows) -> Floats:
        if self.montage.only or self.montage.without:
            chosen = self.montage.positions(windows.channels)
            available = None if windows.available is None else windows.available[:, chosen]
            names = tuple(windows.channels[index] for index in chosen)
            windows = replace(
                windows, signals=windows.signals[:, chosen], channels=names, available=available
            )
        return self.feature.extract(apply_steps(self.steps, windows))


@dataclass(frozen=True)
class Reduced:
    entry: Entry
    cut: Cut
    features: dict[str, Floats]
    """By request key."""
    hashes: dict[str, str]
    """Of the features' values, so that fits are kept for as long as those are the same."""


@dataclass(frozen=True)
class Reduction:
    """How every recording of a study is treated."""

    reading_key: str
    """It covers the source's settings and its code."""
    steps: list[RecordingStep]
    trials: Trials

    def run(self, entries: list[Entry], requests: list[Request], executor: Executor) -> list[Reduced]:
        cache, code = executor.cache, executor.cache.code_of(self)
        keys = [key_of(entry.fingerprint, sorted(entry.fields.items()), self, code) for entry in entries]
        coded = {request.key: key_of(request.key, cache.code_of(request.feature)) for request in requests}
        cuts = [cache.get(key) for key in keys]
        features = [{name: cache.get(key_of(key, coded[name])) for name in coded} for key in keys]

        tasks = []
        for index, entry in enumerate(entries):
            needed = {each.key: each for each in requests if features[index][each.key] is None}
            if needed or cuts[index] is None:
                tasks.append((index, partial(self._reduce, entry, needed)))

        problems: dict[int, InputError] = {}
        for index, outcome in executor.run(tasks, len(tasks), "Reading recordings", threads=Threads.ANY):
            if isinstance(outcome, InputError):
                problems[index] = outcome
                continue
            cuts[index], fresh = outcome
            features[index] |= fresh
            cache.put(keys[index], cuts[index])
            for name in fresh:
                cache.put(key_of(keys[index], coded[name]), fresh[name])
        raise_any(_once_each(problems, entries))
        values, hashes = ([{name: own[name][part] for name in own} for own in features] for part in (0, 1))
        return _numbered(list(map(Reduced, entries, cuts, values, hashes)), self.trials)

    def _reduce(
        self, entry: Entry, requests: dict[str, Request]
    ) -> tuple[Cut, dict[str, tuple[Floats, str]]] | InputError:
        """Return a mistake rather than raise it, so that every bad file is reported in one go."""
        parts: dict[str, list[Floats]] = {key: [] for key in requests}
        lengths = set()

        def extract(windows: Windows) -> None:
            lengths.add(windows.signals.shape[-1])
            for key, request in requests.items():
                if len(lengths) > 1 and request.feature.needs_equal_lengths:
                    raise InputError(unequal_lengths(request.feature))
                parts[key].append(request.extract(windows))
                if not np.isfinite(parts[key][-1]).all():
                    raise InputError(f"some values are not finite: {request.feature.describe()}.")

        try:
            summary = cut(entry.read(), entry.fields, self.trials, self.steps, extract)
        except InputError as error:
            return error
        features = {key: np.concatenate(parts.pop(key) or [np.empty(0)]) for key in requests}
        return summary, {key: (values, key_of(values)) for key, values in features.items()}


def _numbered(recordings: list[Reduced], trials: Trials) -> list[Reduced]:
    """Add the columns that count recordings and trials, and apply what `keep` and `drop` say of them."""
    numbered, first = [], 0
    for each in recordings:
        rows = each.cut.rows
        distinct, own = np.unique(rows.recording, return_inverse=True)
        values = pl.Series(first + own).cast(pl.String), pl.Series(rows.position), pl.Series(rows.progress)
        added = {
            name: column
            for name, column in zip(NUMBERED_LATER, values, strict=True)
            if name not in rows.columns
        }
        rows, first = replace(rows, columns=rows.columns.with_columns(**added)), first + len(distinct)
        kept, exclusions = np.ones(len(own), bool), each.cut.exclusions.copy()
        for selection, is_kept in ((trials.keep, True), (trials.drop, False)):
            for column in (column for column in selection if column in added):
                unwanted = kept & (selected(rows.columns, {column: selection[column]}) != is_kept)
                exclusions += Counter({f"trials not selected by {column}": int(unwanted.sum())})
                kept &= ~unwanted
        if not kept.all():
            features = {key: values[kept] for key, values in each.features.items()}
            each = replace(each, features=features, hashes={key: key_of(features[key]) for key in features})
            rows = rows[kept]
        numbered.append(replace(each, cut=replace(each.cut, rows=rows, exclusions=exclusions)))
    return numbered


def unequal_lengths(feature: SignalFeature) -> str:
    return (
        f"trials differ in length, which would change this feature's meaning: {feature.describe()}. "
        "Give [trials] a window or a length, or give a spectral feature a segment."
    )


def _once_each(problems: dict[int, InputError], entries: list[Entry]) -> Iterator[str]:
    """Say a cause that many files share once, with the first of them."""
    files_by_cause: dict[str, list[str]] = {}
    for index in sorted(problems):
        for cause in problems[index].problems:
            files_by_cause.setdefault(cause, []).append(entries[index].name)
    for cause, (first, *others) in list(files_by_cause.items())[:MOST_PROBLEMS]:
        yield f"{first}: {cause}" + (f" The same goes for {len(others)} more of the files." if others else "")
    if len(files_by_cause) > MOST_PROBLEMS:
        yield f"There are {len(files_by_cause) - MOST_PROBLEMS} more problems in other files."
