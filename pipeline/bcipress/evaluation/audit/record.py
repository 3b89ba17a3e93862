"""The sentences in which a release records what its audit checked, and what it did not."""

from collections.abc import Iterator

import numpy as np

from bcipress.evaluation.audit.refit import is_refitted
from bcipress.evaluation.audit.self_check import what_means_cover
from bcipress.evaluation.core.predictions import ranking_scores
from bcipress.evaluation.publishing.assembly import Measured
from bcipress.release.model import Result


def checked(result: Result, measured: Measured, has_overview: bool) -> Iterator[str]:
    yield "The input files match the release’s hash."
    yield from what_means_cover(measured)[0]
    yield "Every interval, deviation, paired contrast and p-value was replayed."
    if has_overview:
        yield "The study’s pooled differences and mean ranks were replayed."
    if any(each.sets.shuffles for each in measured.predictions):
        yield "Every shuffle’s predictions were scored again."
    if any(each.permuted for each in measured.predictions):
        yield "The first permutations’ predictions were scored again, and each p-value was counted again."
    if names := _arms(result, measured, refitted=True):
        yield f"Refitted to the true labels with plain scikit-learn, in every fold: {names}."


def not_checked(result: Result, measured: Measured) -> Iterator[str]:
    yield from what_means_cover(measured)[1]
    if any(each.sets.shuffles for each in measured.predictions):
        yield "The models for shuffled labels were not refitted."
    if any(each.permuted for each in measured.predictions):
        yield "The other permutations’ predictions were not kept, so their sealed means were used."
    if any(each.chosen for each in measured.predictions):
        yield "The choice of tuned settings was not repeated."
    if names := _arms(result, measured, refitted=False):
        yield f"Not refitted: {names}."
    if measured.fitted:
        yield "Trials, features and folds came from the same code as in the evaluation."
    elif measured.truth:
        yield "How the predictions were made: their models and training data were not seen."
    yield from _since_corrected(result, measured)


def _since_corrected(result: Result, measured: Measured) -> Iterator[str]:
    """Say where a release follows from its seal, but `evaluate` would no longer make it."""
    if measured.description.design.leakage_allowed and not result.design.leakage_allowed:
        yield (
            "Whether the scores show decoding. Windows of one event, or of one recording that has one label, "
            "lie on both sides of the split. Later versions of bcipress refuse such a split by default."
        )
    sealed = (each.scores for each in measured.predictions if each.scores is not None)
    if {"auroc", "average_precision"} & set(result.metrics) and not all(
        np.allclose(scores, ranking_scores(scores), atol=1e-5) for scores in sealed
    ):
        yield (
            "Whether scores can be compared between trials. Trials were ranked by each class’s raw score. "
            "Later versions of bcipress first normalise the scores across the classes."
        )


def _arms(result: Result, measured: Measured, refitted: bool) -> str:
    labels = {arm.id: f"“{arm.label}”" for arm in result.arms}
    arms = measured.fitted[0] if measured.fitted else []
    return ", ".join(labels[decoder.id] for decoder, _ in arms if is_refitted(decoder) == refitted)
