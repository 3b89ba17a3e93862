"""From an assembled release to its file on a site, and the private runs that belong to it."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from bcipress.errors import InputError, collected, located, raise_any
from bcipress.evaluation.publishing.assembly import Measured, publishable
from bcipress.evaluation.publishing.cohort_privacy import isolation_problems
from bcipress.evaluation.publishing.cohorts import identified, protocols_of, remember, site_cohorts
from bcipress.evaluation.publishing.corrections import with_chain
from bcipress.evaluation.publishing.sharing import study_files, with_bundle
from bcipress.evaluation.publishing.withholding import identifiers_of, leaks, withhold
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.evaluation.study.job import Job
from bcipress.evaluation.study.settings import Study
from bcipress.files import private_folder, read_bytes, write_atomically
from bcipress.release.model import Release
from bcipress.release.reading import load_release, release_files
from bcipress.release.writing import Change, release_path, save_release


@dataclass(frozen=True)
class Outcome:
    release: Release
    """Every result, including any of one person, which the file leaves out."""
    path: Path | None
    """Of the release file. None where nothing could be published."""
    change: Change | None
    private: Path
    """The folder of per-person scores and predictions."""


def publish(
    job: Job, release: Release, measured: list[Measured], runs: dict[PrivateRun, PrivateRun], replace: bool
) -> Outcome:
    """`runs` gives each protocol's private run, and the staged one that is to take its place."""
    study, root, path = job.study, job.root, release_path(job.root, job.study.id)
    site = _site_releases(root)
    public = withhold(publishable(release), study, measured)
    if not public.results:
        return Outcome(release, None, None, _keep(_apart_from(site, runs, root)))

    identifiers, known = identifiers_of(study, measured), site_cohorts(site.values(), root)
    cohorts = identified(public, {each.description.id: each.scores.people for each in measured}, known, root)
    public = public.model_copy(update={"results": {each.result.id: each.result for each in cohorts}})
    problems = [*_taken_ids(study, public, site, path), *isolation_problems(study, cohorts, known)]
    problems += leaks(public, study, identifiers)
    with collected(problems), located(study.at("supersedes")):
        public = with_chain(public, list(site.values()))
    with collected(problems):
        public = with_bundle(public, study, identifiers)
    raise_any(problems)

    before = read_bytes(path) if path.exists() else b""
    remember(cohorts, root)
    change = save_release(public, root, replace=replace)
    if change is Change.REPLACED:
        old_runs = [PrivateRun.of(root, name).folder for name in _ids(site.get(path, public))]
        _set_aside(before, path, old_runs, _study_copy(job))
    folder = _keep(runs)
    for name, content in study_files(study).items():
        write_atomically(_study_copy(job) / name, content)
    whole = public.model_copy(
        update={"results": release.results | public.results, "datasets": release.datasets | public.datasets}
    )
    return Outcome(whole, path, change, folder)


def _site_releases(root: Path) -> dict[Path, Release]:
    site = {}
    for path in release_files(root):
        # The build reports a broken release, and publishes nothing until it is fixed.
        with suppress(InputError):
            site[path] = load_release(path)
    return site


def _ids(release: Release) -> set[str]:
    """Each may be an address and a private folder."""
    return {release.release_id, *release.results, *protocols_of(release)}


def _names(release: Release) -> set[str]:
    """Some disks ignore case."""
    return set(map(str.casefold, _ids(release)))


def _taken_ids(study: Study, release: Release, site: dict[Path, Release], own: Path) -> Iterator[str]:
    for path, other in site.items():
        if path != own and (taken := _names(release) & _names(other)):
            yield f"{study.at('id')}: {path} already uses the id {min(taken)!r}."


def _apart_from(
    site: dict[Path, Release], runs: dict[PrivateRun, PrivateRun], root: Path
) -> dict[PrivateRun, PrivateRun]:
    """A run that gives no release must not take the place of the run behind one."""
    used = {path.stem.casefold() for path in release_files(root)}.union(*map(_names, site.values()))
    if not used & {kept.folder.name.casefold() for kept in runs}:
        return runs
    return {PrivateRun.of(root, kept.folder.name, "unpublished"): run for kept, run in runs.items()}


def _keep(runs: dict[PrivateRun, PrivateRun]) -> Path:
    for kept, run in runs.items():
        kept.folder.parent.mkdir(exist_ok=True)
        kept.take_over(run)
    first, *others = runs
    return first.folder.parent if others else first.folder


def _study_copy(job: Job) -> Path:
    """An audit needs the study as it was, and a correction is usually written over it."""
    return private_folder(job.root) / "studies" / job.study.id


def _set_aside(release: bytes, path: Path, runs: list[Path], study: Path) -> None:
    """Keep a replaced release as a small site of its own, in which it can still be audited."""
    (replaced := study.parents[1] / "replaced").mkdir(exist_ok=True)
    site = Path(mkdtemp(prefix=f"{path.stem}-", dir=replaced))
    (private_folder(site) / "runs").mkdir()
    for source, target in [
        *((run, private_folder(site) / "runs" / run.name) for run in runs),
        (study, site / "study"),
    ]:
        with suppress(FileNotFoundError):
            shutil.move(source, target)
    write_atomically(release_path(site, path.stem), release)
