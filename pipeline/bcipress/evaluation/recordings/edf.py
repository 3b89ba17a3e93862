"""What an EDF or BDF header says and MNE does not pass on: true names, rates, rails and length."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats

_WIDTHS = {
    "label": 16,
    "transducer": 80,
    "unit": 8,
    "physical_min": 8,
    "physical_max": 8,
    "digital_min": 8,
    "digital_max": 8,
    "prefilter": 80,
    "samples": 8,
}


@dataclass(frozen=True)
class Header:
    """One entry a signal, without the annotations."""

    bdf: bool
    names: list[str]
    units: list[str]
    rates: Floats
    rails: Floats
    """(signals, 2), in each signal's own unit."""
    physical: Floats
    """(signals, 2): what the two `digital` values stand for."""
    digital: Floats


def read_header(path: Path) -> Header:
    """Read the header, and refuse a file whose samples are not all where it says."""
    with path.open("rb") as file:
        fixed = file.read(256).decode("latin-1").replace("\0", " ")
        if not fixed.startswith(("0 ", "\xffBIOSEMI")) or not fixed[252:].strip().isdigit():
            raise InputError(f"this is not an {path.suffix[1:].upper()} file: it lacks that format's header.")
        count = int(fixed[252:])
        text = file.read(256 * count).decode("latin-1")
    if len(text) < 256 * count:
        raise InputError("the file is truncated within its header. Copy or download it again.")

    bdf = path.suffix.lower() == ".bdf"
    if fixed.startswith("\xff") and not bdf:
        raise InputError("this is a BDF file under an EDF's name. Rename it to end in .bdf.")

    fields, start = {}, 0
    for field, width in _WIDTHS.items():
        cells = (text[at : at + width] for at in range(start, start + width * count, width))
        fields[field] = [cell.split("\0")[0].strip() for cell in cells]
        start += width * count

    def numbers(*names: str) -> Floats:
        return np.array([[cell.replace(",", ".") for cell in fields[name]] for name in names], dtype=float).T

    is_signal = np.array([not re.fullmatch("[EB]DF Annotations", label) for label in fields["label"]])
    samples = numbers("samples")[:, 0].astype(int)
    sizes = samples * (3 if bdf else 2)
    records, seconds = int(fixed[236:244]), float(fixed[244:252]) or 1
    held, spare = divmod(path.stat().st_size - 256 * (count + 1), int(sizes.sum()))
    # A recorder writes −1 until it is stopped, and then there is no length to hold the file to.
    if held < records or held == 0 or (records == -1 and spare):
        promised = f" of the {records * seconds:g} s that its header promises" if records > 0 else ""
        raise InputError(
            f"the file is truncated: it holds {held * seconds:g} s{promised}. Copy or download it again."
        )
    if fixed[192:197] in ("EDF+D", "BDF+D") and not is_signal.all():
        timing = int(is_signal.argmin())
        first = 256 * (count + 1) + int(sizes[:timing].sum())
        _refuse_gaps(
            path, range(first, first + held * sizes.sum(), sizes.sum()), seconds, seconds / samples.max()
        )

    physical, digital = numbers("physical_min", "physical_max"), numbers("digital_min", "digital_max")
    step = np.abs(np.diff(physical) / np.maximum(np.abs(np.diff(digital)), 1))
    return Header(
        bdf=bdf,
        names=[label for label, kept in zip(fields["label"], is_signal, strict=True) if kept],
        units=[unit for unit, kept in zip(fields["unit"], is_signal, strict=True) if kept],
        rates=samples[is_signal] / seconds,
        rails=(np.sort(physical) + step * [0.5, -0.5])[is_signal],
        physical=physical[is_signal],
        digital=digital[is_signal],
    )


def _refuse_gaps(path: Path, stamps: range, seconds: float, tolerance: float) -> None:
    """MNE joins a discontinuous file's records end to end, and leaves the events where they were."""
    starts = []
    with path.open("rb") as file:
        for place in stamps:
            file.seek(place)
            starts.append(float(file.read(32).split(b"\x14")[0]))
    late = np.abs(np.array(starts) - starts[0] - seconds * np.arange(len(starts))) > tolerance
    if late.any():
        raise InputError(
            f"the recording has a gap after {late.argmax() * seconds:g} s (it is "
            "EDF+D), so later events would "
            "be misplaced. Split it into continuous files, for instance with EDFbrowser."
        )
