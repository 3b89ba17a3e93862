"""Signal files opened through MNE, with what MNE leaves unsaid or unchecked about each format."""

import re
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import plain_label
from bcipress.evaluation.recordings.channels import kind_of
from bcipress.evaluation.recordings.edf import read_header
from bcipress.files import read_bytes

_MNE = threading.RLock()
_EDF_VOLTS = {"uV": 1e-6, "µV": 1e-6, "\x83\xcaV": 1e-6, "mV": 1e-3}
"""The spellings that MNE knows. It takes every other for volts."""
_EDF_SPELLINGS = {"uv": 1e-6, "Âµv": 1e-6, "Î¼v": 1e-6, "microv": 1e-6, "mv": 1e-3, "nv": 1e-9}


@dataclass(frozen=True)
class Opened:
    """An MNE object, and one value a channel in each list or array."""

    inst: Any
    names: Sequence[str]
    kinds: Sequence[str]
    gains: Floats
    """What MNE multiplies the file's numbers by."""
    volts: Floats
    """What the file says that one of its numbers is."""
    rates: Floats
    rails: Floats | None = None
    reopen: Callable[..., Any] | None = None
    """For formats that allow mixed rates: MNE's reader, to be called with `include`."""
    trigger_mask: int = -1
    latin1: bool = False
    """Whether the annotations were decoded as Latin-1, which never fails, whatever they are in."""
    trial_events: Sequence[str] = ()
    """For epochs whose events MNE misnames."""


@contextmanager
def quiet_mne() -> Iterator[None]:
    """MNE's log level is one global, which threads would otherwise restore in the wrong order."""
    import mne

    with _MNE, mne.use_log_level("error"):
        yield


def in_memory(inst: Any, gains: Floats | float = 1.0) -> Opened:
    names = inst.ch_names
    kinds = [kind_of(name, kind) for name, kind in zip(names, inst.get_channel_types(), strict=True)]
    gains = np.ones(len(names)) * gains
    return Opened(inst, names, kinds, gains, gains, np.full(len(names), inst.info["sfreq"]))


def _edf(path: Path) -> Opened:
    from mne.io import read_raw_bdf, read_raw_edf

    header = read_header(path)
    reader = partial(
        read_raw_bdf if header.bdf else read_raw_edf, path, exclude_after_unique=True, encoding="latin1"
    )
    raw = reader()
    gains = np.array([_EDF_VOLTS.get(unit, 1) for unit in header.units])
    volts = [
        _EDF_SPELLINGS.get(unit.replace("V", "v").replace("U", "u"), _EDF_VOLTS.get(unit, 1))
        for unit in header.units
    ]
    kinds = [kind_of(name) for name in header.names]
    # BioSemi keeps the amplifier's own state above the 16 trigger bits.
    mask = 0xFFFF if header.bdf else -1
    return Opened(
        raw,
        header.names,
        kinds,
        gains,
        np.array(volts),
        header.rates,
        header.rails,
        reader,
        mask,
        latin1=True,
    )


def _gdf(path: Path) -> Opened:
    from mne.io import read_raw_gdf

    raw = read_raw_gdf(path)
    header = raw._raw_extras[0]
    rates = header["n_samps"] * header["record_length"][1] / header["record_length"][0]
    return replace(in_memory(raw, header["units"]), rates=rates, reopen=partial(read_raw_gdf, path))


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
    return in_memory(raw, np.array([channel["range"] for channel in raw.info["chs"]]))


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
        return replace(in_memory(mne.read_epochs_eeglab(path), 1e-6), trial_events=_locking_events(path))
    _refuse_other_files(raw, path)
    return in_memory(raw, 1e-6)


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
        return in_memory(mne.read_epochs(path))
    raw = mne.io.read_raw_fif(path)
    _refuse_other_files(raw, path)
    return in_memory(raw)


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


def _refuse_other_files(raw: Any, path: Path) -> None:
    """The caches would not notice a change in a file that `companions` does not know of."""
    known = [path, *companions(path)]
    for used in raw.filenames:
        if not any(file.samefile(used) for file in known):
            raise InputError(
                f"its samples lie in {Path(used).name}. Save it again, so that its parts share one name."
            )


OPENERS = {
    ".edf": _edf,
    ".bdf": _edf,
    ".gdf": _gdf,
    ".vhdr": _brainvision,
    ".set": _eeglab,
    ".fif": _fif,
    ".fif.gz": _fif,
}


def extension_of(path: Path) -> str:
    return ".fif.gz" if path.name.lower().endswith(".fif.gz") else path.suffix.lower()


def open_file(path: Path) -> Opened:
    with quiet_mne():
        return OPENERS[extension_of(path)](path)


def companions(path: Path) -> list[Path]:
    """Return the other files that belong to a recording."""
    match extension_of(path):
        case ".vhdr":
            return _named_in_header(path)
        case ".set":
            return [file for file in [path.with_suffix(".fdt")] if file.exists()]
        case ".fif":
            parts = (
                path.with_name(path.name.replace("_split-01_", f"_split-{number + 1:02}_"))
                if "_split-01_" in path.name
                else path.with_stem(f"{path.stem}-{number}")
                for number in count(1)
            )
            return list(takewhile(Path.exists, parts))
    return []


def _named_in_header(path: Path) -> list[Path]:
    """Return the samples' file, then the markers'. A renamed recording's header keeps the old names."""
    header, found = read_bytes(path), []
    for key, usual in (("DataFile", ".eeg"), ("MarkerFile", ".vmrk")):
        if named := re.search(rf"(?mi)^{key}=(.*\S)".encode(), header):
            name = named[1].decode("utf-8" if b"codepage=utf-8" in header.lower() else "cp1252", "replace")
            files = [file for file in (path.parent / name, path.with_suffix(usual)) if file.is_file()]
            if not files:
                raise InputError(f"it needs {name}, which is not beside it.")
            found.append(files[0])
        elif key == "DataFile":
            raise InputError("this is not a BrainVision header: it names no DataFile.")
    return found
