from functools import partial

import numpy as np
import pytest
from scipy import stats

from bcipress.errors import InputError
from bcipress.evaluation.core.contrasts import Comparison
from bcipress.evaluation.core.predictions import LabelSets
from bcipress.evaluation.scoring import intervals
from bcipress.evaluation.scoring.scores import GroupScores, Scores
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.scoring.summary import Summary, rounded
from bcipress.release.key import Key

BA = "balanced_accuracy"
A, B = Key("a"), Key("b")
A_MINUS_B = Comparison("a_minus_b", "A minus B", [A], [B])


def summary_of(a, b=None, metric=BA, group=None, seeds=(), **scoring):
    values = {
        key: {metric: np.atleast_2d(np.array(each, float))}
        for key, each in [(A, a), (B, b)]
        if each is not None
    }
    people = [str(number) for number in range(values[A][metric].shape[1])]
    sets = {A: LabelSets(seeds, len(values[A][metric]) - (len(seeds) or 1)), B: LabelSets()}
    kind = Scores if group is None else partial(GroupScores, group=group)
    return Summary(kind(people, values, sets, Scoring(**scoring)), "people")


@pytest.mark.parametrize(
    ("sizes", "recalls"), [((5, 5), (0.8, 0.8)), ((5, 5), (0.9, 0.6)), ((6, 20), (0.7, 0.9))]
)
def test_the_interval_for_groups_covers_with_few_people(sizes, recalls):
    group, covered = np.repeat([0, 1], sizes), 0
    for right in np.ndindex(sizes[0] + 1, sizes[1] + 1):
        correct = np.concatenate([np.arange(size) < count for size, count in zip(sizes, right, strict=True)])
        low, high = summary_of(correct, group=group).estimate(A, BA).interval_95
        covered += stats.binom.pmf(right, sizes, recalls).prod() * (low <= np.mean(recalls) <= high)
    assert covered > 0.89


def test_a_paired_difference_between_groups_covers():
    rng, group = np.random.default_rng(0), np.repeat([0, 1], 6)
    pairs = rng.random((500, 2, 12)) < np.array([[0.8], [0.6]])
    bounds = np.array([summary_of(a, b, group=group).contrast(A_MINUS_B, BA).interval_95 for a, b in pairs])
    assert np.mean((bounds[:, 0] <= 0.2) & (bounds[:, 1] >= 0.2)) >= 0.93


@pytest.mark.parametrize(("right", "n"), [(0, 5), (3, 5), (17, 20), (8, 8)])
def test_wilson_is_scipys(right, n):
    expected = stats.binomtest(right, n).proportion_ci(method="wilson")
    assert intervals.wilson((np.arange(n) < right).astype(float)) == pytest.approx(expected, abs=1e-12)


def test_student_is_scipys_and_is_clipped():
    scores = [0.6, 0.7, 0.65, 0.9, 0.55]
    assert summary_of(scores, interval="t").estimate(A, BA).interval_95 == pytest.approx(
        stats.ttest_1samp(scores, 0).confidence_interval(), abs=1e-6
    )
    assert summary_of([1, 1, 1, 1, 0.5]).estimate(A, BA).interval_95[1] == 1


def test_the_percentile_interval_is_scipys_within_resampling_error():
    scores = np.random.default_rng(0).uniform(0.4, 0.9, 20)
    expected = stats.bootstrap([scores], np.mean, method="percentile", rng=1).confidence_interval
    assert summary_of(scores, interval="percentile").estimate(A, BA).interval_95 == pytest.approx(
        expected, abs=0.003
    )


@pytest.mark.parametrize("people", [2, 3, 4])
def test_two_to_four_people_get_means_alone(people):
    summary = summary_of(np.linspace(0.5, 0.9, people), [0.5] * people)
    estimate, contrast = summary.estimate(A, BA), summary.contrast(A_MINUS_B, BA)
    assert (estimate.mean, estimate.interval_95) == (0.7, None)
    assert (contrast.mean_change, contrast.interval_95, contrast.helped) == (0.2, None, None)
    assert summary.uncertainty().method == "none"


def test_a_bootstrap_bound_that_is_one_persons_score_is_withheld():
    summary = summary_of([0.25, 0.25, 0.25, 0.25, 0.2], [0.25] * 5, interval="percentile")
    for entry in (summary.estimate(A, BA), summary.contrast(A_MINUS_B, BA)):
        assert entry.interval_95 is None
        assert "one person" in entry.no_interval_reason
    assert summary.estimate(B, BA).interval_95 == (0.25, 0.25)


@pytest.mark.parametrize("interval", ["t", "percentile"])
def test_identical_arms_tie(interval):
    scores = np.linspace(0.5, 0.9, 6)
    contrast = summary_of(scores - 1e-12, scores, interval=interval).contrast(A_MINUS_B, BA)
    assert (str(contrast.mean_change), contrast.interval_95, contrast.tied) == ("0.0", (0, 0), 6)


def test_a_lower_error_counts_as_helped():
    contrast = summary_of([1, 1, 1, 5, 2], [2] * 5, metric="mae").contrast(A_MINUS_B, "mae")
    assert (contrast.helped, contrast.harmed, contrast.tied) == (3, 1, 1)


def test_seeds_are_averaged_within_a_person_and_shuffles_are_kept_apart():
    first, second = [0.5, 0.6, 0.7, 0.8, 0.9], [0.9, 0.8, 0.7, 0.6, 0.5]
    estimate = summary_of([first, second, [0.4] * 5, [0.5] * 5], seeds=(7, 8)).estimate(A, BA)
    assert estimate.interval_95 == (0.7, 0.7)
    assert [(each.seed, each.mean) for each in estimate.per_seed_means] == [(7, 0.7), (8, 0.7)]
    assert tuple(estimate.shuffles.model_dump().values()) == (2, 0.45, 0.4, 0.5)


def test_a_tiny_error_keeps_its_digits():
    assert (rounded(1.23456789e-7, "mae"), rounded(0.123456789, BA)) == (1.23457e-7, 0.123457)


def test_too_much_resampling_is_refused():
    with pytest.raises(InputError, match="past the limit"):
        summary_of(np.linspace(0, 1, 200), interval="percentile", draws=1_000_000).estimate(A, BA)
