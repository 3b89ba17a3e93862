"""Every fold and label set of a linear model, on either side: `SOLVER FEATURES.npz SCORES.npy`."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

SHUFFLES = 20


def correlated(labels, person, width, rng):
    """Features that are correlated, as neighbouring channels and bands are, and shift with the person."""
    sources = rng.normal(size=(len(labels), 60)) + rng.normal(0, 0.5, (person.max() + 1, 60))[person]
    sources += rng.normal(0, 0.2, (labels.max() + 1, 60))[labels]
    mixing = rng.normal(size=(60, width)) / np.sqrt(np.arange(1, 61))[:, None]
    return sources @ mixing + rng.normal(0, 0.7, (len(labels), width))


def simulated(rows, width, people, shares):
    rng = np.random.default_rng(0)
    person, labels = np.arange(rows) * people // rows, rng.choice(len(shares), rows, p=shares)
    features = correlated(labels, person, width, rng)
    shuffled = [labels[np.lexsort([rng.random(rows), person])] for _ in range(SHUFFLES)]
    return {"features": features, "labels": np.array([labels, *shuffled]), "person": person}


def fit_all(solver, features, labels, person):
    folds = [(person != held_out, person == held_out) for held_out in np.unique(person)]
    if solver == "exact":
        folds, labels = folds[:1], labels[:3]
    fit = _ours if solver in ("ridge", "logistic") else _plain
    return np.concatenate(
        fit(solver, [(features[train], labels[:, train], features[test]) for train, test in folds]), axis=1
    )


def _ours(solver, folds):
    from bcipress.evaluation.models.built_in import Logistic, Ridge
    from bcipress.evaluation.models.interface import FoldData
    from bcipress.evaluation.runtime.cache import Cache
    from bcipress.evaluation.runtime.executor import Executor, Threads

    model = Ridge(kind="ridge") if solver == "ridge" else Logistic(kind="logistic", balanced=True)
    problems = [FoldData(train, labels, test, int(labels.max()) + 1) for train, labels, test in folds]
    tasks = enumerate(partial(model.fit_predict, problem) for problem in problems)
    with TemporaryDirectory() as folder, closing(Executor(Cache(Path(folder)))) as executor:
        fits = dict(executor.run(tasks, len(problems), "Fitting", threads=Threads.ANY))
    return [
        fits[number].scores if solver == "ridge" else fits[number].probabilities
        for number in range(len(problems))
    ]


def _plain(solver, folds):
    from sklearn.linear_model import LogisticRegression, RidgeClassifier
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    if solver in ("lbfgs", "exact"):
        # NumPy's and SciPy's BLAS threads get in each other's way in lbfgs, which is faster with one.
        threadpool_limits(1)
    options = (
        {"tol": 1e-9, "max_iter": 100_000} if solver == "exact" else {"solver": solver, "max_iter": 2000}
    )
    scores = []
    for train, label_sets, test in folds:
        scaler = StandardScaler().fit(train)
        train, test = scaler.transform(train), scaler.transform(test)
        if solver == "RidgeClassifier":
            scores.append(
                [RidgeClassifier().fit(train, labels).decision_function(test) for labels in label_sets]
            )
        else:
            model = LogisticRegression(class_weight="balanced", **options)
            scores.append([model.fit(train, labels).predict_proba(test) for labels in label_sets])
    return scores


if __name__ == "__main__":
    np.save(sys.argv[3], fit_all(sys.argv[1], **np.load(sys.argv[2])))
