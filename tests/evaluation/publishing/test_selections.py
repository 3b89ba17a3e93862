"""The method states each rule that selects trials, unless its value could single out a person."""

import numpy as np
import pytest

import bcipress
from small_studies import rhythm, save_trials, study_of_trials


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"drop": {"run": 2}}, "Trials whose run is 2 were dropped."),
        ({"keep": {"delay": {"to": 0.95}}}, "Only trials whose delay is at most 0.95 were kept."),
        ({"drop": {"delay": {"from": 0.95}}}, "Trials whose delay is at least 0.95 were dropped."),
        ({"drop": {"group": "rare"}}, "Trials chosen by group were dropped."),
        ({"drop": {"session": "day3"}}, "Trials chosen by session were dropped."),
        ({"keep": {"age": {"to": 64}}}, "Only trials chosen by age were kept."),
        ({"drop": {"recording": {"to": 1}}}, "Trials chosen by recording were dropped."),
    ],
)
def test_a_rule_is_stated_unless_it_names_a_person(tmp_path, rule, said):
    rng, half = np.random.default_rng(0), np.arange(20) // 10
    for person in range(1, 6):
        own = {"group": "rare" if person == 1 else "usual", "age": 60 + person}
        columns = {name: np.full(20, value) for name, value in own.items()}
        columns |= {"run": 1 + half, "session": [f"day{2 * person + each}" for each in half]}
        save_trials(
            tmp_path, person, rhythm(rng, half), label=np.arange(20) % 2, delay=rng.random(20), **columns
        )
    release = bcipress.evaluate(
        study_of_trials(trials={"label": "label"} | rule), tmp_path, root=tmp_path
    ).release
    assert said in " ".join(note.text for note in release.results["small"].method)
    assert ("not published" in str(release.provenance.study)) == ("chosen by" in said)
