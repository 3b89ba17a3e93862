"""The `audit` command, top to bottom."""

import numpy as np

from bcipress.errors import AuditError, InputError, some
from bcipress.evaluation.assembly import Measured, assemble, publishable
from bcipress.evaluation.auditing.refit import is_refitted, refit
from bcipress.evaluation.auditing.replay import Replay
from bcipress.evaluation.auditing.self_check import compare_means, rescore, what_means_cover
from bcipress.evaluation.experiment import Experiment
from bcipress.evaluation.measuring import Job
from bcipress.evaluation.scoring.private_run import PREDICTIONS, SCORES, PrivateRun
from bcipress.evaluation.scoring.records import Predictions
from bcipress.release.figures import changed_figures
from bcipress.release.model import Audit, Release, Result
from bcipress.release.reading import load_release
from bcipress.release.writing import release_path, write_release


def run_audit(job: Job) -> Release:
    """Return the release with its audit recorded, or raise `AuditError` and leave it untouched."""
    study = job.study
    path, kept = release_path(job.root, study.id), PrivateRun.of(job.root, study.id)
    for needed in (path, kept.folder):
        if not needed.exists():
            raise InputError(
                f"{needed}: this is missing, so there is nothing to audit. Run `evaluate` first."
            )
    try:
        release = load_release(path)
    except InputError as error:
        raise AuditError(*error.problems) from None
    kept.verify()

    with kept.staged() as run:
        measured = job.measure(run, lambda experiment: _sealed_for(experiment, kept))
        again = publishable(assemble(study, measured))
        if again.provenance.inputs_sha256 != release.provenance.inputs_sha256:
            raise AuditError(f"{path}: the data are not those that this release was made from.")
        for name in (PREDICTIONS, SCORES):
            if run.hashes().get(name) != kept.hashes().get(name):
                raise AuditError(
                    f"{kept.folder / name}: this is not what the data and the sealed predictions give."
                )
    measured = [each for each in measured if each.protocol.id in again.results]
    if changes := changed_figures(release, again):
        raise AuditError(
            f"{path}: its figures do not follow from the sealed predictions: {some(changes, 3)}."
        )

    results = {}
    for each in measured:
        result = release.results[each.protocol.id]
        results[result.id] = result.model_copy(update={"audit": _audit(job, result, each, kept)})
    audited = release.model_copy(update={"results": results})
    if audited != release:
        write_release(audited, path)
    return audited


def _sealed_for(experiment: Experiment, kept: PrivateRun) -> list[Predictions]:
    sealed = kept.unseal()
    planned = {
        arm.key(name): np.sort(
            np.concatenate([fold.tests[name] for fold in experiment.folds if name in fold.tests])
        )
        for name in experiment.conditions
        for arm in experiment.arms
    }
    same = {each.key for each in sealed} == set(planned)
    if not (same and all(np.array_equal(each.rows, planned[each.key]) for each in sealed)):
        raise AuditError(
            f"{experiment.study.at()}: its arms or trials are not those of the sealed predictions."
        )
    return sealed


def _audit(job: Job, result: Result, measured: Measured, run: PrivateRun) -> Audit:
    rescored = rescore(result, measured, run)
    tally = compare_means(result, measured, rescored)
    replay = Replay(result, rescored, job.study.scoring, tally)
    replay.estimates()
    replay.contrasts()
    replay.shuffles(measured)

    checked, not_checked = what_means_cover(measured)
    checked.insert(0, "The input files match the release’s hash.")
    checked.append("Every interval and paired contrast was replayed.")
    if result.shuffle_design:
        checked.append("Every shuffle’s predictions were scored again.")
        not_checked.append("The models for shuffled labels were not refitted.")
    if experiment := job.experiment:
        linear = [arm for arm in experiment.arms if is_refitted(arm)]
        for arm in (job.workshop.progress or (lambda arms, *_: arms))(linear, len(linear), "Refitting"):
            refit(experiment, arm, measured.predictions, tally)
        labels = {arm.id: f"“{arm.label}”" for arm in result.arms}
        if refitted := [labels.pop(arm.id) for arm in linear]:
            checked.append(
                f"Refitted to the true labels with plain scikit-learn, in every fold: {', '.join(refitted)}."
            )
        if labels:
            not_checked.append(f"Not refitted: {', '.join(labels.values())}.")
        not_checked.append("Trials, features and folds came from the same code as in the evaluation.")
    elif measured.truth:
        not_checked.append("How the predictions were made: their models and training data were not seen.")
    return tally.record(checked, not_checked)
