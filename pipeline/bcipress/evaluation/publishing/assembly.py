"""From per-person scores to a release, which holds aggregates only."""

import hashlib
import platform
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from bcipress import __version__
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.predictions import Predictions
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.models.fitting import Arms
from bcipress.evaluation.publishing.cohort_wording import thinly_scored, uneven_limitation, uneven_note
from bcipress.evaluation.publishing.overview import Summarised, overview_of
from bcipress.evaluation.runtime.cache import LIBRARIES, versions_of
from bcipress.evaluation.scoring.metrics import SCORERS
from bcipress.evaluation.scoring.private_run import PrivateRun
from bcipress.evaluation.scoring.scores import Scores
from bcipress.evaluation.scoring.summary import Summary, rounded
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.study.settings import Study
from bcipress.release.key import Key
from bcipress.release.model import (
    SCHEMA_VERSION,
    Arm,
    Cohort,
    Dataset,
    Note,
    Provenance,
    Reference,
    Release,
    Result,
)

NOT_PUBLISHED = [
    "Any value of one person or one fold, including the lowest and the highest.",
    "People’s ids, recordings, labels, features, predictions and fitted models.",
]
# The release says these in its own fields, so the copy of the settings leaves them out.
WORDING = {"dataset", "datasets", "title", "question", "task", "limitations", "claims_not_supported"}
WORDING |= {"prior_exposure", "not_evaluated", "not_published", "references", "keywords"}


@dataclass(frozen=True)
class Measured:
    """One result, while its scores are still per person."""

    study: Study
    """Its protocol's."""
    description: Description
    scores: Scores
    run: PrivateRun
    truth: Truth | None = None
    predictions: list[Predictions] = field(default_factory=list)
    fitted: tuple[Arms, CrossValidation] | None = None

    @property
    def private_notes(self) -> list[str]:
        thin = thinly_scored(self.truth, self.predictions)
        return [*self.description.private_notes, *uneven_note(thin, self.description.id)]


def assemble(study: Study, measured: list[Measured]) -> Release:
    descriptions = [each.description for each in measured]
    summaries = [Summarised.of(each.description, each.scores, each.study) for each in measured]
    components = [part for arm in study.arms for part in (*arm.features, arm.model) if part]
    libraries = sorted({*LIBRARIES, *(name for part in components for name in part.libraries())})
    personal = {column for about in descriptions for column in about.personal_columns}
    excluded: Any = dict.fromkeys(WORDING, True) | {"protocols": {"__all__": WORDING}}
    # A method that an arm only names yields to the credit that another gives it.
    methods = sorted(
        (pair for each in descriptions for pair in each.methods.items()),
        key=lambda pair: bool(pair[1].description),
    )
    settings = study.model_dump(mode="json", exclude=excluded, exclude_none=True, context=personal)
    results = list(map(_result, measured, summaries))
    now = datetime.now(UTC).replace(microsecond=0)
    return Release.model_validate(
        {
            "schema_version": SCHEMA_VERSION,
            "release_id": study.id,
            "generated_at": now.date(),
            "written_at": now,
            "keywords": study.keywords,
            "title": study.title,
            "question": study.question,
            "origin": measured[0].study.origin,
            "supersedes": study.supersedes,
            "datasets": {
                each.dataset.id: each.dataset.model_dump(include=set(Dataset.model_fields))
                for each in descriptions
            },
            "methods": dict(methods),
            "results": {result.id: result for result in results},
            "overview": overview_of(list(zip(results, summaries, strict=True))),
            "not_evaluated": [pending.model_dump() for pending in study.not_evaluated],
            "not_published": NOT_PUBLISHED + study.not_published,
            "provenance": Provenance(
                inputs_sha256=inputs_hash(digest for each in descriptions for digest in each.inputs),
                study=_without_empty(settings),
                software={
                    "bcipress": __version__,
                    "python": platform.python_version(),
                    **versions_of(libraries),
                },
            ),
        }
    )


def publishable(release: Release) -> Release:
    """Leave out any result of one person, whose mean is that person's score."""
    results = {key: result for key, result in release.results.items() if result.cohort.people > 1}
    used = {result.dataset for result in results.values()}
    datasets = {key: dataset for key, dataset in release.datasets.items() if key in used}
    return release.model_copy(update={"results": results, "datasets": datasets})


def inputs_hash(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(sorted(set(lines))).encode()).hexdigest()


def _without_empty(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_empty(inner) for key, inner in value.items() if inner not in ([], {})}
    return [_without_empty(inner) for inner in value] if isinstance(value, list) else value


def _result(measured: Measured, summarised: Summarised) -> Result:
    study, about, scores = measured.study, measured.description, measured.scores
    summary, comparisons = summarised.summary, summarised.comparisons
    contrasts = {
        name: summary.contrasts(comparisons, name, name == about.metrics[0]) for name in about.metrics
    }
    chances = {metric: SCORERS[metric].chance(about.classes) for metric in about.metrics}
    fits = {str(each.key): each for each in measured.predictions}
    unconverged = dict.fromkeys(
        arm.label for arm in about.arms if arm.key in fits and not fits[arm.key].converged
    )
    return Result(
        id=about.id,
        title=about.title,
        question=study.question,
        dataset=about.dataset.id,
        task=study.task,
        configuration=study.configuration,
        cohort=Cohort(
            id=about.dataset.id,  # `publish` gives the real id, from the site's other cohorts.
            people=len(scores.people),
            unit=study.people,
            trials=about.trials,
            counts=about.counts,
            exclusions=about.exclusions,
            exclusions_by_class=about.exclusions_by_class,
        ),
        design=about.design,
        metrics=about.metrics,
        chance={metric: rounded(chance, metric) for metric, chance in chances.items() if chance is not None},
        error_unit=study.scoring.error_unit,
        conditions=about.conditions,
        condition_unit=about.condition_unit or study.condition_unit,
        arms=[_scored(arm, measured, summary, fits.get(arm.key)) for arm in about.arms],
        paired_contrasts=contrasts,
        uncertainty=summary.uncertainty(),
        shuffle_design=about.shuffle_design,
        count_tables=about.count_tables,
        references=[Reference(**dict(reference)) for reference in study.references],
        method=[
            *about.method,
            Note(topic="Scoring", text=scores.describe(study.people)),
        ],
        prior_exposure=study.prior_exposure,
        limitations=[
            *study.limitations,
            *about.limitations,
            *uneven_limitation(thinly_scored(measured.truth, measured.predictions), study.unit),
            *(
                f"Some fits of “{label}” did not converge, so its figures are approximate."
                for label in unconverged
            ),
        ],
        claims_not_supported=study.claims_not_supported,
    )


def _scored(arm: Arm, measured: Measured, summary: Summary, sealed: Predictions | None) -> Arm:
    key, metrics = Key.parse(arm.key), measured.description.metrics
    figures: dict[str, object] = {
        metric: summary.estimate(key, metric, sealed) if metric in summary.scores.values[key] else None
        for metric in metrics
    }
    if sealed and measured.truth:
        figures |= {"trainable_parameters": sealed.trainable_parameters, "training": sealed.training}
        figures["confusion"] = summary.confusion(key, measured.truth.classes)
    return Arm.model_validate(arm.model_dump() | figures)
