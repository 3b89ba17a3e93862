"""An audit replays a study as it was run, whatever the defaults have become since."""

from dataclasses import replace

import numpy as np

from bcipress.errors import AuditError
from bcipress.evaluation.core.arrays import Ints, groups_of
from bcipress.evaluation.core.predictions import Predictions, ranking_scores
from bcipress.evaluation.models.fitting import Arms
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.settings import Split
from bcipress.evaluation.study.settings import Study
from bcipress.release.key import Key
from bcipress.release.model import Release


def as_recorded(study: Study, release: Release) -> Study:
    """Take the release's kind of interval, and the splits of the version that made it."""
    results = release.results.values()
    methods = {result.uncertainty.method for result in results}
    interval = next((each for each in ("corrected", "percentile") if each in methods), "t")
    study = study.model_copy(update={"scoring": study.scoring.model_copy(update={"interval": interval})})
    if any("leakage_allowed" in result.design.model_fields_set for result in results):
        return study

    # Version 0.1 split as `allow_leakage` does now.
    def allowing(split: Split | None) -> Split | None:
        return split and split.model_copy(update={"allow_leakage": True})

    conditions = [each.model_copy(update={"split": allowing(each.split)}) for each in study.conditions]
    return study.model_copy(update={"split": allowing(study.split), "conditions": conditions})


def if_planned(
    sealed: list[Predictions], arms: Arms, design: CrossValidation, where: str
) -> list[Predictions]:
    """Return the sealed predictions, if the study would make them for the same trials in the same folds."""
    planned = {
        Key(decoder.id, name): (_as_sets(design.tests(name)), bool(decoder.tuning))
        for decoder, _ in arms
        for name in decoder.conditions
    }
    found = {
        each.key: (_as_sets([each.rows[own] for own in groups_of(each.folds)]), bool(each.chosen))
        for each in sealed
    }
    if found != planned:
        raise AuditError(
            f"{where}: its arms, trials, folds or tuning are not those of the sealed predictions. "
            "Audit with the study as it was when the release was made."
        )
    return sealed


def _as_sets(folds: list[Ints]) -> set[bytes]:
    return {np.sort(rows).astype(int).tobytes() for rows in folds}


def with_sealed_scores(imported: list[Predictions], sealed: list[Predictions]) -> list[Predictions]:
    """Version 0.1 sealed a file's logits as they were. They stand if they still are the file's."""
    kept = {each.key: each.scores for each in sealed}

    def restored(each: Predictions) -> Predictions:
        if (old := kept.get(each.key)) is None or each.scores is None:
            return each
        return replace(each, scores=old) if np.array_equal(ranking_scores(old), each.scores) else each

    return list(map(restored, imported))
