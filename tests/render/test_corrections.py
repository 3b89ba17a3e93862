"""A correction replaces single results, and no stale result passes as current."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bcipress.render.cache import Cache
from bcipress.render.catalog import Catalog
from bcipress.render.inputs import read_inputs
from render.example_site import Site, release


def several(name, datasets, day=1, replaces=(), **more):
    """A release with a result `NAME-DATASET` on each dataset. `replaces` gives results their own lists."""
    document = release(name, generated_at=f"2026-05-{day:02}", **more)
    [result], [dataset] = document["results"].values(), document["datasets"].values()
    document["datasets"] = dict.fromkeys(datasets, dataset)
    document["results"] = {
        f"{name}-{each}": result
        | {"id": f"{name}-{each}", "dataset": each, "supersedes": dict(replaces).get(each)}
        for each in datasets
    }
    return document


def replaced(site):
    listed = json.loads(site.read("data/index.json"))["releases"]
    return {
        each["id"]: each["superseded_by"]
        for one in listed
        for each in one["results"]
        if each["superseded_by"]
    }


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.mark.parametrize("replaces", [{}, {"c": ["v1-c"]}])
def test_a_correction_of_one_dataset_in_eight_marks_that_one(site, replaces):
    site.add(several("v1", "abcdefgh"))
    site.build()
    site.add(several("v2", "c", 2, replaces, supersedes=["v1"]))
    site.build(strict=True)
    assert replaced(site) == {"v1-c": ["v2-c"]}
    assert [each for each in "abcdefgh" if "Superseded" in site.read(f"results/v1-{each}/index.html")] == [
        "c"
    ]
    rows = csv.DictReader(site.read("data/v1.csv").splitlines())
    assert {(row["result"], row["superseded_by"]) for row in rows if row["superseded_by"]} == {("v1-c", "v2")}
    assert "(Partly superseded)" in site.read("feed.xml")
    assert "8 current results · 1 superseded" in site.both("")[0]


def test_a_notice_links_to_the_newest_result(site):
    site.add(several("v1", "ab"), several("v2", "b", 2, supersedes=["v1"]))
    site.build()
    site.add(several("v3", "ab", 3, supersedes=["v2"]))
    site.build(strict=True)
    assert replaced(site) == {"v1-a": ["v3-a"], "v1-b": ["v3-b"], "v2-b": ["v3-b"]}
    assert "replaced by [v3-b](../../results/v3-b/)." in site.read("results/v1-b/index.md")


def test_the_whole_chain_outlives_its_middle(site):
    site.add(several("v1", "a"), several("v3", "a", 3, {"a": ["v2-a", "v1-a"]}, supersedes=["v2", "v1"]))
    site.build(strict=True)
    assert replaced(site) == {"v1-a": ["v3-a"]}


def test_a_broken_chain_warns_only_if_a_stale_result_could_pass_as_current(site):
    site.add(several("v1", "b"), several("v3", "a", 3, supersedes=["v2"]), several("later", "a", 4))
    assert site.problems(strict=True) == []
    site.add(several("v1", "ab"))
    [problem] = site.problems(strict=True)
    assert problem.startswith("data/releases/v3.json: $.supersedes: v2 is not on this site, so v1-a may be")
    assert len(site.build().warnings) == 1
    site.add(several("v3", "a", 3, {"a": ["v2-a"]}, supersedes=["v2"]))
    assert site.problems(strict=True) == []


def test_a_correction_that_renames_its_dataset_still_replaces(site):
    site.add(several("v1", "a"), several("v2", "z", 2, supersedes=["v1"]))
    site.build(strict=True)
    assert replaced(site) == {"v1-a": ["v2-z"]}


def test_results_that_replace_each_other_are_refused(site):
    site.add(several("v1", "a", 1, {"a": ["v2-a"]}), several("v2", "a", 2, {"a": ["v1-a"]}))
    assert "goes in a circle" in site.problems()[0]


@given(st.lists(st.sets(st.sampled_from("bc")), min_size=2, max_size=4))
def test_each_dataset_ends_with_its_last_result_current(tmp_path_factory, more):

    site, held = Site(tmp_path_factory.mktemp("chain")), [sorted({"a", *each}) for each in more]
    for at, datasets in enumerate(held):
        site.add(several(f"v{at}", datasets, at + 1, supersedes=[f"v{at - 1}"] * (at > 0)))
    newer = Catalog(read_inputs(site.root).releases, Cache(site.root)).newer
    last = {dataset: at for at, datasets in enumerate(held) for dataset in datasets}
    for at, datasets in enumerate(held):
        for dataset in datasets:
            expected = [f"v{last[dataset]}-{dataset}"] * (at < last[dataset])
            assert [each.result for each in newer[f"v{at}-{dataset}"]] == expected
