"""Wording that fitted studies and results from elsewhere share."""

from bcipress.evaluation.core.trial_set import Truth
from bcipress.prose import series


def within_one(person: str) -> str:
    return f"A model trained and tested within one {person} says nothing about anyone new."


def what_is_predicted(truth: Truth) -> str:
    return f"Classes: {series(truth.classes)}." if truth.classes else f"Targets: {series(truth.targets)}."


def class_counts(truth: Truth, people: str) -> dict[str, int]:
    what, labels = (people, truth.group) if truth.one_label_each else ("trials", truth.labels)
    return {
        f"{what} of class “{name}”": int((labels == number).sum())
        for number, name in enumerate(truth.classes)
    }
