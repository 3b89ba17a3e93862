"""The trials, split, arms and contrast that a draft proposes for some recordings."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.draft.survey import Survey
from bcipress.evaluation.draft.text import pair, todo
from bcipress.evaluation.tables.patterns import Found

MOST_CLASSES = 40
LONGEST_WINDOW = 4.0
WINDOW = 2.0
"""Seconds, where there are no events."""
_LABELS = ("event", "label", "labels", "y", "class", "condition", "target")
_EDGES = (4, 8, 13, 30)
_CLASSES = "rename these, and delete any that is no class; of two, the last is the positive one"


def proposed_design(files: Sequence[Found], read: Mapping[str, Survey], people: int) -> Iterator[str]:
    surveys = list(read.values())
    rates = {each.hz for each in surveys} - {0}
    settings = _from_events(surveys) or _from_names(files, surveys)
    yield "\n[trials]"
    yield from (pair(key, *rest) for key, rest in settings.items())
    if len(rates) > 1:
        yield pair("steps", [{"kind": "resample", "hz": min(rates)}], "the recordings differ in rate")

    yield "\n[split]"
    if people > 1:
        yield pair(
            "hold_out", "person", 'or "session", "run" or "block", to train and test within each person'
        )
    else:
        yield pair("hold_out", "block", "one person’s table is printed, and is not published")
        yield pair("folds", 5)
    yield "\n[scoring]"
    yield pair("metrics", ["balanced_accuracy", "auroc"])
    yield pair("shuffles", 20, "fits to shuffled labels, which show what chance produces")

    window = settings.get("window", [[0, WINDOW]])[0]
    seconds = min([window[1], *(each.seconds for each in surveys if each.trials and each.seconds)])
    yield from _arms(seconds, min(rates, default=math.inf))


def _from_events(surveys: Sequence[Survey]) -> dict[str, tuple[Any, ...]]:
    tables = [
        each.events.with_columns(_file=number) for number, each in enumerate(surveys) if each.events.height
    ]
    events = pl.concat(tables, how="diagonal_relaxed") if tables else pl.DataFrame()
    for label in (name for name in _LABELS if name in events.columns):
        counts = dict(events[label].drop_nulls().value_counts().rows())
        # What comes once in a recording marks its start or its end.
        classes = [name for name in naturally_sorted(counts) if counts[name] > len(tables)]
        if 2 <= len(classes) <= MOST_CLASSES:
            settings: dict[str, tuple[Any, ...]] = {
                "label": (label,),
                "classes": ({name: name for name in classes}, _CLASSES),
            }
            if surveys[0].trials is None:
                seconds = _trial_seconds(events.filter(pl.col(label).is_in(classes)))
                settings["window"] = [0, seconds], "seconds after each event"
            return settings
    return {}


def _trial_seconds(events: pl.DataFrame) -> float:
    """Return the events' usual duration or, where they are instants, the usual time from one to the next."""
    gaps = events.sort("_file", "onset").select(pl.col("onset").diff().over("_file")).to_series()
    lengths = [
        float(np.quantile(kept, 0.1))
        for each in (events["duration"], gaps)
        if (kept := each.filter(each > 0)).len()
    ]
    return (
        math.floor(10 * min([LONGEST_WINDOW, *(length for length in lengths if length >= 0.5)]) + 1e-6) / 10
        if any(length >= 0.5 for length in lengths)
        else 0.8
    )


def _from_names(files: Sequence[Found], surveys: Sequence[Survey]) -> dict[str, tuple[Any, ...]]:
    values = {field: naturally_sorted(file.fields[field] for file in files) for field in files[0].fields}
    fields = [
        field
        for field in values
        if field not in ("person", "session", "run") and len(values[field]) <= MOST_CLASSES
    ]
    settings: dict[str, tuple[Any, ...]] = {
        "label": (todo("the field or column that holds each trial’s class"),)
    }
    if fields:
        settings = {"label": (fields[0],), "classes": ({name: name for name in values[fields[0]]}, _CLASSES)}
    if any(each.trials for each in surveys):
        return settings
    # A recorder pads its last second, and padding in the shortest files alone would give their class away.
    shortest = (min((each.seconds for each in surveys), default=0) - 1) // WINDOW * WINDOW
    if shortest > 0:
        settings["span"] = (
            [0, shortest],
            "the same seconds of each recording, so that length cannot tell the class",
        )
    return settings | {"length": (WINDOW, "seconds in each of the back-to-back windows")}


def _arms(seconds: float, hz: float) -> Iterator[str]:
    edges = [edge for edge in _EDGES if edge <= hz / 2]
    name, label = "bands", "Band power + logistic regression"
    features: dict[str, Any] = {
        "kind": "band_power",
        "edges": edges,
        "segment": min(1.0, seconds),
        "log": True,
    }
    if seconds < 1 or len(edges) < 2:
        name, label = "amplitude", "Binned amplitude + logistic regression"
        features = {"kind": "amplitude", "bins": max(1, min(8, int(min(hz, 1000) * seconds)))}
    logistic = pair("model", {"kind": "logistic", "C": 1, "balanced": True})
    time = pair("features", {"kind": "time"}, "sees no signal, so it is a control")
    arms = [
        (name, label, pair("features", features), logistic),
        ("time", "Time in the recording", time, logistic),
        ("majority", "Training majority", pair("model", {"kind": "majority"})),
    ]
    for arm_id, arm_label, *lines in arms:
        yield from ("\n[[arms]]", pair("id", arm_id), pair("label", arm_label), *lines)
    yield from ("\n[[contrasts]]", pair("arm", name), pair("minus", "time"))
