"""Every further format that MNE reads, through the readers that it has for a file's ending."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.recordings.companions import companions, extension_of, refuse_other_files
from bcipress.evaluation.recordings.fnirs import USUAL_PPF, as_haemoglobin
from bcipress.evaluation.recordings.formats import quiet_mne
from bcipress.evaluation.recordings.from_mne import opened_from
from bcipress.evaluation.recordings.opened import Opened
from bcipress.evaluation.recordings.units import EEG

_NAMES = {"CNT": "Neuroscan", "BCI2K": "BCI2000", "CURRY": "Curry", "NihonKoden": "Nihon Kohden"}
_COMMON_ENDINGS = (".dat", ".data", ".bin", ".raw", ".asc", ".hdr", ".eeg", ".con")
_MICROVOLTS = {"": 1, "muV": 1, "mV": 1e3, "V": 1e6}
"""As BCI2000 writes them."""


@cache
def readers() -> dict[str, dict[str, Callable[..., Any]]]:
    """Return MNE's own table. Its `read_raw` would hide why a reader failed, such as a missing package."""
    from mne.io import read_raw_egi
    from mne.io._read_raw import _get_supported

    return {**_get_supported(), ".raw": {"EGI": read_raw_egi}}


def open_other(path: Path, ppf: float | None) -> Opened:
    if path.with_suffix(".vhdr").exists():
        raise InputError("this is a part of a BrainVision recording. Name its .vhdr file in `files`.")
    name, reader = _reader_for(path)
    # Some readers' packages print, which would end up in a printed draft.
    with redirect_stdout(io.StringIO()):
        raw = _neuroscan(path) if name == "CNT" else reader(path, preload=True)
    if not path.is_dir():
        refuse_other_files(raw, path)
    format = _NAMES.get(name, name)
    if any(kind.startswith(("fnirs", "hb")) for kind in raw.get_channel_types()):
        return as_haemoglobin(raw, format, ppf or USUAL_PPF)
    opened = opened_from(raw, format, typed=False)
    return _calibrated(opened, path) if name == "BCI2K" else opened


def looks_like_one(path: Path) -> bool:
    """Many programs write files that end in `.dat` or `.bin`, so these count only if they open."""
    if extension_of(path) in _COMMON_ENDINGS:
        try:
            with quiet_mne():
                _reader_for(path)[1](path, preload=extension_of(path) == ".dat")
        except Exception as error:
            # A reader may ask for its package before it looks at the file.
            return "pip install" in str(error) and bool(companions(path))
    return True


def _reader_for(path: Path) -> tuple[str, Callable[..., Any]]:
    """Where formats share an ending, tell them apart by how the file begins."""
    choices = readers()[extension_of(path)]
    name = next(iter(choices))
    if len(choices) > 1:
        with path.open("rb") as file:
            head = file.read(256)
        if head.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"(dp")) and not companions(
            path
        ):
            raise InputError(
                "this is a Python pickle, which is never loaded, because that can run code. "
                "Use the dataset's "
                "MATLAB files, as DEAP has, or save its arrays with `numpy.savez`."
            )
        signs = {
            "ANT": head.startswith((b"RIFF", b"RF64")),
            "BCI2K": b"HeaderLen=" in head,
            "UCL FIL OPM": path.name.endswith("_meg.bin"),
        }
        name = next((each for each in choices if signs.get(each)), name)
    return name, choices[name]


def _neuroscan(path: Path) -> Any:
    from mne.io import read_raw_cnt

    try:
        return read_raw_cnt(path)
    except RuntimeError as error:
        if "number of bytes per sample" not in str(error):
            raise
    # The header does not say how wide a sample is. Two of 16 bits, read as one, are 65,536 times too large.
    wide = read_raw_cnt(path, data_format="int32")
    spread = np.median(np.diff(wide.get_data(stop=1000)).std(-1)) * 1e6
    return wide if spread < EEG.plausible[1] else read_raw_cnt(path, data_format="int16")


def _calibrated(opened: Opened, path: Path) -> Opened:
    """MNE returns a BCI2000 file's converter counts, under numbered names. Its header has the rest."""
    with path.open("rb") as file:
        length = re.search(rb"HeaderLen=\s*(\d+)", file.readline())
        header = file.read(int(length[1]) if length else 0).decode("latin-1")
    count = sum(kind != "stim" for kind in opened.types)

    def listed(parameter: str) -> list[str]:
        found = re.search(rf"\s{parameter}= *(?:\d+|\{{[^}}]*\}}) +([^\r\n]*)", header)
        values = found[1].split("//")[0].split()[:count] if found else []
        return values if len(values) == count else []

    gains = [re.fullmatch(r"([-+.0-9eE]+)(muV|mV|V|)", value) for value in listed("SourceChGain")]
    microvolts, offsets = np.ones(len(opened.names)), np.zeros((len(opened.names), 1))
    if not gains or not all(gains):
        raise InputError("its header has no SourceChGain for each channel, so its unit is not known.")
    microvolts[:count] = [float(gain[1]) * _MICROVOLTS[gain[2]] for gain in gains if gain]
    offsets[:count, 0] = [float(value) for value in listed("SourceChOffset")] or 0
    return replace(
        opened,
        names=[*(listed("ChannelNames") or opened.names[:count]), *opened.names[count:]],
        microvolts=microvolts,
        samples=lambda places: opened.samples(places) - offsets[list(places)],
    )
