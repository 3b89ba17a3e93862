"""A predictions file, scored with pandas and a per-person scikit-learn loop."""

import json
import sys
from pathlib import Path

import pandas as pd
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score

rows = pd.read_csv(Path(sys.argv[1]) / "predictions.csv")
scores = pd.DataFrame(
    {
        "arm": arm,
        "person": person,
        "balanced_accuracy": balanced_accuracy_score(own["truth"], own["predicted"]),
        "macro_f1": f1_score(own["truth"], own["predicted"], average="macro"),
    }
    for (arm, person), own in rows.groupby(["arm", "person"])
)

figures = {}
for metric in ("balanced_accuracy", "macro_f1"):
    table = scores.pivot(index="person", columns="arm", values=metric)
    table["model1_minus_model0"] = table["model1"] - table["model0"]
    for arm, values in table.items():
        # Nadeau and Bengio's correction, for one person left out at a time.
        error = values.sem() * (1 + len(values) / (len(values) - 1)) ** 0.5
        figures[f"{arm}:{metric}"] = [
            values.mean(),
            *stats.t.interval(0.95, len(values) - 1, values.mean(), error),
        ]
print(json.dumps(figures))
