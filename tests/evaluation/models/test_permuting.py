import tracemalloc

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bcipress
from bcipress.evaluation.models.built_in import Ridge
from bcipress.evaluation.models.permuting import _fit_and_score
from bcipress.evaluation.models.scatter import Kept
from bcipress.evaluation.models.tuning import Tuning
from bcipress.evaluation.runtime.rows import Rows
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.evaluation.scoring.scorer import scorer_for
from bcipress.evaluation.scoring.settings import Scoring
from simulated_cohorts import BA, decoder_of, design_of, features_of, predictions_of
from small_studies import result_of, rhythm, save_trials, simulation, study_of_trials

ALPHAS = [0.1, 30, 3000]


@pytest.mark.parametrize("tuned", [False, True])
def test_with_given_permutations_the_null_is_a_plain_scikit_learn_loops(tuned):
    design, rng = design_of(4, trials=12), np.random.default_rng(0)
    features, person = features_of(design, 0.5, rng) @ rng.normal(size=(6, 6)), design.trials.person
    tuning = Tuning([Ridge(kind="ridge", alpha=alpha) for alpha in ALPHAS], BA) if tuned else None
    decoder = decoder_of("a", Ridge(kind="ridge"), tuning=tuning)
    scorer = scorer_for(design.trials, [predictions_of(decoder, design, features)], Scoring())
    null = _fit_and_score(decoder, design, scorer, Rows(features), Kept(), range(2, 5))[None][0][BA]

    expected = []
    for labels in design.permuter.labels_of(range(5))[2:]:
        assert (labels != design.trials.labels).any()
        model, by_person = (
            make_pipeline(StandardScaler(), RidgeClassifier()),
            {"groups": person, "cv": LeaveOneGroupOut()},
        )
        if tuned:
            model = GridSearchCV(model, {"ridgeclassifier__alpha": ALPHAS}, scoring=BA, cv=LeaveOneGroupOut())
        guessed = cross_val_predict(
            model, features, labels, params={"groups": person} if tuned else None, **by_person
        )
        expected.append(
            np.mean(
                [
                    balanced_accuracy_score(labels[person == each], guessed[person == each])
                    for each in range(4)
                ]
            )
        )
    assert null == pytest.approx(expected)


def test_the_p_value_counts_the_sealed_means_and_more_permutations_extend_fewer(tmp_path):
    def null_of(count):
        result = result_of(simulation(effect=0.1, scoring={"permutations": count}), tmp_path, replace=True)
        return result, PrivateRun.of(tmp_path, "small").unseal()[0].null_means[BA]

    (_, few), (result, many) = null_of(7), null_of(299)
    estimate = result.arms[0].balanced_accuracy
    as_good = sum(each >= estimate.mean - 1e-6 for each in many)
    assert (many[:7], len(many)) == (few, 299)
    assert 0 < as_good < 299
    assert (estimate.permutation.count, estimate.permutation.p_value) == (
        299,
        pytest.approx((1 + as_good) / 300),
    )
    assert result.arms[1].balanced_accuracy.permutation is None


def test_one_label_recordings_are_permuted_whole(tmp_path):
    """Their windows share their noise, so permuting those singly would find an effect in it."""
    rng = np.random.default_rng(0)
    for name in (f"{person}-{state}" for person in range(3) for state in "ab"):
        save_trials(tmp_path, name, rhythm(rng, [80 * name.endswith("b")] * 8))
    study = study_of_trials(
        recordings={"files": "p{person}-{state}.npz"},
        trials={"label": "state"},
        scoring={"permutations": 999},
    )
    estimate = result_of(study, tmp_path).arms[0].balanced_accuracy
    # Two of the eight ways to swap three people's labels score as well as the truth.
    assert (estimate.mean, estimate.permutation.p_value) == (1, pytest.approx(0.25, abs=0.04))


@pytest.mark.slow
def test_memory_does_not_grow_with_their_number(tmp_path):
    peaks = []
    for count in (500, 500, 5000):
        tracemalloc.start()
        result_of(
            simulation(4, 100, scoring={"permutations": count, "seed": len(peaks)}),
            tmp_path,
            replace=True,
            jobs=1,
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("field", ["p_value", "sd", "confusion", "p_adjusted"])
def test_the_audit_catches_a_fault_in_each_new_figure(tmp_path, monkeypatch, field):
    from bcipress.evaluation.scoring import scorer, scores, summary

    faults = {
        "p_value": (summary, "permutation_p", lambda *_: 0.5),
        "sd": (scores.Scores, "deviation", lambda self, values: float(values.std())),
        "confusion": (scorer, "confusion", lambda *given, right=scorer.confusion: right(*given).mT),
        "p_adjusted": (summary, "holm", lambda p_values: 1 - p_values),
    }
    monkeypatch.setattr(*faults[field])
    result_of(study := simulation(effect=0.2, scoring={"permutations": 9}), tmp_path)
    with pytest.raises(bcipress.AuditError, match=r"permutation test|deviation|confusion|Holm"):
        bcipress.audit(study, root=tmp_path)
