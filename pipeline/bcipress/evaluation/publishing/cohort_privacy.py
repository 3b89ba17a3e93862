"""Means over several cohorts must not add or subtract to one person's score."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from bcipress.evaluation.publishing.cohorts import KnownCohort
from bcipress.evaluation.study.settings import Study
from bcipress.prose import series
from bcipress.release.counts import count_of

ACKNOWLEDGE = "acknowledge_one_person_difference"
MOST_PARTS = 3
"""Among the sizes of more cohorts than this, some sum would nearly always be one apart by chance."""


def isolated(cohorts: Sequence[frozenset[str]]) -> set[str]:
    """Return each person whose score is a weighted sum of the cohorts' totals."""
    if not cohorts:
        return set()
    people = sorted(frozenset().union(*cohorts))
    members = np.array([[person in cohort for person in people] for cohort in set(cohorts)], dtype=float)
    # A person's unit vector lies in the span of the rows exactly when its projection has length 1.
    lengths = np.einsum("pc,cp->p", np.linalg.pinv(members, rtol=1e-10), members)
    return {person for person, length in zip(people, lengths, strict=True) if length > 1 - 1e-8}


def isolation_problems(study: Study, new: list[KnownCohort], site: list[KnownCohort]) -> Iterator[str]:
    """`site` includes any release that the new one would replace, since readers may have saved it."""

    def is_agreed(other: KnownCohort) -> bool:
        theirs = (other.release.provenance.study or {}).get(ACKNOWLEDGE, [])
        return study.id in theirs or other.release.release_id in study.acknowledge_one_person_difference

    datasets = {each.result.dataset for each in new}

    def share_ids(cohort: KnownCohort, other: KnownCohort) -> bool:
        """A correction may give the dataset a new id, and its people are still the same."""
        is_corrected = {other.release.release_id, other.result.id} & {study.id, *study.supersedes}
        is_renamed = is_corrected and len(other.release.results) == 1 and other.result.dataset not in datasets
        return cohort.seed == other.seed and bool(is_renamed or cohort.result.dataset == other.result.dataset)

    published = {(each.result.id, each.result.cohort.id) for each in site}
    for cohort in (each for each in new if (each.result.id, each.result.cohort.id) not in published):
        others = {
            each.result.cohort.id: each
            for each in (*site, *new)
            if share_ids(cohort, each)
            and each.result.cohort.id != cohort.result.cohort.id
            and not is_agreed(each)
        }
        if partners := _partners(cohort, [each for each in others.values() if each.people]):
            yield _stop(study, cohort, partners, "")
        elif partners := _partners_by_size(cohort, list(others.values())):
            yield _stop(
                study,
                cohort,
                partners,
                " This copy of the site has no record of who is in them, so only their sizes were compared: "
                "evaluating their studies here restores the record.",
            )


def _partners(new: KnownCohort, others: list[KnownCohort]) -> list[KnownCohort]:
    """Return a smallest set of cohorts that isolates someone with the new one, and not without it."""

    def isolates(chosen: list[KnownCohort]) -> bool:
        sets = [each.people for each in chosen if each.people]
        return bool(isolated([*sets, new.people or frozenset()]) - isolated(sets))

    if pair := next(([each] for each in others if isolates([each])), None):
        return pair
    if not isolates(others):
        return []
    for spare in list(others):
        if isolates(fewer := [each for each in others if each is not spare]):
            others = fewer
    return others


def _partners_by_size(new: KnownCohort, others: list[KnownCohort]) -> list[KnownCohort]:
    """Return cohorts, not all recorded, of which one could be the others together, give or take a person."""
    for number in range(1, MOST_PARTS + 1 if any(each.people is None for each in others) else 0):
        for chosen in combinations(others, number):
            sizes = [each.result.cohort.people for each in (new, *chosen)]
            if abs(2 * max(sizes) - sum(sizes)) == 1 and any(each.people is None for each in chosen):
                return list(chosen)
    return []


def _stop(study: Study, new: KnownCohort, partners: list[KnownCohort], doubt: str) -> str:
    named = series(f"{each.result.id!r} ({each.result.cohort.people})" for each in partners)
    cohort = new.result.cohort
    cause = (
        f"and that of {named} differ by one person"
        if len(partners) == 1
        else f"and those of {named} differ by one person once they are added or subtracted"
    )
    lost = [count_of(count, why) for why, count in cohort.exclusions.items() if why.startswith(cohort.unit)]
    doubt = f" This study leaves out {series(lost)}.{doubt}" if lost else doubt
    return (
        f"{study.at()}: the cohort of {new.result.id!r} ({cohort.people} {cohort.unit}) {cause}, "
        f"so the means together give that person's score away.{doubt} Change who is included. Or, if that "
        "person agrees or the other release was never published, add this at the top of the study: "
        f'{ACKNOWLEDGE} = ["{partners[0].release.release_id}"]'
    )
