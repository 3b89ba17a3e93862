"""Small simulated inputs for the tests of neural networks."""

from pathlib import Path

import numpy as np

from bcipress.evaluation.models.deep.settings import Adapt, FrozenEncoder
from bcipress.evaluation.models.interface import FoldData, Owners
from bcipress.evaluation.signals.recording import Windows
from bcipress.settings import SettingsFile, check_settings


def encoder(folder=Path(), **given):
    return check_settings(
        {"kind": "encoder", **given}, SettingsFile(folder / "study.toml", ""), FrozenEncoder
    )


def adapt(update, folder=Path(), **given):
    given = {
        "kind": "adapt",
        "update": update,
        "name": "labram",
        "weights": "random",
        "device": "cpu",
        **given,
    }
    given = {key: value for key, value in given.items() if value is not None}
    return check_settings(given, SettingsFile(folder / "study.toml", ""), Adapt)


def planted(trials=20, channels=("C3", "C4"), hz=200, seconds=1):
    """Return windows and labels. Every other trial has a 10 Hz wave on its first channel."""
    labels = np.arange(trials) % 2
    signals = np.random.default_rng(0).normal(0, 20, (trials, len(channels), round(seconds * hz)))
    signals[:, 0] += 80 * labels[:, None] * np.sin(2 * np.pi * 10 * np.arange(signals.shape[2]) / hz)
    return Windows(signals, hz, channels), labels


def people_fold(model, windows, labels, people=5, calibration=0, seed=0):
    """Each person has as many trials in turn. The last is held out, and gives their first for calibration."""
    frozen, rows = model.own_features().extract(windows), np.arange(len(labels))
    each = len(rows) // people
    owners, cut = Owners(rows // each, rows // each, rows), len(rows) - each + calibration
    given = 2, seed, windows.channels, windows.hz, owners[rows[:cut]], owners[rows[cut:]], calibration
    return FoldData(frozen[:cut], labels[None, :cut], frozen[cut:], *given)


def problem_for(model, windows, labels, held_out=6, seed=0, classes=2):
    frozen = model.own_features().extract(windows)
    return FoldData(
        frozen[held_out:],
        labels[None, held_out:],
        frozen[:held_out],
        classes,
        seed,
        windows.channels,
        windows.hz,
    )


def saved(torch, model, file):
    """Move norms, gains and biases off their defaults, so that skipping one would show."""
    from safetensors.torch import save_file

    with torch.no_grad():
        for tensor in model.parameters():
            if tensor.ndim == 1:
                tensor += 0.1 * torch.randn_like(tensor)
    save_file(model.state_dict(), file)
    return model.eval(), file
