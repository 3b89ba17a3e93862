"""Where the only signal is a confound, its control finds it, and the page says so."""

import numpy as np

import bcipress
from bcipress.scaffold import new_site
from public_data import STUDIES
from small_studies import BANDS, RIDGE, arm_of, read_study, rhythm, save_trials, study_of_trials


def evaluated(root, study):
    (site := root / "site").mkdir()
    new_site(site)
    result = bcipress.evaluate(study, root, root=site).release.results["small"]
    page = (bcipress.build(site, strict=True).folder / "results/small/index.md").read_text(encoding="utf-8")
    return result, page.split("**Short answer**")[1].split("\n\n")[1]


def test_drift_in_time(tmp_path):
    rng = np.random.default_rng(0)
    for person in range(8):
        late = np.arange(40) + rng.normal(0, 5, 40) > 20
        save_trials(tmp_path, person, rhythm(rng, np.linspace(0, 20, 40)), label=late.astype(int))
    time = {"id": "time", "features": {"kind": "time"}, "model": {"kind": "ridge"}}
    result, answer = evaluated(tmp_path, study_of_trials(arms=[RIDGE, time]))

    assert all(arm.balanced_accuracy.interval_95[0] > 0.7 for arm in result.arms)
    assert "not clearly better than the control “time”" in answer
    assert "A control also beat chance" in answer


def test_a_missing_channel_with_no_control_asked_for(tmp_path):
    rng = np.random.default_rng(1)
    for person in range(8):
        label, signals = np.arange(40) % 2, rhythm(rng, [0] * 40)
        signals[rng.random(40) < 0.1 + 0.8 * label, 1] = 0
        save_trials(tmp_path, person, signals, label=label)
    masked = RIDGE | {"features": BANDS | {"masked": True, "relative": True}}
    result, answer = evaluated(
        tmp_path, study_of_trials(trials={"label": "label", "mask": "constant"}, arms=[masked])
    )

    assert [(arm.id, arm.role) for arm in result.arms] == [("bands", "decoder"), ("mask", "control")]
    assert all(arm.balanced_accuracy.interval_95[0] > 0.8 for arm in result.arms)
    assert "but not clearly better than a control" in answer


def test_the_stimuluss_identity(tmp_path):
    rng = np.random.default_rng(2)
    video = np.arange(10).repeat(2)
    for person in range(8):
        rating = 20 * video + rng.normal(0, 5, 20)
        save_trials(tmp_path, person, rhythm(rng, 4 + 2 * video), video=video, rating=rating)
    arms = [
        RIDGE,
        {"id": "lookup", "model": {"kind": "lookup", "by": "video"}},
        {"id": "mean", "model": {"kind": "mean"}},
    ]
    result, answer = evaluated(tmp_path, study_of_trials(trials={"targets": "rating"}, arms=arms))

    lookup, bands, mean = (arm_of(result, name).mae.mean for name in ("lookup", "bands", "mean"))
    assert lookup < bands < mean
    assert "It is worse than the control “lookup”" in answer


def test_eegmats_rails_give_the_class_away_and_the_mask_control_shows_it(shared, tmp_path):
    study = read_study(STUDIES / "eegmat.toml")
    study["trials"] = {"label": "part", "span": [0, 60], "mask": "rail"}
    study["arms"] = [study["arms"][1]]
    study["arms"][0]["features"]["masked"] = True
    study |= {"contrasts": [], "scoring": {"metrics": "auroc"}}
    result = bcipress.evaluate(study, shared / "data/eegmat", root=tmp_path).release.results[
        "eegmat-baselines"
    ]
    assert arm_of(result, "mask").auroc.mean > 0.95
