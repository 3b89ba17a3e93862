"""Simulated features, put through the real folds, models, scorer and summary.

`python tests/simulated_cohorts.py` prints the coverage table of docs/statistics.md.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from bcipress.evaluation.core.contrasts import Comparison
from bcipress.evaluation.core.trial_set import TrialRows, TrialSet
from bcipress.evaluation.models.built_in import Ridge
from bcipress.evaluation.models.decoder import Decoder
from bcipress.evaluation.scoring.scorer import score
from bcipress.evaluation.scoring.settings import Scoring
from bcipress.evaluation.scoring.summary import Summary
from bcipress.evaluation.splits.cross_validation import CrossValidation
from bcipress.evaluation.splits.folds import make_folds
from bcipress.evaluation.splits.settings import Split, plan_conditions
from bcipress.evaluation.splits.shuffles import Shuffler
from bcipress.release.key import Key

BA, TRIALS, WIDTH = "balanced_accuracy", 20, 6
EFFECTS = {"none": 0, "weak": 0.5, "strong": 1.6}
A, B = Key("a"), Key("b")
A_MINUS_B = Comparison("a_minus_b", "A minus B", [A], [B])


def design_of(people, folds=None, kind="across", trials=TRIALS, calibration=()):
    """`kind` is "across" people, "within" them, or "groups" with one label a person."""
    person = np.repeat(np.arange(people), trials)
    labels = (person if kind == "groups" else np.arange(len(person))) % 2
    table = pl.DataFrame({"person": person, "trial": np.arange(len(person))}).cast(pl.String)
    cohort = TrialSet(table, labels, ("no", "yes"), **vars(replace(TrialRows.of(table), recording=person)))
    conditions = plan_conditions(
        Split(hold_out="block" if kind == "within" else "person", folds=folds, calibration=calibration), []
    )
    return CrossValidation(
        cohort, conditions, *make_folds(cohort, conditions), Shuffler.over(cohort, ["person"], 0), ""
    )


def decoder_of(name, model=None, **changes):
    usual = {
        "tuning": None,
        "conditions": [None],
        "calibration_only": False,
        "shuffles": 0,
        "permutations": 0,
    }
    model = model or Ridge(kind="ridge", balanced=True)
    return Decoder(id=name, where=name, model=model, channels=(), hz=0, **usual | changes)


def features_of(design, effect, rng):
    """Each person's classes differ in a direction of their own, to which `effect` adds a shared one."""
    trials = design.trials
    own = rng.normal(0, 0.5, (len(trials.people), WIDTH))[trials.person]
    own *= effect if design.foldings[None].people_folds == 0 else 1
    signs = 2 * trials.labels[:, None] - 1
    return signs * (own + effect / np.sqrt(WIDTH)) + rng.normal(size=own.shape)


def predictions_of(decoder, design, features):
    done = []
    for fold in design.folds:
        labels = design.label_sets(fold.train, 0)
        done.append((fold, [decoder.fit(decoder.given(features, design, fold, labels, 0))]))
    return decoder.gathered(None, done, np.concatenate)


def summary_of(design, effect, rng):
    """Arm a has the effect, and arm b has half of it in features of its own."""
    arms = [
        predictions_of(decoder_of(name), design, features_of(design, size, rng))
        for name, size in (("a", effect), ("b", effect / 2))
    ]
    folds = dict.fromkeys((A, B), design.foldings[None].people_folds)
    return Summary(score(design.trials, arms, Scoring(), folds), "people")


def coverage(kind, people, folds, effect, runs, intervals=("corrected",)):
    """Return, by interval, how often an arm's and a contrast's hold their expected value; and arm a's."""
    design, rng = (
        design_of(people, folds, kind, 4 if kind == "groups" else TRIALS),
        np.random.default_rng([people, folds or 0]),
    )
    found = {interval: [] for interval in intervals}
    for _ in range(runs):
        scores = summary_of(design, EFFECTS[effect], rng).scores
        for interval, rows in found.items():
            summary = Summary(replace(scores, scoring=Scoring(interval=interval, draws=1000)), "people")
            arm, contrast = summary.estimate(A, BA), summary.contrast(A_MINUS_B, BA)
            # An interval that is withheld misleads nobody.
            rows.append(
                [
                    (arm.mean, *(arm.interval_95 or (0, 1))),
                    (contrast.mean_change, *(contrast.interval_95 or (-1, 1))),
                ]
            )
    covered = {}
    for interval, rows in found.items():
        means, lows, highs = np.transpose(rows, (2, 0, 1))
        covered[interval] = ((lows <= means.mean(0)) & (means.mean(0) <= highs)).mean(0)
    return covered, means[:, 0].mean()


CELLS = [
    *(
        ("across", people, folds)
        for people, folds in product((5, 8, 20, 36), (2, 5, None))
        if people != folds
    ),
    *(("within", people, 5) for people in (5, 8, 20, 36)),
    *(("groups", people, folds) for people, folds in product((6, 10, 20, 36), (2, 5)) if people >= 2 * folds),
]

DESIGNS = {"across": "Across people", "within": "Within each person", "groups": "One label a person"}

if __name__ == "__main__":
    for kind, people, folds in CELLS:
        cells = [
            coverage(kind, people, folds, effect, 2000, ("corrected", "t", "percentile"))[0]
            for effect in EFFECTS
        ]
        own = ["{:.1f} / {:.1f}".format(*100 * each["corrected"]) for each in cells]
        lowest = [f"{100 * min(each[name].min() for each in cells):.0f}" for name in ("t", "percentile")]
        print(
            "|",
            " | ".join(map(str, [DESIGNS[kind], people, folds or people, *own, *lowest])),
            "|",
            flush=True,
        )
