"""What a correction replaces. The whole chain is written down, so that it outlasts a deleted release."""

from collections.abc import Iterable, Iterator
from itertools import product

from bcipress.errors import InputError, some, suggest
from bcipress.release.model import Release, Result


def with_chain(release: Release, site: list[Release]) -> Release:
    """Turn `supersedes`, which names releases or single results as the study does, into whole chains."""
    earlier = next((each for each in site if each.release_id == release.release_id), None)
    others = {each.release_id: each for each in site if each is not earlier}
    homes = {name: each for each in others.values() for name in each.results}
    releases: list[str] = []
    results: dict[str, list[str]] = {name: [] for name in release.results}

    for name in release.supersedes:
        if old := others.get(name) or homes.get(name):
            named = list(old.results.values()) if name in others else [old.results[name]]
            if not (pairs := list(_matched(release, old, named, insist=True))):
                raise InputError(
                    f"none of the results of {name!r} is on this study's dataset. Name those that it "
                    f"replaces: {some(old.results, 20)}."
                )
            chain = list(_releases_before(old, others))
            # A new result on another dataset may replace one that lies further back.
            for older in (others[each] for each in chain if each in others and name in others):
                taken = {new for new, _ in pairs}
                found = _matched(release, older, list(older.results.values()), insist=False)
                pairs += [pair for pair in found if pair[0] not in taken]
            releases += [old.release_id, *chain]
            for new, replaced in pairs:
                results[new] += _results_from(replaced, homes, others)
        elif earlier and name in [*earlier.supersedes, *_superseded_by(earlier.results.values())]:
            # It has been deleted since, so the release's own record is all that is left.
            releases += earlier.supersedes
            for new in results.keys() & earlier.results.keys():
                results[new] += earlier.results[new].supersedes or []
        else:
            raise InputError(f"this site has no release {name!r}. {suggest(name, [*others, *homes])}")
    if release.release_id in releases:
        raise InputError(
            f"this goes in a circle: {release.release_id!r} is itself what that release corrects."
        )
    lists = {name: list(dict.fromkeys(older)) for name, older in results.items()}
    # A deleted release from before results had lists leaves none, and then the build matches them.
    unknown = not any(lists.values())
    updated = {
        name: result.model_copy(update={"supersedes": None if unknown else lists[name]})
        for name, result in release.results.items()
    }
    return release.model_copy(update={"supersedes": list(dict.fromkeys(releases)), "results": updated})


def _matched(new: Release, old: Release, named: list[Result], insist: bool) -> Iterator[tuple[str, str]]:
    """Pair new results' ids with those that they replace: by dataset, then protocol, then configuration."""
    datasets = {each.dataset for each in new.results.values()}
    if insist and len(named) == 1 and named[0].dataset not in datasets:
        # The dataset's id may be what was corrected.
        yield from ((name, named[0].id) for name in new.results)
    for dataset in sorted(datasets):
        ours = [each for each in new.results.values() if each.dataset == dataset]
        theirs = [each for each in named if each.dataset == dataset]
        pairs = list(product(ours, theirs))
        alike = (
            [(one, other) for one, other in pairs if _protocol(new, one) == _protocol(old, other)]
            or [
                (one, other)
                for one, other in pairs
                if one.configuration and one.configuration == other.configuration
            ]
            or pairs * (len(theirs) == 1)
        )
        if theirs and not alike and insist:
            raise InputError(
                f"{old.release_id!r} has several results on the dataset {dataset!r}. Name those that this "
                f"study replaces: {some((each.id for each in theirs), 20)}."
            )
        yield from ((one.id, other.id) for one, other in alike)


def _protocol(release: Release, result: Result) -> str:
    return result.id.removeprefix(release.release_id)


def _releases_before(release: Release, site: dict[str, Release]) -> list[str]:
    chain = list(release.supersedes)
    for name in chain:
        chain += [each for each in site[name].supersedes if each not in chain] if name in site else []
    return chain


def _results_from(first: str, homes: dict[str, Release], site: dict[str, Release]) -> list[str]:
    """Return a result's id, and those of all that it replaces."""
    chain = [first]
    for name in chain:
        if not (home := homes.get(name)):
            continue
        if (older := home.results[name].supersedes) is None:
            named = [site[each] for each in home.supersedes if each in site]
            pairs = (
                pair
                for old in named
                for pair in _matched(home, old, list(old.results.values()), insist=len(old.results) == 1)
            )
            older = [replaced for new, replaced in pairs if new == name]
        chain += [each for each in older if each not in chain]
    return chain


def _superseded_by(results: Iterable[Result]) -> list[str]:
    return [name for result in results for name in result.supersedes or ()]
