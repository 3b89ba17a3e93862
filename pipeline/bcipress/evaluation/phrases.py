"""Wording that fitted studies and results from elsewhere share."""

from collections.abc import Iterable

from bcipress.evaluation.scoring.records import Truth


def listed(phrases: Iterable[str]) -> str:
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def one(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"


def lacking(people: str, what: str) -> str:
    return f"{people} {'who' if people == 'people' else 'that'} lack {what}"


def within_one(person: str) -> str:
    return f"A model trained and tested within one {person} says nothing about anyone new."


def what_is_predicted(truth: Truth) -> str:
    return f"Classes: {listed(truth.classes)}." if truth.classes else f"Targets: {listed(truth.targets)}."


def class_counts(truth: Truth, people: str) -> dict[str, int]:
    what, labels = ("trials", truth.values) if truth.group is None else (people, truth.group)
    return {
        f"{what} of class “{name}”": int((labels == number).sum())
        for number, name in enumerate(truth.classes)
    }
