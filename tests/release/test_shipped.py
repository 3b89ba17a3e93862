"""The shipped releases carry BCI Report's figures exactly, and none of its sentences."""

import json
import re
from pathlib import Path

import pytest

import bcipress

RELEASES = Path(__file__).parents[2] / "data" / "releases"
SOURCES = {"pilot-studies": "pilot-studies-update.json", "model-adaptation": "adaptation-update.json"}
# Decimals that are settings or restated elsewhere, not figures of a result.
NOT_FIGURES = r"window_seconds|timeline_seconds|recipe|error_share|evaluation_seconds"
# Names and citations stay exact.
CITED_KEYS = {"attribution", "name", "url", "source", "license", "license_url", "reported_by", "citation"}
CITED_TITLES = [
    "ACM MM 2026 Multimodal Brain-Computer Interface Grand Challenge",
    "Xiao Fan, Hongbin Guo, Yubo Han and Yi Zhang",
]


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def leaves(value, place=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*place, key))
    else:
        yield place, value


def by_id(entries, wanted, condition=None):
    (entry,) = (each for each in entries if each["id"] == wanted and each.get("condition") == condition)
    return entry


@pytest.fixture(params=["shipped", "converted"])
def ours(request, shared):
    def load(name):
        path = (
            RELEASES / f"{name}.json" if request.param == "shipped" else shared / f"reference/{SOURCES[name]}"
        )
        return bcipress.load_release(path).model_dump(mode="json")["results"]

    return load


def counterpart(result, source, place):
    """Find our value for a place in the reference, from a table written without the converter."""
    score = "balanced_accuracy"

    def arm(name, condition=None):
        return by_id(result["arms"], name, condition)

    def within(entry, rest):
        renamed = {"bootstrap_95": "interval_95", "mean": "mean" if "mean" in entry else "mean_change"}
        entry = entry[renamed.get(rest[0], rest[0])]
        return within(entry, rest[1:]) if rest[1:] and isinstance(entry, dict) else _dig(entry, rest[1:])

    def shuffle(entry, rest):
        key = ["lowest_replicate", "highest_replicate"][rest[1]] if rest[1:] else "shuffled_mean"
        return entry[score]["shuffles"][key]

    def contrast(name, rest):
        return within(by_id(result["paired_contrasts"][score], name), rest)

    match place:
        case ("chance_level",):
            return result["chance"][score]
        case ("chance", metric):
            return result["chance"][metric]
        case ("arms", int(index), "training_seconds_15_fits"):
            return arm(source["arms"][index]["id"])["training"]["seconds"]
        case ("arms", name, *rest):
            return within(arm(name if isinstance(name, str) else source["arms"][name]["id"]), rest)
        case ("paired_contrasts", metric, index, *rest):
            name = source["paired_contrasts"][metric][index]["id"]
            return within(by_id(result["paired_contrasts"][metric], name), rest)
        case ("permutation_control", name, *rest) | ("label_shuffle", "representations", name, *rest):
            return shuffle(result["arms"][0] if name == score else arm(name), rest)
        case ("directions", index, "controls", "label_shuffle", _, *rest):
            return shuffle(arm("eeg", source["directions"][index]["id"]), rest)
        case ("directions", index, "controls", name, *rest):
            return within(arm(name, source["directions"][index]["id"]), rest)
        case ("directions", index, *rest):
            return within(arm("eeg", source["directions"][index]["id"]), rest)
        case ("conditions", index, "arms", name, metric):
            return arm(name, source["conditions"][index]["id"])[metric]["mean"]
        case ("eeg_minus_confound" as name, _, *rest) | ("contrasts", name, _, *rest):
            return contrast(name, rest)
        case ("paired", _, *rest):
            return contrast("eegpt2048_minus_classical58", rest)
        case ("contrast", "by_training_language", language, _, *rest):
            return contrast(f"cross_minus_within_{language}", rest)
        case ("contrast", _, *rest):
            return contrast("cross_minus_within", rest)
        case ("earlier_analysis", "arms", name, _, *rest):
            return within(by_id(result["references"], name), rest)
        case ("project_reported", "mean_accuracy_percent"):
            return pytest.approx(100 * by_id(result["references"], "project_reported")["mean"], rel=1e-15)
        case ("project_reported", "chance_level"):
            return by_id(result["references"], "project_reported")["chance"]
        case ("independent_audit", _):
            return result["audit"]["largest_difference"]
    raise AssertionError(f"{place} has no counterpart")


def _dig(value, keys):
    for key in keys:
        value = value[key]
    return value


@pytest.mark.parametrize(("name", "figures"), [("pilot-studies", 266), ("model-adaptation", 58)])
def test_every_decimal_of_the_reference_stands_at_its_place_with_every_digit(name, figures, ours, shared):
    results, compared = ours(name), 0
    for key, source in read(shared / f"reference/{SOURCES[name]}")["results"].items():
        for place, value in leaves(source):
            if isinstance(value, float) and not re.search(NOT_FIGURES, str(place)):
                assert counterpart(results[key], source, place) == value, (key, place)
                compared += 1
    assert compared == figures


@pytest.mark.parametrize("name", SOURCES)
def test_each_difference_is_that_of_the_sides_it_names(name, ours):
    for result in ours(name).values():
        arms = {"@".join(filter(None, (arm["id"], arm["condition"]))): arm for arm in result["arms"]}
        for metric, contrasts in result["paired_contrasts"].items():
            for contrast in contrasts:
                first, second = (
                    sum(arms[key][metric]["mean"] for key in side) / len(side)
                    for side in (contrast["arm"], contrast["minus"])
                )
                assert contrast["mean_change"] == pytest.approx(first - second, abs=1e-12)


@pytest.mark.parametrize("name", SOURCES)
def test_the_shipped_arms_contrasts_and_counts_are_the_converters(name, shared):
    def facts(result):
        wording = {"label", "description", "no_interval_reason", "device", "pretraining_overlap"}
        parts = {key: result[key] for key in ("arms", "paired_contrasts", "chance", "metrics")}
        kept = {at: value for at, value in leaves(parts) if not {*at} & {*wording, "channels_left_out"}}
        tables = [value for _, value in leaves(result["count_tables"]) if isinstance(value, int)]
        return kept, tables, [result["cohort"][key] for key in ("people", "unit", "trials", "trial_unit")]

    shipped = bcipress.load_release(RELEASES / f"{name}.json").model_dump(mode="json")["results"]
    converted = bcipress.load_release(shared / f"reference/{SOURCES[name]}").model_dump(mode="json")[
        "results"
    ]
    assert list(shipped) == list(converted)
    for key, result in shipped.items():
        assert facts(result) == facts(converted[key])
        counts = [[*each["cohort"]["counts"].values()] for each in (result, converted[key])]
        assert set(counts[0]) <= set(counts[1])


def test_the_ridge_reference_is_the_articles(shared):
    article = (shared / "reference/model-adaptation.txt").read_text(encoding="utf-8")
    stated = re.search(r"ridge result\D+([\d.]+)%\D+([\d.]+)–([\d.]+)%", article).groups()
    (ridge,) = read(RELEASES / "model-adaptation.json")["results"]["eegmat-labram-adaptation"]["references"]
    assert ridge["kind"] == "unpaired"
    assert [ridge["mean"], *ridge["interval_95"]] == pytest.approx([float(each) / 100 for each in stated])


def runs_of_words(text, length=8):
    words = re.findall(r"\w+(?:[.,]\d+)*", text.casefold())
    return {" ".join(words[start : start + length]) for start in range(len(words) - length + 1)}


@pytest.fixture(scope="module")
def reference_runs(shared):
    files = (shared / "reference").iterdir()
    return set().union(*(runs_of_words(path.read_text(encoding="utf-8")) for path in files))


@pytest.mark.parametrize("name", SOURCES)
def test_no_sentence_is_the_references(name, reference_runs):
    copied = {}
    for place, text in leaves(read(RELEASES / f"{name}.json")):
        if isinstance(text, str) and not {*place} & {*CITED_KEYS, "links"}:
            for title in CITED_TITLES:
                text = text.replace(title, "cited")
            copied |= dict.fromkeys(runs_of_words(text) & reference_runs, place)
    assert copied == {}


def test_the_converter_holds_none_of_the_references_sentences(reference_runs):
    from bcipress.release import bci_report

    for path in Path(bci_report.__file__).parent.glob("*.py"):
        assert runs_of_words(path.read_text(encoding="utf-8")) & reference_runs == set()


@pytest.mark.parametrize("name", SOURCES)
def test_a_shipped_release_credits_its_publisher_and_claims_no_audit_of_ours(name):
    path = RELEASES / f"{name}.json"
    release = bcipress.load_release(path)
    assert (release.release_id, release.origin) == (name, "carried_over")
    assert (release.publisher.name, release.publisher.license) == ("BCI Report", "CC BY 4.0")
    assert {(result.audit.by, result.self_check) for result in release.results.values()} == {
        ("publisher", None)
    }
    text = path.read_text(encoding="utf-8")
    assert not re.search(r"\b(we|our|this site)\b", text, re.IGNORECASE)
    assert (
        text
        == json.dumps(release.model_dump(mode="json", exclude_unset=True), indent=2, ensure_ascii=False)
        + "\n"
    )


def test_the_articles_script_reads_our_format(shared, capsys):
    article = (shared / "reference/model-adaptation.txt").read_text(encoding="utf-8")
    printing = article[article.index("for arm in result") : article.index("\n\nThe full result page")]
    exec(
        printing, {"result": read(RELEASES / "model-adaptation.json")["results"]["eegmat-labram-adaptation"]}
    )
    assert capsys.readouterr().out.splitlines() == [
        "Linear head alone 402 56.6%",
        "Head and last block 482882 65.7%",
        "Head and LoRA (rank 4) 38802 64.1%",
        "lora-r4_minus_frozen +7.5 pp",
        "last-block_minus_frozen +9.1 pp",
        "lora-r4_minus_last-block -1.6 pp",
    ]


def test_eegmats_people_are_counted_once_across_releases():
    names = ("eegmat-baselines", "model-adaptation")
    results = [result for name in names for result in read(RELEASES / f"{name}.json")["results"].values()]
    assert len({(each["dataset"], each["cohort"]["id"], each["cohort"]["people"]) for each in results}) == 1
