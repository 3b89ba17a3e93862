"""A study for a file of predictions or of scores."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.draft.inference import infer_pattern
from bcipress.evaluation.draft.text import comment, credit, opening, pair, todo
from bcipress.evaluation.imported import predictions, scores
from bcipress.evaluation.imported.moabb_results import is_from_moabb
from bcipress.evaluation.imported.naming import ids_for
from bcipress.evaluation.imported.prediction_values import read_values, target_columns
from bcipress.evaluation.imported.rows import IDENTITY, Rows
from bcipress.evaluation.imported.settings import DESIGNS, PredictionFiles, ScoreFiles
from bcipress.evaluation.tables.patterns import fields_in, find_files
from bcipress.evaluation.tables.table import Table, read_table
from bcipress.prose import counted
from bcipress.release.metrics import METRICS

_DESIGN = pair("design", todo("what was left out of training"), f"one of {', '.join(DESIGNS)}")
_CONTROL = r"(?i)dummy|chance|majority|shuffle|permut|prior"


def draft_results(data: Path, names: Sequence[str], study_id: str, data_id: str) -> Iterator[str]:
    pattern = infer_pattern(names) if len(names) > 1 else re.sub("[{}]", "*", names[0])
    files = find_files(data, [pattern])
    table = read_table(files[0].path, {**scores.ROLES, **predictions.ROLES})
    if table.rows.is_empty():
        raise InputError(f"{table.path}: this is not a table of results, since no row follows a header.")
    pattern = _with_roles(pattern, table)
    yield comment(
        f"Found {counted(len(files), 'table')} with the columns "
        f"{some(dict.fromkeys(table.headers.values()), 30)}."
    )
    if left := [name for name in names if name not in {file.name for file in files}]:
        yield comment(f"`files` below leaves out {some(left)}.")

    has_people = "person" in (*table.headers, *fields_in(pattern))
    per_trial = "truth" in table.headers or "predicted" in table.headers or bool(target_columns(table))
    needed = ["truth", "predicted"] if per_trial and not target_columns(table) else []
    unknown = [role for role in needed if role not in table.headers] + ([] if has_people else ["person"])
    if (
        not per_trial
        and has_people
        and not any(role in table.headers for role in ("score", *METRICS))
        and not _score_like(table)
    ):
        unknown = ["truth", "predicted"]
    if unknown:
        kind = "predictions" if per_trial or "truth" in unknown else "scores"
        yield from (
            *opening(study_id),
            *credit("[dataset]", data_id, {}),
            f"\n[{kind}]",
            pair("files", pattern),
            _DESIGN,
        )
        yield pair("columns", {role: todo("its column") for role in unknown})
        yield from [_metric([])] if kind == "scores" else []
    else:
        yield from (
            _predictions(data, pattern, study_id, data_id)
            if per_trial
            else _scores(data, pattern, study_id, data_id, table)
        )


def _with_roles(pattern: str, table: Table) -> str:
    """Names give only what the columns do not."""
    spare = ["arm"] if "arm" not in table.headers else []
    for field in fields_in(pattern):
        if field in table.headers or field == "task" or field.startswith("part"):
            pattern = re.sub(rf"\{{{field}(:\w+)?\}}", f"{{{spare.pop()}}}" if spare else "*", pattern)
    return pattern


def _predictions(data: Path, pattern: str, study_id: str, data_id: str) -> Iterator[str]:
    rows = predictions.prediction_rows(PredictionFiles(files=[pattern], design="within-person"), data)
    values = read_values(rows, [], False)
    what = (
        f"classes {some(values.classes, 20)}"
        if values.classes
        else f"continuous targets {some(values.targets)}"
    )
    yield comment(f"{counted(rows.frame.height, 'prediction')} of {_cohort(rows)}, with the {what}.")
    yield from (
        *opening(study_id),
        *credit("[dataset]", data_id, {}),
        "\n[predictions]",
        pair("files", pattern),
        _DESIGN,
    )
    yield from _columns(rows, predictions.ROLES)
    if not rows.present("trial") and (others := predictions.unexplained_columns(rows, values)):
        yield pair("ignore", todo(f"a list of those among {some(others)} that are no arm, condition or seed"))
    if values.classes:
        yield pair("classes", list(values.classes), "of two, the last is the positive one")
        one_each = rows.frame.n_unique(["person", "truth"]) == rows.frame["person"].n_unique()
        further = [] if one_each else ["macro_f1"] + ["auroc"] * (values.scores is not None)
        yield from (
            "\n[scoring]",
            pair("metrics", ["balanced_accuracy", *further], "the first is the primary one"),
        )
    else:
        yield from ("\n[scoring]", pair("metrics", ["equal_axis_mae" if values.targets[1:] else "mae"]))
    yield from _arms(rows, predictions.TRIAL)


def _scores(data: Path, pattern: str, study_id: str, data_id: str, table: Table) -> Iterator[str]:
    named = [metric for metric in METRICS if metric in table.headers]
    wide = [] if named or "score" in table.headers else _score_like(table)
    one_column = len(wide) == 1 or (wide and "arm" in table.headers)
    source = ScoreFiles(
        files=[pattern],
        design="within-person",
        arm_columns=[] if one_column else wide,
        columns={"score": wide[0]} if one_column else {},
    )
    rows = scores.score_rows(source, data)
    datasets = ids_for(naturally_sorted(rows.frame["dataset"]), "dataset") if rows.present("dataset") else {}
    origin = " in MOABB’s layout" if is_from_moabb(rows) else ""
    yield comment(f"{counted(rows.frame.height, 'score')}{origin}, of {_cohort(rows)}.")
    yield from opening(study_id)
    metric = _metric(named, bool(origin))
    if len(datasets) > 1:
        for name, dataset_id in datasets.items():
            yield from (*credit("[[datasets]]", dataset_id, {"name": name}), metric, _CLASSES)
    else:
        name, dataset_id = next(iter(datasets.items()), ("", data_id))
        yield from credit("[dataset]", dataset_id, {"name": name})
    yield from ("\n[scores]", pair("files", pattern), _DESIGN)
    if origin:
        yield comment(
            "MOABB’s CrossSubjectEvaluation is cross-person, and its WithinSubjectEvaluation within-person."
        )
    if len(datasets) < 2:
        yield from (metric, _CLASSES)
    yield from (
        [pair("arm_columns", source.arm_columns, "each holds one arm’s scores")]
        if source.arm_columns
        else _columns(rows, [*IDENTITY, "score"])
    )
    values = rows.numbers(named[0] if named else "score")
    if values.is_between(1, 100, closed="right").any() and not any(
        METRICS[name].lower_is_better for name in named
    ):
        yield pair(
            "percent", todo("true if these are percentages, for some are above 1; false if they are errors")
        )
    yield from _arms(rows, ("dataset", "person", "session", "run"))


_CLASSES = f"# {pair('classes', 2, 'how many, which gives balanced accuracy its chance line')}"


def _metric(named: list[str], from_moabb: bool = False) -> str:
    if named:
        return pair("metric", named if len(named) > 1 else named[0], "as the headers say")
    usual = "; MOABB usually gives auroc for two classes, and accuracy for more" if from_moabb else ""
    return pair("metric", todo("what the scores are"), f"one of {', '.join(METRICS)}{usual}")


def _score_like(table: Table) -> list[str]:
    """Return the headers of unknown columns that could be scores, if each person has few rows."""
    found = []
    for column in table.headers.keys() - {*scores.ROLES, *predictions.ROLES}:
        try:
            values = table.numbers(column)
        except InputError:
            continue
        if values.is_between(-1, 100).all() and (values % 1 != 0).any():
            found.append(column)
    return [header for column, header in table.headers.items() if column in found]


def _cohort(rows: Rows) -> str:
    text = counted(rows.frame.n_unique(rows.present("dataset", "person")), "person", "people")
    for column in rows.present("dataset", "arm", "condition", "seed"):
        names = naturally_sorted(rows.frame[column].drop_nulls().unique())
        text += f"; {counted(len(names), column)} ({some(names, 12)})"
    return text


def _columns(rows: Rows, roles: Collection[str]) -> Iterator[str]:
    if renamed := {
        role: header for role, header in rows.tables[0].headers.items() if role in roles and header != role
    }:
        yield pair("columns", renamed, "as they were recognised")


def _arms(rows: Rows, unit: Sequence[str]) -> Iterator[str]:
    if not rows.present("arm"):
        yield from ("\n[[arms]]", pair("id", "decoder"), pair("label", todo("the decoder’s name")))
        return
    ids = ids_for(naturally_sorted(rows.frame["arm"].unique()), "arm")
    controls = [name for name in ids if re.search(_CONTROL, name)]
    for name, arm_id in ids.items():
        yield from ("\n[[arms]]", pair("id", arm_id), pair("label", name))
        yield from [pair("role", "control")] if name in controls else []

    covered = {
        name: rows.frame.filter(pl.col("arm") == name)
        .select(rows.present("condition", *unit))
        .unique()
        .sort(pl.all())
        for name in ids
    }
    baseline = next(iter(controls or ids))
    paired = [name for name in ids if name != baseline and covered[name].equals(covered[baseline])]
    if paired:
        yield "\n" + comment("Keep the comparisons that you planned before you saw the scores.")
    for number, name in enumerate(paired):
        yield from (
            "\n" * bool(number) + "[[contrasts]]",
            pair("arm", ids[name]),
            pair("minus", ids[baseline]),
        )
