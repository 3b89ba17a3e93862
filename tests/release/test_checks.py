import pytest

from release_example import changed, example, parse, problems

RESULT = "results.first"
ARM = f"{RESULT}.arms.0"
SCORE = f"{ARM}.balanced_accuracy"
CONTRAST = f"{RESULT}.paired_contrasts.balanced_accuracy.0"
FIRST = example()["results"]["first"]
THE_CONTRAST = FIRST["paired_contrasts"]["balanced_accuracy"][0]
PUBLISHER = {"name": "Example Lab", "url": "https://example.org", "citation": "Example Lab", "license": "CC0"}


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        ("origin", "carried_over", "$.publisher: a publisher is named exactly when"),
        ("publisher", PUBLISHER, "$.publisher: a publisher is named exactly when"),
        ("supersedes", ["example"], "$.supersedes: a release cannot supersede itself"),
        ("not_evaluated", example()["not_evaluated"] * 2, "$.not_evaluated: 'later' is used 2 times"),
        (
            "not_evaluated.0.dataset",
            "madeup",
            "dataset: there is no dataset 'madeup'. Did you mean 'made-up'?",
        ),
        (f"{RESULT}.id", "second", "first.id: 'second' differs from its key"),
        (f"{RESULT}.dataset", "other", "first.dataset: there is no dataset 'other'"),
        (f"{RESULT}.metrics", [*FIRST["metrics"], "auroc"], "metrics: 'auroc' is used 2 times"),
        (f"{RESULT}.metrics", FIRST["metrics"][::-1], "arms[1]: the primary metric, 'auroc', is missing"),
        (f"{RESULT}.metrics", ["balanced_accuracy"], "arms[0]: there is no metric 'auroc'"),
        (f"{RESULT}.conditions", FIRST["conditions"] * 2, "conditions: 'day' is used 2 times"),
        (f"{RESULT}.count_tables", FIRST["count_tables"] * 2, "count_tables: 'runs' is used 2 times"),
        (f"{RESULT}.count_tables.0.rows", [["Rest"]], "count_tables[0].rows: each row needs 2 cells"),
        (f"{RESULT}.chance.accuracy", 0.5, "chance: there is no metric 'accuracy'"),
        (f"{RESULT}.chance.auroc", 50, "chance.auroc: 50.0 is outside 0 to 1. Scores are proportions"),
        (f"{RESULT}.paired_contrasts.mae", [], "paired_contrasts: there is no metric 'mae'"),
        (f"{RESULT}.arms", FIRST["arms"] + FIRST["arms"][:1], "arms: 'bands@day' is used 2 times"),
        (f"{RESULT}.references.0.id", "bands", "first: 'bands' is used 2 times"),
        (f"{RESULT}.references.0.reported_by", None, "reported_by: another party's figure must say whose"),
        (f"{RESULT}.references.0.chance", 50, "references[0].chance: 50.0 is outside 0 to 1"),
        (
            f"{RESULT}.references.0.mean",
            0.9,
            "references[0].interval_95: 0.5499999999999999 to 0.65 does not",
        ),
        (f"{RESULT}.uncertainty.method", "none", "auroc.interval_95: there is an interval, but"),
        (
            f"{RESULT}.uncertainty.method",
            "none",
            "balanced_accuracy[0].interval_95: there is an interval, but",
        ),
        (f"{ARM}.condition", "night", "arms[0].condition: there is no condition 'night'"),
        (f"{ARM}.condition", None, "arms[0].condition: there is no condition 'null'"),
        (f"{ARM}.methods", ["rigde"], "methods: there is no method 'rigde'. Did you mean 'ridge'?"),
        (f"{SCORE}.mean", 70, "mean: 70.0 is outside 0 to 1. Scores are proportions, not percentages."),
        (f"{SCORE}.mean", -0.1, "mean: -0.1 is outside 0 to 1."),
        (f"{SCORE}.interval_95", [0.8, 0.6], "interval_95: the bounds 0.8 and 0.6 are out of order"),
        (f"{SCORE}.interval_95", [0.6, 1.01], "interval_95: 1.01 is outside 0 to 1"),
        (f"{SCORE}.interval_95", [0.71, 0.8], "interval_95: 0.71 to 0.8 does not hold the mean, 0.7"),
        (f"{SCORE}.interval_95", None, "balanced_accuracy: give either interval_95 or no_interval_reason"),
        (
            f"{SCORE}.no_interval_reason",
            "why",
            "balanced_accuracy: give either interval_95 or no_interval_reason",
        ),
        (f"{SCORE}.per_seed_means.0.mean", 2, "per_seed_means[0].mean: 2.0 is outside 0 to 1"),
        (f"{SCORE}.per_seed_means.0.seed", "2", "per_seed_means: '2' is used 2 times"),
        (f"{SCORE}.shuffles.highest_replicate", 1.5, "shuffles.highest_replicate: 1.5 is outside 0 to 1"),
        (f"{SCORE}.shuffles.shuffled_mean", 0.6, "shuffles: the mean must lie between"),
        (f"{RESULT}.paired_contrasts.balanced_accuracy", [THE_CONTRAST] * 2, "'bands_minus_prior' is used 2"),
        (
            f"{RESULT}.paired_contrasts.auroc",
            [THE_CONTRAST],
            "minus: there is no arm with this metric 'prior@day'",
        ),
        (
            f"{RESULT}.paired_contrasts.auroc",
            [THE_CONTRAST | {"arm": ["x"]}],
            "already names a contrast with other",
        ),
        (f"{CONTRAST}.id", "prior", "first: 'prior' is used 2 times"),
        (
            f"{CONTRAST}.arm",
            ["bands"],
            "arm: there is no arm with this metric 'bands'. Did you mean 'bands@day'?",
        ),
        (f"{CONTRAST}.minus", ["bands@day"], "minus: both sides are the same"),
        (f"{CONTRAST}.mean_change", 20, "mean_change: 20.0 is outside -1 to 1"),
        (f"{CONTRAST}.interval_95", [-0.25, -0.15], "does not hold the mean, 0.2"),
        (f"{CONTRAST}.helped", 9, "helped, harmed and tied add up to 11, but the cohort has 10"),
        (f"{CONTRAST}.helped", 7, "helped, harmed and tied add up to 9, but the cohort has 10"),
    ],
)
def test_each_check_names_its_place_and_cause(place, value, said):
    found = problems(changed(example(), place, value))
    assert any(said in problem and problem.startswith("r.json: $.") for problem in found), found


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (f"{SCORE}.interval_95", [0.7, 0.7]),
        (f"{SCORE}.interval_95", [0.7 + 1e-15, 1 + 1e-15]),
        (f"{CONTRAST}.tied", None),
        (f"{RESULT}.arms.1.auroc", None),
    ],
)
def test_float_error_no_width_and_unknown_counts_are_allowed(place, value):
    assert parse(changed(example(), place, value)).release_id == "example"


@pytest.mark.parametrize(
    ("metric", "mean", "allowed"), [("mae", 107, True), ("mae", -1, False), ("cohen_kappa", -0.2, True)]
)
def test_the_range_is_the_metrics_own(metric, mean, allowed):
    reference = FIRST["references"][0] | {"metric": metric, "mean": mean, "interval_95": [mean, mean]}
    assert (not problems(changed(example(), f"{RESULT}.references.0", reference))) == allowed


def test_all_mistakes_come_at_once():
    document = changed(changed(example(), f"{ARM}.methods", ["x"]), "supersedes", ["example"])
    assert len(problems(document)) == 2
