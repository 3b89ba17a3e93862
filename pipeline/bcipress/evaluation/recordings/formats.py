"""Signal files opened through MNE, with what MNE leaves unsaid or unchecked about each format."""

import re
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.recordings.companions import companions, refuse_other_files
from bcipress.evaluation.recordings.edf import Header, read_header
from bcipress.evaluation.recordings.from_mne import opened_from, samples_of
from bcipress.evaluation.recordings.opened import Opened
from bcipress.files import read_bytes

_MNE = threading.RLock()
_EDF_VOLTS = {"uV": 1e-6, "µV": 1e-6, "\x83\xcaV": 1e-6, "mV": 1e-3}
"""The spellings that MNE knows. It takes every other for volts."""
_EDF_SPELLINGS = {"uv": 1e-6, "Âµv": 1e-6, "Î¼v": 1e-6, "microv": 1e-6, "mv": 1e-3, "nv": 1e-9}


@contextmanager
def quiet_mne() -> Iterator[None]:
    """MNE's log level is one global, which threads would otherwise restore in the wrong order."""
    import mne

    with _MNE, mne.use_log_level("error"):
        yield


def _edf(path: Path) -> Opened:
    from mne.io import read_raw_bdf, read_raw_edf

    header = read_header(path)
    # MNE cuts a stimulus channel's values down to whole numbers, so that a stored 2.99998 would be code 2.
    options = {"exclude_after_unique": True, "encoding": "latin1", "stim_channel": None}
    reader = partial(read_raw_bdf if header.bdf else read_raw_edf, path, **options)
    raw = reader()
    gains = [_EDF_VOLTS.get(unit, 1) for unit in header.units]
    volts = [
        _EDF_SPELLINGS.get(unit.replace("V", "v").replace("U", "u"), _EDF_VOLTS.get(unit, 1))
        for unit in header.units
    ]

    def samples(places: Sequence[int]) -> Floats:
        signals = _at_own_rate(raw, reader, header.rates, places)
        for row, place in zip(signals, places, strict=True):
            if header.bdf and header.names[place].lower() == "status":
                row[:] = _status_bits(row / gains[place], header, place) * gains[place]
        return signals

    return replace(
        opened_from(raw, "BDF" if header.bdf else "EDF", np.array(gains), typed=False, decode=_as_utf8),
        names=header.names,
        microvolts=np.array(volts) * 1e6,
        rates=header.rates,
        samples=samples,
        rails=header.rails,
        # BioSemi keeps the amplifier's own state above the 16 trigger bits.
        trigger_mask=0xFFFF if header.bdf else -1,
    )


def _status_bits(values: Floats, header: Header, place: int) -> Floats:
    """BioSemi's codes are the stored bits, whatever the header's scale. Other writers scale their codes."""
    if header.units[place] != "Boolean" and np.allclose(values, values.round(), rtol=0, atol=0.01):
        return values
    (low, high), (lowest, highest) = header.physical[place], header.digital[place]
    return np.asarray(lowest + (values - low) * (highest - lowest) / (high - low))


def _at_own_rate(raw: Any, reader: Callable[..., Any], rates: Floats, places: Sequence[int]) -> Floats:
    """MNE would resample slower channels to the file's highest rate."""
    if rates[places[0]] == rates.max():
        return samples_of(raw, places)
    names = [raw.ch_names[place] for place in places]
    with quiet_mne():
        slower = reader(include=names)
    return samples_of(slower, [slower.ch_names.index(name) for name in names])


def _as_utf8(latin1: str) -> str:
    """EDF+ prescribes UTF-8, and many recorders write Latin-1."""
    try:
        return latin1.encode("latin-1").decode("utf-8")
    except UnicodeDecodeError:
        return latin1


def _gdf(path: Path) -> Opened:
    from mne.io import read_raw_gdf

    reader = partial(read_raw_gdf, path, stim_channel=None)
    raw = reader()
    header = raw._raw_extras[0]
    rates = header["n_samps"] * header["record_length"][1] / header["record_length"][0]
    opened = opened_from(raw, "GDF", header["units"], typed=False)
    return replace(opened, rates=rates, samples=partial(_at_own_rate, raw, reader, rates))


def _brainvision(path: Path) -> Opened:
    from mne.io import read_raw_brainvision

    samples, *markers = companions(path.absolute())
    raw = read_raw_brainvision(
        path, overrides={"data_fname": samples, "marker_fname": markers[0] if markers else False}
    )
    marked = [
        int(at) for file in markers for at in re.findall(rb"(?m)^Mk\d+=[^,]*,[^,]*,(\d+)", read_bytes(file))
    ]
    promised = [int(at) for at in re.findall(rb"(?m)^DataPoints=(\d+)", read_bytes(path))]
    if max([0, *promised, *(at - 1 for at in marked)]) > raw.n_times:
        raise InputError(
            f"{samples.name} is truncated: its header or markers run past its end. Copy it again."
        )
    return opened_from(raw, "BrainVision", np.array([each["range"] for each in raw.info["chs"]]), typed=False)


def _eeglab(path: Path) -> Opened:
    import mne

    try:
        raw = mne.io.read_raw_eeglab(path)
    except FileNotFoundError:
        header = _eeglab_fields(path, "nbchan", "srate", "data")
        raise InputError(
            f"the samples of its {header['nbchan']:g} channels at {header['srate']:g} Hz lie in "
            f"{header['data']}, which is not beside it."
        ) from None
    except TypeError as error:
        if "read_epochs_eeglab" not in str(error):
            raise
        return opened_from(mne.read_epochs_eeglab(path), "EEGLAB", 1e-6, trial_events=_locking_events(path))
    refuse_other_files(raw, path)
    return opened_from(raw, "EEGLAB", 1e-6)


def _eeglab_fields(path: Path, *names: str) -> dict[str, Any]:
    from pymatreader import read_mat

    content = read_mat(path, variable_names=["EEG", *names])
    return dict(content.get("EEG", content))


def _locking_events(path: Path) -> list[str]:
    """MNE joins the names of all events in an epoch, so that a response would split its stimulus's class."""
    epochs = _eeglab_fields(path, "epoch").get("epoch")
    if not isinstance(epochs, dict) or "eventlatency" not in epochs:
        return []
    return [
        plain_label(np.ravel(names)[np.abs(np.ravel(latencies)).argmin()])
        for names, latencies in zip(epochs["eventtype"], epochs["eventlatency"], strict=True)
    ]


def _fif(path: Path) -> Opened:
    import mne

    for file in [path, *companions(path)]:
        if file.suffix.lower() == ".fif":
            _check_fif_length(file)
    if re.search(r"(?i)[-_]epo\.fif", path.name) or mne.what(path) == "epochs":
        return opened_from(mne.read_epochs(path), "FIF")
    raw = mne.io.read_raw_fif(path)
    refuse_other_files(raw, path)
    return opened_from(raw, "FIF")


def _check_fif_length(path: Path) -> None:
    """Follow the chain of tags to its end. MNE warns of a break in it, and reads what came before."""
    with path.open("rb") as file:
        while len(tag := file.read(16)) == 16:
            _, _, size, following = struct.unpack(">iIii", tag)
            if following < 0:
                return
            if size < 0 or 0 < following < file.tell():
                break
            file.seek(following or file.tell() + size)
    raise InputError("the file is truncated, or is not a FIF file. Copy or download it again.")


OPENERS = {
    ".edf": _edf,
    ".bdf": _edf,
    ".gdf": _gdf,
    ".vhdr": _brainvision,
    ".set": _eeglab,
    ".fif": _fif,
    ".fif.gz": _fif,
}
