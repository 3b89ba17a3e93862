"""The converters. test_shipped.py holds their figures to the published files."""

import json
import re
import shutil

import pytest
from hypothesis import given, settings

from bcipress.cli import main
from release_example import ABSENT, changed, mutations, parse, places, problems

FIRST = "results.orthosis-64ch-classical"
BINGO = "results.bingo-cross-language"
ADAPTED = "results.eegmat-labram-adaptation"
SELF = "this site|the site owner|the owner"
FORMATS = ["pilot-studies", "adaptation"]


@pytest.fixture(scope="module")
def published(shared):
    return {name: json.loads((shared / f"reference/{name}-update.json").read_bytes()) for name in FORMATS}


@pytest.fixture(scope="module")
def pilots(published):
    return parse(published["pilot-studies"])


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_dropped_into_a_new_site_is_rendered_and_served_unchanged(name, published, shared, tmp_path):
    source = shared / f"reference/{name}-update.json"
    assert main(["new", str(tmp_path)]) == 0
    shutil.copyfile(source, tmp_path / "data" / "releases" / source.name)
    assert main(["build", "--strict", "--root", str(tmp_path)]) == 0
    built = tmp_path / "site" / "dist"
    assert (built / "data" / source.name).read_bytes() == source.read_bytes()
    for result in published[name]["results"]:
        assert "BCI Report" in (built / "results" / result / "index.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", FORMATS)
def test_the_work_and_its_audits_are_credited_to_the_publisher(name, published):
    release = parse(published[name])
    assert (release.origin, release.publisher.name) == ("carried_over", "BCI Report")
    assert (release.publisher.license, release.publisher.release_id) == ("CC BY 4.0", release.release_id)
    assert {result.audit.by for result in release.results.values()} == {"publisher"}
    assert not re.search(SELF, release.model_dump_json())


@pytest.mark.parametrize("name", FORMATS)
def test_no_prose_or_address_is_lost(name, published):
    # These explain the foreign layout, or repeat what is kept from elsewhere.
    dropped = (
        r"metric_units|placement|supersedes_roadmap|'pilots'|range_is|quote|'chance', 'note|'paired', 'note"
    )
    kept = json.dumps(parse(published[name]).model_dump(mode="json"), ensure_ascii=False).casefold()
    lost = [
        place
        for place, text in places(published[name])
        if isinstance(text, str) and (len(text.split()) > 5 or text.startswith("https://"))
        if any(part.casefold() not in kept for part in re.split(SELF, text))
        and not re.search(dropped, str(place))
    ]
    assert lost == (
        [("results", "bingo-cross-language", "project_reported", "source")] if "pilot" in name else []
    )


@pytest.mark.parametrize("name", FORMATS)
def test_the_order_of_keys_changes_no_contrast(name, published):
    def contrasts(document):
        results = parse(document).results.values()
        return {
            (each.id, metric, c.id): c
            for each in results
            for metric, listed in each.paired_contrasts.items()
            for c in listed
        }

    assert contrasts(json.loads(json.dumps(published[name], sort_keys=True))) == contrasts(published[name])


def test_fields_and_folders_are_not_called_people_and_one_cohort_is_one(pilots):
    cohorts = [
        (result.cohort.id, result.cohort.people, result.cohort.unit) for result in pilots.results.values()
    ]
    assert list(dict.fromkeys(cohorts)) == [
        ("orthosis-64ch-classical", 8, "people"),
        ("bingo-cross-language", 17, "subject fields"),
        ("handwriting-mask-aware", 5, "people"),
        ("refed-stored-clip", 2, "nominal folders"),
    ]


def test_what_stands_apart_stays_apart(pilots, published):
    handwriting, bingo = pilots.results["handwriting-mask-aware"], pilots.results["bingo-cross-language"]
    assert [each.kind for each in handwriting.references + bingo.references] == ["unpaired"] * 2 + [
        "other_party"
    ]
    assert bingo.references[0].source.url == "https://bingo-project.gr/download/402"
    note = published["pilot-studies"]["results"][handwriting.id]["arms"]["mask_only"]["interval_note"]
    assert handwriting.arms[1].estimates["balanced_accuracy"].no_interval_reason == note
    assert handwriting.count_tables[0].rows[0] == [27, 1429]
    assert [each.status for each in pilots.not_evaluated] == ["not_run"] * 4
    assert [each.dataset for each in pilots.not_evaluated][1:] == ["eeg-fnirs-handwriting", "refed", None]
    assert bingo.claims_not_supported == []
    assert bingo.limitations[-4].startswith("Not evidence")
    assert [each.status for each in parse(published["adaptation"]).not_evaluated] == ["withheld"]


def test_gaps_in_rights_stay_gaps(pilots, published):
    stated = {key: (bool(each.ethics), bool(each.consent)) for key, each in pilots.datasets.items()}
    assert list(stated.values()) == [(True, True), (False, True), (False, False), (True, True)]
    assert (pilots.methods["eegpt"].code_license, pilots.methods["eegpt"].weights_license) == (
        "Apache-2.0",
        None,
    )
    with_encoder = [arm.id for arm in pilots.results["orthosis-eegpt-vs-58ch"].arms if arm.encoder]
    assert with_encoder == ["eegpt2048"]
    assert "15 August 2018" in parse(published["adaptation"]).datasets["eegmat"].ethics


@pytest.mark.parametrize(
    ("place", "value", "said"),
    [
        (f"{FIRST}.arms.eeg.auroc.mean", "high", '.arms.eeg.auroc.mean: "high" is not of type "number"'),
        (f"{FIRST}.arms.eeg.auroc.mean", 81.2, ".arms.eeg.auroc.mean: 81.2 is outside 0 to 1"),
        (f"{FIRST}.arms.eeg.auroc.mean", ABSENT, ".arms.eeg.auroc.mean: this is required"),
        (f"{FIRST}.arms.eeg.auroc.interval_95", [0.9, 0.7], ".arms.eeg.auroc.interval_95: the bounds"),
        (f"{FIRST}.arms.eeg.auroc.interval95", [0.7, 0.9], ".arms.eeg.auroc.interval95: unknown key"),
        (f"{FIRST}.arms.eeg.aurok", {"mean": 0.8}, ".arms.eeg.aurok: unknown key"),
        (f"{FIRST}.arms.confound.kind", "contrl", ".arms.confound.kind: 'contrl' is not known. Did you mean"),
        (f"{FIRST}.arms", [], ".arms: this should be an object"),
        (f"{FIRST}.dataset", "absent", ".dataset: there is no dataset 'absent'"),
        (f"{FIRST}.independent_audit.status", "fail", ".independent_audit.status: 'fail' is not known"),
        (
            f"{FIRST}.permutation_control.balanced_accuracy.observed_range",
            [0.6, 0.4],
            "control.balanced_accuracy: the mean",
        ),
        (
            f"{BINGO}.directions.2.top3_accuracy.mean",
            -1,
            ".directions[2].top3_accuracy.mean: -1.0 is outside",
        ),
        (f"{BINGO}.project_reported.mean_accuracy_percent", 385, ".project_reported.mean_accuracy_percent: "),
        (f"{ADAPTED}.arms.1.macro_f1.bootstrap_95", [0.7], ".arms[1].macro_f1.bootstrap_95: [0.7] has less"),
        (
            f"{ADAPTED}.paired_contrasts.macro_f1.0.minus",
            "frozn",
            "[0].minus: 'frozn' is not known. Did you mean",
        ),
        (
            f"{ADAPTED}.paired_contrasts.macro_f1.0.helped",
            23,
            ".macro_f1[0]: helped, harmed and tied add up to 37",
        ),
    ],
)
def test_damage_is_reported_at_its_place_in_the_foreign_file(published, place, value, said):
    found = problems(changed(published[FORMATS[ADAPTED in place]], place, value))
    result = ".".join(place.split(".")[:2])
    assert any(problem.startswith(f"r.json: $.{result}") and said in problem for problem in found), found


@pytest.mark.parametrize("name", FORMATS)
def test_a_script_in_place_of_any_address_is_refused(name, published):
    addresses = [place for place, text in places(published[name]) if re.fullmatch(r"https://\S+", str(text))]
    assert len(addresses) > 5
    for place in addresses:
        (problem,) = problems(changed(published[name], place, "javascript:alert(1)"))
        assert "'javascript:alert(1)' is not allowed" in problem
        assert [key for key in place if isinstance(key, str)][-1] in problem


@pytest.mark.parametrize("name", FORMATS)
def test_any_damage_gives_a_release_or_an_input_error(name, published):
    @settings(max_examples=60)
    @given(mutations(published[name]))
    def check(document):
        assert all(problem.startswith("r.json: $") for problem in problems(document))

    check()
