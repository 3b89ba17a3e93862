"""Small simulated studies, and ways to read what they leave behind."""

import csv
import json
import tomllib
from pathlib import Path

import numpy as np

import bcipress

REPOSITORY = Path(__file__).resolve().parents[1]
CHANNELS = ["C3", "Cz", "C4"]
HZ = 64
DATASET = {
    "id": "made-up",
    "name": "Simulated",
    "license": "CC0-1.0",
    "attribution": "Example Lab",
    "simulated": True,
}
BANDS = {"kind": "band_power", "edges": [4, 8, 13, 30], "log": True}
RIDGE = {"id": "bands", "features": BANDS, "model": {"kind": "ridge"}}
MAJORITY = {"id": "majority", "model": {"kind": "majority"}}


def simulation(people=6, trials=20, effect=0.4, seed=0, **changes):
    return {
        "id": "small",
        "title": "A small simulated study",
        "question": "Is the planted effect found?",
        "simulation": {"people": people, "trials": trials, "effect": effect, "seed": seed},
        "trials": {"window": [0.5, 2.5], "label": "event"},
        "arms": [RIDGE, MAJORITY],
        "contrasts": [{"arm": "bands", "minus": "majority"}],
    } | changes


def study_of_trials(**changes):
    """A study of the files that `save_trials` writes."""
    return {
        "id": "small",
        "title": "A small simulated study",
        "question": "Is the planted effect found?",
        "dataset": DATASET,
        "recordings": {"files": "p{person}.npz"},
        "trials": {"label": "label"},
        "arms": [RIDGE],
    } | changes


def rhythm(rng, strengths, channels=3, samples=HZ, hz=HZ):
    """Noise of 10 µV with a 10 Hz rhythm of each trial's strength on the first channel."""
    signals = rng.normal(0, 10, (len(strengths), channels, samples))
    phases = rng.uniform(0, 7, (len(strengths), 1))
    signals[:, 0] += np.asarray(strengths)[:, None] * np.sin(
        2 * np.pi * 10 * np.arange(samples) / hz + phases
    )
    return signals


def save_trials(folder, person, signals, **columns):
    np.savez(folder / f"p{person}.npz", signals=signals, hz=HZ, channels=CHANNELS, **columns)


def save_people(folder, people=6, trials=20, strength=8, seed=0, **columns):
    rng = np.random.default_rng(seed)
    for person in range(1, people + 1):
        label = np.arange(trials) % 2
        save_trials(folder, person, rhythm(rng, strength * label), label=label, **columns)


def result_of(study, root, **options):
    (result,) = bcipress.evaluate(study, root, root=root, **options).release.results.values()
    return result


def arm_of(result, key):
    return next(arm for arm in result.arms if arm.key == key)


def private_rows(root, name="predictions.csv", study="small", **where):
    with (root / ".bcipress" / "runs" / study / name).open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if where.items() <= row.items()]


def read_study(path):
    return tomllib.loads(path.read_text(encoding="utf-8"))


def write_study(path, study):
    """Write a study as TOML, with every table inline."""

    def toml(value):
        if isinstance(value, dict):
            return (
                "{ " + ", ".join(f"{json.dumps(key)} = {toml(inner)}" for key, inner in value.items()) + " }"
            )
        return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)

    path.write_text("".join(f"{key} = {toml(value)}\n" for key, value in study.items()), encoding="utf-8")
    return path
