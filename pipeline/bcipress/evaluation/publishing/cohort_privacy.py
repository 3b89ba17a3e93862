"""What a new release must respect among those that its site already has."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bcipress.errors import InputError, suggest
from bcipress.evaluation.study.settings import Study
from bcipress.files import private_folder, write_atomically
from bcipress.release.model import Release, Result
from bcipress.release.reading import load_release, release_files
from bcipress.release.writing import release_path

ACKNOWLEDGE = "acknowledge_one_person_difference"


def site_problems(study: Study, release: Release, people: dict[str, list[str]], root: Path) -> Iterator[str]:
    """`people` holds each new result's cohort."""
    others = {}
    for path in release_files(root):
        # The build reports a broken release, and publishes nothing until it is mended.
        with suppress(InputError):
            others[path] = load_release(path)
    own_path = release_path(root, release.release_id)
    known = [other.release_id for other in others.values()]
    withdrawn = others[own_path].supersedes if own_path in others else []
    for name in study.supersedes:
        if name not in known + withdrawn:
            yield f"{study.at('supersedes')}: this site has no release {name!r}. {suggest(name, known)}"
    for path, other in others.items():
        taken = {name.casefold() for name in other.results} & {name.casefold() for name in release.results}
        if path != own_path and (taken or other.release_id.casefold() == release.release_id.casefold()):
            yield f"{study.at('id')}: {path} already uses the id {min(taken, default=study.id)!r}."
        agreed = study.id in (other.provenance.study or {}).get(ACKNOWLEDGE, [])
        if agreed or other.release_id in study.acknowledge_one_person_difference:
            continue
        pairs = ((new, old) for new in release.results.values() for old in other.results.values())
        if any(_differ_by_one(new, people[new.id], old, root) for new, old in pairs):
            yield (
                f"{study.at()}: this cohort and that of {path} differ by one person, so the two means "
                "together give that person's score away. Use the same people in both. Or, if that person "
                "agrees or the other release was never published, add this at the top of the study: "
                f'{ACKNOWLEDGE} = ["{other.release_id}"]'
            )


def _differ_by_one(new: Result, people: list[str], old: Result, root: Path) -> bool:
    if new.dataset != old.dataset or abs(new.cohort.people - old.cohort.people) != 1:
        return False
    # A release names nobody, so without the private record the sizes alone must decide.
    record = _record(root, old)
    return not record.exists() or len(set(record.read_text(encoding="utf-8").split("\n")) ^ set(people)) == 1


def remember_cohorts(release: Release, people: dict[str, list[str]], root: Path) -> None:
    for result in release.results.values():
        write_atomically(_record(root, result), "\n".join(people[result.id]).encode())


def _record(root: Path, result: Result) -> Path:
    return private_folder(root) / "cohorts" / f"{result.cohort.id}.txt"
