"""What reviewers ask for beside the score, each beside scikit-learn or a hand calculation."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

import bcipress
from bcipress.evaluation.core.predictions import ranking_scores
from bcipress.evaluation.scoring.metrics import SCORERS, bits_per_trial
from small_studies import (
    DATASET,
    RIDGE,
    private_rows,
    result_of,
    rhythm,
    save_trials,
    simulation,
    study_of_trials,
)

LOGISTIC = RIDGE | {"model": {"kind": "logistic"}}


def audited(study, root):
    result_of(study, root)
    return bcipress.audit(study, root, root=root).results["small"]


def by_person(root, *columns):
    rows = private_rows(root, arm="bands")
    people = [[row for row in rows if row["person"] == person] for person in {row["person"] for row in rows}]
    return [[np.array([float(row[name]) for row in own]) for name in columns] for own in people]


@pytest.mark.parametrize("classes", [2, 3])
def test_brier_confusion_majority_rate_and_itr(tmp_path, classes):
    rng = np.random.default_rng(0)
    for person in range(5):
        label = np.append(np.arange(classes).repeat(4), [0] * (10 + person))
        save_trials(tmp_path, person, rhythm(rng, 5 * label), label=label)
    scoring = {"metrics": ["accuracy", "brier", "itr"], "seconds_per_trial": 4, "permutations": 5}
    result = audited(study_of_trials(arms=[LOGISTIC, RIDGE | {"id": "ridge"}], scoring=scoring), tmp_path)

    arm, people = (
        result.arms[0],
        by_person(tmp_path, "truth", "predicted", *(f"probability_{each}" for each in range(classes))),
    )
    briers = [metrics.brier_score_loss(true, np.column_stack(shares)) for true, _, *shares in people]
    matrices = [metrics.confusion_matrix(true, guessed, normalize="true") for true, guessed, *_ in people]
    rates = [bits_per_trial(np.array(np.diag(each).mean()), classes) * 15 for each in matrices]
    assert (arm.brier.mean, arm.itr.mean) == pytest.approx((np.mean(briers), np.mean(rates)), abs=1e-6)
    np.testing.assert_allclose(arm.confusion.rows, np.mean(matrices, axis=0), atol=1e-6)
    assert arm.accuracy.majority_rate == pytest.approx(
        np.mean([np.mean(true == 0) for true, *_ in people]), abs=1e-6
    )
    assert "brier" not in result.arms[1].estimates


@pytest.mark.parametrize(
    ("share", "classes", "bits"),
    [(1, 4, 2), (0.9, 2, 0.531004), (0.8, 36, 3.422140), (0.5, 2, 0), (0.1, 2, 0)],
)
def test_wolpaws_bits(share, classes, bits):
    assert bits_per_trial(np.array(share, dtype=float), classes) == pytest.approx(bits, abs=1e-6)


def test_four_people_get_no_deviation_or_matrix_and_itr_needs_its_time(tmp_path):
    arm = result_of(simulation(4), tmp_path).arms[0]
    assert (arm.balanced_accuracy.sd, arm.confusion) == (None, None)
    with pytest.raises(bcipress.InputError, match="itr needs seconds_per_trial"):
        result_of(simulation(4, scoring={"metrics": "itr"}), tmp_path)


def test_pearsons_r_is_scipys_and_a_constant_guess_has_none_of_it(tmp_path):
    rng = np.random.default_rng(0)
    for person in range(5):
        save_trials(tmp_path, person, rhythm(rng, level := rng.uniform(0, 9, 20)), level=level)
    arms = [RIDGE, {"id": "mean", "model": {"kind": "mean"}}]
    study = study_of_trials(
        trials={"targets": "level"}, arms=arms, scoring={"metrics": ["pearson_r", "mae"], "permutations": 19}
    )
    result = audited(study, tmp_path)
    expected = [
        stats.pearsonr(*sides).statistic for sides in by_person(tmp_path, "truth_level", "predicted_level")
    ]
    assert [arm.pearson_r.mean for arm in result.arms] == pytest.approx([np.mean(expected), 0], abs=1e-6)
    assert result.arms[0].pearson_r.permutation.p_value == result.arms[0].mae.permutation.p_value == 0.05


@pytest.mark.parametrize("metric", SCORERS)
def test_each_label_set_may_have_a_truth_of_its_own(metric):
    rng, rule = np.random.default_rng(0), SCORERS[metric]
    truths = (
        rng.normal(size=(3, 20, 2))
        if rule.reads == "values"
        else rng.permuted(np.tile(np.arange(20) % 4, (3, 1)), axis=1)
    )
    outputs = (
        rng.integers(4, size=(3, 20))
        if rule.reads == "classes"
        else rng.random((3, 20, 2 if rule.reads == "values" else 4)).round(1)
    )
    one_by_one = [
        rule.compute(truth, output[None], 4)[0] for truth, output in zip(truths, outputs, strict=True)
    ]
    assert rule.compute(truths, outputs, 4) == pytest.approx(one_by_one)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_shift_of_one_trials_logits_changes_no_rank(classes):
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(30, classes))
    shares = np.exp(logits) / np.exp(logits).sum(1, keepdims=True)
    ranked = ranking_scores(logits + rng.normal(0, 5, (30, 1)))
    assert (ranked.argsort(0) == shares.argsort(0)).all()
    assert ranking_scores(shares) is shares


def test_saturated_probabilities_do_not_lower_auroc(tmp_path):
    rng, label = np.random.default_rng(0), np.arange(30) % 2
    for person in range(3):
        # The last person lies so far to one side that all their probabilities round to 1.
        save_trials(
            tmp_path,
            person,
            rhythm(rng, 0 * label),
            label=label,
            x=label + rng.normal(0, 0.05, 30) + 3 * (person == 2),
        )
    estimator = {"kind": "sklearn", "estimator": "sklearn.discriminant_analysis.LinearDiscriminantAnalysis"}
    arms = [
        {"id": name, "features": {"kind": "columns", "names": "x"}, "model": model}
        for name, model in [("ours", {"kind": "lda"}), ("theirs", estimator)]
    ]
    result = result_of(study_of_trials(arms=arms, scoring={"metrics": ["auroc", "brier"]}), tmp_path)
    assert {row["probability_1"] for row in private_rows(tmp_path, person="2")} == {"1.0"}
    assert [arm.auroc.mean for arm in result.arms] == [1, 1]


def test_counts_that_single_out_one_person_are_withheld(tmp_path):
    rows = [
        f"{person},{arm},{0.7 + 0.1 * (person == 3 and arm == 'a') + person / 100}"
        for person in range(6)
        for arm in "ab"
    ]
    (tmp_path / "scores.csv").write_text("\n".join(["person,arm,score", *rows]))
    scores = {"files": "scores.csv", "design": "cross-person", "metric": "accuracy"}
    study = {
        key: value for key, value in study_of_trials().items() if key not in ("recordings", "trials", "arms")
    }
    result = audited(study | {"scores": scores, "contrasts": [{"arm": "a", "minus": "b"}]}, tmp_path)
    (contrast,) = result.paired_contrasts["accuracy"]
    assert (contrast.helped, contrast.harmed, contrast.tied) == (None, None, None)


@pytest.mark.parametrize("right", [102, 110])
@pytest.mark.parametrize("seed", range(4))
def test_the_lower_bound_is_on_the_logit_scale_only_above_a_mean_of_85_percent(tmp_path, right, seed):
    hits = 10 - np.random.default_rng(seed).multinomial(120 - right, np.ones(12) / 12).reshape(6, 2)
    rows = [
        f"{person},{10 * true + at},{true},{true ^ int(at >= hits[person, true])}"
        for person, true, at in np.ndindex(6, 2, 10)
    ]
    (tmp_path / "p.csv").write_text("\n".join(["person,trial,truth,predicted", *rows]), encoding="utf-8")
    study = {"id": "small", "title": "T", "question": "Q?", "dataset": DATASET}
    study["predictions"] = {"files": "p.csv", "design": "within-session"}
    study["scoring"] = {"metrics": ["balanced_accuracy", "accuracy"]}
    mean, half = right / 120, stats.t.ppf(0.975, 5) * stats.sem(hits.sum(1) / 20)
    odds = mean / (1 - mean) * np.exp(-half / (mean * (1 - mean)))
    expected = mean - half if right == 102 else odds / (1 + odds)
    for estimate in audited(study, tmp_path).arms[0].estimates.values():
        assert estimate.interval_95[0] == pytest.approx(expected, abs=1e-6)
