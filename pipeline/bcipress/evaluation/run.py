"""The `evaluate` command, top to bottom."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bcipress.errors import located, raise_any
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.imported.predictions import read_predictions
from bcipress.evaluation.imported.scores import read_scores
from bcipress.evaluation.models.fitting import predict
from bcipress.evaluation.publishing.assembly import Measured, assemble, publishable
from bcipress.evaluation.publishing.cohort_privacy import remember_cohorts, site_problems
from bcipress.evaluation.publishing.method_wording import describe
from bcipress.evaluation.scoring import private_run as private
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.evaluation.scoring.scorer import score
from bcipress.evaluation.study.experiment import read_trials, split_trials
from bcipress.evaluation.study.job import Job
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
    from bcipress.evaluation.audit.self_check import self_checked

    study, root, change = job.study, job.root, None
    with ExitStack() as stack:
        stack.callback(job.executor.cache.evict)
        measured, runs = [], {}
        for protocol in job.protocols:
            kept = PrivateRun.of(root, protocol.study.id)
            runs[kept] = stack.enter_context(kept.staged())
            measured += measure(protocol, runs[kept])
        release = self_checked(assemble(study, measured), measured)

        public = publishable(release)
        if public.results:
            people = {each.description.id: each.scores.people for each in measured}
            raise_any(site_problems(study, public, people, root))
            change = save_release(public, root, replace=replace)
            remember_cohorts(public, people, root)
        for kept, run in runs.items():
            kept.take_over(run)
    return Outcome(release, release_path(root, study.id) if change else None, change, kept.folder)


def measure(job: Job, run: PrivateRun, sealed: list[Predictions] | None = None) -> list[Measured]:
    """Read, split, fit, seal and score one protocol. An audit gives `sealed` in place of fitting."""
    study, fitted = job.study, None
    if study.scores:
        results = read_scores(study, study.scores, study.datasets, study.scoring, job.folder)
        run.write(private.SCORES, private.scores_table({about.id: scores for about, scores in results}))
        return [Measured(about, scores, run) for about, scores in results]
    if study.predictions:
        about, truth, predictions = read_predictions(study, study.predictions, study.scoring, job.folder)
    else:
        experiment = read_trials(study, job.entries(), job.executor)
        design = split_trials(study, truth := experiment.trials)
        about, decoders = describe(experiment, design), list(map(experiment.decoder, experiment.arms))
        predictions, fitted = sealed or predict(decoders, design, job.executor), (decoders, design)
        if sealed:
            design.require_covered(sealed, [each.id for each in decoders], study.at())
        run.write(private.TRIALS, private.trials_table(design.trials))

    run.seal(predictions)
    # Score what the seal holds, and nothing that is still in memory.
    predictions = run.unseal()
    with located(study.at("scoring", "metrics")):
        scores = score(truth, predictions, study.scoring)
    run.write(private.PREDICTIONS, private.predictions_table(truth, predictions))
    run.write(private.SCORES, private.scores_table({about.id: scores}))
    return [Measured(about, scores, run, truth, predictions, fitted)]
