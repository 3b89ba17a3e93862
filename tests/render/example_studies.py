"""A study of several results and a curve, with made-up figures."""

import random

from render.example_site import arm, contrast, design, release
from render.large_sites import CORRECTED

METRIC = "balanced_accuracy"


def study(changes=(0.1, 0.06, 0.02), pooled=(0.06, 0.01, 0.11), name="study", **more):
    """The results `study-0`, … on the datasets `set-0`, …, in which `new` leads `old` by `changes`."""
    document = release(name, **more) | {"results": {}, "datasets": {}, "question": "Is new better?"}
    for at, change in enumerate(changes):
        arms = [
            arm("new", 0.6 + change, 0.55 + change, 0.65 + change, methods=["ridge"]),
            arm("old", 0.6, 0.49, 0.71),
            arm("time", 0.55, 0.51, 0.59, role="control"),
        ]
        difference = contrast("new", "old", change, change - 0.04, change + 0.04)
        own = {"dataset": f"set-{at}", "title": f"Task {at}", "question": document["question"]}
        alone = release(f"{name}-{at}", arms, [difference], result=own)
        document["results"] |= alone["results"]
        document["datasets"][f"set-{at}"] = alone["datasets"][f"set-{at}"] | {"name": f"Set {at}"}
    about = {"id": "new_minus_old", "label": "New minus old"}
    figures = pooled and {"mean_change": pooled[0], "interval_95": pooled[1:], "tau": 0.025, "p_value": 0.03}
    overview = (
        {"pooled_contrasts": {METRIC: [about | figures | {"results": [*document["results"]][:3]}]}}
        if pooled
        else {"not_pooled": [about | {"reason": "the datasets are too few"}]}
    )
    ranks = [
        {"arm": key, "mean_rank": rank, "interval_95": bounds}
        for key, rank, bounds in (("old", 2, [1.4, 2.6]), ("new", 1, [1, 1.5]), ("time", 3, [2.5, 3]))
    ]
    overview |= {"contrasts": [about["id"]], "ranks": ranks}
    return document | {"overview": overview, "methods": {"ridge": {"name": "Ridge"}}}


def wide_study():
    """20 methods on 12 datasets, of which one method lacks a dataset."""
    rng, document = random.Random(0), study([0.05] * 12, name="wide", origin="simulated")
    for at, result in enumerate(document["results"].values()):
        means = {f"m{number}": rng.uniform(0.5, 0.85) for number in range(17) if (number, at) != (3, 4)}
        result["arms"][2:2] = [
            arm(key, mean, mean - 0.07, mean + 0.07, label=f"Tangent space + classifier {key}")
            for key, mean in means.items()
        ]
        result |= {"design": design(shared=True), "uncertainty": CORRECTED}
    return document


def curve(values=(0, 2, 10), groups=(None,), name="curve"):
    """`shared` gains 2 points with each unit, and `alone` lacks the first value."""
    conditions = [
        {"id": f"{group or 'at'}-{at}", "label": f"Budget {value}", "value": value, "group": group}
        for group in groups
        for at, value in enumerate(values)
    ]
    arms = [
        arm(key, mean, mean - 0.05, mean + 0.05, condition=each["id"])
        for each in reversed(conditions)
        for key, mean in (("shared", 0.6 + 0.02 * min(each["value"], 10)), ("alone", 0.55))
        if key == "shared" or each["value"] != values[0]
    ]
    return release(name, arms, result={"conditions": conditions, "condition_unit": "trials a class"})
