"""Whether each decoder is separated from each control, read off the published intervals."""

from collections import defaultdict
from enum import Enum

from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Uncertain
from bcipress.render.document.tree import Node, bullets, nodes, p, series
from bcipress.render.report import wording
from bcipress.render.report.published import Published

TIE = 1e-9
MOST_NAMED = 4


class Standing(Enum):
    """Each value words the evidence. Those that leave the decoder not separated come first."""

    PAIRED_BEHIND = "the paired interval lies on the control’s side of zero"
    BEHIND = "its interval lies {behind} the control’s score"
    PAIRED_SPANS = "the paired interval spans zero"
    OVERLAP = "the intervals overlap"
    HOLDS = "its interval includes the control’s score"
    NO_INTERVAL = "it has no interval that could show a separation"
    PAIRED_AHEAD = "the paired interval puts {it} {ahead} {controls}"
    AHEAD = "{its_interval} lies {ahead} that of {controls}"
    AHEAD_OF_SCORE = "{its_interval} lies {ahead} the score of {controls}"

    @property
    def fails(self) -> bool:
        return "{controls}" not in self.value


def side_of(entry: Uncertain, level: float) -> int | None:
    """Return 1 for an interval above `level`, -1 below, 0 around it, and None if it supports no claim."""
    if not entry.interval_95 or entry.interval_95[1] - entry.interval_95[0] < TIE:
        return None
    return (entry.interval_95[0] > level + TIE) - (entry.interval_95[1] < level - TIE)


def standing(published: Published, decoder: Arm, control: Arm) -> Standing:
    metric = published.result.metrics[0]
    good = -1 if METRICS[metric].lower_is_better else 1
    order = {(decoder.key, control.key): good, (control.key, decoder.key): -good}
    for contrast in published.result.paired_contrasts.get(metric, []):
        sign = (
            order.get((contrast.arm[0], contrast.minus[0]))
            if len(contrast.arm + contrast.minus) == 2
            else None
        )
        if sign and (side := side_of(contrast, 0)) is not None:
            return [Standing.PAIRED_BEHIND, Standing.PAIRED_SPANS, Standing.PAIRED_AHEAD][side * sign + 1]
    own, other = decoder.estimates[metric], control.estimates[metric]
    low, high = other.interval_95 or (other.mean, other.mean)
    sides = {side_of(own, low), side_of(own, high)}
    if None in sides:
        return Standing.NO_INTERVAL
    if sides == {good}:
        return Standing.AHEAD if high - low >= TIE else Standing.AHEAD_OF_SCORE
    if sides == {-good}:
        return Standing.BEHIND
    return Standing.OVERLAP if high - low >= TIE else Standing.HOLDS


def against_controls(published: Published, arm_id: str, *, failures_only: bool = False) -> str:
    """Word one decoder's standing. Conditions that come out alike share their sentences."""
    entries = [arm for arm in published.result.arms if arm.id == arm_id and arm.role == "decoder"]
    alike: dict[tuple[tuple[Standing, str], ...], list[Arm]] = defaultdict(list)
    for entry in entries:
        found = [
            (standing(published, entry, each), published.label(each)) for each in _controls(published, entry)
        ]
        if found := [pair for pair in found if pair[0].fails or not failures_only]:
            alike[tuple(found)].append(entry)
    if failures_only and len(alike) > 1:
        failed = [entry for arms in alike.values() for entry in arms]
        controls = _quoted([label for found in alike for _, label in found], "or")
        return (
            f"{wording.capital(_where(published, failed, len(entries)))}“{published.label(entries[0])}” "
            f"is not separated from at least one control: {controls}."
        )
    return " ".join(_sentences(published, arms, len(entries), found) for found, arms in alike.items())


def control_findings(published: Published) -> list[Node]:
    decoders = dict.fromkeys(arm.id for arm in published.result.arms if arm.role == "decoder")
    findings = bullets(filter(None, (against_controls(published, name) for name in decoders)))
    return nodes(findings, p(said) if findings and (said := clear_of_chance(published)) else None)


def others_not_separated(published: Published, arm_id: str) -> str:
    labels = [
        published.label(arm)
        for arm in published.result.arms
        if arm.role == "decoder" and arm.id != arm_id
        if any(standing(published, arm, control).fails for control in _controls(published, arm))
    ]
    if not labels:
        return ""
    verb = "is" if len(set(labels)) == 1 else "are each"
    return f"{_quoted(labels)} {verb} not separated from at least one control."


def clear_of_chance(published: Published) -> str:
    """Say which controls find something, or less than nothing, by themselves."""
    result, metric = published.result, published.result.metrics[0]
    if metric not in result.chance:
        return ""
    said = []
    for side, meaning in ((1, "above"), (-1, "below")):
        clear = [
            arm
            for arm in result.arms
            if arm.role == "control" and side_of(arm.estimates[metric], result.chance[metric]) == side
        ]
        if clear:
            names = _few([published.name(arm) for arm in clear], "and")
            subject = f"The control {names} itself lies" if len(clear) == 1 else f"The controls {names} lie"
            said.append(f"{subject} {meaning} chance, so chance alone is not the level to compare with.")
    return " ".join(said)


def _controls(published: Published, decoder: Arm) -> list[Arm]:
    return [
        arm for arm in published.result.arms if arm.role == "control" and arm.condition == decoder.condition
    ]


def _sentences(
    published: Published, arms: list[Arm], entries: int, found: tuple[tuple[Standing, str], ...]
) -> str:
    lower = METRICS[published.result.metrics[0]].lower_is_better
    where, name = _where(published, arms, entries), f"“{published.label(arms[0])}”"
    failures: list[str] = []
    successes: list[str] = []
    for kind in Standing:
        if labels := [label for each, label in found if each is kind]:
            named = failures or successes
            said = kind.value.format(
                ahead="below" if lower else "above",
                behind="above" if lower else "below",
                it="it" if named else name,
                its_interval="its interval" if named else f"the interval of {name}",
                controls=_quoted(labels),
            )
            if kind.fails:
                failures.append(f"{_quoted(labels, 'or')} ({said})")
            else:
                successes.append(said)
    if failures:
        successes.insert(0, f"{name} is not separated from {', nor from '.join(failures)}")
    return " ".join(f"{wording.capital(said)}." for said in [where + successes[0], *successes[1:]])


def _where(published: Published, arms: list[Arm], entries: int) -> str:
    if not arms[0].condition:
        return ""
    if len(arms) == entries == len(published.conditions) > 1:
        return "in every condition, "
    return f"in {_quoted([published.conditions[arm.condition or ''].label for arm in arms])}, "


def _quoted(labels: list[str], last: str = "and") -> str:
    return _few([f"“{label}”" for label in dict.fromkeys(labels)], last)


def _few(names: list[str], last: str) -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} others"]
    return series(names, last)
