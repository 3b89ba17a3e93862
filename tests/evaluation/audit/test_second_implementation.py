"""The audit's shortcuts give what scikit-learn gives when it is called in the plain way."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from bcipress.evaluation.audit.refit import refit
from bcipress.evaluation.audit.rescoring import Rescorer
from bcipress.evaluation.audit.self_check import Tally
from bcipress.evaluation.models.built_in import Logistic
from bcipress.evaluation.models.decoder import Features
from bcipress.evaluation.runtime.cache import Cache
from bcipress.evaluation.runtime.executor import Executor
from simulated_cohorts import decoder_of, design_of, predictions_of


@settings(deadline=None, derandomize=True, max_examples=15)
@given(st.integers(0, 1000), st.integers(2, 4), st.sampled_from([0, 1, 9]))
def test_one_curve_through_all_cells_gives_each_cells_own_area(seed, classes, decimals):
    rng, names, people = np.random.default_rng(seed), tuple("abcd"[:classes]), ["1", "2", "3"]
    # Small folds lack a class now and then, and rounding makes ties.
    person, fold, truth = rng.integers([3, 3, classes], size=(70, 3)).T
    scores = rng.normal(size=(70, classes)).round(decimals)
    labels = {"truth": np.take(names, truth), "predicted": np.take(names, truth)}
    columns = {f"score_{name}": own for name, own in zip(names, scores.T, strict=True)}
    rows = pl.DataFrame({"person": person + 1, "fold": fold, **labels, **columns}).cast(pl.String)
    for metric, plain in (("auroc", roc_auc_score), ("average_precision", average_precision_score)):
        expected = []
        for number in range(3):
            cells = [
                own
                for part in range(3)
                if len({*truth[(own := (person == number) & (fold == part))]}) == classes
            ]
            ranked = range(classes == 2, classes)
            areas = [plain(truth[own] == at, scores[own, at]) for own in cells for at in ranked]
            expected.append(np.mean(areas) if areas else np.nan)
        found = Rescorer(people, names, (), ["person"], None).scores(rows, metric)
        np.testing.assert_allclose(found.astype(float), expected, atol=1e-12)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["across", "within"])
@pytest.mark.parametrize(
    ("width", "strength", "c"), [(5, 0.3, 1), (5, 20, 100), (300, 0.3, 1), (300, 3, 1000), (5, 0, 1e-4)]
)
def test_a_refit_that_starts_from_the_last_fold_agrees_and_says_nothing(tmp_path, kind, width, strength, c):
    design, rng = design_of(4, None, kind, trials=30), np.random.default_rng(width)
    # People differ in the sign of their effect, so within people the last fit is a very bad start.
    signs = (2 * design.trials.labels - 1) * np.where(design.trials.person % 3, 1, -1)
    values = rng.normal(size=(120, width)) + 5 * rng.normal(size=(120, 1)) + strength * signs[:, None]
    decoder, tally = decoder_of("a", Logistic(kind="logistic", C=c)), Tally("a")
    arms = [(decoder, Features(values.copy, "key", values.nbytes))]
    refit(arms, design, [predictions_of(decoder, design, values)], tally, Executor(Cache(tmp_path)))
    assert not tally.failures
    assert 0 < tally.largest < 1e-4
