"""XDF files from Lab Streaming Layer: one stream of signals, and marker streams on the same clock."""

import logging
import threading
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from bcipress.errors import InputError, some, suggest
from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.recordings.array_files import Arrays
from bcipress.evaluation.recordings.clock import Clock
from bcipress.evaluation.recordings.opened import Opened

EXTENSIONS = (".xdf", ".xdfz")
Stream = dict[str, Any]
_LOGGING = threading.Lock()
_MICROVOLTS = {"volts": 1e6, "v": 1e6, "millivolts": 1e3, "mv": 1e3, "0": 1e6, "-3": 1e3}
"""MNE-LSL writes the power of ten."""
_TYPES = {"": "unknown", "eeg": "eeg", "ecog": "ecog", "seeg": "seeg", "stim": "stim", "trigger": "stim"}


def open_xdf(path: Path, wanted: str | None, arrays: Arrays) -> Opened:
    streams = [stream for stream in _streams(path) if len(stream["time_stamps"])]
    stream = _chosen([each for each in streams if not _is_markers(each)], wanted)
    values = stream["time_series"]
    clock = Clock.of(stream["time_stamps"], arrays.hz or float(_fact(stream["info"], "nominal_srate")))
    listed = (_fact(_fact(stream["info"], "desc"), "channels") or {}).get("channel", [])
    listed = listed if len(listed) == values.shape[1] else [{}] * values.shape[1]
    names = arrays.channels or [_fact(each, "label") or f"Ch{at}" for at, each in enumerate(listed, 1)]
    if len(names) != len(listed):
        raise InputError(f"its stream has {len(listed)} channels, and `arrays` names {len(names)}.")
    return Opened(
        format="XDF",
        names=names,
        types=[_TYPES.get(_fact(each, "type").lower(), "misc") for each in listed],
        rates=np.full(len(names), clock.hz),
        seconds=len(values) / clock.hz,
        samples=lambda places: np.ascontiguousarray(values[:, list(places)].T, dtype=np.float64),
        microvolts=np.array([_MICROVOLTS.get(_fact(each, "unit").lower(), 1) for each in listed]),
        markers=_markers([each for each in streams if _is_markers(each)], clock),
        markers_rest=False,
        clock=clock,
    )


def _streams(path: Path) -> list[Stream]:
    """pyxdf logs a damaged chunk and goes on. Its smoothing of timestamps would close short gaps."""
    from pyxdf import load_xdf

    logger, log = logging.getLogger("pyxdf"), BufferingHandler(10**6)
    with _LOGGING:
        logger.addHandler(log)
        try:
            streams: list[Stream] = load_xdf(path, dejitter_timestamps=False)[0]
        finally:
            logger.removeHandler(log)
    if any(record.levelno >= logging.ERROR for record in log.buffer):
        raise InputError("the file is truncated or damaged. Copy or download it again.")
    return streams


def _fact(element: Any, name: str) -> Any:
    return ((element or {}).get(name) or [""])[0] or ""


def _is_markers(stream: Stream) -> bool:
    info = stream["info"]
    return bool(_fact(info, "channel_format") == "string" or not float(_fact(info, "nominal_srate")))


def _chosen(streams: list[Stream], wanted: str | None) -> Stream:
    names = [_fact(stream["info"], "name") for stream in streams]
    if wanted and wanted not in names:
        raise InputError(f"it has no stream of signals called {wanted!r}. {suggest(wanted, names)}")
    eeg = [stream for stream in streams if _fact(stream["info"], "type").lower() == "eeg"]
    named = [stream for stream, name in zip(streams, names, strict=True) if name == wanted]
    if not streams:
        raise InputError("it has no stream of signals, only markers or empty streams.")
    if len(chosen := named or eeg or streams) > 1:
        raise InputError(
            f"it has several streams of signals ({some(names)}). Choose one in [recordings], "
            f'as `stream = "{names[0]}"`.'
        )
    return chosen[0]


def _markers(streams: list[Stream], clock: Clock) -> dict[str, pl.DataFrame]:
    """A marker stream's first channel names its events. Streams of one name are one, restarted."""
    parts: dict[str, list[pl.DataFrame]] = {}
    for stream in streams:
        onsets = pl.Series(clock.onsets_at(stream["time_stamps"]), nan_to_null=True)
        names = [plain_label(sample[0]) for sample in stream["time_series"]]
        events = pl.DataFrame({"onset": onsets, "duration": 0.0, "event": names})
        parts.setdefault(_fact(stream["info"], "name"), []).append(events)
    return {name: pl.concat(own) for name, own in parts.items()}
