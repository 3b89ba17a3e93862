"""A study whose model is the user's own code, and which says what that code answered."""

from textwrap import dedent, indent

from small_studies import BANDS, private_rows, simulation, write_study

MODEL = """
import numpy as np
from sklearn.base import BaseEstimator
{top}

class Own(BaseEstimator):
    def __init__(self, file=None):
        self.file = file

    def fit(self, X, y):
        return self

    def predict(self, X):
{predict}
        return np.broadcast_to(answer, len(X))
"""


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def model(predict, top=""):
    """`predict` sets `answer`."""
    return MODEL.format(top=dedent(top), predict=indent(dedent(predict), " " * 8))


def own_study(folder, estimator="mine:Own", params=None, people=3, **changes):
    own = {"kind": "sklearn", "estimator": estimator, "params": params or {}}
    study = simulation(people, 8, arms=[{"id": "own", "features": BANDS, "model": own}], contrasts=[])
    return write_study(folder / "study.toml", study | changes)


def answers(root):
    return "".join(str(int(row["predicted"] == "right")) for row in private_rows(root))
