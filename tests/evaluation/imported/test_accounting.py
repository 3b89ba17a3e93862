"""Every column, field and label of a file is accounted for."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest

from result_tables import auroc, means, over_people, predictions, said


def with_training_rows(column, training, held_out):
    test = predictions()
    train = test.assign(trial=test.trial + 100, y_pred=test.y_true)
    return pd.concat([train.assign(**{column: training}), test.assign(**{column: held_out})])


@pytest.mark.parametrize(
    ("column", "training", "held_out"),
    [
        ("split", "train", "test"),
        ("Menge", "Lernen", "Prüfen"),
        ("集合", "甲", "乙"),
        ("x", 0, 1),
        ("held", None, "x"),
    ],
)
def test_a_column_that_divides_the_rows_stops_the_run_until_rows_are_chosen(
    from_predictions, refusal, column, training, held_out
):
    table = with_training_rows(column, training, held_out)
    for layout in (table, table.drop(columns="trial")):
        message = refusal(from_predictions, layout)
        assert "p.csv" in message
        assert list(tomllib.loads(re.search("`(keep = .*?)`", message)[1])["keep"]) == [column.lower()]
        result = from_predictions(layout, keep={column: held_out})
        assert result.arms[0].balanced_accuracy.mean == over_people(predictions())
    assert f"Only rows whose {column} is {held_out} were used." in said(result)
    pooled = from_predictions(table, ignore=column)
    assert pooled.arms[0].balanced_accuracy.mean == over_people(table)
    assert f"Rows that differ in {column} were taken together." in said(pooled)


@pytest.mark.parametrize(
    "marks",
    [
        {"phase": ("Training", "Evaluation")},
        {"is_train": (1, 0)},
        {"subset": ("A", "B")},
        {"fold": ("train", "test")},
        {"role": ("fit", "eval")},
        {"set": ("tr", "te")},
        {"group": ("train_fold", "test_fold")},
        {"in_train_set": (1, 0)},
        {"held_out": (False, True)},
    ],
)
def test_whole_people_marked_as_training_data_are_not_scored(from_predictions, refusal, marks):
    [(column, values)] = marks.items()
    table = predictions()
    table[column] = np.where(table.subject < "P04", *values)
    assert "rows that a model was trained on would be scored" in refusal(from_predictions, table)


@pytest.mark.parametrize("part", ["session", "run"])
def test_a_session_called_train_is_scored_only_if_the_study_says_so(from_predictions, refusal, part):
    table = with_training_rows(part, "train", "test")
    assert f'`columns = {{ {part} = "{part}" }}`' in refusal(from_predictions, table)
    assert from_predictions(table, keep={part: "test"}).arms[0].balanced_accuracy.mean == over_people(
        predictions()
    )
    assert from_predictions(table, columns={part: part}).arms[0].balanced_accuracy.mean == over_people(table)


def test_a_rival_is_found_however_its_header_is_joined(from_predictions, from_scores, refusal):
    table = predictions().assign(test_pred=predictions(1).y_pred)
    assert 'predicted = "test_pred"' in refusal(from_predictions, table)
    for header in ("testacc", "TestACC", "accuracy2"):
        assert header in refusal(from_scores, f"subject,accuracy,{header}\n1,0.9,0.5\n2,0.8,0.6\n")


def test_a_cohort_with_and_without_its_prefix_is_not_counted_twice(from_scores, refusal):
    text = "subject,session,score\nS01,1,0.6\nS02,1,0.7\n1,2,0.65\n2,2,0.75\n"
    assert "'1' and 'S01' look like one person" in refusal(from_scores, text)


def test_harmless_extras_and_odd_names_change_nothing(from_predictions):
    table, rng = predictions(), np.random.default_rng(0)
    expected = over_people(table)
    table["subject"] = table.subject.replace({"P01": "Max", "P02": "NA", "P03": "李 明", "P04": "ALL-04"})
    table = table.assign(
        age=table.subject.factorize()[0] + 20,
        sex=np.where(table.subject < "N", "f", "m"),
        latency=rng.uniform(200, 900, len(table)),
        correct=table.y_true == table.y_pred,
        code=table.trial % 2,
        file=table.subject + ".edf",
        _private=1,
        note=np.where(np.arange(len(table)) == 7, "sneezed", None),
        country=np.where(table.subject < "N", "TR", "DE"),
        musical_training=np.where(table.subject < "N", "yes", "no"),
        smoothed=predictions(1).y_pred,
        **{"*": 1, "^a.*$": 2},
    )
    for layout in (
        table.assign(rating=rng.integers(1, 8, len(table))),
        table.rename(columns={"trial": "no"}),
    ):
        assert from_predictions(layout).arms[0].balanced_accuracy.mean == expected


def test_a_sweep_over_a_setting_is_not_pooled(from_predictions, refusal):
    sweep = pd.concat(predictions(seed).assign(alpha=seed / 10) for seed in range(22)).drop(columns="trial")
    assert "rows that differ in alpha would be pooled" in refusal(from_predictions, sweep)


def test_a_pattern_s_field_is_a_column_like_any_other(tmp_path, evaluate, refusal):
    tables = {"csp": predictions(1), "net": predictions(2)}
    for name, table in tables.items():
        (tmp_path / name).mkdir()
        for person, own in table.groupby("subject"):
            own[["y_true", "y_pred"]].to_csv(tmp_path / name / f"{person}.csv", index=False)
    source = {"files": "{Net}/{person}.csv", "design": "cross-person"}
    assert '`columns = { arm = "Net" }`' in refusal(evaluate, predictions=source)
    assert "true labels in the same order" in refusal(
        evaluate, predictions=source | {"files": "*/{person}.csv"}
    )
    both = evaluate(predictions=source | {"columns": {"arm": "net"}})
    assert means(both) == {name: over_people(table) for name, table in tables.items()}
    assert means(evaluate(predictions=source | {"drop": {"net": "csp"}})) == {"decoder": means(both)["net"]}


def test_keep_and_drop_are_stated_and_counted_without_naming_anyone(from_predictions, evaluate):
    table = predictions(people=8).assign(
        name=lambda t: "Name of " + t.subject, site=lambda t: t.subject < "P08"
    )
    result = from_predictions(
        table, keep={"trial": {"to": 19}, "site": "True"}, drop={"Subject": "P02", "name": "Name of P03"}
    )
    kept = table.query("trial <= 19 and subject not in ['P02', 'P03', 'P08']")
    assert result.arms[0].balanced_accuracy.mean == over_people(kept)
    assert result.cohort.exclusions == {"people not selected": 3}
    assert "whose trial is at most 19 and whose site is True" in said(result)
    assert "Rows chosen by Subject were left out. Rows chosen by name were left out." in said(result)
    assert "P0" not in (evaluate.root / "data/releases/study.json").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"drop": {"subject": "P2"}}, "subject is never 'P2' in"),
        ({"keep": {"trail": 1}}, "has no column 'trail'. Did you mean 'trial'?"),
        ({"keep": {"trial": 1}, "drop": {"trial": 1}}, "no row of"),
        ({"sheet": "2a"}, "not a workbook"),
    ],
)
def test_a_choice_that_matches_nothing_is_refused(from_predictions, refusal, source, message):
    assert message in refusal(from_predictions, predictions(), **source)


def test_rival_columns_of_predictions_must_be_chosen_between(from_predictions, refusal):
    table = predictions()
    other = predictions(1).y_pred
    assert "y_pred, prediction differ" in refusal(from_predictions, table.assign(prediction=other))
    vague = table.rename(columns={"y_true": "target"}).assign(label=other)
    assert "label, target differ, and each could be the truth" in refusal(from_predictions, vague)
    chosen = from_predictions(vague, columns={"truth": "target"}, ignore="label")
    assert chosen.arms[0].balanced_accuracy.mean == over_people(table)
    pairs = table.assign(participant=table.subject + (table.trial // 12).astype(str))
    assert "each could be the person" in refusal(from_predictions, pairs)


def test_scores_named_by_another_spelling_of_the_classes_lead_to_its_columns(from_predictions, refusal):
    clean = predictions()
    table = clean.rename(
        columns={"y_true": "true_class", "y_pred": "predicted_class", "score": "score_right"}
    )
    table = table.assign(
        score_left=-clean.score, true_label=clean.trial % 2, predicted_label=(clean.score > 0) * 1
    )
    assert from_predictions(table).arms[0].balanced_accuracy.mean == over_people(clean)
    columns = {"truth": "true_class", "predicted": "predicted_class"}
    assert '{ truth = "true_class", predicted = "predicted_class" }' in refusal(
        from_predictions, table, "auroc"
    )
    assert from_predictions(table, "auroc", columns=columns).arms[0].auroc.mean == over_people(clean, auroc)


@pytest.mark.parametrize(
    ("headers", "meant"),
    [
        (["accuracy", "val_accuracy", "test_accuracy"], None),
        (["Accuracy", "valAcc (%)"], None),
        (["score", "test_score"], None),
        (["acc", "acc_prüfung"], None),
        (["train_accuracy", "val_accuracy", "test_accuracy"], "test_accuracy"),
        (["accuracy", "accuracy_std", "train_acc", "balanced_accuracy", "moca_score"], "accuracy"),
    ],
)
def test_rival_columns_of_scores_must_be_chosen_between(from_scores, refusal, headers, meant):
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(6, len(headers))), columns=headers)
    table["subject"] = range(6)
    if not meant:
        assert "Say which is meant, such as `columns = { score = " in refusal(from_scores, table)
    result = from_scores(table, columns={} if meant else {"score": headers[-1]})
    assert result.arms[0].accuracy.mean == pytest.approx(table[meant or headers[-1]].mean(), abs=1e-6)


def test_repeated_scores_are_averaged_only_where_the_study_says_so(from_scores, refusal):
    table = pd.DataFrame({"subject": [1, 1, 1, 2, 2, 3], "block": [1, 2, 3, 1, 2, 1]})
    table["accuracy"] = [0.5, 0.6, 0.85, 0.9, 0.7, 0.4]
    assert '`ignore = ["block"]`' in refusal(from_scores, table)
    assert means(from_scores(table, ignore="block")) == {
        "decoder": pytest.approx((0.65 + 0.8 + 0.4) / 3, abs=1e-6)
    }


@pytest.mark.parametrize("other", ["p01", "P1", "P 01", "P-01", "sub-P01", "Ｐ01"])
def test_one_person_under_two_spellings_stops_the_run(from_predictions, from_scores, refusal, other):
    table = predictions().replace({"subject": {"P04": other}})
    message = refusal(from_predictions, table)
    assert f"p.csv:74: 'P01' and {other!r} look like one person" in message
    assert "look like one person" in refusal(from_scores, f"subject,acc\nP01,0.5\nP02,0.9\n{other},0.6\n")


def test_ids_that_only_resemble_each_other_are_two_people(from_scores):
    ids = ["1-12", "11-2", "10", "1", "100", "S1", "C1", "1.5", "15"]
    table = pd.DataFrame({"subject": ids, "acc": np.random.default_rng(0).uniform(size=9)})
    assert from_scores(table).cohort.people == 9
    sets = "dataset,subject,acc\nA,01,0.5\nA,02,0.7\nB,1,0.6\nB,2,0.9\n"
    assert [each.cohort.people for each in from_scores(sets).values()] == [2, 2]


@pytest.mark.parametrize(
    ("label", "rows"), [("Left", [0, 24]), ("links", [0, 24]), ("LEFT", range(0, 144, 24))]
)
def test_a_stray_label_stops_the_run_and_shows_its_rows(from_predictions, refusal, label, rows):
    table = predictions()
    table.loc[rows, "y_true"] = label
    message = refusal(from_predictions, table)
    assert "p.csv:2, " in message
    assert "p.csv:26" in message
    assert f"y_true is {label!r}" in message
    result = from_predictions(table, drop={"truth": label})
    assert result.arms[0].balanced_accuracy.mean == over_people(table.drop(index=rows))


def test_a_mistyped_group_is_no_third_class(from_predictions, refusal):
    groups = ["control"] * 5 + ["patient"] * 5
    table = pd.DataFrame({"subject": range(10), "y_true": ["contrl", *groups[1:]], "y_pred": groups})
    assert "'contrl', which looks like 'control'" in refusal(from_predictions, table)
