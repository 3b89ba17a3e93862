"""What the published intervals and tests support. Nothing here computes a statistic, or words one."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Self

from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Contrast, PermutationTest, PooledContrast, Uncertain
from bcipress.release.numbers import SIGNIFICANCE, TIE
from bcipress.render.report.published import Published


class Chance(Enum):
    """How an arm stands to its baseline."""

    BETTER = auto()
    WORSE = auto()
    UNCLEAR = auto()
    INTERVAL_ONLY = auto()
    """The interval is clear of the baseline, and the permutation test does not agree."""
    TEST_ONLY = auto()
    FEW_PERMUTATIONS = auto()
    """The interval is clear of the baseline, and the test has too few permutations ever to agree."""
    NO_INTERVAL = auto()
    NO_BASELINE = auto()
    LEAKY = auto()


class Verdict(Enum):
    """How two sides compare."""

    DIFFERENT = auto()
    APART = auto()
    """There is no paired interval, and their own intervals do not overlap."""
    SMALL = auto()
    """They differ, by less than the declared margin."""
    SAME = auto()
    UNCLEAR = auto()
    OVERLAP = auto()
    FAILS_ADJUSTMENT = auto()
    FAILS_PERMUTATION = auto()
    FEW_PERMUTATIONS = auto()
    NO_WIDTH = auto()
    NO_INTERVAL = auto()
    LEAKY = auto()


class Finding(NamedTuple):
    verdict: Verdict
    lead: int
    """1 where the first side has the better mean, -1 where the second has, and 0 for a tie."""

    @property
    def clear_lead(self) -> int:
        return self.lead if self.verdict in (Verdict.DIFFERENT, Verdict.APART) else 0

    def reversed(self) -> Self:
        return self._replace(lead=-self.lead)


NO_CLAIM = (Verdict.NO_INTERVAL, Verdict.NO_WIDTH, Verdict.LEAKY, Verdict.FEW_PERMUTATIONS)


class Baseline(NamedTuple):
    level: float
    is_majority: bool


def good_side(metric: str) -> int:
    return -1 if METRICS[metric].lower_is_better else 1


def side_of(entry: Uncertain, level: float) -> int | None:
    """Return 1 for an interval above `level`, -1 below, 0 around it, and None if it supports no claim."""
    if not entry.interval_95 or entry.interval_95[1] - entry.interval_95[0] < TIE:
        return None
    return (entry.interval_95[0] > level + TIE) - (entry.interval_95[1] < level - TIE)


def baseline(published: Published, arm: Arm, metric: str) -> Baseline | None:
    """Return chance, or the majority rate where a constant guess would beat chance."""
    chance, majority = published.result.chance.get(metric), arm.estimates[metric].majority_rate
    if majority is not None and (chance is None or majority > chance + TIE):
        return Baseline(majority, True)
    return None if chance is None else Baseline(chance, False)


def has_majority_baseline(published: Published, arm: Arm, metric: str) -> bool:
    base = baseline(published, arm, metric)
    return bool(base and base.is_majority)


def against_chance(published: Published, arm: Arm, metric: str) -> Chance:
    if published.result.design.leakage_allowed:
        return Chance.LEAKY
    if not (base := baseline(published, arm, metric)):
        return Chance.NO_BASELINE if side_of(arm.estimates[metric], 0) is not None else Chance.NO_INTERVAL
    if (side := side_of(arm.estimates[metric], base.level)) is None:
        return Chance.NO_INTERVAL
    passed = _passes_permutation(published, arm, metric)
    if side == good_side(metric) and passed is False:
        return Chance.FEW_PERMUTATIONS if _cannot_pass(published, arm, metric) else Chance.INTERVAL_ONLY
    if side == good_side(metric):
        return Chance.BETTER
    return Chance.WORSE if side else Chance.TEST_ONLY if passed and not base.is_majority else Chance.UNCLEAR


def of_contrast(published: Published, contrast: Contrast, metric: str) -> Finding:
    first, second = _sides(published, contrast)
    lead = _sign(contrast.mean_change) * good_side(metric)
    return _checked(published, Finding(_paired(published, contrast, metric), lead), first, second, metric)


def against_control(published: Published, decoder: Arm, control: Arm) -> Finding:
    """A declared contrast between the two decides, if it has an interval. Otherwise their own do."""
    metric = published.result.metrics[0]
    for contrast in published.result.paired_contrasts.get(metric, []):
        pair = contrast.arm + contrast.minus
        if (
            pair in ([decoder.key, control.key], [control.key, decoder.key])
            and side_of(contrast, 0) is not None
        ):
            found = of_contrast(published, contrast, metric)
            return found if pair[0] == decoder.key else found.reversed()
    lead = _sign(decoder.estimates[metric].mean - control.estimates[metric].mean) * good_side(metric)
    return _checked(
        published, Finding(_unpaired(decoder, control, metric), lead), [decoder], [control], metric
    )


def standings(published: Published, decoder: Arm) -> list[tuple[Arm, Finding]]:
    """Compare a decoder with each control of its own condition, in the primary metric."""
    return [
        (control, against_control(published, decoder, control))
        for control in published.controls
        if control.condition == decoder.condition and decoder.role == "decoder"
    ]


def worst_standing(published: Published, decoder: Arm) -> int | None:
    """Return 1 if it is clearly better than every control, -1 if clearly worse than one, and else 0."""
    return min((found.clear_lead for _, found in standings(published, decoder)), default=None)


def of_pooled(
    pooled: PooledContrast, members: Sequence[tuple[Published, Contrast]], metric: str, *, stands_alone: bool
) -> Finding:
    """Judge a pooled difference as one result's is judged, with the margin that its results share."""
    lead = _sign(pooled.mean_change) * good_side(metric)
    margins = {contrast.margin for _, contrast in members}
    verdict = _from_interval(pooled, margins.pop() if len(margins) == 1 else None, stands_alone)
    found = Finding(verdict, lead)
    checked = [_checked(each, found, *_sides(each, contrast), metric) for each, contrast in members]
    if leaky := [each for each in checked if each.verdict is Verdict.LEAKY]:
        return leaky[0]
    denied = [each for each in checked if each != found]
    return denied[0] if 2 * len(denied) >= len(checked) else found


def _sides(published: Published, contrast: Contrast) -> tuple[list[Arm], list[Arm]]:
    return [published.entries[key] for key in contrast.arm], [
        published.entries[key] for key in contrast.minus
    ]


def _paired(published: Published, contrast: Contrast, metric: str) -> Verdict:
    if side_of(contrast, 0) is None:
        pair = sorted((published.entries[key] for key in contrast.arm + contrast.minus), key=_is_control)
        comparable = len(pair) == 2 and (_is_control(pair[1]) or pair[1].estimates[metric].interval_95)
        if comparable and _unpaired(pair[0], pair[1], metric) is Verdict.APART:
            return Verdict.APART
    stands_alone = bool(published.first_contrast and published.first_contrast[0].id == contrast.id)
    return _from_interval(contrast, contrast.margin, stands_alone)


def _from_interval(contrast: Contrast | PooledContrast, margin: float | None, stands_alone: bool) -> Verdict:
    if (side := side_of(contrast, 0)) is None or not contrast.interval_95:
        return Verdict.NO_WIDTH if contrast.interval_95 else Verdict.NO_INTERVAL
    survives = stands_alone or contrast.p_adjusted is None or contrast.p_adjusted < SIGNIFICANCE
    if margin and max(map(abs, contrast.interval_95)) < margin:
        return Verdict.SMALL if side and survives else Verdict.SAME
    return Verdict.UNCLEAR if not side else Verdict.DIFFERENT if survives else Verdict.FAILS_ADJUSTMENT


def _unpaired(own: Arm, other: Arm, metric: str) -> Verdict:
    theirs = other.estimates[metric]
    sides = {side_of(own.estimates[metric], level) for level in theirs.interval_95 or (theirs.mean,)}
    return (
        Verdict.NO_INTERVAL if None in sides else Verdict.APART if sides in ({1}, {-1}) else Verdict.OVERLAP
    )


def _checked(
    published: Published, found: Finding, first: list[Arm], second: list[Arm], metric: str
) -> Finding:
    if published.result.design.leakage_allowed:
        return Finding(Verdict.LEAKY, 0)
    ahead, behind = (first, second) if found.lead > 0 else (second, first)
    # To beat a control is to claim decoding, which a permutation test can deny.
    denied = [
        arm for arm in ahead if not _is_control(arm) and _passes_permutation(published, arm, metric) is False
    ]
    if denied and all(map(_is_control, behind)):
        if found.clear_lead:
            too_few = all(_cannot_pass(published, arm, metric) for arm in denied)
            return found._replace(verdict=Verdict.FEW_PERMUTATIONS if too_few else Verdict.FAILS_PERMUTATION)
        if found.verdict is Verdict.SMALL:
            return found._replace(verdict=Verdict.SAME)
    return found


def permutation_test(published: Published, arm: Arm, metric: str) -> PermutationTest | None:
    return arm.estimates[metric].permutation or arm.estimates[published.result.metrics[0]].permutation


def _passes_permutation(published: Published, arm: Arm, metric: str) -> bool | None:
    test = permutation_test(published, arm, metric)
    return None if test is None else test.p_value < SIGNIFICANCE


def _cannot_pass(published: Published, arm: Arm, metric: str) -> bool:
    """Whether a test that did not pass gave the smallest p that its permutations allow."""
    test = permutation_test(published, arm, metric)
    return bool(test and round(test.p_value * (test.count + 1)) <= 1)


def _is_control(arm: Arm) -> bool:
    return arm.role == "control"


def _sign(change: float) -> int:
    return (change > TIE) - (change < -TIE)
