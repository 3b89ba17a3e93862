import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax
from sklearn import metrics

from result_tables import auroc, over_people, predictions, said

TABLE = predictions(trials=40)
SHIFT = np.random.default_rng(1).normal(0, 2, len(TABLE))


def test_two_logits_rank_a_trial_by_their_difference(from_predictions):
    table = TABLE.drop(columns="score").assign(logit_left=SHIFT, logit_right=SHIFT + TABLE.score)
    assert from_predictions(table, "auroc").arms[0].auroc.mean == over_people(TABLE, auroc)


def three_classes():
    table = TABLE.drop(columns="score").assign(y_true=TABLE.trial % 3)
    logits = np.random.default_rng(0).normal(np.eye(3)[table.y_true]) + SHIFT[:, None]
    return table.assign(y_pred=logits.argmax(1), **{f"logit_{at}": logits[:, at] for at in range(3)})


def test_more_logits_are_normalised_before_they_are_ranked(from_predictions):
    def one_against_the_rest(own):
        return metrics.roc_auc_score(own.y_true, softmax(own.filter(like="logit"), axis=1), multi_class="ovr")

    table = three_classes()
    assert from_predictions(table, "auroc").arms[0].auroc.mean == over_people(table, one_against_the_rest)


def test_columns_under_the_wrong_classes_or_distances_are_refused(from_predictions, refusal):
    table = three_classes()
    swapped = table.rename(columns={"logit_0": "logit_1", "logit_1": "logit_0"})
    for wrong in (swapped, table.assign(**-table.filter(like="logit"))):
        assert "the predicted class has the highest score in" in refusal(from_predictions, wrong, "auroc")


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (expit(abs(TABLE.score)), 'set `score_means = "confidence"`'),
        (expit(np.where(TABLE.score > 0, 5 + TABLE.score, -TABLE.score)), "looks like the confidence"),
        (100 * expit(abs(TABLE.score)), "no threshold separates them"),
        (abs(TABLE.score), "no threshold separates them"),
        (TABLE.score + SHIFT, "no threshold separates them"),
        (expit(np.where(TABLE.y_true == "right", TABLE.score, -TABLE.score)), "no threshold separates them"),
    ],
    ids=[
        "confidence",
        "lopsided confidence",
        "in percent",
        "margin",
        "one of two logits",
        "of the true class",
    ],
)
@pytest.mark.parametrize("classes", [["left", "right"], ["right", "left"]])
def test_a_score_that_cannot_give_the_predictions_is_never_ranked(
    from_predictions, refusal, score, message, classes
):
    table = TABLE.assign(score=score)
    assert message in refusal(from_predictions, table, "auroc", classes=classes)
    assert from_predictions(table).arms[0].balanced_accuracy.mean == over_people(TABLE)


def test_a_declared_confidence_gives_the_probability_s_figures(from_predictions, refusal):
    result = from_predictions(
        TABLE.assign(score=expit(abs(TABLE.score))), ["auroc", "brier"], score_means="confidence"
    )
    assert result.arms[0].auroc.mean == over_people(TABLE, auroc)
    assert result.arms[0].brier.mean == over_people(TABLE, brier)
    assert "from 0.5 to 1" in refusal(from_predictions, TABLE, "auroc", score_means="confidence")


def test_each_model_may_have_its_own_threshold_and_the_study_may_vouch_for_its_scores(from_predictions):
    own = TABLE.assign(score=TABLE.score + TABLE.subject.factorize()[0])
    assert from_predictions(own, "auroc").arms[0].auroc.mean == over_people(TABLE, auroc)
    voted = TABLE.assign(y_pred=predictions(5, trials=40).y_pred)
    assert from_predictions(voted, "auroc", score_means="class").arms[0].auroc.mean == over_people(
        TABLE, auroc
    )


def brier(own):
    return metrics.brier_score_loss(own.y_true == "right", expit(own.score))


def test_brier_reads_probabilities_beside_decision_scores_and_they_read_back(
    from_predictions, evaluate, refusal
):
    assert "brier needs" in refusal(from_predictions, TABLE, "brier")
    first = from_predictions(TABLE.assign(probability=expit(TABLE.score)), ["brier", "auroc"])
    assert (first.arms[0].brier.mean, first.arms[0].auroc.mean) == (
        over_people(TABLE, brier),
        over_people(TABLE, auroc),
    )
    source = {"files": "predictions.csv", "design": "within-person"}
    again = evaluate(
        evaluate.root / ".bcipress/runs/study", predictions=source, scoring={"metrics": ["brier", "auroc"]}
    )
    assert again.arms == first.arms


def test_folds_belong_to_a_seed(from_predictions, evaluate):
    rng, parts = np.random.default_rng(0), []
    for seed in range(3):
        fold = np.repeat(rng.permuted(np.tile(np.arange(20) % 4, (6, 1)), axis=1), 2)
        # Each fold's model has its own offset, which pooling would mistake for errors.
        parts.append(
            predictions(seed, trials=40).assign(seed=seed, fold=fold, score=lambda t: t.score + 3 * t.fold)
        )
    table = pd.concat(parts)
    expected = np.mean([auroc(own) for _, own in table.groupby(["subject", "seed", "fold"])])
    first = from_predictions(table, "auroc")
    assert first.arms[0].auroc.mean == pytest.approx(expected, abs=1e-6)
    source = {"files": "predictions.csv", "design": "within-person"}
    again = evaluate(evaluate.root / ".bcipress/runs/study", predictions=source, scoring={"metrics": "auroc"})
    assert again.arms == first.arms


@pytest.mark.parametrize(
    ("source", "folds", "factor"),
    [
        ({"design": "cross-person"}, None, 1 + 6 / 5),
        ({"design": "cross-person"}, 3, 1 + 3 / 2),
        ({"design": "cross-person", "folds": 2}, None, 3),
        ({"design": "cross-dataset"}, 3, 1),
        ({"design": "within-person"}, None, 1),
    ],
)
def test_the_corrected_interval_counts_the_folds_of_people(
    from_predictions, from_scores, source, folds, factor
):
    table = TABLE.assign(fold=TABLE.subject.factorize()[0] % folds) if folds else TABLE
    right = table.assign(accuracy=table.y_true == table.y_pred)
    scores = right.groupby(["subject", *["fold"] * bool(folds)]).accuracy.mean()
    expected = stats.t.interval(0.95, 5, scores.mean(), scores.sem() * factor**0.5)
    for result in (
        from_predictions(table, "accuracy", **source),
        from_scores(scores.reset_index(), **source),
    ):
        assert result.arms[0].accuracy.interval_95 == pytest.approx(expected, abs=1e-6)


def test_one_label_a_person_is_ranked_over_everyone_where_each_is_a_fold(from_predictions):
    table = predictions(people=1, trials=20).assign(subject=range(20)).drop(columns="trial")
    for layout in (table, table.assign(fold=range(20))):
        result = from_predictions(layout, ["balanced_accuracy", "auroc"], design="cross-person")
        assert result.arms[0].auroc.mean == pytest.approx(auroc(table), abs=1e-6)
        assert "within folds" not in result.arms[0].auroc.no_interval_reason + said(result)
