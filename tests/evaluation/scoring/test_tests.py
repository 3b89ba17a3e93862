"""P-values, Holm's adjustment, pooling and ranks, beside SciPy and statsmodels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import bcipress
from bcipress.evaluation.scoring import intervals, pooling
from small_studies import (
    BANDS,
    MAJORITY,
    RIDGE,
    arm_of,
    private_rows,
    result_of,
    rhythm,
    save_trials,
    simulation,
    study_of_trials,
)

BA = "balanced_accuracy"


def person_scores(root, arm):
    return np.array([float(row["score"]) for row in private_rows(root, "scores.csv", arm=arm, metric=BA)])


@pytest.mark.parametrize(
    ("split", "factor"),
    [({}, 1 + 8 / 7), ({"folds": 2}, 3), ({"folds": 4}, 1 + 4 / 3), ({"hold_out": "block", "folds": 2}, 1)],
)
def test_the_interval_and_p_value_are_students_with_nadeau_and_bengios_variance(tmp_path, split, factor):
    contrasts = [{"arm": "bands", "minus": "majority", "margin": 0.02}, {"arm": "bands", "minus": "alpha"}]
    alpha = RIDGE | {"id": "alpha", "features": BANDS | {"edges": [8, 13]}}
    study = simulation(8, effect=0.2, split=split, arms=[RIDGE, MAJORITY, alpha], contrasts=contrasts)
    result, scores = result_of(study, tmp_path), person_scores(tmp_path, "bands")

    estimate, (first, second) = arm_of(result, "bands").balanced_accuracy, result.paired_contrasts[BA]
    expected = stats.t.interval(0.95, 7, scores.mean(), stats.sem(scores) * factor**0.5)
    assert (*estimate.interval_95, estimate.sd) == pytest.approx((*expected, scores.std(ddof=1)), abs=1e-6)
    t = stats.ttest_rel(scores, person_scores(tmp_path, "alpha")).statistic / factor**0.5
    assert second.p_value == pytest.approx(2 * stats.t.sf(abs(t), 7), rel=1e-5)
    low, high = sorted([first, second], key=lambda each: each.p_value)
    assert (low.p_adjusted, high.p_adjusted) == pytest.approx(
        (min(1, 2 * low.p_value), max(low.p_adjusted, high.p_value)), rel=1e-4
    )
    assert (first.margin, second.margin) == (0.02, None)


def test_a_contrast_takes_the_larger_factor_of_its_sides(tmp_path):
    conditions = [
        {"id": "own", "split": {"hold_out": "block", "folds": 2}},
        {"id": "new", "split": {"folds": 2}},
    ]
    study = simulation(6, conditions=conditions, contrasts=[{"arm": "bands@own", "minus": "bands@new"}])
    result, scores = result_of(study, tmp_path), person_scores(tmp_path, "bands")
    changes = scores[:6] - scores[6:]
    expected = stats.t.interval(0.95, 5, changes.mean(), stats.sem(changes) * 3**0.5)
    assert result.paired_contrasts[BA][0].interval_95 == pytest.approx(expected, abs=1e-6)
    assert [each.held_out for each in result.conditions] == [
        "blocks of the same person not used in training",
        "people not used in training",
    ]


def test_with_one_label_a_person_the_sample_size_is_divided(tmp_path):
    rng = np.random.default_rng(0)
    for person in range(30):
        save_trials(tmp_path, person, rhythm(rng, [4 * (person % 2)] * 3), label=person % 2)
    study = study_of_trials(split={"folds": 2}, scoring={"metrics": "accuracy"})
    estimate = result_of(study, tmp_path).arms[0].accuracy
    # A factor of 3 leaves ten people. Wilson's bounds are where the score test just rejects.
    for bound in estimate.interval_95:
        assert abs(estimate.mean - bound) / (bound * (1 - bound) / 10) ** 0.5 == pytest.approx(
            1.959964, abs=1e-3
        )
    assert (estimate.majority_rate, estimate.sd) == (0.5, None)


def test_too_many_bootstrap_draws_are_refused_before_any_fit(tmp_path):
    def no_fits(items, total, doing):
        assert doing != "Fitting"
        return items

    with pytest.raises(bcipress.InputError, match="past the limit"):
        result_of(
            simulation(101, 2, scoring={"interval": "percentile", "draws": 1_000_000}),
            tmp_path,
            progress=no_fits,
        )


@given(st.lists(st.sampled_from([0.001, 0.01, 0.02, 0.04, 0.3, 1]), min_size=1, max_size=6))
def test_holm_is_statsmodels(need, p_values):
    expected = need("statsmodels.stats.multitest").multipletests(p_values, method="holm")[1]
    assert intervals.holm(np.array(p_values)) == pytest.approx(expected)


@given(seed=st.integers(0, 999), datasets=st.integers(3, 12), spread=st.sampled_from([0, 0.02, 0.2]))
def test_pooling_is_statsmodels(need, seed, datasets, spread):
    rng = np.random.default_rng(seed)
    variances = rng.uniform(0.01, 0.05, datasets) ** 2
    means = rng.normal(0.03, np.sqrt(variances + spread**2))
    theirs = need("statsmodels.stats.meta_analysis").combine_effects(means, variances, "pm", use_t=True)
    mean, error, tau = pooling.pooled(means, variances)
    assert (mean, tau**2) == pytest.approx((theirs.mean_effect_re, theirs.tau2), abs=1e-6)
    assert intervals.student(mean, error, datasets - 1) == pytest.approx(theirs.conf_int()[1], abs=1e-6)


@pytest.mark.parametrize("datasets", [3, 5, 12])
@pytest.mark.parametrize("tau", [0, 0.02, 0.1])
def test_the_pooled_interval_covers(datasets, tau):
    rng, covered = np.random.default_rng(datasets), []
    for _ in range(400):
        changes = [
            rng.normal(rng.normal(0.03, tau), 0.08, people) for people in rng.integers(5, 40, datasets)
        ]
        means, errors = np.transpose([(each.mean(), intervals.standard_error(each)) for each in changes])
        low, high = intervals.student(*pooling.pooled(means, errors**2)[:2], datasets - 1)
        covered.append(low <= 0.03 <= high)
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("datasets", [3, 5, 12])
@pytest.mark.parametrize("arms", [2, 5, 20])
@pytest.mark.parametrize("gap", [0, 0.5, 3])
def test_rank_intervals_cover(datasets, arms, gap):
    rng = np.random.default_rng(arms)
    # One arm is far less steady than the others.
    merits = rng.normal(np.linspace(gap, 0, arms), [3] + [1] * (arms - 1), (400, datasets, arms))
    places = stats.rankdata(-merits, axis=-1)
    assert (pooling.ranks(merits[0, 0].round()) == stats.rankdata(-merits[0, 0].round())).all()
    for arm in {0, 1, arms - 1}:
        lows, highs = np.transpose([pooling.rank_bounds(each, arms) for each in places[..., arm]])
        expected = places[..., arm].mean()
        assert np.mean((lows <= expected) & (expected <= highs)) >= 0.93
