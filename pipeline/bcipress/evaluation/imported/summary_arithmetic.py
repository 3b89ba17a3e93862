"""Rows that summarise the others, such as a table's mean, known by their arithmetic as well as their names.

A real person may happen to score the mean of the others. So each match is weighed: the odds that a row with
such a name is a summary, against the chance that a person's scores would match as closely.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
import polars as pl

from bcipress.errors import some
from bcipress.evaluation.core.arrays import Floats
from bcipress.evaluation.core.names import numbered, numbered_rows
from bcipress.evaluation.imported.words import SUMMARIES, words_of

_ALSO_NAMES = {"ave", "av", "m", "sd", "se", "sem", "var", "variance", "deviation", "error", "sum", "grand"}
_ALSO_NAMES |= {"max", "maximum", "best", "min", "minimum", "worst"}
_NO_PERSON = {"pvalue", "chancelevel", "standarddeviation", "standarderror"}
_NO_ID = {"chance", "p", "ci", "pooled", "weighted"}
"""Someone may be called so, but hardly among S1, S2, S3."""
_MOST = 8
"""Summary rows at one end of a table."""
_SURE, _SURE_OF_EACH = 1000, 500
"""Odds, of a group of rows and of each in it."""


@dataclass(frozen=True)
class Summaries:
    sure: dict[str, str]
    """What each row holds, by its name."""
    doubtful: dict[str, str]
    """Why each may be no person."""


def is_summary_name(name: str) -> bool:
    words = words_of(name)
    return (not SUMMARIES.isdisjoint(words) and not _is_an_id(words)) or "".join(words) in _NO_PERSON


def _is_an_id(words: list[str]) -> bool:
    """Such as `ALL-03`, but not `Mean (n = 9)`."""
    return len(words) == 2 and words[1].isdecimal()


def unlike_the_rest(names: Sequence[str]) -> list[str]:
    """Return the names that break a pattern such as S1, S2, S3. Without a pattern there are none."""
    shapes = [re.sub("[0-9]+", "0", name.casefold()) for name in names]
    usual = {shape for shape, count in Counter(shapes).items() if count > 1}
    odd = [name for name, shape in zip(names, shapes, strict=True) if shape not in usual]
    return odd if 2 * len(odd) <= len(names) + 2 and usual else []


def find_summaries(table: pl.DataFrame, column: str, cells: Sequence[str]) -> Summaries:
    """Compare each value of `column` with the others, by the `score` in each combination of `cells`."""
    names = table[column].drop_nulls().unique(maintain_order=True).to_list()
    table = table.drop_nulls([column, "score"])
    place = numbered(table[column], names), numbered_rows(table, cells)
    sums, counts = np.zeros((2, len(names), place[1].max(initial=0) + 1))
    np.add.at(sums, place, table["score"].to_numpy())
    np.add.at(counts, place, 1)
    # One score that is given twice is no further evidence.
    scores = np.unique(np.divide(sums, counts, out=np.full_like(sums, np.inf), where=counts > 0), axis=1)
    scores[np.isinf(scores)] = np.nan

    odd, worded = set(unlike_the_rest(names)), set(filter(is_summary_name, names))
    best = _Reading({}, {}, [])
    for suspects, likelihood in _suspects(names, odd, scores):
        is_base = np.array([name not in suspects and name not in worded for name in names])
        if is_base.sum() < (2 if worded else 3):
            continue
        matches = {name: _match(scores[names.index(name)], scores[is_base]) for name in {*suspects, *worded}}
        found = {name: match for name in names if (match := matches.get(name))}
        if suspects and suspects[0] not in found:
            continue
        odds = {name: _prior(name, name in odd, column) * match[1] for name, match in found.items()}
        # One summary makes the next more likely.
        odds |= {name: odds[name] * 10 for name in list(odds)[1:]}
        beyond = [name for name in suspects if name not in found]
        reading = _Reading({name: match[0] for name, match in found.items()}, odds, beyond, likelihood)
        best = max(best, reading, key=lambda each: each.odds)

    is_sure = best.odds >= _SURE and min(best.own_odds.values()) >= _SURE_OF_EACH
    sure = {
        name: what
        for name, what in best.held.items()
        if name in worded or (is_sure and (name in odd or not re.search("[0-9]", name)))
    }
    doubtful = {name: f"its scores are {what} of the others’" for name, what in best.held.items()}
    beyond = [name for name in best.beyond if name in odd or not re.search("[0-9]", name)]
    doubtful |= dict.fromkeys(beyond, f"it stands with the summary {some(map(repr, best.held))}")
    if column == "person":
        doubtful = dict(_unexplained(names, odd | worded, scores)) | doubtful
    doubtful |= {name: "it looks like a summary" for name in names if name in worded}
    return Summaries(sure, {name: why for name, why in doubtful.items() if name not in sure})


def _unexplained(names: list[str], odd: set[str], scores: Floats) -> Iterator[tuple[str, str]]:
    """Yield each row that has a sign of being no person, too weak to pass it over, with that sign."""
    people, first = scores[[name not in odd for name in names]], 0
    for at, name in enumerate(names):
        compared = np.isfinite(scores[at]) & (np.isfinite(people).sum(axis=0) > 2)
        if not compared.any() or not (name in odd or (at == len(names) - 1 and name[-1].isalpha())):
            continue
        own, others = scores[at, compared], people[:, compared]
        # A table may give each group's mean below that group.
        match = _match(scores[at], scores[first:at]) if at - first > 2 else None
        first = at + 1
        if match and match[0] == "the mean" and match[1] > 2:
            yield name, "its scores are the mean of the rows above it"
        elif name not in odd:
            continue
        elif not _NO_ID.isdisjoint(words_of(name)) and not _is_an_id(words_of(name)):
            yield name, "it looks like a summary"
        elif (own < np.nanmin(others, axis=0) / 2).all() and np.nanmin(others) > 0:
            yield name, "its name is unlike the others’, and its scores are less than half of anyone’s"
        elif np.ptp(own) == 0 and np.isclose(own[0] * np.arange(2, 6)[:, None], [1, 100], rtol=0.011).any():
            yield name, "its name is unlike the others’, and its scores are a level of chance"
        elif (
            own.size > 1 and (np.abs(own - np.nanmean(others, axis=0)) < np.nanstd(others, axis=0) / 6).all()
        ):
            yield name, "its name is unlike the others’, and its scores are close to their mean"


@dataclass(frozen=True)
class _Reading:
    """One guess at which rows are summaries. The empty one, that none is, has even odds."""

    held: dict[str, str]
    own_odds: dict[str, float]
    beyond: list[str]
    """Rows that lie outside the people, and are no known statistic of them."""
    likelihood: float = 1
    """Of summaries standing in that place."""

    @property
    def odds(self) -> float:
        return self.likelihood * prod(self.own_odds.values()) * 0.1 ** len(self.beyond)


def _prior(name: str, is_odd: bool, column: str) -> float:
    """The odds, from its name alone, that a row below the others is a summary."""
    words = words_of(name)
    if is_summary_name(name):
        return 1e6
    if not _is_an_id(words) and not _ALSO_NAMES.isdisjoint([*words[-1:], "".join(words)]):
        return 20
    if is_odd:
        return 1
    # Two seeds or folds may well give the same scores.
    return 0.05 if not re.search("[0-9]", name) else 1e-7 if column == "person" else 0


def _suspects(names: list[str], odd: set[str], scores: Floats) -> Iterator[tuple[list[str], float]]:
    """Yield groups of possible summaries, nearest the people first, and how likely their place is."""
    yield [], 1
    for count in range(1, min(_MOST, len(names) - 1) + 1):
        yield names[-count:], 1
        yield names[:count][::-1], 0.1
    if odd:
        yield [name for name in names if name in odd], 0.01
    for name in sorted(odd)[:_MOST]:
        yield [name], 0.01
    # A row that is the mean of the others is the mean of all.
    if np.isfinite(complete := scores[:, np.isfinite(scores).all(axis=0)]).any():
        nearest = np.abs(complete - complete.mean(axis=0)).sum(axis=1).argmin()
        yield [names[int(nearest)]], 0.01 / len(names)


def _match(row: Floats, base: Floats) -> tuple[str, float] | None:
    """Return the statistic of `base` that the row holds, and how much it raises the odds of a summary."""
    compared = np.isfinite(row) & (np.isfinite(base).sum(axis=0) > 1)
    if not compared.any():
        return None
    row, base = row[compared], base[:, compared]
    count, low, high = np.isfinite(base).sum(axis=0), np.nanmin(base, axis=0), np.nanmax(base, axis=0)
    # The summary is rounded, and may have been computed before the others were.
    rounding = _half_unit(base).min(axis=0, initial=0.5, where=np.isfinite(base))
    own_rounding = np.minimum(_half_unit(row), np.maximum(rounding, 0.01 * np.abs(high)))
    tolerance = own_rounding + rounding * np.minimum(1, 2 / np.sqrt(count))
    by_chance = np.minimum(1, 3 * tolerance / np.maximum(high - low, tolerance))
    # No person's score has more decimals than everyone else's, or lies far below them all.
    by_chance *= np.where((own_rounding < rounding) & (count > 3), 0.1, 1)
    by_chance *= np.where(row < low - (high - low) / 2, 0.1, 1)
    # A person ties with another far more often than they hit a mean, above all at a perfect score.
    distinct = 1 + (np.diff(np.sort(base, axis=0), axis=0) > 0).sum(axis=0)
    tie = np.where(np.isin(row, (0, 1, 100)), 1, np.maximum(by_chance, np.where(distinct < count, 0.3, 0.03)))

    spreads = [np.nanstd(base, axis=0, ddof=ddof) for ddof in (0, 1)]
    # Each with how often tables give it, beside the mean, and the chance that a person would match it.
    statistics = [
        ("the mean", np.nanmean(base, axis=0), 1, by_chance),
        *(("the standard deviation", each, 0.5, by_chance) for each in spreads),
        *(("the standard error", each / np.sqrt(count), 0.5, by_chance) for each in spreads),
        ("the median", np.nanmedian(base, axis=0), 0.1, tie),
        ("the highest", high, 0.1, tie),
        ("the lowest", low, 0.1, tie),
        ("the range", high - low, 0.01, by_chance),
        ("the sum", np.nansum(base, axis=0), 0.1, by_chance),
        *(("the variance", each**2, 0.01, by_chance) for each in spreads),
    ]
    for what, values, share, chance in statistics:
        if (np.abs(row - values) <= tolerance * 1.001).all():
            return what, share / max(float(np.prod(chance)), 1e-30)
    return None


def _half_unit(values: Floats) -> Floats:
    """Half of each value's last decimal place, down to the precision of 32-bit numbers."""
    half = np.full(values.shape, 5e-7)
    for decimals in range(5, -1, -1):
        half[np.abs(values - values.round(decimals)) < 1e-10] = 0.5 * 10.0**-decimals
    return half
