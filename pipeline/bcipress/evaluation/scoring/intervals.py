"""95% intervals over people. Each is a plain function from per-person values to two bounds."""

import numpy as np
from scipy.special import ndtri, stdtrit

from bcipress.errors import InputError
from bcipress.evaluation.core.arrays import Floats, Ints

Bounds = tuple[float, float]
MAX_RESAMPLED = 100_000_000
Z = float(ndtri(0.975))


def student(values: Floats) -> Bounds:
    half = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return float(values.mean() - half), float(values.mean() + half)


def bootstrap_draws(people: int, draws: int, seed: int) -> Ints:
    if people * draws > MAX_RESAMPLED:
        raise InputError(
            f"{draws:,} draws of {people:,} people is past the limit of {MAX_RESAMPLED:,} in all."
        )
    # Resample people, not trials: one person's trials are alike, so they would give too narrow an interval.
    return np.random.default_rng(seed).integers(people, size=(draws, people))


def percentile(values: Floats, drawn: Ints) -> Bounds:
    low, high = np.quantile(values[drawn].mean(axis=1), [0.025, 0.975])
    return float(low), float(high)


def wilson(correct: Floats) -> Bounds:
    """Wilson's (1927) score interval for the share of people who were classed correctly."""
    n, share = len(correct), correct.mean()
    centre, half = share + Z**2 / (2 * n), Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    return float((centre - half) / (1 + Z**2 / n)), float((centre + half) / (1 + Z**2 / n))


def paired_shares(changes: Floats) -> Bounds:
    """Bonett and Price's (2012) adjusted Wald interval for a difference of paired proportions."""
    n = len(changes) + 2
    gained, lost = (changes.clip(0).sum() + 1) / n, ((-changes).clip(0).sum() + 1) / n
    half = Z * np.sqrt((gained + lost - (gained - lost) ** 2) / n)
    return float(gained - lost - half), float(gained - lost + half)


def in_quadrature(means: Floats, bounds: Floats) -> Bounds:
    """Bound the average of independent means, from each one's own (low, high)."""
    below, above = (means - bounds[:, 0]).clip(0), (bounds[:, 1] - means).clip(0)
    centre = means.mean()
    return float(centre - np.hypot.reduce(below) / len(means)), float(
        centre + np.hypot.reduce(above) / len(means)
    )
