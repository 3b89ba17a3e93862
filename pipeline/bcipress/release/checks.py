"""What a schema cannot say about a release. Each check yields `JSON path: cause`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from bcipress.errors import suggest
from bcipress.release.figures import numbers_in
from bcipress.release.metrics import METRICS
from bcipress.release.model import Contrast, Estimate, Overview, Release, Result, Uncertain
from bcipress.release.schema import json_path

FLOAT_ERROR = 1e-9


def release_problems(release: Release) -> Iterator[str]:
    if (release.origin == "carried_over") != (release.publisher is not None):
        yield "$.publisher: a publisher is named exactly when the origin is 'carried_over'."
    if release.release_id in release.supersedes:
        yield "$.supersedes: a release cannot supersede itself."
    yield from _off_the_scale(release)
    yield from _repeated("$.not_evaluated", (pending.id for pending in release.not_evaluated))
    for index, pending in enumerate(release.not_evaluated):
        if pending.dataset:
            yield from _unknown(
                f"$.not_evaluated[{index}].dataset", "dataset", [pending.dataset], release.datasets
            )
    if release.overview:
        yield from _overview_problems(release.overview, release.results)
    for key, result in release.results.items():
        where = f"$.results.{key}"
        if result.id != key:
            yield f"{where}.id: {result.id!r} differs from its key."
        yield from _unknown(f"{where}.dataset", "dataset", [result.dataset], release.datasets)
        yield from _result_problems(where, result)
        yield from _arm_problems(where, result, release.methods)
        for metric, contrasts in result.paired_contrasts.items():
            yield from _repeated(
                f"{where}.paired_contrasts.{metric}", (contrast.id for contrast in contrasts)
            )
            for index, contrast in enumerate(contrasts):
                yield from _contrast_problems(
                    f"{where}.paired_contrasts.{metric}[{index}]", contrast, metric, result
                )


def _result_problems(where: str, result: Result) -> Iterator[str]:
    yield from _repeated(f"{where}.metrics", result.metrics)
    yield from _repeated(f"{where}.conditions", (condition.id for condition in result.conditions))
    yield from _repeated(f"{where}.count_tables", (table.id for table in result.count_tables))
    yield from _unknown(f"{where}.chance", "metric", result.chance, result.metrics)
    yield from _unknown(f"{where}.paired_contrasts", "metric", result.paired_contrasts, result.metrics)
    # A page names an arm, a contrast or a reference in the same way, so they share one set of ids.
    contrasts = {contrast.id for listed in result.paired_contrasts.values() for contrast in listed}
    arms = {arm.id for arm in result.arms}
    yield from _repeated(where, [*arms, *contrasts, *(reference.id for reference in result.references)])
    for index, reference in enumerate(result.references):
        yield from _estimate_problems(f"{where}.references[{index}]", reference)
        if reference.kind == "other_party" and not reference.reported_by:
            yield f"{where}.references[{index}].reported_by: another party's figure must say whose it is."
    for index, table in enumerate(result.count_tables):
        if any(len(row) != len(table.columns) for row in table.rows):
            yield f"{where}.count_tables[{index}].rows: each row needs {len(table.columns)} cells."


def _arm_problems(where: str, result: Result, methods: Collection[str]) -> Iterator[str]:
    yield from _repeated(f"{where}.arms", (arm.key for arm in result.arms))
    conditions = [condition.id for condition in result.conditions]
    for index, arm in enumerate(result.arms):
        here = f"{where}.arms[{index}]"
        if arm.condition or conditions:
            yield from _unknown(f"{here}.condition", "condition", [arm.condition or "null"], conditions)
        yield from _unknown(f"{here}.methods", "method", arm.methods, methods)
        if (matrix := arm.confusion) and {len(matrix.rows), *map(len, matrix.rows)} != {len(matrix.classes)}:
            yield f"{here}.confusion.rows: give one row and one column for each class."
        estimates = arm.estimates
        yield from _unknown(here, "metric", estimates, result.metrics)
        if result.metrics[0] not in estimates:
            yield f"{here}: the primary metric, {result.metrics[0]!r}, is missing."
        for metric, estimate in estimates.items():
            yield from _estimate_problems(f"{here}.{metric}", estimate)
            yield from _unexplained(f"{here}.{metric}", estimate, result)


def _estimate_problems(where: str, estimate: Estimate) -> Iterator[str]:
    yield from _interval_problems(where, estimate, estimate.mean)
    if seeds := estimate.per_seed_means:
        yield from _repeated(f"{where}.per_seed_means", (str(seed.seed) for seed in seeds))
    if shuffles := estimate.shuffles:
        values = [shuffles.lowest_replicate, shuffles.shuffled_mean, shuffles.highest_replicate]
        if not values[0] - FLOAT_ERROR <= values[1] <= values[2] + FLOAT_ERROR:
            yield f"{where}.shuffles: the mean must lie between the lowest and the highest replicate."


def _contrast_problems(where: str, contrast: Contrast, metric: str, result: Result) -> Iterator[str]:
    scored = [arm.key for arm in result.arms if metric in arm.estimates]
    yield from _unknown(f"{where}.arm", "arm with this metric", contrast.arm, scored)
    yield from _unknown(f"{where}.minus", "arm with this metric", contrast.minus, scored)
    if set(contrast.arm) == set(contrast.minus):
        yield f"{where}.minus: both sides are the same."
    namesakes = (
        each for listed in result.paired_contrasts.values() for each in listed if each.id == contrast.id
    )
    if (first := next(namesakes)).arm != contrast.arm or first.minus != contrast.minus:
        yield f"{where}: {contrast.id!r} already names a contrast with other sides."
    yield from _unexplained(where, contrast, result)
    yield from _interval_problems(where, contrast, contrast.mean_change)
    counts = [count for count in (contrast.helped, contrast.harmed, contrast.tied) if count is not None]
    people = result.cohort.people
    if sum(counts) > people or (len(counts) == 3 and sum(counts) < people):
        yield f"{where}: helped, harmed and tied add up to {sum(counts)}, but the cohort has {people}."


def _interval_problems(where: str, entry: Uncertain, mean: float) -> Iterator[str]:
    if (entry.interval_95 is None) == (entry.no_interval_reason is None):
        yield f"{where}: give either interval_95 or no_interval_reason, and leave the other null."
    if entry.interval_95:
        low, high = entry.interval_95
        if low > high:
            yield f"{where}.interval_95: the bounds {low} and {high} are out of order."
        elif not low - FLOAT_ERROR <= mean <= high + FLOAT_ERROR:
            yield f"{where}.interval_95: {low} to {high} does not hold the mean, {mean}."


def _unexplained(where: str, entry: Uncertain, result: Result) -> Iterator[str]:
    if entry.interval_95 and result.uncertainty.method == "none":
        yield f"{where}.interval_95: there is an interval, but uncertainty.method is 'none'."


def _overview_problems(overview: Overview, results: dict[str, Result]) -> Iterator[str]:
    for metric, contrasts in overview.pooled_contrasts.items():
        for index, pooled in enumerate(contrasts):
            where = f"$.overview.pooled_contrasts.{metric}[{index}]"
            holders = [
                key
                for key, result in results.items()
                if any(each.id == pooled.id for each in result.paired_contrasts.get(metric, []))
            ]
            yield from _unknown(f"{where}.results", "result with this contrast", pooled.results, holders)
            yield from _interval_problems(where, pooled, pooled.mean_change)
    arms = {arm.key for result in results.values() for arm in result.arms}
    for index, rank in enumerate(overview.ranks):
        yield from _unknown(f"$.overview.ranks[{index}].arm", "arm", [rank.arm], arms)
        yield from _interval_problems(f"$.overview.ranks[{index}]", rank, rank.mean_rank)


def _off_the_scale(release: Release) -> Iterator[str]:
    for number in numbers_in(release):
        if number.on_scale and number.metric:
            lowest, highest = METRICS[number.metric].limits(number.is_change)
            if not lowest - FLOAT_ERROR <= (value := number.value) <= highest + FLOAT_ERROR:
                percent = highest == 1 and 1 < abs(value) <= 100
                hint = " Scores are proportions, not percentages." * percent
                path = number.path[:-1] if number.field == "interval_95" else number.path
                yield f"{json_path(path)}: {value} is outside {lowest} to {highest}.{hint}"


def _repeated(where: str, ids: Iterable[str]) -> Iterator[str]:
    return (f"{where}: {name!r} is used {count} times." for name, count in Counter(ids).items() if count > 1)


def _unknown(where: str, what: str, names: Iterable[str], known: Collection[str]) -> Iterator[str]:
    return (
        f"{where}: there is no {what} {name!r}. {suggest(name, known)}" for name in names if name not in known
    )
