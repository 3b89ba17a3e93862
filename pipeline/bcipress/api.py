"""The Python interface to the evaluation stage. It is the one place that joins it to the renderer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bcipress.errors import raise_any
from bcipress.evaluation.publishing.sharing import sharing_problems
from bcipress.evaluation.reproduce.command import reproduce_bundle
from bcipress.evaluation.reproduce.comparison import Reproduction
from bcipress.evaluation.run import Report, run_evaluation
from bcipress.evaluation.runtime.executor import Progress
from bcipress.evaluation.runtime.session import session
from bcipress.evaluation.study.job import Job, StrPath
from bcipress.release.model import Release


class Evaluation(Report):
    """What `evaluate` returns. It prints as a table, and in a notebook shows a figure too."""

    def __repr__(self) -> str:
        from bcipress.terminal import results_as_text

        return results_as_text(self.release)

    def _repr_html_(self) -> str:
        from bcipress.render.fragment import release_html

        return release_html(self.release)


@session()
def evaluate(
    study: StrPath | Mapping[str, Any],
    data: StrPath | None = None,
    *,
    root: StrPath = ".",
    epochs: Any = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    replace: bool = False,
    only: str | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Run a study and write `data/releases/<id>.json` under `root`.

    `study` is a study file, or its tables as a dictionary. Its files are looked for under `data`, by default
    beside it. `epochs`, MNE `Epochs` with a `person` column in their metadata, takes the place of files.
    `only` tries the protocol with that id, and writes no release.
    Raise `InputError` for a mistake in any of these.
    """
    job = Job.open(study, data, root, epochs, jobs=jobs, scheduler=scheduler, progress=progress)
    raise_any(sharing_problems(job.study, has_epochs=epochs is not None))
    return Evaluation(**vars(run_evaluation(job, replace, only)))


@session()
def audit(
    study: StrPath | Mapping[str, Any],
    data: StrPath | None = None,
    *,
    root: StrPath = ".",
    epochs: Any = None,
    progress: Progress | None = None,
) -> Release:
    """Replay an evaluated study with separate code, and record that in its release.

    Raise `AuditError` if a check fails.
    """
    from bcipress.evaluation.run_audit import run_audit

    return run_audit(Job.open(study, data, root, epochs, progress=progress))


@session()
def reproduce(
    bundle: StrPath,
    data: StrPath | None = None,
    *,
    out: StrPath | None = None,
    allow_code: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Reproduction:
    """Run a shared study again, in the folder `out`, and compare every figure with the published one.

    Raise `InputError` if it runs code and `allow_code` is false, and `AuditError` if the data differ.
    """
    data, out = Path(data) if data else None, Path(out) if out else None
    return reproduce_bundle(Path(bundle), data, out, allow_code, run_evaluation, jobs=jobs, progress=progress)
