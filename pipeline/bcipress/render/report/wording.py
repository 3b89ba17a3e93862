"""Intervals, tests and origins as phrases, so that each is put together once."""

from collections.abc import Iterable
from string import Formatter

from bcipress.prose import series
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Contrast, Reference, Release, ShuffleRange, Uncertain
from bcipress.release.numbers import Format, p_equals
from bcipress.render.document.tree import Content, Element, Node, el, nodes
from bcipress.render.report import captions
from bcipress.render.report.published import Published

LONGEST_LABEL = 60


def fill(template: str, **parts: Content) -> list[Node]:
    """Fill in a sentence whose blanks may hold links or emphasis."""
    return nodes([text, name and parts[name]] for text, name, _, _ in Formatter().parse(template))


def spaced(*said: str | None) -> str:
    return " ".join(filter(None, said))


def sides(label: str) -> list[str]:
    """Part a contrast's label where it is too long to read as one line."""
    parts = label.split(" minus ")
    return parts if len(parts) == 2 and len(label) > LONGEST_LABEL else [label]


def number(text: str) -> Element:
    return Element("span", [text], {"class": "number"})


def strong_number(text: str) -> Element:
    return el("strong", text, kind="number")


def no_interval(entry: Uncertain) -> str:
    return captions.NO_INTERVAL.format(reason=(entry.no_interval_reason or "").rstrip("."))


def same_for_all(published: Published, entry: Uncertain) -> bool:
    """Whether an interval has no width, and that can only mean that everyone has the same value."""
    if not entry.interval_95 or entry.interval_95[0] != entry.interval_95[1]:
        return False
    # Other people's bounds may have been rounded together, or made in another way.
    return published.is_mean and not (published.release.publisher or isinstance(entry, Reference))


def interval(published: Published, entry: Uncertain, shown: Format) -> str:
    if not entry.interval_95:
        return no_interval(entry)
    if same_for_all(published, entry):
        return f"{captions.SAME} {published.people}"
    return f"{captions.INTERVAL} {shown.span(*entry.interval_95)}"


def shuffle_range(shuffles: ShuffleRange, shown: Format) -> str:
    return captions.RANGE.format(span=shown.span(shuffles.lowest_replicate, shuffles.highest_replicate))


def interval_kind(published: Published) -> str:
    method = published.result.uncertainty.method
    if method == "corrected" and published.design and not published.design.shared_training:
        # With no shared training, the correction changes nothing.
        method = "t" if published.is_mean else "wilson"
    if not published.is_mean and method in ("corrected", "wilson"):
        return captions.SHARE_INTERVALS.format(corrected=captions.CORRECTED * (method == "corrected"))
    return captions.INTERVAL_KINDS.get(method) or captions.SHARE_INTERVALS.format(corrected="")


def margin(published: Published, contrast: Contrast, metric: str) -> str:
    return published.format(metric, difference=True).value(contrast.margin or 0).removeprefix("+")


def permutations(arms: Iterable[Arm], metric: str) -> str:
    tests = (estimate.permutation for arm in arms if (estimate := arm.estimates.get(metric)))
    counts = sorted({test.count for test in tests if test})
    return (
        captions.PERMUTATIONS.format(count=series((f"{each:,}" for each in counts), "or")) if counts else ""
    )


def majority(published: Published, arms: Iterable[Arm], metrics: Iterable[str]) -> str:
    """Give accuracy its baseline, or say that it has none."""
    estimates = [found for arm in arms if "accuracy" in metrics and (found := arm.estimates.get("accuracy"))]
    if not (rates := [each.majority_rate for each in estimates if each.majority_rate is not None]):
        return captions.NO_MAJORITY * bool(estimates)
    ends = dict.fromkeys(map(published.format("accuracy").value, (min(rates), max(rates))))
    return captions.MAJORITY.format(rate=" to ".join(ends))


def baselines(published: Published, arm: Arm, metric: str) -> list[str]:
    """Return what a lone score must be read against."""
    shown, rate = published.format(metric), arm.estimates[metric].majority_rate
    said = [
        captions.LOWER * METRICS[metric].lower_is_better,
        shown.chance_text and captions.CHANCE_LEVEL.format(level=shown.chance_text),
        "" if rate is None else captions.MAJORITY_LEVEL.format(level=shown.value(rate)),
        captions.NO_LEVEL * (metric == "accuracy" and rate is None),
    ]
    return [text for text in said if text]


def tests(published: Published, arm: Arm, metric: str) -> list[str]:
    """Return a lone score's baselines, and then its permutation test."""
    test = arm.estimates[metric].permutation
    return baselines(published, arm, metric) + (
        [captions.PERMUTATION.format(p=p_equals(test.p_value))] if test else []
    )


def average(published: Published) -> str:
    return captions.MEAN[published.is_mean].format(people=published.people)


def with_held_out(published: Published, subject: str, arms: Iterable[Arm] = ()) -> str:
    return captions.TESTED_ON.format(subject=subject, held_out=published.held_out(arms))


def direction(metric: str) -> str:
    return captions.LOWER_IS_BETTER * METRICS[metric].lower_is_better


def origin_tag(release: Release) -> str:
    if release.publisher:
        return captions.REPUBLISHED_TAG.format(name=release.publisher.name)
    return captions.ORIGIN_TAGS[release.origin]
