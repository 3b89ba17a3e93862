"""A study for a file of predictions or of scores. It is read as `evaluate` would, before it is written."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

import polars as pl

from bcipress.errors import InputError, some
from bcipress.evaluation.core.description import Description
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.draft.inference import infer_pattern
from bcipress.evaluation.draft.rehearsal import CREDIT, Rehearsal
from bcipress.evaluation.draft.result_layouts import CONTROL, Proposal, propose
from bcipress.evaluation.draft.text import comment, credit, opening, pair, todo
from bcipress.evaluation.imported.files import IDENTITY
from bcipress.evaluation.imported.moabb_results import design_in, is_from_moabb, usual_metric
from bcipress.evaluation.imported.naming import ids_for
from bcipress.evaluation.imported.prediction_values import columns_matching_scores
from bcipress.evaluation.imported.predictions import TRIAL, prediction_rows, predictions_in
from bcipress.evaluation.imported.rows import Rows
from bcipress.evaluation.imported.score_values import metrics_named, scores_of
from bcipress.evaluation.imported.scores import ScoreFile
from bcipress.evaluation.imported.selection import Selected
from bcipress.evaluation.imported.settings import ScoredDataset
from bcipress.evaluation.imported.words import means_training
from bcipress.evaluation.scoring.scorer import score
from bcipress.evaluation.tables.across import has_spreads
from bcipress.evaluation.tables.patterns import Found, fields_in, find_files
from bcipress.evaluation.tables.table import role_places
from bcipress.prose import counted
from bcipress.release.counts import count_of
from bcipress.release.metrics import METRICS

_CLASSES = f"# {pair('classes', 2, 'how many, which gives balanced accuracy its chance line')}"


def draft_results(data: Path, names: Sequence[str], study_id: str, data_id: str) -> Iterator[str]:
    pattern = infer_pattern(names) if len(names) > 1 else re.sub("[{}]", "*", names[0])
    files = find_files(data, [pattern])
    proposed = cache(partial(propose, files[0].path))
    pattern = _with_roles(pattern, files, proposed(()))
    proposal = proposed(tuple(fields_in(pattern)))
    yield comment(f"Found {counted(len(files), 'table')} with the columns {some(proposal.headers, 30)}.")
    if left := [name for name in names if name not in {file.name for file in files}]:
        yield comment(f"`files` below leaves out {some(left)}.")

    rehearsal = Rehearsal(proposal.kind, data, {"files": pattern, **proposal.keys})
    if proposal.is_complete:
        yield from (_predictions if proposal.kind == "predictions" else _scores)(rehearsal, study_id, data_id)
    else:
        rehearsal.ask_design()
        yield from (*opening(study_id), *credit("[dataset]", data_id, {}), *rehearsal.table())
        yield from [_metric([])] if proposal.kind == "scores" and "metric" not in proposal.keys else []


def _with_roles(pattern: str, files: Sequence[Found], proposal: Proposal) -> str:
    """Names give only what the columns do not. A part of unknown meaning stays a field, to be asked about."""
    held = {*role_places(proposal.headers, IDENTITY), *proposal.keys.get("columns", {}).keys() & {"arm"}}
    spare = [] if "arm" in held or "arm_columns" in proposal.keys else ["arm"]
    for name in fields_in(pattern):
        is_split = any(means_training(file.fields[name]) for file in files)
        if name in held or ((name == "task" or name.startswith("part")) and spare and not is_split):
            pattern = re.sub(
                rf"\{{{name}(:\w+)?\}}", f"{{{spare.pop()}}}" if spare and name not in held else "*", pattern
            )
    return pattern


def _predictions(rehearsal: Rehearsal, study_id: str, data_id: str) -> Iterator[str]:
    @lru_cache(1)
    def read(_keys: str) -> tuple[Selected, Rows]:
        """The files are read again only when the keys have changed."""
        study = rehearsal.study()
        assert study.predictions
        return prediction_rows(study, study.predictions, rehearsal.data)

    def rows_of() -> Rows:
        study, rows = rehearsal.study(), read(repr(rehearsal.keys))[1]
        assert study.predictions
        if rows.present("truth", "predicted")[1:] and (
            named := columns_matching_scores(rows, study.predictions)
        ):
            rehearsal.keys["columns"] = rehearsal.keys.get("columns", {}) | named
        return rows

    def scored(*metrics: str) -> tuple[Description, Truth, bool]:
        study = rehearsal.study(metrics)
        assert study.predictions
        chosen, rows = read(repr(rehearsal.keys))
        about, truth, predictions = predictions_in(study, study.predictions, study.scoring, chosen, rows)
        score(truth, predictions, study.scoring)
        return about, truth, all(each.scores is not None for each in predictions)

    rehearsal.answering(rows_of)
    about, truth, has_scores = rehearsal.answering(scored)
    rows, metrics, no_ranking = rows_of(), about.metrics, []
    metrics += ["macro_f1"] if truth.classes and not truth.one_label_each else []
    if has_scores:
        try:
            metrics = scored(*metrics, "auroc")[0].metrics
        except InputError as error:
            no_ranking = [comment(f"auroc is left out. {error}")]
    what = (
        f"classes {some(truth.classes, 20)}" if truth.classes else f"continuous targets {some(truth.targets)}"
    )
    yield comment(f"{counted(rows.frame.height, 'prediction')} of {_cohort(rows)}, with the {what}.")
    yield from _left_out(about)
    rehearsal.ask_design(rows)
    rehearsal.show_roles(rows, [*IDENTITY, "trial", "truth", "predicted", "score"])
    rehearsal.keys |= {"classes": list(truth.classes)} if truth.classes else {}
    yield from (*opening(study_id), *credit("[dataset]", data_id, {}), *rehearsal.table(), "\n[scoring]")
    yield from (*no_ranking, pair("metrics", metrics, "the first is the primary one" * bool(metrics[1:])))
    yield from _arms(rows, TRIAL)


def _scores(rehearsal: Rehearsal, study_id: str, data_id: str) -> Iterator[str]:
    def rehearse() -> tuple[ScoreFile, dict[str, list[str]], list[Description], bool]:
        study = rehearsal.study()
        assert study.scores
        file = ScoreFile.read(study, study.scores, rehearsal.data)
        names = naturally_sorted(file.rows.frame["dataset"]) if file.rows.present("dataset") else [""]
        metrics, results, is_large = {}, [], False
        for name in names:
            rows = file.rows_of(name)
            known = (
                rehearsal.keys.get("metric")
                or list(metrics_named(rows))
                or list(filter(None, [usual_metric(rows)]))
            )
            # Where the metric is not known, one that allows any such numbers stands in for it.
            found = [scores_of(rows, each, file.source, not known[1:]) for each in known or ["mae"]]
            values = [own.numbers(column) for own, column in found]
            tried = known or ["mae" if (values[0] >= 0).all() else "cohen_kappa"]
            large = [each for each, own in zip(tried, values, strict=True) if (own > 1).any()]
            percent = any(METRICS[each].highest == 1 for each in large)
            is_large |= percent if known else bool(large) and (values[0] <= 100).all()
            people = rows.frame["person"].n_unique() if file.moabb.is_cross_person else None
            dataset = ScoredDataset.model_validate(CREDIT | {"metric": tried, "people": people})
            own = replace(file, source=file.source.model_copy(update={"percent": percent}))
            results.append(own.result(name, dataset, study.scoring, False)[0])
            metrics[name] = known
        return file, metrics, results, is_large

    file, metrics, results, is_large = rehearsal.answering(rehearse)
    rows, from_moabb = file.rows, is_from_moabb(file.rows)
    seen = {person for about in results for person in about.people_seen}
    arms = {file.naming.names(arm)[0] for about in results for arm in about.arms}
    rows = rows.where(rows.frame["person"].is_in(list(seen)) & rows.frame["arm"].is_in(list(arms)))
    yield comment(
        f"{counted(rows.frame.height, 'score')}{' in MOABB’s layout' * from_moabb}, of {_cohort(rows)}."
    )
    if summaries := naturally_sorted(set(file.rows.frame["person"]) - seen):
        yield comment(f"{some(summaries)}: a summary of the others, which is passed over.")
    if rows.present("score") and has_spreads(rows.frame["score"]):
        yield comment("Of a cell such as 57.5 ± 3.1, the first number is read, and the spread is not used.")
    if not from_moabb and (
        unused := [
            rows.headers[name]
            for name in rows.extras
            if name not in rows.called(*rehearsal.keys.get("ignore", ()))
        ]
    ):
        yield comment(f"Columns that are not used: {some(unused, 30)}.")
    yield from (line for about in results for line in _left_out(about))
    yield from opening(study_id)

    if design := design_in(rows):
        rehearsal.keys["design"] = design
    else:
        rehearsal.ask_design(rows)
    if is_large and all(metrics.values()):
        rehearsal.keys["percent"] = True
    elif is_large:
        rehearsal.asked[("percent",)] = (
            "true if these are percentages, for some are above 1; false if they are errors"
        )
    rehearsal.keys.pop("metric", None)
    rehearsal.show_roles(rows, list(IDENTITY))

    def facts(name: str) -> list[str]:
        may_pool = from_moabb and rehearsal.keys.get("design", "cross-person") == "cross-person"
        people = pair(
            "people", todo("how many people you gave MOABB"), "with n_splits, a row is several people"
        )
        return [_metric(metrics[name], from_moabb), _CLASSES, *[people] * may_pool]

    datasets = ids_for(metrics, "dataset") if rows.present("dataset") else {"": data_id}
    for name, dataset_id in datasets.items():
        yield from credit("[[datasets]]" if len(datasets) > 1 else "[dataset]", dataset_id, {"name": name})
        yield from facts(name) if len(datasets) > 1 else ()
    yield from rehearsal.table()
    yield from facts(*datasets) if len(datasets) == 1 else ()
    if from_moabb and "design" not in rehearsal.keys:
        yield comment(
            "MOABB’s CrossSubjectEvaluation is cross-person, and its WithinSubjectEvaluation within-person."
        )
    yield from _arms(rows, ("dataset", "person", "session", "run"))


def _metric(named: list[str], from_moabb: bool = False) -> str:
    if named:
        return pair("metric", named if len(named) > 1 else named[0], "as the file says")
    usual = "; MOABB usually gives auroc for two classes, and accuracy for more" if from_moabb else ""
    return pair("metric", todo("what the scores are"), f"one of {', '.join(METRICS)}{usual}")


def _left_out(about: Description) -> Iterator[str]:
    if about.exclusions:
        yield comment(f"Left out: {some(count_of(count, why) for why, count in about.exclusions.items())}.")


def _cohort(rows: Rows) -> str:
    text = counted(rows.frame.n_unique(rows.present("dataset", "person")), "person", "people")
    for column in rows.present("dataset", "arm", "condition", "seed"):
        names = naturally_sorted(rows.frame[column].drop_nulls().unique())
        text += f"; {counted(len(names), column)} ({some(names, 12)})"
    return text


def _arms(rows: Rows, unit: Sequence[str]) -> Iterator[str]:
    if "arm" not in rows.tables[0].headers:
        yield from ("\n[[arms]]", pair("id", "decoder"), pair("label", todo("the decoder’s name")))
        return
    ids = ids_for(naturally_sorted(rows.frame["arm"].unique()), "arm")
    controls = [name for name in ids if re.search(CONTROL, name)]
    for name, arm_id in ids.items():
        yield from ("\n[[arms]]", pair("id", arm_id), pair("label", name))
        yield from [pair("role", "control")] if name in controls else []

    # Without trial ids, arms cover the same trials if they have as many of each true label.
    columns = rows.present("condition", *unit, *["truth"] * ("trial" in unit and not rows.present("trial")))
    seeds = pl.n_unique("seed") if rows.present("seed") else 1
    size = pl.len() // seeds if "trial" in unit else pl.lit(1)
    covered = {
        name: rows.frame.filter(pl.col("arm") == name).group_by(columns).agg(size=size).sort(columns)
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
