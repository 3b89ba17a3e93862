"""A study of 14 arms, 3 conditions and 5 metrics, and a site of 60 results. All figures are made up."""

import random
from itertools import product

from render.example_site import contrast, design, estimate, release

FEATURES = (
    "Log band power in theta, alpha and beta (Welch)",
    "Relative log spectrum from 1 to 40 Hz",
    "Alpha over beta band ratio, all eight channels",
    "Mean amplitude in eight time bins",
)
MODELS = ("ridge classifier", "L2 logistic regression", "shrinkage LDA (Ledoit–Wolf)")
CONDITIONS = {
    "cross": "Across people, no calibration",
    "within": "Within a person, five contiguous blocks",
    "few": "Across people, two folds only",
}
METRICS = ["balanced_accuracy", "auroc", "macro_f1", "cohen_kappa", "average_precision"]
CORRECTED = {"method": "corrected", "description": "Student’s interval, corrected for shared training."}


def big_study():
    rng = random.Random(0)

    def figures(decoder):
        mean = rng.uniform(0.55, 0.8) if decoder else 0.5
        shuffles = {
            "replicates": 10,
            "shuffled_mean": 0.5,
            "lowest_replicate": 0.46,
            "highest_replicate": 0.54,
        }
        tests = {"shuffles": shuffles, "permutation": {"count": 999, "p_value": 0.001}} if decoder else {}
        return estimate(mean, mean - 0.06, mean + 0.06, sd=0.08, **tests)

    labels = {f"d{at}": " + ".join(parts) for at, parts in enumerate(product(FEATURES, MODELS))}
    labels |= {"timing": "Time in the recording + logistic regression", "majority": "Training majority"}
    arms = [
        {
            "id": name,
            "label": label,
            "role": "decoder" if name[0] == "d" else "control",
            "condition": condition,
            "description": f"{label}, fitted to standardised features with balanced class weights.",
            "confusion": {"classes": ["left", "right"], "rows": [[0.7, 0.3], [0.25, 0.75]]},
            **{metric: figures(name[0] == "d") for metric in METRICS},
        }
        for (name, label), condition in product(labels.items(), CONDITIONS)
    ]
    contrasts = [
        contrast(
            f"{first}@{at}",
            f"{second}@{at}",
            change,
            change - 0.05,
            change + 0.05,
            helped=9,
            harmed=2,
            tied=1,
        )
        | {"label": f"{labels[first]} minus {labels[second]}, {label}", "p_value": 0.02, "p_adjusted": 0.04}
        for first, second, change in (("d1", "d4", 0.11), ("d1", "timing", 0.2), ("d2", "d0", 0.01))
        for at, label in CONDITIONS.items()
    ]
    result = {
        "conditions": [{"id": name, "label": label} for name, label in CONDITIONS.items()],
        "metrics": METRICS,
        "paired_contrasts": dict.fromkeys(METRICS, contrasts),
        "design": design(shared=True),
        "uncertainty": CORRECTED,
    }
    return release("big", arms, result=result, origin="simulated")


def sixty_results():
    """The results `r00` to `r59`, on six datasets. The newest three correct the oldest three."""
    for number in range(60):
        dataset, method = f"set-{number % 57 % 6}", ("ridge", "labram")[number % 2]
        document = release(
            f"r{number:02}",
            result={"dataset": dataset, "limitations": ["Windows of 2 s from P3 and Pz are made up."]},
            origin="simulated",
            generated_at=f"2026-{1 + number // 20:02}-{1 + number % 20:02}",
            methods={method: {"name": {"ridge": "Ridge", "labram": "LaBraM"}[method]}},
            supersedes=[f"r{number - 57:02}"] * (number >= 57),
            keywords=["zebra-crossing"] * (number == 7),
            provenance={"inputs_sha256": "abcdef12" * 8},
        )
        document["datasets"][dataset]["short_name"] = dataset.capitalize()
        document["results"][f"r{number:02}"]["arms"][0]["methods"] = [method]
        yield document
