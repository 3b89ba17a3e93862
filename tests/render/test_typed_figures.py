"""Figures typed by hand, against the page's releases."""

import re

import pytest

from render.example_site import arm, contrast, estimate, release


def scored(bands, low, high, auroc, people=12):
    arms = [
        arm("bands", bands, low, high, auroc=estimate(auroc, 0.774, 0.852)),
        arm("majority", 0.467, 0.44, 0.494, role="control", auroc=estimate(0.5, 0.5, 0.5)),
    ]
    arms[0]["balanced_accuracy"]["sd"] = 0.123
    change = contrast("bands", "majority", bands - 0.467, 0.22, 0.304, helped=9, harmed=people - 9, tied=0)
    cohort = {"id": "all", "people": people, "trials": 2400, "counts": {"channels": 19}}
    return release(
        arms=arms, contrasts=[change], result={"metrics": ["balanced_accuracy", "auroc"], "cohort": cohort}
    )


def flagged(site, text):
    site.page(f"{{label}}`first/bands`\n\n{text}")
    return [re.search(r"md:\d+: (.*) matches no", warning)[1] for warning in site.build().warnings]


def test_a_sentence_goes_stale_when_its_figures_become_bounds(site):
    sentence = "It reaches 77%, 30 pp above the control (AUROC 0.852)."
    site.add(scored(0.77, 0.7, 0.84, 0.852))
    assert flagged(site, sentence) == []
    site.add(scored(0.727, 0.684, 0.77, 0.813))
    assert flagged(site, sentence) == ["77%", "30 pp", "0.852"]
    offers = [
        re.search("Did you mean (.*), which is (.*)\\?", each).groups() for each in site.build().warnings
    ]
    assert offers == [
        ("{score}`first/bands`", "72.7%"),
        ("{change}`first/bands_minus_majority`", "+26.0 pp"),
        ("{score}`first/bands:auroc`", "0.813"),
    ]


FINE = [
    "72.7%, 73 %, 72,7%, 50%, 26 pp, +26.0 percentage points, 26.0 points, from 46.7% to 72.7%",
    "68.4–77.0%, 68.4% to 77.0%, 68%-77%, between 68.4 and 77%, [68.4%, 77.0%], +22.0 to +30.4 pp",
    "AUROC 0.813 (0.774 to 0.852), an AUC of .81, an AUROC of 81.3%, accuracy 0.727, SD 12.3%",
    "12 people, 9 of 12 participants, 3 people were harmed, 2,400 trials, 2400 trials, 200 trials each",
    "The score used 0.25 s, 0.5 to 45 Hz, p = 0.031, alpha 0.001, a learning rate of 0.003 and MNE 1.13.2",
    "Dropout was high (0.25), at $0.125, doi:10.1234/0.123, on 2026-05-04, with a 95% interval",
    "Balanced accuracy was 72.7 (68.4–77.0)%, or 26.0 pp (95% CI 22.0 to 30.4). Error bars are 0.05 wide.",
    "{outside}`80%`, `0.999`, see pp. 3, P300, top-3",
    "| Arm | AUROC | Accuracy (%) | 95% CI | People | Window |\n|-|-|-|-|-|-|\n"
    "| A | 0.81 | 72.7 | 68.4–77.0% | 12 | 0.5 |",
]
STALE = {
    "68.4% and, later, 77.0%": ["68.4%", "77.0%"],
    "44.0 to 77.0%": ["44.0 to 77.0%"],
    "77.0 to 68.4%": ["77.0 to 68.4%"],
    "It reaches 81.3% and 12.3%.": ["81.3%", "12.3%"],
    "Accuracy was 71.2, and 26.0 pp (21.0 to 30.4) higher.": ["71.2", "21.0 to 30.4"],
    "AUROC 0.727": ["0.727"],
    "It scored 0.85.": ["0.85"],
    "It gave 0.774 then.": ["0.774"],
    r"About $77\%$.": ["77%"],
    "19 people and 2,160 trials and 12 trials": ["19 people", "2,160 trials", "12 trials"],
    "![A bar at 77% for 11 people](data:image/png;base64,AA)": ["77%", "11 people"],
    "| Arm | AUROC | Accuracy (%) | People |\n|-|-|-|-|\n| A | 0.85 | 77.0 | 11 |": ["0.85", "77.0", "11"],
}


@pytest.mark.parametrize(("text", "expected"), [*((text, []) for text in FINE), *STALE.items()])
def test_what_is_flagged(site, text, expected):
    site.add(scored(0.727, 0.684, 0.77, 0.813))
    assert flagged(site, text) == expected


def test_every_offered_role_can_be_pasted_and_gives_what_it_says(site):
    site.add(scored(0.727, 0.684, 0.77, 0.813))
    flagged(site, "\n\n".join([*STALE, "Chance is 51%, 8 people gained, by 21 to 31 pp."]))
    offers = dict(
        re.search("Did you mean (.*), which is (.*)\\?", each).groups() for each in site.build().warnings
    )
    assert {role.partition("`")[0] for role in offers} == {
        "{score}",
        "{bounds}",
        "{chance}",
        "{fact}",
        "{helped}",
    }
    site.page("\n\n".join(f"Is {role}." for role in offers))
    site.build(strict=True)
    assert re.findall(r"(?m)^Is (.*)\.$", site.read("topics/story/index.md")) == list(offers.values())


def test_a_page_that_shows_no_result_is_not_checked(site):
    site.page("Of our 14 people, 80% cycle to work.")
    assert site.build().warnings == []
