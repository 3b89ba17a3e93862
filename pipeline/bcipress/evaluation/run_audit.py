"""The `audit` command, top to bottom."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bcipress.errors import AuditError, InputError, some
from bcipress.evaluation.audit import record
from bcipress.evaluation.audit.overview import replay_overview
from bcipress.evaluation.audit.refit import refit
from bcipress.evaluation.audit.replay import Replay
from bcipress.evaluation.audit.sealed import as_recorded
from bcipress.evaluation.audit.self_check import Tally, compare_means, rescore
from bcipress.evaluation.publishing.assembly import Measured, assemble, publishable
from bcipress.evaluation.publishing.withholding import withhold
from bcipress.evaluation.run import measure
from bcipress.evaluation.scoring.private_run import PREDICTIONS, SCORES, PrivateRun
from bcipress.evaluation.study.job import Job
from bcipress.files import read_text, write_atomically
from bcipress.release.figures import changed_figures
from bcipress.release.model import Audit, Release, Result
from bcipress.release.reading import load_release
from bcipress.release.writing import release_path


def run_audit(job: Job) -> Release:
    """Return the release with its audit recorded, or raise `AuditError` and leave it untouched."""
    path = release_path(job.root, job.study.id)
    runs = [PrivateRun.of(job.root, each.study.id) for each in job.protocols]
    for needed in (path, *(kept.folder for kept in runs)):
        if not needed.exists():
            raise InputError(
                f"{needed}: this is missing, so there is nothing to audit. Run `evaluate` first."
            )
    try:
        release = load_release(path)
    except InputError as error:
        raise AuditError(*error.problems) from None
    job = replace(job, study=as_recorded(job.study, release))

    with ExitStack() as stack:
        stack.callback(job.executor.close)
        measured, differing = [], []
        for protocol, kept in zip(job.protocols, runs, strict=True):
            kept.verify()
            run = stack.enter_context(kept.staged())
            measured += measure(protocol, run, None if protocol.study.scores else kept.unseal())
            names = (
                name for name in (PREDICTIONS, SCORES) if run.hashes().get(name) != kept.hashes().get(name)
            )
            differing += [kept.folder / name for name in names]
        again = withhold(publishable(assemble(job.study, measured)), job.study, measured)
        if again.provenance.inputs_sha256 != release.provenance.inputs_sha256:
            raise AuditError(f"{path}: the data are not those that this release was made from.")
        if differing:
            raise AuditError(f"{differing[0]}: this is not what the data and the sealed predictions give.")
        if changes := changed_figures(release, again):
            raise AuditError(
                f"{path}: its figures do not follow from the sealed predictions: {some(changes, 3)}."
            )
        if unsaid := list(_unsaid(release, again)):
            raise AuditError(f"{path}: it does not say that {some(unsaid, 3)}.")

        by_id = {each.description.id: each for each in measured}
        replays = {key: _replayed(job, result, by_id[key]) for key, result in release.results.items()}
        audits = {
            key: each.tally.record(
                list(record.checked(each.result, each.measured, bool(release.overview))),
                list(record.not_checked(each.result, each.measured)),
            )
            for key, each in replays.items()
        }
        if release.overview:
            replay_overview(release.overview, replays, tally := Tally(release.release_id))
            tally.record([], [])
    if any(result.audit != audits[key] for key, result in release.results.items()):
        _write_audits(path, audits)
    return load_release(path)


def _unsaid(release: Release, again: Release) -> Iterator[str]:
    """Name each fact that limits what the figures show, and that the release denies."""
    for key, stored in release.results.items():
        design, uses = stored.design, {arm.key: arm.test_data_used for arm in again.results[key].arms}
        is_denied = "leakage_allowed" in design.model_fields_set and not design.leakage_allowed
        if is_denied and again.results[key].design.leakage_allowed:
            yield f"the split of {key} divides events or one-label recordings"
        for arm in stored.arms:
            if "test_data_used" in arm.model_fields_set and not arm.test_data_used and uses[arm.key]:
                yield f"{key}/{arm.key} used unlabelled test data"


def _replayed(job: Job, result: Result, measured: Measured) -> Replay:
    rescored = rescore(result, measured)
    replay = Replay(result, rescored, measured, compare_means(result, measured, rescored))
    replay.estimates()
    replay.contrasts()
    replay.trial_figures()
    if measured.fitted:
        refit(*measured.fitted, measured.predictions, replay.tally, job.executor)
    return replay


def _write_audits(path: Path, audits: dict[str, Audit]) -> None:
    """Change nothing else. A later version's fields, written as null, would deny what was never computed."""
    document = json.loads(read_text(path))
    for key, audit in audits.items():
        document["results"][key]["audit"] = audit.model_dump(mode="json")
    write_atomically(path, (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode())
