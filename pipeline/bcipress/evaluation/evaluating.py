"""The `evaluate` command, top to bottom."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bcipress.errors import raise_any
from bcipress.evaluation.assembly import assemble, publishable
from bcipress.evaluation.fitting.predicting import predict
from bcipress.evaluation.measuring import Job
from bcipress.evaluation.neighbours import neighbour_problems, remember_cohorts
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.release.model import Release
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


def run_evaluation(job: Job, replace: bool) -> Outcome:
    # scikit-learn takes a second to load, and a mistake in the study should not wait for that.
    from bcipress.evaluation.auditing.self_check import self_checked

    study, root = job.study, job.root
    kept = PrivateRun.of(root, study.id)
    with kept.staged() as run:
        measured = job.measure(run, partial(predict, workshop=job.workshop))
        release = self_checked(assemble(study, measured), measured, run)

        public = publishable(release)
        people = {each.protocol.id: each.scores.people for each in measured}
        change = None
        if public.results:
            raise_any(neighbour_problems(study, public, people, root))
            change = save_release(public, root, replace=replace)
            remember_cohorts(public, people, root)
        kept.take_over(run)
    return Outcome(release, release_path(root, study.id) if change else None, change, kept.folder)
