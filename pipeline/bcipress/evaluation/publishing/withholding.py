"""The last check of a release: no person's id and no path, by whatever route it came."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import BaseModel

from bcipress.evaluation.core.names import person_key
from bcipress.evaluation.core.phrases import class_counts, what_is_predicted
from bcipress.evaluation.core.setting_types import WITHHELD
from bcipress.evaluation.core.trial_set import Truth
from bcipress.evaluation.publishing.assembly import Measured
from bcipress.evaluation.publishing.identifiers import Identifiers
from bcipress.evaluation.runtime.named_files import texts_in
from bcipress.evaluation.study.settings import Study
from bcipress.release.model import Release
from bcipress.release.schema import json_path

Place = tuple[str | int, ...]
SETTINGS = {"study", "tuning"}
"""Fields that hold the study's values, each of which is withheld whole."""
WRITTEN = {"method", "description", "shuffle_design", "count_tables", "encoder"}
"""Fields of a result whose sentences quote values."""
COUNTS = {"exclusions", "exclusions_by_class", "counts"}
UNCHECKED = {"software", "bundle", "attribution", "reported_by", "written_at", "generated_at"}
"""An author may also have been recorded. A bundle is checked as it is made."""
PEOPLE_AS_CLASSES = "The classes are the people themselves, whose ids are not published."


def identifiers_of(study: Study, measured: list[Measured]) -> Identifiers:
    people = set(people_named(study))
    for each in measured:
        people |= {*each.scores.people, *each.description.people_seen}
    return Identifiers(people, {each.study.unit for each in measured})


def people_named(value: object) -> Iterator[str]:
    """Yield the ids by which a study chooses people."""
    if isinstance(value, dict | BaseModel):
        for key, inner in value.items() if isinstance(value, dict) else value:
            if key == ("person" if isinstance(value, dict) else "people") and isinstance(inner, list):
                yield from (str(each) for each in inner if isinstance(each, str | int))
            else:
                yield from people_named(inner)
    elif isinstance(value, list):
        for inner in value:
            yield from people_named(inner)


def withhold(release: Release, study: Study, measured: list[Measured]) -> Release:
    """Take ids and paths out of what bcipress wrote. What the author wrote is left to `leaks`."""
    if not release.results:
        return release
    identifiers, document = identifiers_of(study, measured), release.model_dump(mode="json")
    for each in measured:
        if (result := document["results"].get(each.description.id)) and each.truth:
            _withhold_classes(result, each.truth, identifiers, each.study.people)
    # Only the whole value shows where a path with spaces ends.
    values = filter(identifiers.find, texts_in(study.model_dump()))
    quoted = {form for text in values for form in (text, json.dumps(text, ensure_ascii=False)[1:-1])}

    def sentence(text: str) -> str:
        for value in sorted(quoted, key=len, reverse=True):
            text = text.replace(value, f"({WITHHELD})")
        for found in reversed(identifiers.find(text)):
            text = f"{text[: found.start]}({WITHHELD}){text[found.end :]}"
        return text

    def cleaned(value: Any, place: Place) -> Any:
        fields = set(place[2:] if place[:1] == ("results",) else place[1:2] * (place[:1] == ("provenance",)))
        if isinstance(value, dict) and fields & COUNTS and not fields & SETTINGS:
            counts: Counter[str] = Counter()
            for key, count in value.items():
                counts[sentence(key)] += count
            return dict(counts)
        if isinstance(value, dict):
            kept = (key for key in value if not (fields & SETTINGS and identifiers.find(key)))
            return {key: cleaned(value[key], (*place, key)) for key in kept}
        if isinstance(value, list):
            return [cleaned(inner, (*place, index)) for index, inner in enumerate(value)]
        if isinstance(value, str) and fields & SETTINGS:
            return WITHHELD if identifiers.find(value) else value
        return sentence(value) if isinstance(value, str) and fields & WRITTEN else value

    return Release.model_validate(cleaned(document, ()))


def _withhold_classes(result: dict[str, Any], truth: Truth, identifiers: Identifiers, people: str) -> None:
    """Where a class is a person, its count and its row of a confusion matrix are that person's own."""

    def is_person(number: int, name: str) -> bool:
        owners = np.unique(truth.person[truth.labels == number])
        return len(owners) == 1 and person_key(truth.people[owners[0]]) == person_key(name)

    named = [name for number, name in enumerate(truth.classes) if is_person(number, name)]
    # One class called 1 may hold only the person called 1 by chance.
    if len(named) < 2 and not any(map(identifiers.find, truth.classes)):
        return
    cohort, by_class = result["cohort"], class_counts(truth, people)
    cohort["counts"] = {name: count for name, count in cohort["counts"].items() if name not in by_class}
    cohort["exclusions_by_class"] = {}
    for arm in result["arms"]:
        arm["confusion"] = None
    for note in result["method"] if len(named) > 1 else ():
        note["text"] = note["text"].replace(what_is_predicted(truth), PEOPLE_AS_CLASSES)


def leaks(release: Release, study: Study, identifiers: Identifiers) -> Iterator[str]:
    """Name each id or path that the release still holds."""
    seen = set()
    for place, text in _texts(release.model_dump(mode="json"), ()):
        for found in identifiers.find(text):
            if (quote := text[found.start : found.end]) not in seen:
                seen.add(quote)
                yield (
                    f"{study.at()}: the release would publish {found.what}, {quote!r}, at "
                    f"{json_path(place)}. Change that text or name, in the study or in its data."
                )


def _texts(value: object, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, str) and place[-2:] != ("cohort", "id"):
        yield place, value
    elif isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if key not in UNCHECKED:
                is_name = isinstance(key, str) and place[-1:] in [("results",), ("datasets",), ("methods",)]
                yield from [((*place, key), str(key))] * is_name
                yield from _texts(inner, (*place, key))
