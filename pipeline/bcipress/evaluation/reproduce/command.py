"""Unpack, ask before any code runs, evaluate, and compare."""

from collections.abc import Callable
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from bcipress.errors import AuditError, InputError
from bcipress.evaluation.publishing.publication import Outcome
from bcipress.evaluation.publishing.sharing import code_in
from bcipress.evaluation.reproduce.comparison import Reproduction
from bcipress.evaluation.reproduce.unpacking import Download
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
        rerun = evaluate(replace(job, study=alone), False).release
    if rerun.provenance.inputs_sha256 != published.provenance.inputs_sha256:
        raise AuditError(
            f"{data or folder}: these are not the data that {published.release_id} was made from, so its "
            "figures cannot be compared. A file is missing, added or different."
        )
    return Reproduction(published, rerun, folder)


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
