"""The `[trials]` that a draft proposes: what the classes are, and where the windows lie."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any

import numpy as np
import polars as pl

from bcipress.errors import some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.draft.coverage import can_rank, usable_classes
from bcipress.evaluation.draft.survey import Survey
from bcipress.evaluation.draft.text import todo
from bcipress.evaluation.recordings.trial_columns import LABELS, TIMES
from bcipress.evaluation.signals.trials import looks_continuous, middle_of
from bcipress.evaluation.tables.patterns import Found
from bcipress.evaluation.tables.table import PERSON

MOST_CLASSES = 40
LONGEST_WINDOW = 4.0
HAEMODYNAMIC_WINDOW = -2.0, 15.0
WINDOW = 2.0
"""Seconds, where a recording, an event or a trial is divided."""
_LONG = 10
"""Seconds, beyond which an event or a trial is divided."""
_CLASSES = "rename these, and delete any that is no class; of two, the last is the positive one"
_BACK_TO_BACK = WINDOW, "seconds in each of the back-to-back windows"
_GDF_SIGNS = ["276", "277", "768", "781", "783", "785", "786", "800", "1023", "1072", "32766"]
"""Standard codes that are no class: eye states, the course of a trial, a rejected trial and a new run."""
_NO_LABELS = (*PERSON, *TIMES, "session", "run", "block", "trial", "sample")


@dataclass(frozen=True)
class Proposal:
    settings: dict[str, tuple[Any, ...]]
    """Each key's value, and perhaps a comment."""
    seconds: float
    """In each window."""
    trials: int = 0
    """About how many the opened files give, or 0 if that is not known."""
    fewest_units: int | None = None
    """The fewest events or recordings that a class has."""
    remarks: list[str] = field(default_factory=list)
    overlaps: bool = False
    """Whether some windows do."""
    can_rank: bool = True


def proposed_trials(files: Sequence[Found], read: Mapping[str, Survey]) -> Proposal:
    owners = {file.name: file.fields.get("person") for file in files}
    return _from_events(list(read.values()), [owners[name] for name in read]) or _from_names(files, read)


def _from_events(surveys: Sequence[Survey], owners: Sequence[str | None]) -> Proposal | None:
    eventful = [each for each in surveys if each.events.height]
    owners = [owner for owner, each in zip(owners, surveys, strict=True) if each.events.height]
    tables = [_without_gdf_signs(each) for each in eventful]
    events = pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()
    others = [name for name in events.columns if name.lower() not in _NO_LABELS] * (
        "event" not in events.columns
    )
    for label in dict.fromkeys([*(name for name in LABELS if name in events.columns), *others]):
        counts = dict(events[label].drop_nulls().value_counts().rows())
        # What comes once in a recording marks its start or its end, unless it lasts.
        classes = [name for name in naturally_sorted(counts) if counts[name] > len(tables)]
        classes = classes if len(classes) > 1 else naturally_sorted({*classes, *_lasting(events, label)})
        settings: dict[str, tuple[Any, ...]] = {"label": (label,)}
        if looks_continuous(counts):
            classes = list(counts)
            settings["threshold"] = (
                middle_of(counts),
                "above this is high, and the rest is low; use your scale’s middle",
            )
        elif 2 <= len(classes) <= MOST_CLASSES:
            settings["classes"] = {name: name for name in classes}, _CLASSES
        else:
            continue
        chosen = [table.filter(pl.col(label).is_in(classes)) for table in tables if label in table.columns]
        windows, seconds, per_event = _windows(surveys, chosen)
        remarks = [f"To divide long trials into windows, add length = {WINDOW:g}."] * (not surveys[0].seconds)
        fewest = None if "threshold" in settings else min(counts[name] for name in classes)
        trials = per_event * sum(counts[name] for name in classes)
        proposal = Proposal(settings | windows, seconds, trials, fewest, remarks)
        if "window" not in windows:
            return proposal
        first, last = windows["window"][0]
        fitting = [
            (owner, table.filter(pl.col("onset").is_between(-first, each.seconds - last)).sort("onset"))
            for owner, each, table in zip(owners, eventful, tables, strict=True)
            if label in table.columns
        ]
        if narrowed := _narrowed(proposal, label, classes, fitting):
            return narrowed
    return None


def _narrowed(
    proposal: Proposal, label: str, classes: list[str], fitting: Sequence[tuple[str | None, pl.DataFrame]]
) -> Proposal | None:
    """Keep the classes that can be evaluated, given each file's person and the events that fit in it."""
    by_person: dict[str | None, list[str]] = defaultdict(list)
    for owner, table in fitting:
        by_person[owner] += table[label].to_list()
    people, usable = list(by_person.values()), classes
    if "classes" in proposal.settings and None not in by_person:
        usable = usable_classes(people, classes)
        if len(usable) < 2:
            return None
        rare = some(repr(name) for name in classes if name not in usable)
        where = "most people lack" if len(people) > 1 else "are too rare to train on and test"
        proposal = replace(
            proposal,
            settings=proposal.settings | {"classes": ({name: name for name in usable}, _CLASSES)},
            remarks=[*proposal.remarks, *[f"Events that {where} are left out: {rare}."] * bool(rare)],
            can_rank=can_rank(people, usable),
        )
    onsets = [table.filter(pl.col(label).is_in(usable))["onset"].to_numpy() for _, table in fitting]
    overlaps = any((np.diff(own) < proposal.seconds - 1e-6).any() for own in onsets)
    return replace(proposal, trials=sum(map(len, onsets)), overlaps=overlaps)


def _without_gdf_signs(survey: Survey) -> pl.DataFrame:
    is_gdf = survey.format.startswith("GDF") and "event" in survey.events.columns
    return survey.events.filter(~pl.col("event").is_in(_GDF_SIGNS)) if is_gdf else survey.events


def _lasting(events: pl.DataFrame, label: str) -> set[str]:
    return (
        set(events.filter(pl.col("duration") > _LONG)[label].drop_nulls())
        if "duration" in events.columns
        else set()
    )


def _windows(surveys: Sequence[Survey], tables: Sequence[pl.DataFrame]) -> tuple[dict[str, Any], float, int]:
    """Return the keys that place the windows, a window's seconds, and how many each event gives."""
    is_slow = surveys[0].is_haemoglobin
    if surveys[0].trials is not None:
        seconds = min(each.seconds for each in surveys)
        if seconds > _LONG and not is_slow:
            return {"length": _BACK_TO_BACK}, WINDOW, int(seconds // WINDOW)
        return {}, seconds or WINDOW, 1
    durations = np.concatenate([table["duration"].fill_null(0).to_numpy() for table in tables])
    if durations.min() > _LONG and not is_slow:
        return {"length": _BACK_TO_BACK}, WINDOW, int(durations.mean() // WINDOW)
    gaps = np.concatenate([np.diff(table["onset"].drop_nulls().sort().to_numpy()) for table in tables])
    usual = [float(np.quantile(kept, 0.1)) for each in (durations, gaps) if (kept := each[each > 0]).size]
    if is_slow:
        # Blood flow follows an event by seconds, and outlasts it.
        first, last = HAEMODYNAMIC_WINDOW[0], min([HAEMODYNAMIC_WINDOW[1], *usual[-1:] * bool(gaps.size)])
    else:
        long_enough = [length for length in usual if length >= 0.5]
        first, last = 0, min([LONGEST_WINDOW, *long_enough]) if long_enough else 0.8
    last = max(0.1, math.floor(10 * last + 1e-6) / 10)
    return {"window": ([first, last], "seconds after each event")}, last - first, 1


def _from_names(files: Sequence[Found], read: Mapping[str, Survey]) -> Proposal:
    values = {name: naturally_sorted(file.fields[name] for file in files) for name in files[0].fields}
    fields = (name for name in values if name not in _NO_LABELS and 2 <= len(values[name]) <= MOST_CLASSES)
    settings: dict[str, tuple[Any, ...]] = {
        "label": (todo("the field or column that holds each trial’s class"),)
    }
    if label := next(fields, None):
        settings = {"label": (label,), "classes": ({name: name for name in values[label]}, _CLASSES)}
    if cut := [each for each in read.values() if each.trials]:
        return Proposal(
            settings, min(each.seconds for each in cut) or WINDOW, sum(each.trials or 0 for each in cut)
        )

    by_class = defaultdict(list)
    for file in (file for file in files if file.name in read):
        by_class[file.fields.get(label or "")].append(read[file.name].seconds)
    usual = min(map(median, by_class.values()), default=0)
    short = {name: each.seconds for name, each in read.items() if each.seconds < 0.75 * usual}
    # A recorder pads its last second, and padding in the shortest files alone would give their class away.
    shortest = min((each.seconds for name, each in read.items() if name not in short), default=0)
    if (span := (shortest - 1) // WINDOW * WINDOW) > 0:
        settings["span"] = (
            [0, span],
            "the same seconds of each recording, so that length cannot tell the class",
        )
    named = some(f"{name} ({seconds:g} s)" for name, seconds in short.items())
    remark = f"Much shorter than the other recordings, and so giving fewer windows: {named}."
    fewest = (
        min(sum(file.fields[label] == name for file in files) for name in values[label]) if label else None
    )
    trials = len(read) * max(1, int(span // WINDOW))
    return Proposal(settings | {"length": _BACK_TO_BACK}, WINDOW, trials, fewest, [remark] * bool(short))
