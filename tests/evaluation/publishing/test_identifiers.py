"""No id or path reaches a release, and an ordinary number or electrode is not taken for one."""

import re

import pytest

import bcipress
from bcipress.evaluation.publishing.identifiers import Identifiers
from own_code import model, own_study, save
from small_studies import DATASET, REPOSITORY, result_of, save_people, simulation, study_of_trials

NUMBERS = [str(number) for number in range(1, 40)]


def quoted(people, text):
    return [text[each.start : each.end] for each in Identifiers(people).find(text)]


def stored(root):
    return (root / "data/releases/small.json").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("person", "text", "found"),
    [
        ("P07", "run P07retake was bad", "P07retake"),
        ("P07", "w_p07.pt", "p07"),
        ("07", "P07retake", "P07retake"),
        ("7", "Subject 7 fell asleep.", "Subject 7"),
        ("7", "Subjects 7 and 9 fell asleep.", "Subjects 7"),
        ("S12", "In Table S3, S12 is worst.", "S12"),
        ("7", "see sub-07_eeg.edf", "sub-07"),
        ("07", "Subject07_1.edf", "Subject07"),
        ("P3", "participant P3 moved", "participant P3"),
        ("aa", "subject aa is best", "subject aa"),
        ("zq7x", "pzq7x.npz", "zq7x"),
        ("anna-k", "Classes: Anna-K and others.", "Anna-K"),
        ("Åsa", "for åsa only", "åsa"),
        ("王芳", "这是王芳。", "王芳"),
        ("20240117", "file 20240117", "20240117"),
        ("1", "--weights=/home/me/w.pt, then", "/home/me/w.pt"),
        ("1", r"in C:\Users\me\w.pt.", r"C:\Users\me\w.pt"),
        ("1", r"in \\server\share\w", r"\\server\share\w"),
        ("1", "/scratch", "/scratch"),
        ("1", "/My Data/w.pt", "/My Data/w.pt"),
        ("1", "in /datasets/eeg/w.pt", "/datasets/eeg/w.pt"),
        ("1", "(~/w.pt)", "~/w.pt"),
        ("1", 'file = "../w.pt"', "../w.pt"),
        ("1", "sqlite:////home/me/db", "////home/me/db"),
    ],
)
def test_what_is_found(person, text, found):
    assert quoted([person], text) == [found]


@pytest.mark.parametrize(
    ("people", "text"),
    [
        (NUMBERS, "Classes: 1 and 2. Windows of 2 s from 1–30 Hz, in 12 people and 5 folds."),
        (
            NUMBERS,
            "Each person 20 trials; cross-subject 10-fold; per subject 5; sub-1 Hz; in 12 subjects 5 were",
        ),
        (NUMBERS, "The markers S11 and S 12, the P300, P10, and Table S3."),
        ([f"P{n}" for n in NUMBERS], "Channels: P3, P4, P7, P10. The P300 and P3b."),
        ([f"S{n}" for n in NUMBERS], "over S1 and S2, https://x.org/S12/a, doi:10.1016/S13.5"),
        ([f"C{n}" for n in NUMBERS], "C3, FC3, doi:10.13026/C2JQ1P"),
        ([*"abcdefg", "max"], "gives a person a score; max_iter = 1; b and c"),
        (["a012", "1234567"], "0a012f" * 8 + " 0.1234567"),
        (["1"], "left/right, bits/min, 1 / 2, /a/ and /iy/, and/or, /results/small/, ~5 µV, */eeg/x.edf"),
        (["1"], "/tiy/"),
        (NUMBERS, "Participants 18–35 years old, patients 18 to 65 years old, subjects 20 years or older"),
        (["50"], "P50 gating, at ~10/20 positions"),
        ([f"S{n}" for n in NUMBERS], "See Table S3, Fig. S12 and figure S10."),
        (["1"], "#!/usr/bin/env python; S{person}/run/{run}.edf; https://example.org/a/b"),
    ],
)
def test_no_false_alarm(people, text):
    assert quoted(people, text) == []


@pytest.mark.parametrize("pattern", ["{}", "{:02}", "S{:02}", "P{}", "sub-{:02}"])
def test_no_shipped_study_or_release_raises_an_alarm(pattern):
    people = [pattern.format(number) for number in range(1, 110)]
    for path in [*(REPOSITORY / "data").glob("studies/*.toml"), *(REPOSITORY / "data").glob("releases/*")]:
        assert quoted(people, path.read_text(encoding="utf-8")) == [], path


@pytest.mark.parametrize("people", [["anna-k", "bert-m", "carl-n", "dora-p", "emil-r"], [11, 12, 13, 14, 15]])
def test_people_as_classes(tmp_path, people):
    rows = [f"{who},{n},{who},{people[0] if n > 2 else who}" for who in people for n in range(4)]
    (tmp_path / "p.csv").write_text("\n".join(["subject,trial,y_true,y_pred", *rows]))
    study = {"id": "small", "title": "T", "question": "Q?", "dataset": DATASET}
    study["predictions"] = {"files": "p.csv", "design": "cross-session"}
    result = result_of(study, tmp_path)

    assert not re.search(rf"(?<![\w.:-])({'|'.join(map(str, people))})(?![\w:-])", stored(tmp_path))
    assert "The classes are the people" in stored(tmp_path)
    assert result.arms[0].confusion is None
    assert bcipress.audit(study, tmp_path, root=tmp_path).results["small"].audit


def test_an_id_in_a_dropped_value_or_a_class_name(tmp_path):
    save_people(tmp_path, run=["first"] * 8 + ["second"] * 8 + ["P07retake"] * 4)
    for number in range(1, 7):
        (tmp_path / f"p{number}.npz").rename(tmp_path / f"pP{number + 4:02}.npz")
    trials = {"label": "label", "drop": {"run": "P07retake"}, "classes": {"rest": 0, "like P08": 1}}
    assert result_of(study_of_trials(trials=trials), tmp_path).cohort.trials == 6 * 16
    assert not re.search("P0[78]", stored(tmp_path))


@pytest.mark.parametrize(
    "value",
    ["/home/me/My Files/secret.pt", r"C:\Users\me\My Files\secret.pt", "w/sub-02/secret.pt", ["~/secret"]],
)
def test_a_path_or_id_in_params_and_tuned_values(tmp_path, value):
    save(tmp_path, {"mine.py": model("answer = 1")})
    result_of(own_study(tmp_path, params={"file": value}), tmp_path)
    assert "secret" not in stored(tmp_path)

    own = {"kind": "sklearn", "estimator": "mine:Own"}
    arms = [{"id": "own", "model": own, "tune": {"file": [value, "plain"]}}]
    tuned = result_of(own_study(tmp_path, people=5, arms=arms), tmp_path, replace=True).arms[0].tuning
    assert "secret" not in stored(tmp_path)
    assert sum(each.folds for each in tuned) == 5
    assert "plain" in stored(tmp_path)
    assert bcipress.audit(tmp_path / "study.toml", root=tmp_path).results["small"].audit


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"limitations": ["Subject 6 fell asleep."]}, r"id, 'Subject 6', at \$.results.small.limitations"),
        ({"title": "From /home/me/eeg"}, "a path, '/home/me/eeg'"),
    ],
)
def test_the_authors_own_wording_is_refused_and_not_changed(tmp_path, change, message):
    study = simulation(**change)
    study["trials"]["drop"] = {"person": 6}
    with pytest.raises(bcipress.InputError, match=message):
        result_of(study, tmp_path)
    assert not (tmp_path / "data").exists()
