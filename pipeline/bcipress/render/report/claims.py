"""Sentences that claim no more than the intervals support. Nothing here computes a statistic."""

from bcipress.prose import series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Contrast
from bcipress.render.document.tree import Node, joined, nodes
from bcipress.render.report import wording
from bcipress.render.report.controls import Controls, side_of
from bcipress.render.report.published import Published
from bcipress.render.report.wording import strong_number


def verdict(published: Published, contrast: Contrast, metric: str) -> str:
    first, second = _side(published, contrast.arm), _side(published, contrast.minus)
    match side_of(contrast, 0):
        case None if contrast.interval_95:
            return f"The interval has no width, so it supports no claim about {first} against {second}."
        case None:
            return f"Without an interval, the difference supports no claim about {first} against {second}."
        case 0:
            return (
                f"The interval spans zero, so it shows neither a difference between {first} and {second} "
                "nor their equivalence."
            )
        case side:
            compared = "on average " * wording.is_mean(published) + ("higher" if side > 0 else "lower")
            error = f", a {'larger' if side > 0 else 'smaller'} error" * METRICS[metric].lower_is_better
            return (
                f"With {first}, {METRICS[metric].name} is {compared} in these {published.people} "
                f"than with {second}{error}."
            )


def short_answer(published: Published, controls: Controls | None = None) -> list[Node]:
    """Answer from the first declared contrast and its decoder, never from whichever scored highest."""
    result = published.result
    declared = [
        (contrast, metric) for metric in result.metrics for contrast in published.contrasts(metric).values()
    ]
    contrasted = [
        published.entries[key] for contrast, _ in declared[:1] for key in contrast.arm + contrast.minus
    ]
    arm = next((arm for arm in contrasted + result.arms if arm.role == "decoder"), result.arms[0])
    controls = controls or Controls(published)
    sentences = [_score(published, arm), _against_chance(published, arm)]
    if controls.cleared(arm):
        sentences.append(f"It lies {'above' if controls.good > 0 else 'below'} every control’s score.")
    if declared:
        sentences.append(_difference(published, declared))
    return joined(" ", [*sentences, controls.failures(arm.id), controls.clear_of_chance()])


def _score(published: Published, arm: Arm) -> list[Node] | str:
    result, metric = published.result, published.result.metrics[0]
    estimate, shown = arm.estimates[metric], published.format(metric)
    opening = "On simulated data, across" if published.release.origin == "simulated" else "Across"
    unit = f" {result.error_unit}" if result.error_unit and METRICS[metric].lower_is_better else ""
    name = METRICS[metric].name
    return nodes(
        f"{opening} {published.people}, scored in {result.design.held_out}, {published.name(arm)} has ",
        f"{'an' if name[0] in 'aAe' else 'a'} {name} of ",
        strong_number(shown.value(estimate.mean)),
        f"{unit} ({wording.interval(published, estimate, shown)}).",
    )


def _against_chance(published: Published, arm: Arm) -> str:
    metric = published.result.metrics[0]
    if (chance := published.result.chance.get(metric)) is None:
        return ""
    estimate, shown = arm.estimates[metric], published.format(metric)
    level = shown.value(chance)
    # Rounding can print a bound as chance itself.
    just = "just " * (level in map(shown.value, estimate.interval_95 or ()))
    return {
        1: f"That interval lies {just}above chance, {level}.",
        0: f"That interval includes chance, {level}.",
        -1: f"That interval lies {just}below chance, {level}.",
        None: f"Chance is {level}.",
    }[side_of(estimate, chance)]


def _difference(published: Published, declared: list[tuple[Contrast, str]]) -> list[Node]:
    contrast, metric = declared[0]
    shown = published.format(metric, difference=True)
    contrasts = len({each.id for each, _ in declared})
    several = f"This is the first of {contrasts} declared contrasts"
    if contrasts == 1:
        several = f"This contrast is given in {len(declared)} metrics"
    if any(each.interval_95 for each, _ in declared):
        several += ", and no interval is adjusted for that"
    other_metric = f" in {published.measure(metric)}" * (metric != published.result.metrics[0])
    return nodes(
        f"The paired difference “{published.label(contrast)}”{other_metric} is ",
        strong_number(shown.value(contrast.mean_change)),
        f" ({wording.interval(published, contrast, shown)}). {verdict(published, contrast, metric)}",
        f" {several}." if len(declared) > 1 else None,
    )


def _side(published: Published, keys: list[str]) -> str:
    arms = [published.entries[key] for key in keys]
    if len(arms) == 1:
        return published.name(arms[0])
    if len({arm.id for arm in arms}) == 1:
        conditions = series(published.conditions[arm.condition].label for arm in arms if arm.condition)
        return f"“{published.label(arms[0])}” (mean of {conditions})"
    return f"the mean of {series(map(published.name, arms))}"
