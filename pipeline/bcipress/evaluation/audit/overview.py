"""Pooled differences and mean ranks again, from the replayed scores, with SciPy's statistics."""

import numpy as np
from scipy import optimize, stats

from bcipress.evaluation.audit.replay import Replay, holm_again
from bcipress.evaluation.audit.self_check import Tally
from bcipress.evaluation.core.arrays import Floats
from bcipress.release.metrics import METRICS
from bcipress.release.model import Overview


def replay_overview(overview: Overview, replays: dict[str, Replay], tally: Tally) -> None:
    for metric, contrasts in overview.pooled_contrasts.items():
        for each in contrasts:
            means, errors = np.transpose([replays[name].difference(each.id, metric) for name in each.results])
            tau = _paule_mandel(means, errors) ** 0.5
            mean, total = np.average(means, weights=1 / (errors**2 + tau**2), returned=True)
            spread = stats.t(len(means) - 1, mean, total**-0.5)
            bounds = np.clip(spread.interval(0.95), *METRICS[metric].limits(of_change=True))
            again = [mean, *bounds, tau, 2 * min(spread.cdf(0), spread.sf(0))]
            tally.compare(
                f"the pooled {each.id}:{metric}",
                [each.mean_change, *(each.interval_95 or ()), each.tau, each.p_value or 0],
                again,
                1e-6,
            )
        adjusted = holm_again([each.p_value or 0 for each in contrasts])
        tally.compare(
            f"Holm's adjustment of the pooled {metric}",
            [each.p_adjusted or 0 for each in contrasts],
            adjusted,
            1e-5,
        )

    by_dataset: dict[str, list[Floats]] = {}
    for replay in (
        each for each in replays.values() if overview.ranks and not each.result.design.leakage_allowed
    ):
        metric, rescored = replay.result.metrics[0], replay.rescored
        scores = np.round(
            [
                rescored.rescorer.mean(rescored.values[each.arm][metric].mean(0), metric)
                for each in overview.ranks
            ],
            9,
        )
        by_dataset.setdefault(replay.result.dataset, []).append(
            stats.rankdata(scores if METRICS[metric].lower_is_better else -scores)
        )
    for rank, places in zip(
        overview.ranks, np.transpose([np.mean(own, 0) for own in by_dataset.values()]), strict=True
    ):
        tally.compare(f"the mean rank of {rank.arm}", rank.mean_rank, places.mean())
        tally.compare(
            f"the interval of the rank of {rank.arm}",
            rank.interval_95,
            _rank_interval(places, len(overview.ranks)),
        )


def _paule_mandel(means: Floats, errors: Floats) -> float:
    def excess(between: float) -> float:
        centre = np.average(means, weights=1 / (errors**2 + between))
        return float(sum((means - centre) ** 2 / (errors**2 + between))) - (len(means) - 1)

    return float(optimize.brentq(excess, 0, np.ptp(means) ** 2, xtol=1e-30)) if excess(0) > 0 else 0


def _rank_interval(places: Floats, arms: int) -> tuple[float, float] | None:
    if len(places) < 3:
        return None
    size, share = len(places), (places.mean() - 1) / (arms - 1)
    low = stats.beta.ppf(0.025, size * share, size * (1 - share) + 1) if share > 0 else 0
    high = stats.beta.isf(0.025, size * share + 1, size * (1 - share)) if share < 1 else 1
    return 1 + low * (arms - 1), 1 + high * (arms - 1)
