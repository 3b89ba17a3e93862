"""95% intervals and p-values over people. Each is a plain function of per-person values.

`factor` multiplies the variance of a mean, or divides its sample size: see `sharing_factor`.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri, stdtr, stdtrit

from bcipress.evaluation.core.arrays import Floats, Ints

Bounds = tuple[float, float]
Z = float(ndtri(0.975))


def sharing_factor(folds: int) -> float:
    """Nadeau and Bengio's (2003) correction, for people in `folds` folds who trained each other's models."""
    return 1 + folds / (folds - 1) if folds > 1 else 1


def standard_error(values: Floats, factor: float = 1) -> float:
    return float(values.std(ddof=1) / np.sqrt(len(values) / factor))


def student(mean: float, error: float, freedom: int) -> Bounds:
    half = stdtrit(freedom, 0.975) * error
    return float(mean - half), float(mean + half)


def on_the_logit_scale(share: float, half_width: float) -> float:
    """Return the lower bound of a share's interval, made symmetric in its logit by the delta method."""
    return float(expit(logit(share) - half_width / (share * (1 - share))))


def student_p(mean: float, error: float, freedom: int) -> float:
    return float(2 * stdtr(freedom, -abs(mean) / error))


def bootstrap_draws(people: int, draws: int, seed: int) -> Ints:
    # Resample people, not trials: one person's trials are alike, so they would give too narrow an interval.
    return np.random.default_rng(seed).integers(people, size=(draws, people))


def percentile(values: Floats, drawn: Ints) -> Bounds:
    low, high = np.quantile(values[drawn].mean(axis=1), [0.025, 0.975])
    return float(low), float(high)


def percentile_p(values: Floats, drawn: Ints) -> float:
    """Twice the share of draws on the far side of zero, or on it."""
    means = values[drawn].mean(axis=1)
    return min(1, 2 * (1 + int(min((means < 1e-9).sum(), (means > -1e-9).sum()))) / (1 + len(drawn)))


def wilson(correct: Floats, factor: float = 1, z: float = Z) -> Bounds:
    """Wilson's (1927) score interval for the share of people who were classed correctly."""
    n, share = len(correct) / factor, correct.mean()
    centre, half = share + z**2 / (2 * n), z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    return float((centre - half) / (1 + z**2 / n)), float((centre + half) / (1 + z**2 / n))


def paired_shares(changes: Floats, factor: float = 1, z: float = Z) -> Bounds:
    """Bonett and Price's (2012) adjusted Wald interval for a difference of paired proportions."""
    n = len(changes) / factor + 2
    gained, lost = ((side.clip(0).sum() / factor + 1) / n for side in (changes, -changes))
    half = z * np.sqrt((gained + lost - (gained - lost) ** 2) / n)
    return float(gained - lost - half), float(gained - lost + half)


def in_quadrature(means: Floats, bounds: Floats) -> Bounds:
    """Bound the average of independent means, from each one's own (low, high)."""
    below, above = (
        np.hypot.reduce(gap.clip(0)) / len(means) for gap in (means - bounds[:, 0], bounds[:, 1] - means)
    )
    return float(means.mean() - below), float(means.mean() + above)


def inverted_p(bounds_at: Callable[[float], Bounds]) -> float:
    """The level at which a normal-theory interval, given its z, first reaches zero."""
    short, reaching = 0.0, 40.0
    for _ in range(50):
        low, high = bounds_at(z := (short + reaching) / 2)
        short, reaching = (short, z) if low <= 0 <= high else (z, reaching)
    return float(2 * ndtr(-reaching))


def permutation_p(observed: float, null: Floats, lower_is_better: bool) -> float:
    """A permutation whose score is not defined counts against the claim."""
    worse = (null > observed + 1e-9) if lower_is_better else (null < observed - 1e-9)
    return (1 + int((~worse).sum())) / (1 + len(null))


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) adjustment, which holds the chance of any false finding at the level."""
    order = np.argsort(p_values)
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return np.asarray(stepped[np.argsort(order)])
