"""Tables as papers print them, and their summary rows."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bcipress.evaluation.imported.summary_arithmetic import find_summaries
from bcipress.release.reading import load_release
from result_tables import means, means_of, paper, predictions, said

WIDE = {"arm_columns": ["FBCSP", "EEGNet", "Ours"], "percent": True}
TABLE = paper()


def with_rows(table, rows, decimals=2):
    extra = pd.DataFrame({name: table.agg(statistic) for name, statistic in rows.items()}).T.round(decimals)
    return pd.concat([table, extra]).rename_axis("Subject")


@pytest.mark.parametrize(
    "rows",
    [
        {"Ave.": "mean", "S.D.": "std"},
        {"Grand Total": "mean"},
        {"Max": "max", "Min": "min", "Median": "median"},
        {"Mittelwert": "mean", "Standardfehler": "sem"},
        {"平均": "mean", "标准差": lambda each: each.std(ddof=0), "合计": "sum"},
        {"Mean (n = 9)": "mean", "Var": "var"},
    ],
)
def test_summary_rows_are_passed_over_in_any_language_and_place(from_scores, rows):
    table = with_rows(TABLE, rows)
    named = table.rename(
        index=dict(zip(TABLE.index, ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida"], strict=True))
    )
    for layout in (
        table,
        table[::-1],
        named,
        with_rows(TABLE, rows, 1),
        table.sample(frac=1, random_state=0),
    ):
        result = from_scores(layout.reset_index(), **WIDE)
        assert (result.cohort.people, means(result)) == (9, means_of(TABLE))
    assert "own summaries" in said(result)


def test_a_doubtful_row_stops_the_run_until_the_study_settles_it(from_scores, refusal):
    table = with_rows(TABLE[["Ours"]], {"Bester": "max"}).reset_index()
    source = {"columns": {"score": "Ours"}, "percent": True}
    message = refusal(from_scores, table, **source)
    assert "s.csv:11: 'Bester' may be no person, because its scores are the highest" in message
    assert '`drop = { person = ["Bester"] }`' in message
    assert "`people = 10`" in message
    assert from_scores(table, drop={"person": "Bester"}, **source).cohort.people == 9
    assert (
        from_scores(table, {"acknowledge_one_person_difference": "study"}, people=10, **source).cohort.people
        == 10
    )


def test_rows_that_are_not_surely_summaries_are_never_dropped_silently(from_scores, refusal):
    numbered = with_rows(TABLE, {"A10": "mean"})
    assert "'A10' may be no person" in refusal(from_scores, numbered.reset_index(), **WIDE)
    below = with_rows(TABLE, {"Moyenne": "mean", "Hasard": lambda _: 50})
    assert "'Hasard' may be no person" in refusal(from_scores, below.reset_index(), **WIDE)
    weighted = with_rows(TABLE, {"Weighted average": lambda each: each.mean() + 1})
    assert "looks like a summary" in refusal(from_scores, weighted.reset_index(), **WIDE)


@pytest.mark.parametrize(
    "rows",
    [
        {"Chance": lambda _: 52.5},
        {"Zufall": lambda _: 25},
        {"95% CI": lambda each: 2.3 * each.sem()},
        {"Signifikanz": lambda _: 0.03},
        {"Gewichtet": lambda each: each.mean() + 0.8},
    ],
)
def test_a_row_of_chance_levels_intervals_or_weighted_means_is_no_person(from_scores, refusal, rows):
    table, [name] = with_rows(TABLE, rows).reset_index(), rows
    assert f"{name!r} may be no person" in refusal(from_scores, table, **WIDE)
    assert means(from_scores(table, drop={"person": name}, **WIDE)) == means_of(TABLE)


def test_the_means_of_groups_of_people_are_no_people(from_scores, refusal):
    groups = with_rows(TABLE[:4], {"Patients": "mean"}), with_rows(TABLE[4:], {"Controls": "mean"})
    message = refusal(from_scores, pd.concat(groups).reset_index(), **WIDE)
    assert 'drop = { person = ["Patients", "Controls"] }' in message


@pytest.mark.parametrize("seed", range(20))
def test_a_rounded_mean_below_named_people_is_noticed_in_a_single_column(seed):
    scores = np.random.default_rng(seed).normal(70, 6, 8).round()
    names = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Keskiarvo"]
    table = pl.DataFrame({"person": names, "score": [*scores, scores.mean().round()], "metric": "accuracy"})
    found = find_summaries(table, "person", ["metric"])
    assert "Keskiarvo" in {*found.sure, *found.doubtful}


@pytest.mark.parametrize("seed", range(5))
def test_people_with_odd_names_or_perfect_scores_are_people(from_scores, seed):
    table = paper(seed).rename(index={"A01": "Min", "A05": "SD", "A08": "pilot", "A09": "Max"})
    table.loc[["A02", "A03"]] = 100
    assert means(from_scores(table.reset_index(), **WIDE)) == means_of(table)


def test_a_summary_of_sessions_or_folds_is_no_session_or_fold(from_scores):
    folds = {1: paper(1), 2: paper(2), 3: paper(3)}
    stacked = pd.concat(folds, names=["fold"])
    by_person = stacked.groupby("Subject")
    table = pd.concat(
        folds | {"Ø": by_person.mean().round(2), "écart": by_person.std().round(2)}, names=["fold"]
    )
    assert means(from_scores(table.reset_index(), design="within-person", **WIDE)) == means_of(stacked)
    sessions = stacked.reset_index().rename(columns={"fold": "session"})
    sessions.loc[99] = ["alle", "Gesamt", *stacked.mean().round(2)]
    assert means(from_scores(sessions, **WIDE)) == means_of(stacked)


@pytest.mark.parametrize("cell", ["{} ± 3.1", "{}+/-0.5", "{} (3.1)", "{} (±3)*", "{}**"])
def test_the_spread_beside_a_score_is_not_used(from_scores, cell):
    table = with_rows(TABLE, {"Avg": "mean"}).map(cell.format)
    for text in (table.to_csv(), table.to_csv(sep=";").replace(".", ",")):
        result = from_scores(text, **WIDE)
        assert means(result) == means_of(TABLE)
        assert ("spread" in said(result)) == (cell != "{}**")
    in_percent = from_scores(TABLE.map("{} ± 3.1%".format).to_csv(), arm_columns=WIDE["arm_columns"])
    assert means(in_percent) == means_of(TABLE)


def test_people_may_run_across_the_columns(from_scores, refusal):
    source = {"across": "person", "percent": True}
    table = with_rows(TABLE, {"Avg": "mean", "σ": "std"}).T
    numbered = table.set_axis([*range(1, 10), "Avg", "σ"], axis=1)
    for text in (
        table.to_csv(),
        "Table 2\n\n" + table.rename_axis("Method").assign(Source="[12]").to_csv(),
        numbered.rename_axis("Verfahren").to_csv(sep=";", decimal=","),
    ):
        result = from_scores(text, **source)
        assert (result.cohort.people, means(result)) == (9, means_of(TABLE))
    assert 'set `across = "person"`' in refusal(from_scores, table.to_csv())
    with_kappa = TABLE.T.assign(Kappa=[61.0, 58.0, 64.0]).to_csv()
    assert "'Kappa' may be no person" in refusal(from_scores, with_kappa, **source)
    assert means(from_scores(with_kappa, ignore="Kappa", **source)) == means_of(TABLE)


@pytest.mark.parametrize("header", ["Subject", "Proband"])
def test_the_column_of_people_may_stand_anywhere(from_scores, header):
    table = TABLE.rename_axis(header).reset_index()
    for layout in (table.iloc[:, ::-1], table.assign(**{header: range(1, 10)})):
        assert means(from_scores(layout, across="arm", percent=True)) == means_of(TABLE)


def test_two_header_rows_are_read_in_either_order_from_workbooks_and_text(tmp_path, from_scores, refusal):
    kappa = (TABLE / 50 - 1).round(3)
    table = with_rows(pd.concat({"Acc (%)": TABLE, "Kappa": kappa}, axis=1), {"Mean": "mean"}, 3)
    source = {"metric": None, "percent": True}
    by_arm = table.swaplevel(axis=1).sort_index(axis=1)
    by_arm.to_excel(tmp_path / "t.xlsx")
    for result in (
        from_scores("", files="t.xlsx", across=["arm", "metric"], **source),
        from_scores(by_arm.to_csv(), across=["arm", "metric"], **source),
        from_scores(table.to_csv(), across=["metric", "arm"], **source),
    ):
        assert (means(result, "accuracy"), means(result, "cohen_kappa")) == (
            means_of(TABLE),
            means_of(kappa, 1),
        )
    alone = from_scores("", files="t.xlsx", across=["arm", "metric"], ignore="Acc (%)", metric=None)
    assert means(alone) == means_of(kappa, 1)
    assert "across" in refusal(from_scores, "", files="t.xlsx")
    assert "should name the metric" in refusal(from_scores, TABLE.to_csv(), across=["arm", "metric"])


def test_each_sheet_may_be_a_dataset_and_none_is_chosen_silently(tmp_path, from_scores, refusal):
    sheets = {"2a": TABLE, "2b": paper(1, 7).assign(Age=30)}
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Subject": TABLE.index, "Age": 30}).to_excel(book, sheet_name="People", index=False)
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name)
    source = WIDE | {"files": "t.xlsx"}
    assert 'the sheets 2a, 2b each hold results. Choose one with `sheet = "2a"`' in refusal(
        from_scores, "", **source
    )
    assert "there is no sheet '2c'" in refusal(from_scores, "", sheet="2c", **source)
    assert "t.xlsx[2b]:2" in refusal(from_scores, "", sheet=["2a", "2b"], **source)
    assert means(from_scores("", sheet="2a", **source)) == means_of(TABLE)
    results = from_scores("", sheet=["2a", "2b"], columns={"dataset": "sheet"}, **source)
    assert means(results["study-2b"]) == means_of(paper(1, 7))


def test_a_study_s_own_scores_read_back(from_predictions, evaluate, from_scores, refusal):
    parts = [predictions(seed).assign(model="net", seed=seed) for seed in (1, 2)]
    table = pd.concat([*parts, predictions().assign(model="rule", score=np.nan)])
    table = pd.concat([table.assign(condition="a"), table.assign(condition="b")])
    study = {"contrasts": [{"arm": "net", "minus": "rule"}]}
    first = from_predictions(table, ["macro_f1", "auroc"], study)
    text = (evaluate.root / ".bcipress/runs/study/scores.csv").read_text(encoding="utf-8")
    again = from_scores(text, study, metric=None, design="within-person")
    assert [arm.estimates for arm in again.arms] == [arm.estimates for arm in first.arms]
    assert again.paired_contrasts == first.paired_contrasts
    assert "no row is of the metric accuracy" in refusal(from_scores, text)
    assert "lacks a row of auroc" in refusal(
        from_scores, text.replace("study,P03,net,a,1,auroc", "study,P03,net,a,1,x"), metric=None
    )

    several = from_scores(pd.concat({"A": TABLE, "B": paper(1)}, names=["dataset"]).reset_index(), **WIDE)
    text = (evaluate.root / ".bcipress/runs/study/scores.csv").read_text(encoding="utf-8")
    assert list(map(means, from_scores(text).values())) == list(map(means, several.values()))


def test_scores_of_people_with_one_label_each_are_not_averaged_as_balanced_accuracy(from_scores, refusal):
    text = "person,metric,score\n" + "".join(f"{at},balanced_accuracy,{int(at > 2)}\n" for at in range(8))
    assert "give the predictions under [predictions]" in refusal(from_scores, text, metric=None)


def test_a_column_called_metric_may_be_a_distance(from_scores):
    assert means(from_scores("subject,metric,score\n1,riemann,0.5\n2,riemann,0.7\n")) == {"decoder": 0.6}


def test_conditions_take_values_from_their_names_or_from_the_study(from_scores):
    table = pd.concat({"0.5": TABLE, "0.25": paper(1), "all": paper(2)}, names=["condition"]).reset_index()
    plain = from_scores(table, **WIDE)
    assert [each.value for each in plain.conditions] == [None] * 3
    study = {"condition_unit": "hours", "conditions": [{"id": "all", "value": 2}]}
    result = from_scores(table, study, **WIDE)
    assert [(each.label, each.value) for each in result.conditions] == [
        ("all", 2),
        ("0.25 hours", 0.25),
        ("0.5 hours", 0.5),
    ]
    assert result.condition_unit == "hours"


def test_an_arm_is_a_method_under_its_own_name(from_scores, evaluate):
    table = paper(arms=["CSP+LDA", "EEGNet", "EEGNet++", "m4"]).reset_index()
    study = {"arms": [{"id": "m4", "methods": ["xDAWN", "EEGNet"]}]}
    result = from_scores(table, study, across="arm", percent=True)
    methods = load_release(evaluate.root / "data/releases/study.json").methods
    assert {arm.label: [methods[each].name for each in arm.methods] for arm in result.arms} == {
        "m4": ["xDAWN", "EEGNet"],
        **{name: [name] for name in table.columns[1:4]},
    }
    assert {"csp-lda", "eegnet", "xdawn"} < set(methods)
    assert from_scores("subject,score\n1,0.5\n2,0.7\n").arms[0].methods == []


@pytest.mark.parametrize("cells", [("0.6", "–"), ("n/a", "n/a"), ("failed", "failed"), ("", "")])
def test_a_person_whose_column_lacks_scores_does_not_vanish(from_scores, refusal, cells):
    text = "Method,S1,S2,S3\nx,0.5,{},0.9\ny,0.4,{},0.8\n".format(*cells)
    assert "a cell is" in refusal(from_scores, text, across="person")
    result = from_scores(text, across="person", drop={"person": "S2"})
    assert (means(result), result.cohort.exclusions) == ({"x": 0.7, "y": 0.6}, {"people not selected": 1})


def test_the_rows_under_people_may_be_metrics_one_decoder_or_a_mean_of_arms(from_scores):
    for text in ("S1,S2,S3\n0.5,0.6,1\n", "Measure,S1,S2,S3\nAccuracy,0.5,0.6,1\nKappa,0,0.2,1\n"):
        assert means(from_scores(text, across="person")) == {"decoder": 0.7}
    table = TABLE.assign(Average=TABLE.mean(axis=1).round(2))
    assert means(from_scores(table.T.to_csv(), across="person", percent=True)) == means_of(TABLE)
    baseline = TABLE.assign(Mean=50.0)
    assert means(from_scores(baseline.T.to_csv(), across="person", percent=True)) == means_of(baseline)
