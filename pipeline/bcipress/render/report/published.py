"""A result with the release around it, and the names by which a page finds its parts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self, TypeVar

from bcipress.errors import InputError, suggest
from bcipress.prose import series
from bcipress.release.designs import design_kind
from bcipress.release.key import Key
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Condition, Contrast, Dataset, DesignKind, Reference, Release, Result
from bcipress.release.numbers import Format, format_for

T = TypeVar("T")
RANDOM_WEIGHTS = "random weights"


class UnknownName(InputError):
    """A mistake that keeps the name, so that the line that holds it can be found."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(cause)
        self.name = name


def pick(name: str, known: Mapping[str, T], lacks: str) -> T:
    if name not in known:
        raise UnknownName(name, f"{lacks} {name!r}. {suggest(name, known)}")
    return known[name]


def result_address(result_id: str) -> str:
    return f"/results/{result_id}/"


def has_overview(release: Release) -> bool:
    """The first version wrote no `overview` for a file of scores on several datasets. It gets a matrix."""
    several = release.origin == "scores" and len({each.dataset for each in release.results.values()}) > 1
    return bool(release.overview or several) and release.release_id not in release.results


class Newer(NamedTuple):
    """A current result that replaces an older one."""

    release: str
    result: str


@dataclass(frozen=True)
class Published:
    release: Release
    result: Result
    file: str = ""
    """The release file's address."""
    superseded_by: Sequence[Newer] = ()
    on_own_page: bool = False
    """There, every figure is this result's, so that the page's notices say enough."""
    decimals: Mapping[str, int] = field(default_factory=dict)
    """A page's own choice, by metric."""
    _formats: dict[tuple[str, bool, int | None], Format] = field(default_factory=dict, compare=False)
    """A copy that is made with `replace` shares them, so it must be of the same result."""

    @property
    def address(self) -> str:
        return result_address(self.result.id)

    @property
    def dataset(self) -> Dataset:
        return self.release.datasets[self.result.dataset]

    @cached_property
    def short_title(self) -> str:
        """What tells it apart from the other results of its release."""
        title, dataset = self.result.title, self.dataset
        others = [each for each in self.release.results.values() if each.id != self.result.id]
        if not others or not (self.release.title in title or any(each.title == title for each in others)):
            return title
        if any(each.dataset == self.result.dataset for each in others):
            return f"{dataset.short_name or dataset.name}, {self.result.configuration or title}"
        return dataset.short_name or dataset.name

    @cached_property
    def heading(self) -> str:
        """The results of one study share its question, so each one's page also names its protocol."""
        question = self.result.question
        is_shared = sum(each.question == question for each in self.release.results.values()) > 1
        return f"{self.short_title}: {question}" if is_shared else question

    @cached_property
    def design(self) -> DesignKind | None:
        return design_kind(self.release, self.result)

    @property
    def is_mean(self) -> bool:
        """With one label a person, a score is a share of people and no mean of their scores."""
        return not (self.design.one_label_each if self.design else self.result.uncertainty.method == "wilson")

    @cached_property
    def has_intervals(self) -> bool:
        estimates = (estimate for arm in self.result.arms for estimate in arm.estimates.values())
        contrasts = (each for listed in self.result.paired_contrasts.values() for each in listed)
        return any(each.interval_95 for entries in (estimates, contrasts) for each in entries)

    @property
    def is_too_narrow(self) -> bool:
        """Whether its intervals ignore that the scored people trained each other's models."""
        uncorrected = self.result.uncertainty.method in ("t", "percentile", "wilson")
        return bool(uncorrected and self.design and self.design.shared_training and self.has_intervals)

    @cached_property
    def first_contrast(self) -> tuple[Contrast, str] | None:
        listed = self.result.paired_contrasts
        return next(
            ((listed[metric][0], metric) for metric in self.result.metrics if listed.get(metric)), None
        )

    @cached_property
    def main_arm(self) -> Arm:
        """The decoder of the first declared contrast, or else the first decoder. Never the best."""
        keys = self.first_contrast[0].arm + self.first_contrast[0].minus if self.first_contrast else []
        arms = [*(self.entries[key] for key in keys), *self.result.arms]
        return next((arm for arm in arms if arm.role == "decoder"), self.result.arms[0])

    @cached_property
    def controls(self) -> list[Arm]:
        return [arm for arm in self.result.arms if arm.role == "control"]

    @property
    def people(self) -> str:
        return f"{self.result.cohort.people:,} {self.result.cohort.unit}"

    @cached_property
    def entries(self) -> dict[str, Arm]:
        return {arm.key: arm for arm in self.result.arms}

    @cached_property
    def conditions(self) -> dict[str, Condition]:
        return {condition.id: condition for condition in self.result.conditions}

    def held_out(self, arms: Iterable[Arm] = ()) -> str:
        """Return what these arms were tested on, or the result's general phrase if they differ."""
        general = self.result.design.held_out
        own = {(arm.condition and self.conditions[arm.condition].held_out) or general for arm in arms}
        return own.pop() if len(own) == 1 else general

    def with_decimals(self, decimals: int | None, metrics: Iterable[str]) -> Self:
        if decimals is None:
            return self
        return replace(self, decimals={**self.decimals, **dict.fromkeys(metrics, decimals)})

    def format(self, metric: str, difference: bool = False) -> Format:
        if (key := (metric, difference, self.decimals.get(metric))) not in self._formats:
            self._formats[key] = format_for(self.result, *key)
        return self._formats[key]

    def metric(self, name: str | None) -> str:
        metrics = self.result.metrics
        return self.pick(name, dict(zip(metrics, metrics, strict=True)), "metric") if name else metrics[0]

    def unit(self, metric: str) -> str | None:
        """Return the unit of an error that is on the target's own scale."""
        known = METRICS[metric]
        return self.result.error_unit if known.lower_is_better and known.highest == math.inf else None

    def measure(self, metric: str) -> str:
        return METRICS[metric].name + (f" ({unit})" if (unit := self.unit(metric)) else "")

    def pick(self, name: str, known: Mapping[str, T], what: str) -> T:
        return pick(name, known, f"{self.result.id} has no {what}")

    def arms(self, names: Sequence[str] = (), conditions: Sequence[str] = ()) -> list[Arm]:
        """Return the entries of the named arms in the named conditions, all by default."""
        chosen = list(self.result.arms)
        if names:
            ids = {arm.id: None for arm in chosen}
            for name in names:
                self.pick(name, self.entries if Key.parse(name).condition is not None else ids, "arm")
            chosen = [arm for name in dict.fromkeys(names) for arm in chosen if name in (arm.id, arm.key)]
        for name in conditions:
            self.pick(name, self.conditions, "condition")
        if not (chosen := [arm for arm in chosen if not conditions or arm.condition in conditions]):
            raise InputError(f"{self.result.id} has none of these arms in {series(conditions, 'or')}.")
        return chosen

    def contrasts(self, metric: str) -> dict[str, Contrast]:
        return {contrast.id: contrast for contrast in self.result.paired_contrasts.get(metric, [])}

    def find(self, name: str, metric: str | None) -> tuple[Arm | Contrast | Reference, str]:
        """Look up the `arm[@condition][:metric]` of a reference, which may name a contrast too."""
        for reference in self.result.references:
            if reference.id == name and metric in (None, reference.metric):
                return reference, reference.metric
        if name not in self.entries and (keys := [arm.key for arm in self.result.arms if arm.id == name]):
            if len(keys) > 1:
                raise InputError(f"{name!r} was scored in several conditions. Write {series(keys, 'or')}.")
            name = keys[0]
        holders = [each for each in self.result.metrics if name in self.contrasts(each)]
        metric = self.metric(metric or next(iter(holders), None))
        if (arm := self.entries.get(name)) and metric in arm.estimates:
            return arm, metric
        if name in self.contrasts(metric):
            return self.contrasts(metric)[name], metric
        references = {reference.id: None for reference in self.result.references}
        if not holders:
            self.pick(name, {**self.entries, **self.contrasts(metric), **references}, "arm or contrast")
        raise InputError(f"{self.result.id}/{name} has no figure for {metric}.")

    def label(self, entry: Arm | Contrast | Reference, own: str | None = None) -> str:
        """Return an entry's label, or the page's `own`. Either way it owns up to random weights."""
        text = own or entry.label
        if isinstance(entry, Arm):
            return f"{text} ({RANDOM_WEIGHTS})" if is_random(entry) and RANDOM_WEIGHTS not in text else text
        if isinstance(entry, Contrast) and RANDOM_WEIGHTS not in text:
            sides = [any(is_random(self.entries[key]) for key in side) for side in (entry.arm, entry.minus)]
            if any(sides):
                where = "both sides" if all(sides) else "the first side" if sides[0] else "the second side"
                return f"{text} ({RANDOM_WEIGHTS} on {where})"
        return text

    def name(self, arm: Arm, own: str | None = None) -> str:
        """Quote an entry for a sentence, with its condition."""
        condition = f" ({self.conditions[arm.condition].label})" if arm.condition else ""
        return f"“{self.label(arm, own)}”{condition}"


def is_random(arm: Arm) -> bool:
    return arm.encoder is not None and arm.encoder.weights == "random"


def _designs_differ(one: Published, other: Published) -> bool:
    if one.design and other.design:
        return one.design != other.design
    # Republished figures, and an author's own design, have only their words to go by.
    return one.result.design.held_out != other.result.design.held_out


def require_one_protocol(results: Sequence[Published]) -> None:
    """Refuse to set results side by side unless they are configurations of one experiment."""
    first = results[0].result
    for published in results[1:]:
        other = published.result
        differences = {
            "datasets": first.dataset != other.dataset,
            "cohorts": first.cohort.id != other.cohort.id,
            "designs": _designs_differ(results[0], published),
            "kinds of interval": first.uncertainty.method != other.uncertainty.method,
            "chance levels": any(first.chance.get(name, at) != at for name, at in other.chance.items()),
        }
        if mixed := [what for what, differs in differences.items() if differs]:
            raise InputError(
                f"{first.id} and {other.id} have different {mixed[0]}, so they cannot share a figure or a "
                "table. Give each its own."
            )
