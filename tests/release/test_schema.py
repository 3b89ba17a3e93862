import json
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given, settings

from bcipress.release.schema import SCHEMA_FILE, generate_schema, schema_problems
from release_example import ABSENT, changed, example, mutations, parse, places, problems

SCHEMA = json.loads(SCHEMA_FILE.read_bytes())
Draft = jsonschema.Draft202012Validator
SECOND_OPINION = Draft(SCHEMA, format_checker=Draft.FORMAT_CHECKER)


def test_the_file_is_the_models_schema():
    assert SCHEMA_FILE.read_text(encoding="utf-8") == generate_schema(), (
        "run python -m bcipress.release.schema"
    )


def test_it_is_a_valid_schema_of_draft_2020_12():
    assert jsonschema.validators.validator_for(SCHEMA, default=None) is Draft
    Draft.check_schema(SCHEMA)


def test_what_the_model_writes_passes_and_reads_back_the_same():
    release = parse(example())
    SECOND_OPINION.validate(written := release.model_dump(mode="json"))
    assert parse(written) == release


@settings(max_examples=150)
@given(mutations(example()))
def test_two_validators_agree(document):
    assert SECOND_OPINION.is_valid(document) == (not list(schema_problems(document)))


def test_an_unknown_key_is_refused_in_every_table():
    free = [("provenance", "study"), ("results", "first", "cohort", "counts")]
    tables = [(), *(place for place, value in places(example()) if isinstance(value, dict))]
    for place in set(tables) - set(free):
        assert list(schema_problems(changed(example(), [*place, "surplus"], 0.5))), place


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        ("titel", "A", "$.titel: unknown key. Did you mean 'title'?"),
        (
            "results.first.arms.0.aurok",
            None,
            "$.results.first.arms[0].aurok: unknown key. Did you mean 'auroc'?",
        ),
        ("results.first.arms.0.auroc.maen", 1, "auroc.maen: unknown key. Did you mean 'mean'?"),
        ("results.first.arms.0.auroc.mean", "0.8", 'arms[0].auroc.mean: "0.8" is not of type "number"'),
        ("results.first.arms.0.auroc.mean", True, 'arms[0].auroc.mean: true is not of type "number"'),
        ("results.first.arms.0.auroc.interval_95", ABSENT, 'auroc: "interval_95" is a required property'),
        ("results.first.arms.0.auroc.interval_95", [0.7], "auroc.interval_95: [0.7] has less than 2 items"),
        ("results.first.cohort.people", 0, "cohort.people: 0 is less than the minimum of 1"),
        ("results.first.cohort.trials", 10**30, "cohort.trials: 1000000000000000000000000000000 is greater"),
        ("generated_at", "2027-02-30", "$.generated_at: "),
        ("release_id", "../up", "$.release_id: '../up' is not allowed: use letters"),
        ("release_id", "ok\n", "$.release_id: 'ok\\n' is not allowed"),
        (["results", "a/b"], example()["results"]["first"], "$.results: 'a/b' is not allowed"),
        ("datasets.made-up.source", "javascript:alert(1)", "source: 'javascript:alert(1)' is not allowed"),
        (
            "methods.ridge.links.0.url",
            "data:text/html,https://a",
            "links[0].url: 'data:text/html,https://a' is not",
        ),
    ],
)
def test_a_complaint_gives_the_path_and_the_cause(place, value, said):
    (problem,) = problems(changed(example(), place, value))
    assert problem.startswith("r.json: $")
    assert said in problem


def test_the_manual_names_every_field_and_choice():
    manual = (Path(__file__).parents[2] / "docs" / "release-format.md").read_text(encoding="utf-8")
    fields = {key for table in (SCHEMA, *SCHEMA["$defs"].values()) for key in table["properties"]}
    choices = {value for place, value in places(SCHEMA) if place[-2:-1] == ("enum",)}
    assert {name for name in fields | choices if f"`{name}`" not in manual} == set()
