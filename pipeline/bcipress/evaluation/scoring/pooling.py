"""What several datasets say together: a random-effects mean of differences, and mean ranks."""

import numpy as np
from scipy.special import betaincinv

from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.scoring.intervals import Bounds


def pooled(means: Floats, variances: Floats) -> tuple[float, float, float]:
    """Return the mean with weights 1 / (variance + τ²), its standard error, and Paule and Mandel's (1982) τ.

    τ² is where the weighted sum of squares equals its degrees of freedom, or 0 if it is already below them.
    """
    enough, too_little = float(means.var(ddof=1)), 0.0
    for _ in range(100):
        weights = 1 / (variances + (middle := (enough + too_little) / 2))
        squares = weights @ (means - np.average(means, weights=weights)) ** 2
        enough, too_little = (middle, too_little) if squares <= len(means) - 1 else (enough, middle)
    weights = 1 / (variances + too_little)
    return float(np.average(means, weights=weights)), float(weights.sum() ** -0.5), too_little**0.5


def ranks(merits: Floats) -> Floats:
    """Return 1 for the highest, with ties sharing their mean place."""
    gaps = merits - merits[:, None]
    return np.asarray((gaps > 1e-9).sum(1) + (np.abs(gaps) <= 1e-9).sum(1) / 2 + 0.5)


def rank_bounds(places: Floats, arms: int) -> Bounds:
    """Bound one arm's mean rank over datasets, as a share of the way from first to last.

    Student's interval would have no width for an arm that came first in three datasets of three. Clopper and
    Pearson's allows for the widest spread that such a share can have.
    """
    behind = (places - 1).sum() / (arms - 1)
    ahead = (arms - places).sum() / (arms - 1)
    low = betaincinv(behind, ahead + 1, 0.025) if behind else 0
    high = betaincinv(behind + 1, ahead, 0.975) if ahead else 1
    return float(1 + (arms - 1) * low), float(1 + (arms - 1) * high)
