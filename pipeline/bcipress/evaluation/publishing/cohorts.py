"""Cohorts' ids, and the private record of who is in each.

An id is made from nothing but what the release says anyway, so it can confirm no guess about who was
included. A result takes the id of an earlier one that is known to have the same people.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from bcipress.evaluation.core.names import person_key
from bcipress.files import private_folder, read_text, write_atomically
from bcipress.release.figures import changed_figures
from bcipress.release.model import Release, Result


@dataclass(frozen=True)
class KnownCohort:
    release: Release
    result: Result
    people: frozenset[str] | None
    """Their `person_key`s. None without the private record, as in a fresh clone."""

    @property
    def settings(self) -> dict[str, Any]:
        return {**(self.release.provenance.study or {}), **protocols_of(self.release).get(self.result.id, {})}

    @property
    def seed(self) -> object:
        """Each seed of a simulation makes new people."""
        return self.settings.get("simulation", {}).get("seed")

    @property
    def population(self) -> tuple[str, object]:
        """Within it, an id means one person."""
        return self.result.dataset, self.seed


def protocols_of(release: Release) -> dict[str, dict[str, Any]]:
    """Return each protocol's published settings, by the id of its result."""
    listed = (release.provenance.study or {}).get("protocols", [])
    return {f"{release.release_id}-{each.get('id')}": each for each in listed}


def site_cohorts(releases: Iterable[Release], root: Path) -> list[KnownCohort]:
    return [
        KnownCohort(release, result, _recorded(root, result.cohort.id, result.cohort.people))
        for release in releases
        for result in release.results.values()
    ]


def identified(
    release: Release, people: dict[str, list[str]], site: list[KnownCohort], root: Path
) -> list[KnownCohort]:
    """Return each of a new release's results with its cohort's id."""
    cohorts: list[KnownCohort] = []
    # A rerun keeps its own id, so that its file stays as it is.
    site = sorted(site, key=lambda each: each.release.release_id != release.release_id)
    for result in release.results.values():
        new = KnownCohort(release, result, frozenset(map(person_key, people[result.id])))
        known = sorted(site + cohorts, key=lambda each: each.result.id != result.id)
        strangers = {each.result.cohort.id for each in known if each.population != new.population}
        same = (each.result.cohort.id for each in known if _same_people(new, each))
        name = next((name for name in same if name not in strangers), None) or _unused(new, known, root)
        cohort = result.cohort.model_copy(update={"id": name})
        cohorts.append(KnownCohort(release, result.model_copy(update={"cohort": cohort}), new.people))
    return cohorts


def _same_people(new: KnownCohort, old: KnownCohort) -> bool:
    ours, theirs = new.result.cohort, old.result.cohort
    if new.population != old.population or ours.people != theirs.people:
        return False
    if old.people is not None:
        return old.people == new.people
    if new.release.provenance.inputs_sha256 != old.release.provenance.inputs_sha256:
        return False
    if new.result.id == old.result.id and not changed_figures(old.result, new.result):
        return True
    # With the same files, and nobody left out of them, a cohort of the same size is the same.
    trials = new.settings.get("trials", {})
    left_out = any(ours.unit in reason for reason in ours.exclusions)
    alone = len(new.release.results) == len(old.release.results) == 1
    return alone and not (left_out or trials.get("keep") or trials.get("drop"))


def _unused(new: KnownCohort, known: list[KnownCohort], root: Path) -> str:
    taken = {each.result.cohort.id for each in known}
    public = f"{new.result.id} {new.result.cohort.people} {new.population}"
    digests = (hashlib.sha256(f"{public} {number}".encode()).hexdigest() for number in count())
    names = (f"{new.result.dataset[:140]}-{digest[:8]}" for digest in digests)
    return next(
        name
        for name in names
        if name not in taken
        and (
            not _record(root, name).exists() or _recorded(root, name, new.result.cohort.people) == new.people
        )
    )


def remember(cohorts: list[KnownCohort], root: Path) -> None:
    for each in cohorts:
        write_atomically(_record(root, each.result.cohort.id), "\n".join(sorted(each.people or ())).encode())


def _recorded(root: Path, cohort_id: str, size: int) -> frozenset[str] | None:
    if not (path := _record(root, cohort_id)).exists():
        return None
    people = frozenset(map(person_key, read_text(path).split("\n")))
    return people if len(people) == size else None


def _record(root: Path, cohort_id: str) -> Path:
    return private_folder(root) / "cohorts" / f"{cohort_id}.txt"
