import pytest

from bcipress.evaluation.tables.patterns import find_files


def found(folder, names, pattern):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [dict(file.fields) for file in find_files(folder, [pattern])]


def test_files_come_in_natural_order_whatever_the_case_of_their_names(tmp_path):
    names = ["S10.edf", "S2.EDF", "s007.edf", "._S3.edf", "S4.edf.bak"]
    assert found(tmp_path, names, "S{person}.edf") == [{"person": "2"}, {"person": "007"}, {"person": "10"}]


def test_a_repeated_field_has_one_value(tmp_path):
    assert found(tmp_path, ["1/1_a.edf", "1/2_a.edf"], "{person}/{person}_{run}.edf") == [
        {"person": "1", "run": "a"}
    ]


def test_wildcards_brackets_spaces_and_accents(tmp_path):
    names = ["a/b/Se\u0301ance [1] Zoe\u0308 x.edf"]
    assert found(tmp_path, names, "**/Séance [1] {person} *.edf") == [{"person": "Zoë"}]


def test_a_name_with_two_readings_is_refused_until_a_field_is_narrowed(tmp_path, refusal):
    assert "could be 'P1' or 'P1_eyes'" in refusal(
        found, tmp_path, ["P1_eyes_open.edf"], "{person}_{task}.edf"
    )
    for field in ("{person:w}", "{person:2}"):
        assert found(tmp_path, [], field + "_{task}.edf") == [{"person": "P1", "task": "eyes_open"}]


def test_no_match_shows_what_is_there(tmp_path, refusal):
    assert "The folder holds raw/S1.bdf" in refusal(found, tmp_path, ["raw/S1.bdf"], "S{person}.edf")
    assert "no such folder" in refusal(find_files, tmp_path / "absent", ["a"])


@pytest.mark.parametrize(
    ("files", "message"), [("S{person.edf", "not a file pattern"), (["{person}", "{run}"], "same fields")]
)
def test_a_malformed_pattern_is_a_mistake_in_the_study(evaluate, refusal, files, message):
    assert message in refusal(evaluate, recordings={"files": files})
