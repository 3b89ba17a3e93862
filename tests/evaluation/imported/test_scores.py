import numpy as np
import pandas as pd
import pytest

import bcipress
from public_data import STUDIES

SOURCE = {"files": "s.csv", "design": "cross-session", "metric": "auroc"}
CREDIT = {"license": "CC0-1.0", "attribution": "Example Lab"}


def simulated(datasets=("Set-1",), pipelines=("CSP+LDA", "mdm")):
    """In MOABB's layout. The first subject has a third session."""
    rows = [
        (dataset, pipeline, subject, session)
        for dataset in datasets
        for pipeline in pipelines
        for subject in range(1, 7)
        for session in range(2 + (subject == 1))
    ]
    table = pd.DataFrame(rows, columns=["dataset", "pipeline", "subject", "session"])
    return table.assign(
        score=np.random.default_rng(0).uniform(0.5, 1, len(table)), samples=100.0, n_sessions=2
    )


def mean_of(table, pipeline):
    return pytest.approx(table[table.pipeline == pipeline].groupby("subject").score.mean().mean(), abs=1e-6)


@pytest.fixture
def summarise(tmp_path, evaluate):
    def run(table, source=None, **tables):
        table.to_csv(tmp_path / "s.csv")
        return evaluate(scores=SOURCE | (source or {}), **tables)

    return run


def test_moabbs_reference_results_give_the_known_mean(shared, tmp_path):
    release = bcipress.evaluate(STUDIES / "moabb-scores.toml", shared / "data/results", root=tmp_path).release
    result = release.results["bnci2015-mdm"]
    assert [result.arms[0].auroc.mean, *result.arms[0].auroc.interval_95] == pytest.approx(
        [0.8239, 0.7414, 0.9065], abs=5e-5
    )
    assert (release.origin, result.cohort.people, result.chance) == ("scores", 12, {"auroc": 0.5})


def test_each_dataset_is_a_result_with_its_own_credit_and_metric(summarise):
    table = pd.concat([simulated(["Set-1", "Set 2"]), simulated(["Set_3"], ["mdm"])])
    results = summarise(
        table,
        datasets=[{"id": "two", "name": "Set 2", "metric": "balanced_accuracy", "classes": 4, **CREDIT}],
        contrasts=[{"arm": "CSP+LDA", "minus": "mdm"}],
    )
    assert list(results) == ["study-two", "study-Set-1", "study-Set_3"]
    two, one, three = results.values()
    assert two.chance == {"balanced_accuracy": 0.25}
    assert two.arms[0].balanced_accuracy.mean == mean_of(table[table.dataset == "Set 2"], "CSP+LDA")
    assert one.arms[1].auroc.mean == mean_of(table[table.dataset == "Set-1"], "mdm")
    assert [len(each.paired_contrasts["auroc"]) for each in (one, three)] == [1, 0]


def test_datasets_and_their_credits_must_match(summarise, refusal):
    entry = {"id": "set1", "name": "The first", **CREDIT}
    assert "'B' is in" in refusal(summarise, simulated(["Set-1", "B"]), dataset=None, datasets=[entry])
    assert "the file has no dataset 'set1'" in refusal(summarise, simulated(["B"]), datasets=[entry])


def test_chance_needs_the_number_of_classes(summarise):
    source = {"metric": "balanced_accuracy"}
    assert summarise(simulated(), source).chance == {}
    assert summarise(simulated().assign(n_classes=4.0), source).chance == {"balanced_accuracy": 0.25}


def test_percentages_wide_tables_folds_and_seeds_give_the_same_mean(summarise):
    table = simulated()
    wide = table.pivot(index=["subject", "session"], columns="pipeline", values="score").reset_index()
    first = table.session == 0
    folds = [
        table.assign(fold=0, score=table.score - 0.1 * first),
        table[first].assign(fold=1, score=table.score + 0.1),
    ]
    results = [
        summarise(table.assign(score=table.score * 100), {"percent": True}),
        summarise(table.assign(score=[f"{100 * value:.8f}%" for value in table.score])),
        summarise(wide, {"arm_columns": ["CSP+LDA", "mdm"]}),
        summarise(pd.concat(folds).assign(score=lambda t: t.score - 0.2), {"design": "within-session"}),
        summarise(pd.concat([table.assign(seed=1), table.assign(seed=2, score=table.score - 0.4)])),
        summarise(
            table.rename(columns={"score": "ROC AUC"}).assign(accuracy=0.5), {"metric": ["auroc", "accuracy"]}
        ),
    ]
    for result, lowered in zip(results, [0, 0, 0, 0.2, 0.2, 0], strict=True):
        assert result.arms[1].auroc.mean + lowered == mean_of(table, "mdm")


@pytest.mark.parametrize(
    ("change", "source", "message"),
    [
        (lambda t: t.assign(score=t.score * 100), {}, "If these are percentages, set `percent = true`"),
        (lambda t: t, {"percent": True}, "these are not percentages"),
        (
            lambda t: t.assign(score=t.score * np.where(t.pipeline == "mdm", 1, 100)),
            {"percent": True},
            "proportions among",
        ),
        (lambda t: t.assign(score=-t.score), {}, "which AUROC cannot be"),
        (lambda t: pd.concat([t, t[:1].assign(samples=50)]), {}, "s.csv:2. They differ in samples."),
        (lambda t: t.assign(score=t.score.where(t.index != 3)), {}, "s.csv:5: score is empty"),
        (lambda t: t[1:], {}, "person '1', session '0' is under 'mdm' but not under 'csp-lda'"),
        (lambda t: pd.concat([t, t[:1].assign(subject="Mean")]), {}, "looks like a summary"),
        (lambda t: t, {"metric": []}, "the key 'metric' is missing"),
        (lambda t: t, {"people": 9}, "declares 9 people, and the file has 6"),
        (
            lambda t: t,
            {"design": "cross-person"},
            "set `people = …` to the number of people that you gave MOABB",
        ),
        (lambda t: t, {"design": "cross-person", "people": 12}, "With `n_splits`"),
    ],
)
def test_what_would_need_a_guess_is_named(summarise, refusal, change, source, message):
    assert message in refusal(
        summarise, change(simulated()), source, contrasts=[{"arm": "mdm", "minus": "csp-lda"}]
    )
