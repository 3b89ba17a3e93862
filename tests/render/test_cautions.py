"""What must be said beside a figure is said on every page that shows it, and once."""

import pytest

from bcipress.render.fragment import release_html
from bcipress.render.report.credits import standalone_source
from render.example_site import PUBLISHER, arm, design, published, release

WITH_INTERVALS = ("", "topics/", "topics/story/", "results/first/")
WITH_SCORES = (*WITH_INTERVALS, "results/", "datasets/made-up/")
STORY = "```{answer} first\n```\n```{scores} first\n```\n```{table} first\n```"


def everywhere(site, document, addresses):
    site.add(document)
    site.page(STORY)
    site.build(strict=True)
    result = published(document)
    pages = [text for address in addresses for text in site.both(address)]
    return [*pages, site.read("feed.xml"), release_html(result.release), standalone_source([result])]


@pytest.mark.parametrize(
    ("method", "shared", "times"),
    [
        ("t", True, 1),
        ("percentile", True, 1),
        ("wilson", True, 1),
        ("corrected", True, 0),
        ("t", False, 0),
        ("percentile", None, 0),
    ],
)
def test_an_uncorrected_interval_on_shared_folds_is_called_too_narrow_once(site, method, shared, times):
    more = {"uncertainty": {"method": method, "description": "As described."}, "design": design(shared)}
    for text in everywhere(site, release(result=more), WITH_INTERVALS):
        assert text.count("too narrow near chance") == times


@pytest.mark.parametrize(
    ("method", "one_label", "kind"),
    [
        ("percentile", False, "95% percentile bootstrap intervals"),
        ("corrected", False, "corrected 95% t intervals"),
        ("wilson", True, "are 95% Wilson intervals"),
        ("corrected", True, "corrected 95% Wilson intervals"),
    ],
)
def test_the_kind_of_interval_and_the_source_are_said_once_a_page(site, method, one_label, kind):
    more = {
        "uncertainty": {"method": method, "description": "As described."},
        "design": design(True, one_label),
    }
    document = release(result=more, origin="carried_over", publisher=PUBLISHER)
    *pages, _, _, exported = everywhere(site, document, ["topics/story/", "results/first/"])
    assert [text.count(kind) for text in [*pages, exported]] == [1] * 5
    assert [text.count("Made-up signals") for text in pages] == [2] * 4, "at the top, and in the credits"
    assert "Data: Made-up signals (CC0 1.0)" in exported


def test_every_page_says_which_test_data_an_arm_used(site):
    used = "The alignment used each tested person’s unlabelled windows."
    arms = [arm(name, 0.7, 0.6, 0.8, test_data_used=used) for name in ("bands", "spectrum")]
    for text in everywhere(site, release(arms=arms), WITH_SCORES):
        assert text.count(f"“Bands” and “Spectrum”: {used}") == 1


def test_with_leakage_allowed_every_page_says_why_it_claims_nothing(site):
    for text in everywhere(site, release(result={"design": design(leakage_allowed=True)}), WITH_SCORES):
        assert "these scores do not show decoding" in text
        assert not any(claim in text for claim in ("Above chance", "beat every", "side better"))


@pytest.mark.parametrize(("rate", "words"), [(0.9, "90.0%"), (None, "no baseline")])
def test_accuracy_comes_with_the_majority_rate(site, rate, words):
    eeg = arm("eeg", 0.888, 0.86, 0.91, metric="accuracy")
    eeg["accuracy"]["majority_rate"] = rate
    site.page("It reaches {score}`first/eeg`.", name="role")
    *texts, _ = everywhere(site, release(arms=[eeg], metric="accuracy"), [*WITH_SCORES, "topics/role/"])
    assert all("88.8%" in text and words in text for text in texts)


def test_a_home_page_with_its_own_figure_still_says_too_narrow_once(site):
    site.add(*(release(name, result={"design": design(shared=True)}) for name in ("first", "second")))
    site.write("content/index.md", "We found {interval}`first/bands`.")
    site.build(strict=True)
    assert [text.count("too narrow near chance") for text in site.both("")] == [1, 1]


def test_with_no_shared_training_an_interval_is_not_called_corrected():
    more = {"uncertainty": {"method": "corrected", "description": "As described."}, "design": design(False)}
    assert standalone_source([published(release(result=more))]).startswith(
        "The intervals are 95% t intervals. E"
    )
