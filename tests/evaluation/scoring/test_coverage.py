"""The default interval's promise, through the real folds, models and summary."""

import numpy as np
import pytest
from scipy import stats

from bcipress.evaluation.models.permuting import _fit_and_score
from bcipress.evaluation.models.scatter import Kept
from bcipress.evaluation.runtime.rows import Rows
from bcipress.evaluation.scoring.intervals import permutation_p
from bcipress.evaluation.scoring.scorer import scorer_for
from bcipress.evaluation.scoring.settings import Scoring
from simulated_cohorts import coverage, decoder_of, design_of, predictions_of


def test_near_chance_the_default_covers_where_students_interval_does_not():
    covered, _ = coverage("across", 8, 2, "none", 300, ("corrected", "t"))
    assert covered["corrected"].min() >= 0.93 > 0.9 > covered["t"].max()


@pytest.mark.slow
@pytest.mark.parametrize(
    "cell",
    [
        ("across", 12, 5, "weak"),
        ("across", 8, None, "strong"),
        ("groups", 20, 5, "none"),
        ("within", 8, 2, "strong"),
    ],
)
def test_the_default_covers_arms_and_contrasts(cell):
    assert coverage(*cell, runs=300)[0]["corrected"].min() >= 0.93


@pytest.mark.parametrize(
    ("kind", "people", "folds", "trials"), [("across", 4, 2, 24), ("within", 2, 3, 24), ("groups", 24, 2, 1)]
)
def test_with_no_effect_permutation_p_values_are_uniform(kind, people, folds, trials):
    design, decoder, rng = design_of(people, folds, kind, trials), decoder_of("a"), np.random.default_rng(0)
    metric, p_values = "auroc", []
    for run in range(150):
        # People differ from each other, and nothing depends on the label.
        features = rng.normal(size=(people * trials, 4)) + rng.normal(size=(people, 4)).repeat(trials, axis=0)
        true = predictions_of(decoder, design, features)
        scorer = scorer_for(design.trials, [true], Scoring(metrics=[metric]))
        null = _fit_and_score(
            decoder, design, scorer, Rows(features), Kept(), range(39 * run, 39 * (run + 1))
        )[None][0][metric]
        p_values.append(permutation_p(scorer.means(true, metric, None)[0], np.array(null), False))
    assert stats.kstest(np.array(p_values) - rng.random(150) / 40, "uniform").pvalue > 0.01
    assert np.mean(np.array(p_values) <= 0.05) < 0.1
