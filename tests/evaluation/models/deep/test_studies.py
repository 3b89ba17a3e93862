"""The shipped studies, shortened and with random weights, and the manual's examples."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pybv
import pytest

import bcipress
from bcipress.evaluation.models.deep.settings import Adapt
from deep_examples import saved
from signal_files import write_edf
from small_studies import REPOSITORY, read_study

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("torch")]
STUDIES = REPOSITORY / "data" / "studies"


def evaluated(study, data=None, **given):
    return bcipress.evaluate(study, data, **given).release.results[study["id"]]


def test_the_adaptation_study_runs_on_eegmat_through_to_its_page(shared, tmp_path):
    from bcipress.cli import main

    study = read_study(STUDIES / "eegmat-labram-updates.toml")
    study["trials"] |= {"span": [0, 4], "keep": {"person": [f"{number:02}" for number in range(10)]}}
    study["split"]["folds"] = 2
    for arm in study["arms"]:
        if "features" in arm:
            arm["features"]["weights"] = "random"
        else:
            arm["model"] |= {"weights": "random", "epochs": 1, "seeds": [1, 2]}
    main(["new", str(site := tmp_path / "site")])

    result = evaluated(study, shared / "data/eegmat", root=site)
    main(["build", "--root", str(site)])

    assert [arm.trainable_parameters for arm in result.arms[:3]] == [402, 482_882, 38_802]
    for arm in result.arms[:3]:
        estimate = arm.estimates["balanced_accuracy"]
        assert [each.seed for each in estimate.per_seed_means] == [1, 2]
        assert estimate.mean == pytest.approx(
            np.mean([each.mean for each in estimate.per_seed_means]), abs=1e-6
        )
        assert (arm.training.fits, arm.encoder.weights, arm.encoder.channels_left_out) == (4, "random", [])
    page = (site / "site" / "dist" / "results" / study["id"] / "index.html").read_text(encoding="utf-8")
    assert "LoRA rank 4 + head (random weights)" in page
    assert "482,882" in page


def test_the_eegpt_recipe_finds_a_planted_error_on_matched_channels(tmp_path):
    study, rng = read_study(STUDIES / "recipes" / "orthosis-eegpt.toml"), np.random.default_rng(0)
    study["dataset"]["simulated"] = True
    study["scoring"]["shuffles"] = 2
    study["arms"][0]["features"]["weights"] = "random"
    starts = 500 * (6 + np.arange(8))
    for person in "ABCDE":
        signals, codes = rng.normal(0, 10, (64, 500 * 16)), rng.permutation([48] * 5 + [96] * 3)
        for start in starts[codes == 96]:
            signals[:, start + 100 : start + 200] += 15
        movements = [(start, 32) for start in [starts[0] - 100, *(starts + 400)]]
        pybv.write_brainvision(
            data=signals * 1e-6,
            sfreq=500,
            ch_names=study["recordings"]["channels"],
            fname_base="main_1",
            folder_out=tmp_path / person,
            events=np.array(sorted([*zip(starts, codes, strict=True), *movements])),
        )

    eegpt, classical, *_ = evaluated(study, tmp_path, root=tmp_path).arms

    assert sorted(eegpt.encoder.channels_left_out) == sorted(study["arms"][1]["without_channels"])
    assert eegpt.encoder.parameters == 25_287_168
    assert eegpt.label == "Frozen EEGPT (random weights)"
    assert min(arm.estimates["balanced_accuracy"].mean for arm in (eegpt, classical)) > 0.9


def small_study(*arms):
    return {
        "id": "small",
        "title": "Simulated",
        "question": "Does it run?",
        "simulation": {"people": 5, "trials": 4},
        "trials": {"window": [0, 1], "label": "event"},
        "split": {"folds": 2},
        "scoring": {"metrics": ["auroc", "balanced_accuracy"]},
        "arms": list(arms),
    }


def test_a_stopped_study_resumes_to_what_several_jobs_give(tmp_path, tmp_path_factory, monkeypatch):
    recipe = {"kind": "adapt", "epochs": 2, "seeds": [1, 2], "device": "cpu"}
    study = small_study(
        {"id": "lora", "model": {**recipe, "name": "labram", "weights": "random", "update": "lora"}},
        {"id": "eegnet", "model": {**recipe, "name": "eegnet", "update": "all"}},
    )
    together = evaluated(study, root=tmp_path_factory.mktemp("together"), jobs=2)
    fit_predict, fits = Adapt.fit_predict, []

    def stop_once(model, problem):
        fits.append(problem.seed)
        if len(fits) == 4:
            raise KeyboardInterrupt
        return fit_predict(model, problem)

    monkeypatch.setattr(Adapt, "fit_predict", stop_once)
    with pytest.raises(KeyboardInterrupt):
        evaluated(study, root=tmp_path)
    resumed = evaluated(study, root=tmp_path)

    assert len(fits) == 8 + 1
    assert [arm.estimates for arm in resumed.arms] == [arm.estimates for arm in together.arms]
    assert (resumed.arms[1].label, resumed.arms[1].encoder) == ("eegnet", None)


def test_the_manuals_own_network_runs_frozen_and_from_scratch(torch, tmp_path, monkeypatch):
    from safetensors.torch import save_file

    manual = (REPOSITORY / "docs" / "foundation-models.md").read_text(encoding="utf-8")
    section = manual.partition("## Your own network")[2].partition("\n## ")[0]
    code, arms = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("my_networks.py").write_text(code, encoding="utf-8")
    exec(code, defined := {})
    save_file(defined["small_conv"](8, width=16).state_dict(), "small-conv.safetensors")

    frozen, scratch = evaluated(small_study(*tomllib.loads(arms)["arms"])).arms

    assert (frozen.encoder.name, frozen.encoder.weights) == ("Small ConvNet", "pretrained")
    assert scratch.trainable_parameters == (8 * 25 + 1) * 16 + 2 * 17
    assert "small-conv.safetensors" not in Path("data/releases/small.json").read_text(encoding="utf-8")


def test_the_eegnet_recipe_finds_a_planted_rhythm_and_never_looks_at_a_test_label(tmp_path, monkeypatch):
    study = read_study(STUDIES / "recipes" / "eegnet.toml")
    study["dataset"]["simulated"] = True
    study["arms"][0]["model"] |= {
        "epochs": 12,
        "patience": 2,
        "batch_size": 8,
        "learning_rate": 0.01,
        "seeds": 0,
    }
    study["trials"]["keep"] = {"run": "04"}
    channels, onsets = study["recordings"]["channels"], 1 + 4 * np.arange(10)
    fit_predict, fits = Adapt.fit_predict, []
    monkeypatch.setattr(Adapt, "fit_predict", lambda *given: fits.append(fit_predict(*given)) or fits[-1])

    def run(folder, relabelled=None):
        for person in range(5):
            rng = np.random.default_rng(person)
            signals, sides = rng.normal(0, 10, (len(channels), 160 * 42)), rng.permutation(10) % 2
            for onset, side in zip(onsets, sides, strict=True):
                wave = 40 * np.sin(2 * np.pi * 10 * np.arange(640) / 160)
                signals[channels.index(["C4", "C3"][side]), 160 * onset : 160 * onset + 640] += wave
            named = sides ^ (person == relabelled)
            events = [(onset, 4, f"T{side + 1}") for onset, side in zip(onsets, named, strict=True)]
            (path := folder / f"S00{person}" / f"S00{person}R04.edf").parent.mkdir(parents=True)
            write_edf(
                path, [(*each, 160) for each in zip(channels, signals, strict=True)], annotations=events
            )
        fits.clear()
        return evaluated(study, folder, root=folder, jobs=1).arms[0], list(fits)

    arm, before = run(tmp_path / "true")
    assert arm.estimates["balanced_accuracy"].mean > 0.9
    assert "early stopping" in arm.description

    _, after = run(tmp_path / "relabelled", 0)
    assert after[0].epochs == before[0].epochs
    assert np.array_equal(after[0].scores, before[0].scores)
    # In the other folds that person is the validation set.
    assert after[1].epochs < before[1].epochs


def test_early_stopping_combines_with_tuning_calibration_seeds_and_the_audit(tmp_path):
    model = {"kind": "adapt", "name": "eegnet", "update": "all", "hz": 64, "epochs": 3, "device": "cpu"}
    study = small_study(
        {
            "id": "tuned",
            "model": model | {"seeds": 0, "epochs": 1},
            "tune": {"options": [{"F1": 2}, {"F1": 4}]},
        },
        {"id": "stopped", "model": model | {"patience": 1, "seeds": [0, 1]}, "shuffles": 1},
        {"id": "own", "model": model | {"seeds": 0}, "train_on": "calibration"},
    )
    study["simulation"]["trials"] = 12
    study["split"]["calibration"] = [0, 2]
    arms = {(arm.id, arm.condition): arm for arm in evaluated(study, root=tmp_path, jobs=1).arms}
    bcipress.audit(study, root=tmp_path)

    stopped = arms["stopped", "calibration-2"]
    assert "fine-tuned on them for 5 epochs" in stopped.description
    assert stopped.training.epochs == arms["stopped", "calibration-0"].training.epochs
    assert 1 <= min(stopped.training.epochs) <= max(stopped.training.epochs) <= 3
    assert sum(each.folds for each in arms["tuned", "calibration-0"].tuning) >= 2
    assert ("own", "calibration-0") not in arms


def test_patience_stops_within_one_person_and_under_permutations(tmp_path):
    model = {
        "kind": "adapt",
        "name": "eegnet",
        "update": "all",
        "hz": 64,
        "epochs": 2,
        "patience": 1,
        "seeds": 0,
    }
    study = small_study({"id": "stopped", "model": model, "permutations": 2})
    study["simulation"] = {"people": 2, "trials": 20}
    study["split"] = {"hold_out": "block", "folds": 2}
    (arm,) = evaluated(study, root=tmp_path, jobs=1).arms
    assert arm.estimates["auroc"].permutation.count == 2
    assert arm.training.epochs


def test_the_release_compares_the_studys_own_steps_with_the_pretraining(torch, tmp_path):
    from braindecode.models import CBraMod

    _, file = saved(torch, CBraMod(n_layer=1, return_encoder_output=True), tmp_path / "model.safetensors")
    features = {"kind": "encoder", "name": "cbramod", "weights": str(file), "options": {"n_layer": 1}}
    steps = [{"kind": "filter", "lowpass": 30}]
    study = small_study({"id": "frozen", "steps": steps, "features": features, "model": {"kind": "ridge"}})
    study["trials"]["steps"] = [{"kind": "filter", "highpass": 2}]
    assert evaluated(study, root=tmp_path).arms[0].encoder.pretraining_differences == [
        "Its pretraining used a pass band of 0.3–75 Hz; this study uses a pass band of 2–30 Hz."
    ]
