"""Near-infrared recordings, as changes in haemoglobin."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.recordings.from_mne import opened_from
from bcipress.evaluation.recordings.opened import Opened

USUAL_PPF = 6
"""MNE's partial pathlength factor."""
_FARTHEST = 0.1
"""Metres. No light gets through a longer path."""


def as_haemoglobin(raw: Any, format: str, ppf: float) -> Opened:
    from mne.preprocessing.nirs import beer_lambert_law, optical_density, source_detector_distances

    types = raw.get_channel_types()
    is_light = "fnirs_cw_amplitude" in types
    if not is_light and "fnirs_od" not in types:
        stored = ["The files held changes in haemoglobin, which were read in µM."] * ("hbo" in types)
        return replace(opened_from(raw, format), notes=stored)
    distances = source_detector_distances(raw.info, picks="fnirs")
    if not (usable := (distances > 0) & (distances <= _FARTHEST)).all():
        raise InputError(
            f"a source and its detector lie {100 * distances[usable.argmin()]:.3g} cm apart, so haemoglobin "
            "cannot be computed. Fix the optodes' positions or their length unit in the file."
        )
    # Light cannot be negative. MNE would take the absolute value, and so invent a concentration.
    dark: dict[str, Any] = {}
    for name, values in zip(raw.ch_names, raw.get_data(), strict=True) if is_light else ():
        dark[name.split()[0]] = dark.get(name.split()[0], False) | (values <= 0)
    opened = opened_from(beer_lambert_law(optical_density(raw) if is_light else raw, ppf=ppf), format)

    def samples(places: Sequence[int]) -> Floats:
        signals = opened.samples(places)
        for row, place in zip(signals, places, strict=True):
            if opened.types[place] in ("hbo", "hbr"):
                row[dark.get(opened.names[place].split()[0], [])] = np.nan
        return signals

    measured = (
        "Light intensity was converted to optical density, and then"
        if is_light
        else "Optical density was converted"
    )
    note = (
        f"{measured} to changes in oxygenated and deoxygenated haemoglobin, in µM, by the modified "
        f"Beer–Lambert law with a partial pathlength factor of {ppf:g}."
    )
    return replace(opened, samples=samples, notes=[note])
