"""The `evaluate` command, top to bottom."""

from contextlib import ExitStack
from dataclasses import dataclass

from bcipress.errors import collected, located, raise_any
from bcipress.evaluation.audit.sealed import if_planned, with_sealed_scores
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.imported.predictions import read_predictions
from bcipress.evaluation.imported.scores import read_scores
from bcipress.evaluation.models.fitting import predict
from bcipress.evaluation.models.permuting import with_permutations
from bcipress.evaluation.publishing.assembly import Measured, assemble
from bcipress.evaluation.publishing.method_wording import describe
from bcipress.evaluation.publishing.publication import Outcome, publish
from bcipress.evaluation.scoring import private_run as private
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.evaluation.scoring.scorer import score
from bcipress.evaluation.study.arm_inputs import ready_to_fit
from bcipress.evaluation.study.experiment import read_trials, split_trials
from bcipress.evaluation.study.job import Job


@dataclass(frozen=True)
class Report(Outcome):
    notes: list[str]
    """For the researcher alone: they may name people."""


def run_evaluation(job: Job, replace: bool, only: str | None = None) -> Report:
    """With `only`, try that protocol and publish nothing."""
    # scikit-learn takes a second to load, and a mistake in the study should not wait for that.
    from bcipress.evaluation.audit.self_check import self_checked

    job = job.only(only) if only else job
    with ExitStack() as stack:
        stack.callback(job.executor.cache.evict)
        stack.callback(job.executor.close)
        measured, runs, protocols = [], {}, job.protocols
        if len(protocols) > 1:
            _check_data(job, protocols)
        for protocol in protocols:
            kept = PrivateRun.of(job.root, protocol.study.id, "unpublished" if only else "runs")
            runs[kept] = stack.enter_context(kept.staged())
            with job.naming(protocol):
                measured += measure(protocol, runs[kept])
        release = self_checked(assemble(job.study, measured), measured)
        notes = [note for each in measured for note in each.private_notes]
        if not only:
            return Report(**vars(publish(job, release, measured, runs, replace)), notes=notes)
        kept.take_over(runs[kept])
        notes.append("This was a trial of one protocol, so no release was written.")
        return Report(release, None, None, kept.folder, notes)


def _check_data(job: Job, protocols: list[Job]) -> None:
    """Read and split every protocol first, so that a mistake in the last waits for no fit."""
    problems: list[str] = []
    for each in (each for each in protocols if each.study.signal_source):
        with collected(problems), job.naming(each):
            split_trials(each.study, read_trials(each.study, each.entries(), each.executor).trials)
    raise_any(problems)


def measure(job: Job, run: PrivateRun, sealed: list[Predictions] | None = None) -> list[Measured]:
    """Read, split, fit, seal and score one protocol. An audit gives `sealed` in place of fitting."""
    study, fitted = job.study, None
    if study.scores:
        results = read_scores(study, study.scores, study.datasets, study.scoring, job.folder)
        run.write(private.SCORES, private.scores_table({about.id: scores for about, scores in results}))
        return [Measured(study, about, scores, run) for about, scores in results]
    if study.predictions:
        about, truth, predictions = read_predictions(study, study.predictions, study.scoring, job.folder)
        predictions = with_sealed_scores(predictions, sealed or [])
    else:
        experiment = read_trials(study, job.entries(), job.executor)
        design = split_trials(study, truth := experiment.trials)
        arms = [ready_to_fit(experiment, arm, job.executor.cache) for arm in experiment.arms]
        if sealed:
            predictions = if_planned(sealed, arms, design, study.at())
        else:
            predictions = predict(arms, design, job.executor, study.scoring.metrics_for(truth))
            predictions = with_permutations(predictions, arms, design, study.scoring, job.executor)
        about, fitted = describe(experiment, design, predictions), (arms, design)
        run.write(private.TRIALS, private.trials_table(design.trials))

    run.seal(predictions)
    # Score what the seal holds, and nothing that is still in memory.
    predictions = run.unseal()
    with located(study.at("scoring", "metrics")):
        scores = score(truth, predictions, study.scoring, about.people_folds)
    run.write(private.PREDICTIONS, private.predictions_table(truth, predictions))
    run.write(private.SCORES, private.scores_table({about.id: scores}))
    return [Measured(study, about, scores, run, truth, predictions, fitted)]
