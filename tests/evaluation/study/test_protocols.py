import pytest

import bcipress
from bcipress.terminal import results_as_text
from small_studies import BANDS, DATASET, MAJORITY, RIDGE, simulation

ALPHA = RIDGE | {"id": "alpha", "features": BANDS | {"edges": [8, 13]}}
BA = "balanced_accuracy"


def protocol(name, people=6, **changes):
    own = {"id": name, "title": f"Task {name}", "dataset": DATASET | {"id": f"data-{name}"}}
    return own | {"simulation": {"people": people, "seed": ord(name[0])}} | changes


def study_of(*protocols, **changes):
    contrasts = [{"arm": "bands", "minus": "majority"}, {"arm": "bands", "minus": "alpha"}]
    return simulation(arms=[RIDGE, MAJORITY, ALPHA], contrasts=contrasts, protocols=list(protocols)) | changes


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    study = study_of(
        protocol("a", split={"folds": 2}),
        protocol("b", 7, metrics=["auroc", BA], trials={"window": [1, 2]}),
        protocol("c", 9, arms=["bands", "majority"]),
        protocol("d", 3),
        protocol("e", 8, dataset=DATASET | {"id": "data-a"}, arms=["bands", "majority"]),
        protocol("f", 1, split={"hold_out": "block"}),
    )
    return study, root, bcipress.evaluate(study, root=root)


def test_each_protocol_is_the_same_study_run_alone(benchmark, tmp_path):
    study, _, evaluation = benchmark
    alone = simulation(
        7, seed=ord("b"), arms=study["arms"], contrasts=study["contrasts"], scoring={"metrics": ["auroc", BA]}
    )
    expected = bcipress.evaluate(
        alone | {"trials": {"window": [1, 2], "label": "event"}}, root=tmp_path
    ).release.results["small"]
    result = evaluation.release.results["small-b"]
    assert (result.arms, result.paired_contrasts, result.design) == (
        expected.arms,
        expected.paired_contrasts,
        expected.design,
    )
    assert [each.id for each in evaluation.release.results["small-c"].paired_contrasts[BA]] == [
        "bands_minus_majority"
    ]


def test_the_printed_table_ends_with_the_pooled_differences(benchmark):
    release = benchmark[2].release
    (pooled,) = release.overview.pooled_contrasts[BA]
    *_, first, second = results_as_text(release, 300).splitlines()
    assert f"pooled over 3 datasets: {100 * pooled.mean_change:+.1f} pp" in first
    assert "Not pooled: " in second


def test_only_independent_intervals_on_one_scale_are_pooled_and_the_audit_replays_them(benchmark):
    study, root, _ = benchmark
    release = bcipress.audit(study, root=root)
    (pooled,), (unpooled,) = release.overview.pooled_contrasts[BA], release.overview.not_pooled
    assert (pooled.results, unpooled.id) == (["small-a", "small-b", "small-c"], "bands_minus_alpha")
    assert pooled.left_out == {
        "small-d": "it has no interval",
        "small-e": "an earlier result comes from the same dataset",
    }
    assert (
        unpooled.reason == "it needs three datasets, and only two can be used (small-d: it has no interval)"
    )
    assert [(each.arm, each.mean_rank) for each in release.overview.ranks] == [("bands", 1), ("majority", 2)]
    assert "small-f" not in release.model_dump_json(exclude={"provenance"})
    assert {path.name for path in (root / ".bcipress/runs").iterdir()} == {
        f"small-{name}" for name in "abcdef"
    }


def test_a_fault_in_the_pooling_fails_the_audit(tmp_path, monkeypatch):
    from bcipress.evaluation.publishing import overview

    monkeypatch.setattr(overview, "pooled", lambda means, variances: (means.mean(), 0.1, 0))
    bcipress.evaluate(study := study_of(*map(protocol, "abc")), root=tmp_path)
    with pytest.raises(bcipress.AuditError, match="the pooled bands_minus_majority"):
        bcipress.audit(study, root=tmp_path)


def test_only_tries_one_protocol_and_touches_nothing_published(benchmark):
    study, root, evaluation = benchmark
    kept = [evaluation.path, root / ".bcipress/runs/small-a/sealed.npz"]
    before = [path.read_bytes() for path in kept]
    tried = bcipress.evaluate(study | {"scoring": {"shuffles": 2}}, root=root, only="a")
    assert (list(tried.release.results), tried.path) == (["small-a"], None)
    assert [path.read_bytes() for path in kept] == before
    assert (tried.private / "scores.csv").exists()
    with pytest.raises(bcipress.InputError, match="no protocol 'z'"):
        bcipress.evaluate(study, root=root, only="z")


@pytest.mark.parametrize(
    ("protocols", "message"),
    [
        ([protocol("a"), protocol("A")], "protocols: the id 'a' is used 2 times"),
        (
            [protocol("a", arms=["bands", "alfa", "majority"])],
            r"protocols\[1\].arms: there is no arm 'alfa'. Did you mean 'alpha'",
        ),
        (
            [protocol("a", arms=["bands", "majority"]), protocol("b", arms="alpha")],
            r"contrasts\[2\]: no one protocol has all",
        ),
        (
            [protocol("a"), protocol("b", dataset=DATASET | {"id": "data-a", "name": "Other"})],
            r"protocols\[2\].dataset: another protocol",
        ),
        (
            [protocol("a"), protocol("b", trials={"classes": {"x": "lfet", "y": "right"}})],
            r"protocols\[2\].trials.classes: no event is 'lfet'",
        ),
        (
            [protocol("a"), protocol("b", metrics="mae")],
            r"protocols\[2\].metrics: mae does not score classes",
        ),
        (
            [
                protocol("a"),
                {
                    "id": "b",
                    "title": "B",
                    "dataset": DATASET | {"simulated": False},
                    "recordings": {"files": "{person}.edf"},
                },
            ],
            "one origin",
        ),
    ],
)
def test_a_mistake_is_reported_at_its_protocol(tmp_path, protocols, message):
    with pytest.raises(bcipress.InputError, match=message):
        bcipress.evaluate(study_of(*protocols), root=tmp_path)


def test_the_first_declared_contrast_leads_the_overview_though_the_first_protocol_lacks_it(tmp_path):
    study = study_of(protocol("a", 2, arms=["bands", "alpha"]), protocol("b", 2))
    overview = bcipress.evaluate(study, root=tmp_path).release.overview
    assert overview.contrasts == ["bands_minus_majority", "bands_minus_alpha"]


def test_a_protocol_with_other_metrics_ignores_the_studys_seconds_per_trial(tmp_path):
    scoring = {"metrics": [BA, "itr"], "seconds_per_trial": 3}
    study = study_of(protocol("a", 2), protocol("b", 2, metrics="auroc"), scoring=scoring)
    results = bcipress.evaluate(study, root=tmp_path).release.results
    assert [each.metrics for each in results.values()] == [[BA, "itr"], ["auroc"]]
    with pytest.raises(bcipress.InputError, match="this is for the metric itr"):
        bcipress.evaluate(study | {"scoring": {"seconds_per_trial": 3}}, root=tmp_path)


def test_a_shared_arm_that_fails_in_one_protocol_names_it(tmp_path):
    short = protocol("b", 2, trials={"window": [0, 0.1]})
    with pytest.raises(bcipress.InputError, match=r"\(In the protocol 'b'\.\)"):
        bcipress.evaluate(study_of(protocol("a", 2), short), root=tmp_path)


def test_every_protocols_data_are_checked_before_any_is_fitted(tmp_path):
    doing = []

    def progress(items, count, name):
        doing.append(name)
        return items

    wrong = [protocol(name, 2, split={"hold_out": "run"}) for name in "bc"]
    with pytest.raises(bcipress.InputError, match=r"(?s)no column 'run'.*'b'.*no column 'run'.*'c'"):
        bcipress.evaluate(study_of(protocol("a", 2), *wrong), root=tmp_path, progress=progress)
    assert set(doing) == {"Reading recordings"}


def test_a_segment_longer_than_one_protocols_trials_names_the_arm_and_the_protocol(tmp_path):
    arms = [RIDGE | {"features": BANDS | {"segment": 1}}, MAJORITY, ALPHA]
    study = study_of(protocol("a"), protocol("b", trials={"window": [0, 0.8]}), arms=arms)
    with pytest.raises(bcipress.InputError, match=r"arms\[1\]: a segment .* 0.8 s .*protocols\[2\].trials"):
        bcipress.evaluate(study, root=tmp_path)
