"""A known table, dressed in what real files hold, gives its clean figure or a refusal, and no other."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bcipress import InputError
from result_tables import auroc, means, means_of, over_people, paper, predictions

SEEDS = [*range(20), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(20, 80))]


def word(rng):
    """Made up, so that no list of names can know it."""
    return "".join(rng.choice(list(rng.choice(["bdfgkoruz", "бгджзклмн", "甲乙丙丁戊己庚"])), 5))


def age(table, rng):
    return table.assign(**{word(rng): table.subject.factorize()[0] * 3 + 21})


def latency(table, rng):
    return table.assign(**{word(rng): rng.uniform(200, 900, len(table)).round(rng.integers(3))})


def odd_name(table, rng):
    return table.replace({"subject": {"P05": rng.choice(["Max", "NA", "SD", word(rng)])}})


def reordered(table, rng):
    return table.sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng)


def rightness(table, rng):
    return table.assign(**{word(rng): table.y_true == table.y_pred})


def without_trials(table, rng):
    return table.drop(columns="trial", errors="ignore")


def two_logits(table, rng):
    if "score" not in table:
        return table
    shift = rng.normal(0, 2, len(table))
    return table.drop(columns="score").assign(logit_left=shift, logit_right=shift + table.score)


def other_rows(table, rng):
    """Training rows, or another decoder's."""
    other = predictions(rng.integers(1000, 2000), trials=int(rng.choice([2, 8, 24, 60]))).assign(
        trial=lambda t: t.trial + 100
    )
    column, marks = word(rng), [(word(rng), word(rng)), (0, 1), (0.1, 10), ("x", None)][rng.integers(4)]
    return pd.concat(
        [table.assign(**{column: marks[0]}), other.assign(**{column: marks[1]})], ignore_index=True
    )


def confidence(table, rng):
    return table.assign(score=expit(abs(table.score)) * rng.choice([1, 100]))


def one_logit(table, rng):
    return table.assign(score=table.score + rng.normal(0, 1, len(table)))


def respelt(table, rng):
    rows = (table.subject == "P03") & (table.trial > 11)
    return table.assign(subject=table.subject.mask(rows, rng.choice(["p03", "P3", "P_03"])))


def mistyped(table, rng):
    return table.assign(
        y_true=table.y_true.mask(table.index.isin(rng.choice(len(table), 2)), rng.choice(["Left", word(rng)]))
    )


def some_of(changes, rng, share):
    return [change for change in changes if rng.random() < share]


def outcome(run, table, changes, rng):
    for change in changes:
        table = change(table, rng)
    try:
        return run(table)
    except InputError as error:
        message = str(error)
    assert ".csv" in message
    return None


@pytest.mark.parametrize("seed", SEEDS)
def test_dressed_predictions(from_predictions, seed):
    rng, clean = np.random.default_rng(seed), predictions(seed)
    harmful = some_of([confidence, one_logit, respelt, mistyped, other_rows], rng, 0.15)
    harmless = some_of([age, latency, rightness, odd_name, two_logits, without_trials, reordered], rng, 0.5)
    result = outcome(
        lambda table: from_predictions(table, ["balanced_accuracy", "auroc"]), clean, harmful + harmless, rng
    )
    if result or not harmful:
        assert result.cohort.people == 6
        assert result.arms[0].balanced_accuracy.mean == over_people(clean)
        assert result.arms[0].auroc.mean == over_people(clean, auroc)


def summarised(table, rng):
    arms, decimals = table.columns[1:], rng.integers(1, 3)
    statistics = rng.choice(["mean", "std", "sem", "median", "max", "min"], rng.integers(1, 4), replace=False)
    rows = table[arms].agg(list(statistics)).round(decimals).assign(subject=[word(rng) for _ in statistics])
    return pd.concat([table, rows], ignore_index=True)


def renamed(table, rng):
    return table.assign(subject=table.subject.mask(table.subject == "A03", word(rng)))


def with_spreads(table, rng):
    arms = table.columns.intersection(["FBCSP", "EEGNet", "Ours"])
    return table.assign(**table[arms].map(lambda score: f"{score} ± {rng.uniform(1, 9):.1f}"))


@pytest.mark.parametrize("seed", SEEDS)
def test_dressed_scores(from_scores, seed):
    rng = np.random.default_rng(seed)
    clean = paper(seed, rng.integers(5, 30), ["FBCSP", "EEGNet", "Ours"][: rng.integers(1, 4)])
    harmful = some_of([summarised], rng, 0.6)
    harmless = some_of([renamed, age, latency, with_spreads], rng, 0.5)
    table = clean.reset_index().rename(columns={"Subject": "subject"})
    result = outcome(
        lambda each: from_scores(each, arm_columns=list(clean), percent=True), table, harmful + harmless, rng
    )
    if result or not harmful:
        assert (result.cohort.people, means(result)) == (len(clean), means_of(clean))
