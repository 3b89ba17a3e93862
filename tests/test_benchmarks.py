"""The benchmarks that call the package's insides still run, and still agree with the other side."""

import numpy as np
import pytest

from bcipress.evaluation.models.built_in import Ridge
from benchmarks import designs
from benchmarks.linear_fits import fit_all, simulated
from simulated_cohorts import BA


def test_linear_fits():
    data = simulated(120, 5, people=3, shares=[1 / 3] * 3)
    np.testing.assert_allclose(fit_all("ridge", **data), fit_all("RidgeClassifier", **data), atol=1e-8)


@pytest.mark.slow
def test_designs(tmp_path):
    scores = designs.ours(tmp_path, Ridge(kind="ridge"), calibration=designs.BUDGETS)[1]
    np.testing.assert_allclose([each[BA][0, 0] for each in scores.values.values()], designs._calibrated(0))
