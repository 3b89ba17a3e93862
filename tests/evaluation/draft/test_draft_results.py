import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bcipress
from bcipress.evaluation.draft.command import draft_study
from result_tables import auroc, means, means_of, over_people, paper, predictions

ANSWERS = {"design": '"cross-person"', "metric": '"accuracy"', "percent": "true"}
TABLE = paper()


@pytest.fixture
def run(tmp_path_factory):
    """Draft a study, answer its questions, and return its results."""

    def evaluated(path, **answers):
        root = tmp_path_factory.mktemp("site")
        text = re.sub(
            r'(\w+) = "TODO(\\.|[^"])*"',
            lambda found: f"{found[1]} = " + (ANSWERS | answers).get(found[1], '"Example Lab"'),
            draft_study(path),
        )
        (root / "study.toml").write_text(text, encoding="utf-8")
        data = path if path.is_dir() else path.parent
        return list(bcipress.evaluate(root / "study.toml", data, root=root).release.results.values())

    return evaluated


@pytest.fixture
def saved(tmp_path):
    def save(table, name="r.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(table if isinstance(table, str) else table.to_csv(index=False), "utf-8")
        return tmp_path / name

    return save


def drafted(path):
    return tomllib.loads(draft_study(path))


@pytest.mark.parametrize(
    ("name", "people"),
    [
        ("eegmat-predictions.csv", 36),
        ("moabb_reference_BNCI2014_001.csv", 9),
        ("moabb_reference_BNCI2015_001.csv", 12),
    ],
)
def test_a_draft_for_public_results_evaluates(shared, run, name, people):
    [result] = run(shared / f"data/results/{name}", people=str(people))
    assert result.cohort.people == people


def test_a_draft_for_other_tables_of_results_evaluates(saved, run):
    [wide] = run(saved("Table 2\nSubject;CSP+LDA;Dummy;Age\n1;71,5;50,5;30\n2;80;49,5;41\n"))
    assert [(arm.role, arm.accuracy.mean) for arm in wide.arms] == [("decoder", 0.7575), ("control", 0.5)]
    assert wide.paired_contrasts["accuracy"][0].mean_change == 0.2575

    rows = "".join(f"{dataset},{person},0.{person}\n" for dataset in ("A 1", "B") for person in (5, 7))
    assert [each.arms[0].accuracy.mean for each in run(saved(f"dataset,subject,accuracy\n{rows}"))] == [
        0.6,
        0.6,
    ]

    for name in ("sub1_net", "sub2_net", "sub1_svm", "sub2_svm"):
        path = saved("y_true,y_pred\n1,1.5\n2,2.5\n3,3.5\n", f"each/{name}.csv")
    assert [(arm.id, arm.mae.mean) for arm in run(path.parent)[0].arms] == [("net", 0.5), ("svm", 0.5)]


def test_one_decoder_gets_auroc_only_from_scores_that_give_its_predictions(saved, run):
    table = predictions()
    [result] = run(saved(table))
    assert [arm.auroc.mean for arm in result.arms] == [over_people(table, auroc)]
    path = saved(table.assign(score=expit(abs(table.score))))
    assert "auroc is left out" in draft_study(path)
    assert "auroc" not in run(path)[0].metrics


@pytest.mark.parametrize(
    ("scales", "keys"),
    [
        ({"n_trials": 200, "net_acc": 1, "net_std": 0.1}, {"arm_columns": ["net_acc"], "metric": "accuracy"}),
        ({"net_acc": 1, "base_accuracy": 1, "macro_f1": 1}, {"arm_columns": ["net_acc", "base_accuracy"]}),
        ({"CSP": 1, "Streuung": 0.1, "Netz": 1, "fit_time": 1}, {"arm_columns": ["CSP", "Netz"]}),
        (
            {"a_train_acc": 1, "a_val_acc": 1, "a_test_acc": 1, "b_test_acc": 1},
            {"arm_columns": ["a_test_acc", "b_test_acc"]},
        ),
        ({"accuracy": 1, "precision": 1, "recall": 1}, {"arm_columns": None, "metric": "accuracy"}),
        ({"Fold 1": 1, "Fold 2": 1, "Fold 3": 1}, {"arm_columns": None, "across": "fold"}),
        ({"Accuracy (%)": 100}, {"metric": "accuracy", "percent": True}),
    ],
)
def test_only_columns_of_held_out_scores_are_arms(saved, run, scales, keys):
    values = np.random.default_rng(0).uniform(0.5, 0.9, (6, len(scales))) * list(scales.values())
    path = saved(pd.DataFrame(values, columns=list(scales)).rename_axis("subject").reset_index())
    assert {key: drafted(path)["scores"].get(key) for key in keys} == keys
    assert run(path, design='"within-person"')[0].cohort.people == 6


def test_whatever_evaluate_would_ask_is_a_todo(saved, run):
    rows = [(person, block, name) for person in range(4) for block in (1, 2) for name in ("lda", "svm")]
    table = pd.DataFrame(rows, columns=["subject", "block", "clf"]).assign(
        auc=np.random.default_rng(0).uniform(size=16)
    )
    assert "rows repeat, and differ in block" in drafted(saved(table))["scores"]["ignore"]
    assert means(run(saved(table), ignore='"block"')[0]) == pytest.approx(
        table.groupby("clf").auc.mean().to_dict(), abs=1e-6
    )

    rivals = saved("subject,accuracy,test_accuracy\n1,0.99,0.5\n2,0.98,0.7\n")
    assert "TODO: which of accuracy, test_accuracy" in drafted(rivals)["scores"]["columns"]["score"]
    assert run(rivals, score='"test_accuracy"')[0].arms[0].accuracy.mean == 0.6

    table = predictions().assign(split=lambda t: np.where(t.trial < 12, "train", "test"))
    [result] = run(saved(table), split='"test"')
    assert result.arms[0].balanced_accuracy.mean == over_people(table[table.trial >= 12])


def test_folders_of_training_rows_are_no_arms(saved):
    for split in ("train", "test"):
        for person, own in predictions().groupby("subject"):
            path = saved(own[["y_true", "y_pred"]], f"{split}/sub-{person}.csv")
    [asked] = drafted(path.parent.parent)["predictions"]["keep"].values()
    assert asked == "TODO: the held-out rows, of test, train"


def test_no_draft_is_written_for_a_file_that_no_study_could_read(saved, refusal):
    assert "look like one person" in refusal(draft_study, saved("subject,acc\n01,0.5\n2,0.7\n1,0.6\n"))
    assert "Keep one of them" in refusal(draft_study, saved("subject,acc\n1,0.5\n2,0.7\n1,0.6\n"))


def test_a_design_that_the_folds_rule_out_is_not_offered(saved):
    path = saved(predictions().assign(fold=lambda t: t.trial // 12))
    assert "cross-person" not in drafted(path)["predictions"]["design"]


def test_contrasts_are_proposed_only_between_arms_with_the_same_trials(saved, run):
    table = predictions().drop(columns="trial")
    [result] = run(
        saved(pd.concat([table.assign(model="a"), table.assign(model="b"), table[1:].assign(model="c")]))
    )
    assert [each.label for each in result.paired_contrasts["balanced_accuracy"]] == ["b minus a"]


def test_tables_as_papers_print_them_are_drafted(saved, run, tmp_path):
    summarised = pd.concat([TABLE, TABLE.agg(["mean"]).round(2).set_axis(["Avg"])]).rename_axis("Subject")
    kappa = (TABLE / 50 - 1).round(3)
    pd.concat({"Acc": TABLE, "Kappa": kappa}, axis=1).swaplevel(axis=1).sort_index(axis=1).to_excel(
        tmp_path / "two.xlsx"
    )
    for path in (
        saved(summarised.T.rename_axis("Method").to_csv(), "across.csv"),
        saved(summarised.map("{} ± 3.1".format).to_csv(), "spreads.csv"),
        saved(TABLE.round().astype(int).to_csv(), "whole.csv"),
        tmp_path / "two.xlsx",
    ):
        [result] = run(path)
        assert (result.cohort.people, means(result)) == (
            9,
            means_of(TABLE.round() if path.stem == "whole" else TABLE),
        )
    assert means(result, "cohen_kappa") == means_of(kappa, 1)
    assert "57.5 ± 3.1" in draft_study(tmp_path / "spreads.csv")

    sheets = {"2a": TABLE, "2b": paper(1, 7, ["FBCSP", "Ours"])}
    with pd.ExcelWriter(tmp_path / "sheets.xlsx") as book:
        pd.DataFrame({"Notes": ["Simulated."]}).to_excel(book, sheet_name="Notes", index=False)
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name)
    assert list(map(means, run(tmp_path / "sheets.xlsx"))) == list(map(means_of, sheets.values()))


def test_moabb_s_own_columns_answer_the_design_and_the_metric(saved):
    header = "subject,score,samples,session,n_sessions,dataset,pipeline,paradigm,evaluation\n"
    rows = "".join(f"{person},0.{person},30,0,1,Set,mdm,P300,{{0}}\n" for person in (5, 7))
    within, across = (
        drafted(saved(header + rows.format(name)))["scores"] for name in ("WithinSession", "CrossSubject")
    )
    assert (within["design"], within["metric"], "people" in within) == ("within-session", "auroc", False)
    assert across["people"].startswith("TODO")


def test_columns_of_predicted_classes_are_arms(saved, run):
    tables = {"csp": predictions(1), "net": predictions(2)}
    wide = predictions()[["subject", "trial", "y_true"]].assign(
        **{name: own.y_pred for name, own in tables.items()}
    )
    assert means(run(saved(wide))[0]) == {name: over_people(own) for name, own in tables.items()}
