"""Which of the values that a study selects trials by could single out a person."""

from collections import defaultdict

from bcipress.evaluation.core.setting_types import Range
from bcipress.evaluation.core.trial_set import TrialSet
from bcipress.evaluation.study.settings import Study

WITHIN_A_PERSON = {"session", "run", "block", "event", "onset", "duration", "position", "progress"}
"""These never describe a person, even where each person is left with one value."""


def personal_columns(study: Study, trials: TrialSet) -> set[str]:
    cutting = study.trials
    assert cutting
    sides = (side for each in study.conditions for side in (each.train, each.test))
    named: dict[str, list[object]] = defaultdict(list)
    for selection in (cutting.keep, cutting.drop, *sides):
        for column, choices in selection.items():
            named[column] += choices
    for column in cutting.answers if cutting.classes else ():
        named[column] += cutting.classes.values()

    def is_personal(column: str) -> bool:
        held = trials.columns.select(column, owner="person").unique()
        describes_people = held.height == len(trials.people) and column not in WITHIN_A_PERSON
        # What was dropped is not in the table, so such a column may have named one person.
        if describes_people and column in cutting.drop:
            return True
        # A limit on a measure of each trial, such as a reaction time, names nobody.
        is_limit = all(isinstance(choice, Range) for choice in named[column])
        if is_limit and not describes_people and column != "recording":
            return False
        return not held[column].is_duplicated().all()

    return set(filter(is_personal, named))
