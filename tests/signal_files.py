"""Simulated recordings, written in the formats that people bring."""

import edfio
import mne
import numpy as np
import pybv

HZ = 100
CHANNELS = ["C3", "Cz", "C4"]
SAMPLES = np.arange(8) * 250 + 137
EVENTS = ["left", "right"] * 4
SPIKE = 400


def signals(seed=0, seconds=22):
    """Noise in microvolts, with a spike on C3 at each event."""
    noise = np.random.default_rng(seed).normal(0, 10, (3, seconds * HZ))
    noise[0, SAMPLES] = SPIKE
    return noise


def simulated_raw(seed=0, first_samp=0, order=(0, 1, 2)):
    info = mne.create_info([CHANNELS[place] for place in order], HZ, "eeg")
    raw = mne.io.RawArray(signals(seed)[list(order)] * 1e-6, info, first_samp, verbose="error")
    return raw.set_annotations(mne.Annotations(SAMPLES / HZ, 1, EVENTS))


def save(raw, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if ".fif" in path.name:
        raw.save(path, verbose="error")
    elif path.suffix == ".vhdr":
        # MNE's export rounds onsets down, which moves some by a sample.
        events = [
            {"onset": int(at), "description": name, "type": "Comment"}
            for at, name in zip(SAMPLES, EVENTS, strict=True)
        ]
        facts = {"sfreq": HZ, "ch_names": raw.ch_names, "fname_base": path.stem, "folder_out": path.parent}
        pybv.write_brainvision(data=raw.get_data(), events=events, **facts)
    else:
        mne.export.export_raw(path, raw, verbose="error")
    return path


def write_edf(path, channels, unit="uV", limit=500, annotations=None):
    """`channels` holds (name, samples) or (name, samples, rate)."""
    file, signal = (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    made = [
        signal(
            np.asarray(samples, float),
            (*rate, HZ)[0],
            label=name,
            physical_dimension=unit,
            physical_range=(-limit, limit),
        )
        for name, samples, *rate in channels
    ]
    file(made, annotations=annotations and [edfio.EdfAnnotation(*each) for each in annotations]).write(path)
    return path
