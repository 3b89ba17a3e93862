"""What can be read from MOABB's results besides the scores."""

from collections.abc import Iterator

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.imported.naming import KEY
from bcipress.evaluation.imported.rows import Rows
from bcipress.evaluation.imported.settings import ScoreFiles


def is_from_moabb(rows: Rows) -> bool:
    return len(rows.present("samples", "n_sessions", "session", "dataset")) == 4


def classes_in(rows: Rows) -> int:
    """Return the number of classes if the file gives one, as MOABB's newer ones do, or else 0."""
    counts = rows.numbers("n_classes").unique().to_list() if rows.present("n_classes") else []
    return int(counts[0] or 0) if len(counts) == 1 else 0


def refuse_pooled(rows: Rows, source: ScoreFiles, declared: int | None) -> None:
    """With `n_splits`, `CrossSubjectEvaluation` scores a fold's people together, under the first's id."""
    held = rows.frame["person"].n_unique()
    pooling = "MOABB run with `n_splits` pools each fold’s people into one row. If so, run it again without."
    if declared and declared != held:
        raise InputError(
            f"{rows.name}: the study declares {declared} people, and the file has {held}. {pooling}"
        )
    if not declared and _may_pool(rows, source) and (sign := next(_signs_of_pooling(rows), None)):
        raise InputError(
            f"{rows.name}: a row may be several people, because {sign}. {pooling} "
            f"If each of these {held} subjects is one person, set `people = {held}`."
        )


def pooling_limitations(rows: Rows, source: ScoreFiles, declared: int | None) -> Iterator[str]:
    if not declared and _may_pool(rows, source):
        yield (
            "Each subject in MOABB’s results was taken to be one person, which is so "
            "unless it ran with n_splits."
        )


def _may_pool(rows: Rows, source: ScoreFiles) -> bool:
    return source.design == "cross-person" and is_from_moabb(rows)


def _signs_of_pooling(rows: Rows) -> Iterator[str]:
    # Leaving one out takes the subjects in order; scikit-learn's GroupKFold deals them from the far end.
    for _, own in rows.frame.group_by(KEY, maintain_order=True):
        order = own["person"].unique(maintain_order=True).to_list()
        if order not in (naturally_sorted(order), sorted(order)):
            yield (
                f"its subjects come in the order {some(order)}, and leaving one out "
                "at a time gives rising order"
            )
    # People who do not divide evenly give folds of, say, two and three people.
    if rows.present("samples_test"):
        sizes = rows.numbers("samples_test").drop_nulls().unique().sort()
        if len(sizes) == 2 and sizes[1] > 0 and sizes[0] / sizes[1] in (1 / 2, 2 / 3, 3 / 4):
            yield (
                f"rows were tested on either {sizes[0]:g} or {sizes[1]:g} trials, like "
                "folds that differ by one person"
            )
