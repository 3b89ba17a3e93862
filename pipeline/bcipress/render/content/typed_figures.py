"""Figures that an author typed by hand, which go stale when a release changes."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from bcipress.release.figures import Number, numbers_in
from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Cohort, Contrast, CountTable, MeanRank, PooledContrast
from bcipress.render.content.typed_numbers import (
    Prose,
    Typed,
    Unit,
    is_range,
    metrics_named,
    neighbours,
    typed_in,
)
from bcipress.render.report.published import Published

_PEOPLE = ("people", "persons", "participants", "subjects", "volunteers", "patients")
_TRIALS = ("trials", "windows")
# These stand alone only where the sentence says what they are.
_CUES = {"sd": r"\bSD\b|standard deviation|±", "margin": "margin", "tau": r"τ|\btau\b|standard deviation"}


class Known(NamedTuple):
    published: Published
    number: Number
    high: float | None = None
    """The upper end, where `number` is the lower end of an interval or a range."""


def stale_figures(prose: Sequence[Prose], results: list[Published]) -> Iterator[tuple[int, str]]:
    """Yield a line and a warning for each typed score, change or count that is none of these results'."""
    known = _Figures(results)
    for each in prose if results else ():
        found = typed_in(each, known.nouns)
        stale = {at for at, typed in enumerate(found) if typed.unit and not known.has(typed)}
        ranges = set()
        for at, first, second in neighbours(each.text, found) if stale else ():
            if known.has_pair(first, second):
                stale -= {at, at + 1}
            elif {at, at + 1} <= stale and is_range(each.text, first, second):
                stale.remove(at + 1)
                ranges.add(at)
        for at in sorted(stale):
            first, last = found[at], found[at + (at in ranges)]
            words = " ".join(each.text[first.start : last.end].split())
            yield (
                each.line + each.text.count("\n", 0, first.start),
                f"{words} matches no figure of this page's results. {known.advice(first, at in ranges)}"
                f"If it is not from a release, write {{outside}}`{words}`.",
            )


class _Figures:
    def __init__(self, results: list[Published]) -> None:
        self.results = results
        cohorts = [each.result.cohort for each in results]
        self.nouns: dict[str, Unit] = {
            **dict.fromkeys([*_PEOPLE, *(cohort.unit.split()[-1] for cohort in cohorts)], "people"),
            **dict.fromkeys([*_TRIALS, *(cohort.trial_unit.split()[-1] for cohort in cohorts)], "trials"),
        }

    @cached_property
    def _all(self) -> list[Known]:
        known: list[Known] = []
        for each in self.results:
            overview = each.release.overview
            for number in numbers_in(each.result) + (numbers_in(overview) if overview else []):
                if number.field == "highest_replicate" or number.path[-2:] == ("interval_95", 1):
                    known[-1] = known[-1]._replace(high=number.value)
                else:
                    known.append(Known(each, number))
        return known

    def has(self, typed: Typed) -> bool:
        return any(typed.matches(each.number.value) for each in self._like(typed, paired=False))

    def has_pair(self, first: Typed, second: Typed) -> bool:
        unit = second.unit or first.unit
        first, second = first._replace(unit=unit), second._replace(unit=unit)
        return any(
            (first.matches(each.number.value, signed=True) and second.matches(each.high, signed=True))
            # "2.0 to 13.5 pp lower" gives an interval that lies below zero.
            or (first.matches(-each.high, signed=True) and second.matches(-each.number.value, signed=True))
            for each in self._like(first, paired=True)
            if each.high is not None
        )

    def advice(self, typed: Typed, paired: bool) -> str:
        """Offer the role for the nearest figure, preferring an arm that the sentence names."""
        words = typed.sentence.casefold()

        def distance(known: Known) -> tuple[bool, bool, float]:
            entry, metric = known.number.entry, known.number.metric
            named = entry and any(name.casefold() in words for name in (entry.id, entry.label))
            of_its_kind = not metric or (METRICS[metric].shown_as == "percent") == (typed.unit != "decimal")
            return not of_its_kind, not (named and metric), abs(abs(known.number.value) - abs(typed.value))

        offers = [
            each for each in self._like(typed, paired) if _role(each) and each.high != each.number.value
        ]
        if not offers:
            return ""
        nearest = min(offers, key=distance)
        return f"Did you mean {_role(nearest)}, which is {_shown(nearest)}? "

    def _like(self, typed: Typed, paired: bool) -> Iterator[Known]:
        return (each for each in self._all if (each.high is not None) == paired and _fits(typed, each.number))


def _fits(typed: Typed, number: Number) -> bool:
    if typed.unit in ("people", "trials"):
        return type(number.value) is int and typed.unit in _counted_by(number)
    if isinstance(number.holder, MeanRank):
        return typed.unit == "decimal" and "rank" in typed.sentence.casefold()
    if not number.metric:
        return False
    if number.field in _CUES:
        return bool(re.search(_CUES[number.field], typed.sentence))
    if not number.on_scale:
        return False
    if typed.unit == "decimal":
        return not typed.metrics or number.metric in typed.metrics
    is_percent = METRICS[number.metric].shown_as == "percent" or number.field == "chance"
    return number.is_change == (typed.unit == "points") and (
        is_percent or number.metric in metrics_named(typed.sentence)
    )


def _counted_by(number: Number) -> tuple[str, ...]:
    if isinstance(number.holder, Contrast):
        return ("people",)
    if not isinstance(number.holder, Cohort | CountTable):
        return ()
    if number.field in ("people", "trials"):
        return (number.field,)
    name = str(number.path[-1])
    if isinstance(number.holder, CountTable):
        name = number.holder.columns[int(name)]
    nouns = {"people": (*_PEOPLE, getattr(number.holder, "unit", "people")), "trials": _TRIALS}
    named = tuple(unit for unit, words in nouns.items() if any(word in name.lower() for word in words))
    # A count that names neither, such as a reason for leaving something out, is of trials.
    return named or ("trials",) * (number.field != "counts")


def _role(known: Known) -> str | None:
    result, number = known.published.result, known.number
    entry, metric = number.entry, f":{number.metric}" * (number.metric != result.metrics[0])
    if not entry:
        if number.field in ("people", "trials"):
            return f"{{fact}}`{result.id}/cohort.{number.field}`"
        return f"{{chance}}`{result.id}{metric}`" if number.field == "chance" else None
    roles = {"mean": "score", "mean_change": "change", "interval_95": "bounds"}
    role = number.field if number.field in ("helped", "harmed", "tied") else roles.get(number.field)
    if "per_seed_means" in number.path:
        return None
    if isinstance(entry, PooledContrast):
        role, study = "tau" if number.field == "tau" else role, known.published.release.release_id
        return role and f"{{{role}}}`{study}/{entry.id}:{number.metric}`"
    return role and f"{{{role}}}`{result.id}/{entry.key if isinstance(entry, Arm) else entry.id}{metric}`"


def _shown(known: Known) -> str:
    number = known.number
    if not ((number.on_scale or number.field == "tau") and number.metric):
        return f"{number.value:,}"
    shown = known.published.format(number.metric, number.is_change)
    return shown.value(number.value) if known.high is None else shown.span(number.value, known.high)
