"""Unpack, ask before any code runs, evaluate, and compare."""

from collections.abc import Callable, Iterator
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from bcipress.errors import AuditError, InputError
from bcipress.evaluation.imported.predictions import read_predictions
from bcipress.evaluation.imported.scores import read_scores
from bcipress.evaluation.publishing.assembly import inputs_hash
from bcipress.evaluation.publishing.publication import Outcome
from bcipress.evaluation.publishing.sharing import code_in
from bcipress.evaluation.reproduce.comparison import Reproduction
from bcipress.evaluation.reproduce.unpacking import Download
from bcipress.evaluation.study.experiment import read_trials
from bcipress.evaluation.study.job import Job
from bcipress.evaluation.study.settings import Study


def reproduce_bundle(
    path: Path,
    data: Path | None,
    out: Path | None,
    allow_code: bool,
    evaluate: Callable[[Job, bool], Outcome],
    **how: Any,
) -> Reproduction:
    """`how` holds the executor's settings."""
    download = Download.read(path)
    published, folder = download.release, out or Path(f"{download.release.release_id}-rerun")
    download.unpack(folder)
    file = (folder / download.bundle.study).resolve()
    # Reading a study imports nothing that it names. Checking it, in `Job.open`, does.
    if not allow_code and (code := _code_of(download, Study.read(file), folder)):
        advice = "Code can do anything that you can. Read it, and if you trust it, add --allow-code."
        raise InputError(
            "\n".join([f"{path}: nothing was run, because this study runs code:", *code, advice])
        )
    download.add_other_files(folder, data)

    # A new folder has no cache, which could answer in place of the data, and whose pickles could run code.
    data, root = data and data.resolve(), Path(mkdtemp(prefix="run-", dir=folder)).resolve()
    # The author's code may open its files from the study's folder.
    with chdir(folder):
        job = Job.open(file, data, root, None, **how)
        alone = job.study.model_copy(update={"supersedes": [], "share": None})
        if inputs_hash(_inputs_of(job)) != published.provenance.inputs_sha256:
            raise AuditError(
                f"{data or folder}: these are not the data that {published.release_id} was made from, so "
                "nothing was fitted. A file is missing, added or different."
            )
        return Reproduction(published, evaluate(replace(job, study=alone), False).release, folder)


def _inputs_of(job: Job) -> Iterator[str]:
    """Read the data, which is quick beside fitting. The evaluation then finds the features in the cache."""
    for protocol in job.protocols:
        try:
            yield from _read(protocol)
        except InputError as error:
            doubt = (
                f"{job.data or job.study.folder}: these may not be the study's data, since its authors could "
                "read theirs. Check --data before you follow any advice below, and leave the study as it is."
            )
            raise InputError(doubt, *error.problems) from None


def _read(job: Job) -> list[str]:
    study = job.study
    if study.scores:
        results = read_scores(study, study.scores, study.datasets, study.scoring, job.folder)
        return [digest for about, _ in results for digest in about.inputs]
    if study.predictions:
        return read_predictions(study, study.predictions, study.scoring, job.folder)[0].inputs
    return read_trials(study, job.entries(), job.executor).inputs


def _code_of(download: Download, study: Study, folder: Path) -> list[str]:
    """An import path alone can call any installed function, so it counts as code too."""
    bundle = download.bundle
    modules = (name for name in bundle.files if name != bundle.study)
    return [
        *(f"  the module {folder / name}" for name in modules),
        *(
            f"  {name}, as called in {folder / bundle.study}"
            for name in dict.fromkeys(code.name for code in code_in(study))
        ),
        *(f"  whatever is in {name}, which is not in the bundle" for name in bundle.other_files),
    ]
