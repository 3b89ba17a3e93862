"""Models alone, on simulated features."""

from functools import partial

import numpy as np

from benchmarks import adaptation as update_rules
from benchmarks.linear_fits import fit_all, simulated
from benchmarks.timing import Row, in_turn, python

close = np.testing.assert_allclose


def logistic(scratch):
    for width in (576, 2048):
        np.savez(data := scratch / "features.npz", **simulated(2407, width, people=8, shares=[0.8, 0.2]))

        def process(solver, data=data):
            python("-m", "benchmarks.linear_fits", solver, data, scratch / "scores.npy")
            return np.load(scratch / "scores.npy")

        # The default solvers stop early or penalise the intercept, so they are only timed.
        # The exact one is slow, so it fits the first fold's true labels and first two shuffles.
        exact = process("exact")
        close(process("logistic")[: len(exact), : exact.shape[1]], exact, atol=1e-4)
        ours, liblinear, lbfgs = in_turn(
            *(partial(process, solver) for solver in ("logistic", "liblinear", "lbfgs"))
        )
        yield Row(f"logistic/{width}/liblinear", ours, liblinear, 25)
        yield Row(f"logistic/{width}/lbfgs", ours, lbfgs, 5)


def ridge(scratch):
    data = simulated(2400 * 34 // 33, 76, people=34, shares=[1 / 15] * 15)
    sides = (partial(fit_all, solver, **data) for solver in ("ridge", "RidgeClassifier"))
    yield Row("ridge", *in_turn(*sides, check=partial(close, atol=1e-8)), 12)


def adaptation(scratch):
    update_rules.warm_up()
    for rule, target in update_rules.TARGETS.items():
        sides = partial(update_rules.ours, rule), partial(update_rules.plain, rule)
        yield Row(
            f"adaptation/{rule}", *in_turn(*sides, check=partial(close, atol=update_rules.TOLERANCE)), target
        )
