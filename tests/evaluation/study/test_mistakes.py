"""A mistake exits 2 with its cause, and leaves the last good release as it was."""

import shutil

import numpy as np
import pytest

import bcipress
from bcipress.cli import main
from small_studies import (
    BANDS,
    CHANNELS,
    HZ,
    MAJORITY,
    REPOSITORY,
    RIDGE,
    result_of,
    rhythm,
    save_people,
    study_of_trials,
    write_study,
)


def evaluate(root, study, *options):
    return main(["evaluate", str(write_study(root / "study.toml", study)), "--root", str(root), *options])


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    save_people(root := tmp_path_factory.mktemp("site"))
    assert evaluate(root, study_of_trials()) == 0
    return root


@pytest.fixture
def refusal(original, tmp_path, capsys):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)

    def refused(study, *options):
        capsys.readouterr()
        assert evaluate(tmp_path, study, *options) == 2
        for kept in ("data/releases/small.json", ".bcipress/runs/small/predictions.csv"):
            assert (tmp_path / kept).read_bytes() == (original / kept).read_bytes()
        return capsys.readouterr().err

    return refused


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scoring": {"metrics": ["aurok"]}}, "Did you mean 'auroc'?"),
        ({"scoring": {"metrics": ["mae"]}}, "mae does not score classes"),
        ({"scoring": {"metrics": ["top3_accuracy"]}}, "always 100% with 2 classes"),
        ({"scoring": {"shuffles": 10**9}}, "less than or equal to 10000"),
        ({"scoring": {"draws": 10**9}}, "less than or equal to 1000000"),
        ({"scoring": {"shuffles": 2, "shuffle_within": ["label"]}}, "can change nothing"),
        ({"simulation": {}}, "This one has [recordings] and [simulation]"),
        ({"id": "../elsewhere"}, "use letters, digits"),
        ({"supersedes": "smal", "id": "second"}, "no release 'smal'. Did you mean 'small'?"),
        ({"id": "Small"}, "already uses the id"),
        ({"recordings": {"files": "p{person}.npz", "channels": ["C3", "C5"]}}, "'C5'"),
        ({"trials": {"label": "label", "classes": {"rest": 0, "task": 2}}}, "no label is '2'"),
        ({"trials": {"label": "label", "drop": {"person": 66}}}, "no person is '66'"),
        ({"trials": {"label": "label", "reject": 1}}, "120 windows over 1 µV"),
        ({"split": {"hold_out": "sesion"}}, "no column 'sesion'"),
        ({"split": {"folds": 7}}, "7 folds need as many values of 'person', not 6"),
        ({"conditions": [{"id": "late", "test": {"position": 99}}]}, "no trial has '99' as its position"),
        ({"arms": [RIDGE, RIDGE]}, "'bands' is used 2 times"),
        ({"arms": [RIDGE | {"channels": ["CZZ"]}]}, "Did you mean 'Cz'? The same goes for 5 more"),
        ({"arms": [RIDGE | {"features": []}]}, "a ridge model needs features"),
        ({"arms": [RIDGE | {"features": BANDS | {"masked": True}}]}, "needs the rules of a mask"),
        ({"arms": [RIDGE | {"model": {"kind": "rigde"}}]}, "Did you mean 'ridge'?"),
        ({"arms": [MAJORITY | {"role": "decoder"}]}, "sees no signal is a control"),
        (
            {
                "arms": [
                    RIDGE | {"features": [{"kind": "encoder", "name": "labram", "weights": "random"}] * 2}
                ]
            },
            "an arm of its own",
        ),
        ({"contrasts": [{"arm": "band", "minus": "bands"}]}, "no arm 'band'. Did you mean 'bands'?"),
    ],
)
def test_a_wrong_setting(refusal, change, message):
    assert message in refusal(study_of_trials(**change))


def test_a_missing_folder(refusal, tmp_path):
    assert "nowhere: there is no such folder" in refusal(
        study_of_trials(), "--data", str(tmp_path / "nowhere")
    )


@pytest.mark.parametrize(
    ("hz", "channels", "samples", "message"),
    [
        (128, CHANNELS, 128, "differ in their rate"),
        (HZ, ["C3", "Cz", "Pz"], HZ, "differ in their channels (C4, Pz)"),
        (HZ, CHANNELS, 2 * HZ, "differ in length"),
    ],
)
def test_recordings_that_disagree(refusal, tmp_path, hz, channels, samples, message):
    signals = rhythm(np.random.default_rng(9), [0, 8], samples=samples)
    np.savez(tmp_path / "p6.npz", signals=signals, hz=hz, channels=channels, label=[0, 1])
    assert message in refusal(study_of_trials())


def test_every_misspelt_key_is_given_with_its_line(tmp_path, capsys):
    text = (REPOSITORY / "data/studies/simulated.toml").read_text(encoding="utf-8")
    text = text.replace("shuffles =", "shufles =").replace(
        '{ kind = "time" }', '{ kind = "time", lgo = true }'
    )
    (tmp_path / "study.toml").write_text(text, encoding="utf-8")
    assert main(["evaluate", str(tmp_path / "study.toml"), "--root", str(tmp_path)]) == 2

    first, second = (text[: text.index(word)].count("\n") + 1 for word in ("shufles", "lgo"))
    errors = capsys.readouterr().err
    assert f"study.toml:{first}: scoring.shufles: unknown key. Did you mean 'shuffles'?" in errors
    assert f"study.toml:{second}: arms[2].features.lgo: unknown key." in errors


def test_a_file_may_be_alike_in_two_conditions_but_not_twice_in_one(tmp_path):
    save_people(tmp_path)
    for path in list(tmp_path.glob("*.npz")):
        for version in ("raw", "clean"):
            path.with_stem(f"{path.stem}-{version}").write_bytes(path.read_bytes())
        path.unlink()
    study = study_of_trials(recordings={"files": "p{person}-{version}.npz"})
    with pytest.raises(bcipress.InputError, match="counted twice"):
        result_of(study, tmp_path)
    conditions = [
        {"id": name, "train": {"version": name}, "test": {"version": name}} for name in ("raw", "clean")
    ]
    raw, clean = result_of(study | {"conditions": conditions}, tmp_path).arms
    assert raw.balanced_accuracy == clean.balanced_accuracy
