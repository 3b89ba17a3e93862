"""A small release of made-up figures that uses most of the format, and ways to damage one."""

import json
from pathlib import Path

from hypothesis import strategies as st

from bcipress import InputError
from bcipress.release.reading import parse_release


def estimate(mean, half_width=0.05):
    return {"mean": mean, "interval_95": [mean - half_width, mean + half_width]}


def example():
    shuffles = {"replicates": 20, "shuffled_mean": 0.5, "lowest_replicate": 0.47, "highest_replicate": 0.53}
    seeds = [{"seed": 1, "mean": 0.69}, {"seed": 2, "mean": 0.71}]
    bands = {
        "id": "bands",
        "label": "Band power",
        "role": "decoder",
        "condition": "day",
        "methods": ["ridge"],
        "encoder": {"name": "Example", "weights": "random"},
        "training": {"fits": 5, "seconds": 1.5, "device": "CPU"},
        "balanced_accuracy": estimate(0.7) | {"shuffles": shuffles, "per_seed_means": seeds},
        "auroc": estimate(0.8),
    }
    prior = {
        "id": "prior",
        "label": "Prior",
        "role": "control",
        "condition": "day",
        "balanced_accuracy": {"mean": 0.5, "interval_95": None, "no_interval_reason": "it is constant"},
    }
    contrast = {
        "id": "bands_minus_prior",
        "label": "Band power minus prior",
        "arm": ["bands@day"],
        "minus": ["prior@day"],
        "mean_change": 0.2,
        "interval_95": [0.15, 0.25],
        "helped": 8,
        "harmed": 1,
        "tied": 1,
    }
    reference = {
        "id": "theirs",
        "label": "Theirs",
        "kind": "other_party",
        "metric": "accuracy",
        "note": "Apart.",
    }
    result = {
        "id": "first",
        "title": "A result",
        "question": "Does it work?",
        "dataset": "made-up",
        "cohort": {"id": "made-up", "people": 10, "trials": 400, "counts": {"runs": 20}},
        "design": {"held_out": "a person left out of training", "description": "One fold a person."},
        "metrics": ["balanced_accuracy", "auroc"],
        "chance": {"balanced_accuracy": 0.5},
        "conditions": [{"id": "day", "label": "Same day"}],
        "arms": [bands, prior],
        "paired_contrasts": {"balanced_accuracy": [contrast]},
        "uncertainty": {"method": "t", "description": "Student’s interval over people."},
        "count_tables": [
            {"id": "runs", "title": "Runs", "columns": ["Kind", "Runs"], "rows": [["Rest", 20]]}
        ],
        "references": [reference | estimate(0.6) | {"reported_by": "Example Lab", "chance": 0.5}],
        "method": [{"topic": "Signal", "text": "Simulated."}],
        "audit": {"by": "second_implementation", "checked": ["Scores"], "not_checked": []},
    }
    dataset = {"name": "Simulated", "license": "CC0", "attribution": "Example Lab"}
    return {
        "schema_version": "bcipress-release-v1",
        "release_id": "example",
        "generated_at": "2027-01-02",
        "title": "An example",
        "question": "Does it work?",
        "origin": "simulated",
        "datasets": {"made-up": dataset | {"source": "https://example.org/data"}},
        "methods": {"ridge": {"name": "Ridge", "links": [{"label": "Code", "url": "https://example.org/"}]}},
        "results": {"first": result},
        "not_evaluated": [{"id": "later", "title": "Later", "reason": "No data.", "dataset": "made-up"}],
        "provenance": {"inputs_sha256": "0" * 64, "study": {"id": "example"}},
    }


ABSENT = object()


def changed(document, place, value):
    """Return a copy with one place, given as keys or as "a.0.b", set to `value` or removed."""
    if isinstance(place, str):
        place = [int(key) if key.isdigit() else key for key in place.split(".")]
    key, *deeper = place
    copy = document.copy()
    if value is ABSENT and not deeper:
        del copy[key]
    else:
        copy[key] = changed(copy[key], deeper, value) if deeper else value
    return copy


def places(value, place=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*place, key), inner
            yield from places(inner, (*place, key))


def parse(document):
    return parse_release(json.dumps(document).encode(), Path("r.json"))


def problems(document):
    try:
        parse(document)
    except InputError as error:
        return error.problems
    return ()


def mutations(document):
    """Copies with one place removed, or filled with an odd value or with another part of the document."""
    where, parts = zip(*places(document), strict=True)
    odd = [ABSENT, None, True, 0, -1, 1.0, 1e308, 10**400, "", "x", "a b", [], [None], [1, 2], {}, {"a": {}}]
    values = st.sampled_from(odd) | st.sampled_from(parts) | st.floats(-2, 2)
    return st.builds(lambda place, value: changed(document, place, value), st.sampled_from(where), values)
