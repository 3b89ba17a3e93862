"""The `audit` command, top to bottom."""

from contextlib import ExitStack
from dataclasses import replace

from bcipress.errors import AuditError, InputError, some
from bcipress.evaluation.audit.overview import replay_overview
from bcipress.evaluation.audit.refit import is_refitted, refit
from bcipress.evaluation.audit.replay import Replay
from bcipress.evaluation.audit.self_check import Tally, compare_means, rescore, what_means_cover
from bcipress.evaluation.publishing.assembly import Measured, assemble, publishable
from bcipress.evaluation.publishing.withholding import withhold
from bcipress.evaluation.run import measure
from bcipress.evaluation.scoring.private_run import PREDICTIONS, SCORES, PrivateRun
from bcipress.evaluation.study.job import Job
from bcipress.release.figures import changed_figures
from bcipress.release.model import Audit, Release, Result
from bcipress.release.reading import load_release
from bcipress.release.writing import release_path, write_release


def run_audit(job: Job) -> Release:
    """Return the release with its audit recorded, or raise `AuditError` and leave it untouched."""
    path, runs = (
        release_path(job.root, job.study.id),
        [PrivateRun.of(job.root, each.study.id) for each in job.protocols],
    )
    for needed in (path, *(kept.folder for kept in runs)):
        if not needed.exists():
            raise InputError(
                f"{needed}: this is missing, so there is nothing to audit. Run `evaluate` first."
            )
    try:
        release = load_release(path)
    except InputError as error:
        raise AuditError(*error.problems) from None

    with ExitStack() as stack:
        measured, differing = [], []
        for protocol, kept in zip(job.protocols, runs, strict=True):
            kept.verify()
            run = stack.enter_context(kept.staged())
            measured += measure(
                _as_recorded(protocol, release), run, None if protocol.study.scores else kept.unseal()
            )
            differing += [
                kept.folder / name
                for name in (PREDICTIONS, SCORES)
                if run.hashes().get(name) != kept.hashes().get(name)
            ]
        again = withhold(publishable(assemble(job.study, measured)), job.study, measured)
        if again.provenance.inputs_sha256 != release.provenance.inputs_sha256:
            raise AuditError(f"{path}: the data are not those that this release was made from.")
        if differing:
            raise AuditError(f"{differing[0]}: this is not what the data and the sealed predictions give.")
        if changes := changed_figures(release, again):
            raise AuditError(
                f"{path}: its figures do not follow from the sealed predictions: {some(changes, 3)}."
            )
        results = release.results
        replays = {
            each.description.id: _replayed(results[each.description.id], each)
            for each in measured
            if each.description.id in results
        }
        if release.overview:
            replay_overview(release.overview, replays, tally := Tally(release.release_id))
            tally.record([], [])
        results = {
            key: results[key].model_copy(update={"audit": _audit(job, replays[key], bool(release.overview))})
            for key in results
        }
    if (audited := release.model_copy(update={"results": results})) != release:
        write_release(audited, path)
    return audited


def _as_recorded(job: Job, release: Release) -> Job:
    """A release is audited by the kind of interval that it records, whatever the default has become."""
    methods = {result.uncertainty.method for result in release.results.values()} - {"none"}
    interval = next((each for each in ("corrected", "percentile") if each in methods), "t")
    scoring = job.study.scoring.model_copy(update={"interval": interval})
    return replace(job, study=job.study.model_copy(update={"scoring": scoring}))


def _replayed(result: Result, measured: Measured) -> Replay:
    rescored = rescore(result, measured)
    replay = Replay(result, rescored, measured, compare_means(result, measured, rescored))
    replay.estimates()
    replay.contrasts()
    replay.trial_figures()
    return replay


def _audit(job: Job, replay: Replay, has_overview: bool) -> Audit:
    result, measured, tally = replay.result, replay.measured, replay.tally
    checked, not_checked = what_means_cover(measured)
    checked.insert(0, "The input files match the release’s hash.")
    checked.append("Every interval, deviation, paired contrast and p-value was replayed.")
    checked += ["The study’s pooled differences and mean ranks were replayed."] * has_overview
    if any(each.sets.shuffles for each in measured.predictions):
        checked.append("Every shuffle’s predictions were scored again.")
        not_checked.append("The models for shuffled labels were not refitted.")
    if any(each.permuted for each in measured.predictions):
        checked.append(
            "The first permutations’ predictions were scored again, and each p-value was counted again."
        )
        not_checked.append(
            "The other permutations’ predictions were not kept, so their sealed means were used."
        )
    if any(each.chosen for each in measured.predictions):
        not_checked.append("The choice of tuned settings was not repeated.")
    if measured.fitted:
        arms, design = measured.fitted
        linear = [arm for arm in arms if is_refitted(arm[0])]
        for decoder, features in (job.executor.progress or (lambda arms, *_: arms))(
            linear, len(linear), "Refitting"
        ):
            refit(design, decoder, features.load(), measured.predictions, tally)
        labels = {arm.id: f"“{arm.label}”" for arm in result.arms}
        if refitted := [labels.pop(decoder.id) for decoder, _ in linear]:
            checked.append(
                f"Refitted to the true labels with plain scikit-learn, in every fold: {', '.join(refitted)}."
            )
        if labels:
            not_checked.append(f"Not refitted: {', '.join(labels.values())}.")
        not_checked.append("Trials, features and folds came from the same code as in the evaluation.")
    elif measured.truth:
        not_checked.append("How the predictions were made: their models and training data were not seen.")
    return tally.record(checked, not_checked)
