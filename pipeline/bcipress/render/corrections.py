"""Which results replace which. A correction replaces single results, and a chain leads to the newest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bcipress.errors import raise_any, some
from bcipress.render.report.published import Newer

if TYPE_CHECKING:
    from bcipress.render.catalog import ListedResult, Listing


class Corrections:
    def __init__(self, listings: Sequence["Listing"], paths: Mapping[str, Path]) -> None:
        self._listings, self._paths = {each.id: each for each in listings}, paths
        named = {each.id: each.head.supersedes for each in listings}
        self._earlier = {name: _reachable(name, named) for name in named}
        self.later = _inverted(self._earlier)
        """Each release's corrections, theirs in turn, and so on."""
        homes = {result.id: each.id for each in listings for result in each.results}
        replaced = {result.id: self._replaced(each, result) for each in listings for result in each.results}
        older = {name: _reachable(name, replaced) for name in replaced}
        circles = [name for name in named if name in self._earlier[name]]
        raise_any(
            f"{paths[name]}: $.supersedes: this goes in a circle. Only a newer release names an older."
            for name in circles or [homes[name] for name in older if name in older[name]]
        )
        newer = _inverted(older)
        self.newest = {
            name: [Newer(homes[each], each) for each in newer[name] if not newer[each]] for name in homes
        }
        self.warnings = [warning for each in listings for warning in self._broken(each)]

    def _replaced(self, listing: "Listing", result: "ListedResult") -> list[str]:
        if result.supersedes is not None:
            return result.supersedes
        datasets = {each.dataset for each in listing.results}
        earlier = self._results(self._earlier[listing.id])
        if not any(each.dataset in datasets for each in earlier):
            # With no dataset in common, the dataset's id may be what was corrected.
            return [each.id for each in self._results(listing.head.supersedes)]
        # Where a dataset has several results, each goes to the correction with its configuration, if any.
        claimed = {(each.dataset, each.configuration) for each in listing.results}
        return [
            each.id
            for each in earlier
            if each.dataset == result.dataset
            and (
                each.configuration == result.configuration
                or (each.dataset, each.configuration) not in claimed
            )
        ]

    def _results(self, releases: Iterable[str]) -> list["ListedResult"]:
        return [each for name in releases if name in self._listings for each in self._listings[name].results]

    def _broken(self, listing: "Listing") -> Iterator[str]:
        """Warn where a missing release may have replaced a result that now passes as current."""
        datasets = {each.dataset for each in listing.results if each.supersedes is None}
        if not (gone := [name for name in self._earlier[listing.id] if name not in self._listings]):
            return
        related = {listing.id, *self._earlier[listing.id], *self.later[listing.id]}
        older = (
            name
            for name, each in self._listings.items()
            if name not in related and each.written <= listing.written
        )
        if suspects := [
            each.id for each in self._results(older) if each.dataset in datasets and not self.newest[each.id]
        ]:
            yield (
                f"{self._paths[listing.id]}: $.supersedes: {some(gone)} is not on this site, so "
                f"{some(suspects)} may be shown as current although it was replaced. Put the missing file "
                'back, or give each result in this file "supersedes": a list of the ids of all the results '
                "that it replaces."
            )


def _reachable(start: str, steps: Mapping[str, Sequence[str]]) -> list[str]:
    found = list(dict.fromkeys(steps[start]))
    for name in found:
        found += [each for each in dict.fromkeys(steps.get(name, ())) if each not in found]
    return found


def _inverted(older: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    newer = defaultdict(list)
    for name, names in older.items():
        for each in names:
            newer[each].append(name)
    return newer
