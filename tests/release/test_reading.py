import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcipress import InputError, load_release
from bcipress.release.model import Release
from bcipress.release.reading import MAX_BYTES, MAX_DEPTH, MAX_PROBLEMS, parse_release, release_files
from release_example import ABSENT, changed, example, mutations, parse, problems

TEXT = json.dumps(example(), indent=2, ensure_ascii=False)


def refusal(content):
    with pytest.raises(InputError) as caught:
        parse_release(content if isinstance(content, bytes) else content.encode(), Path("r.json"))
    return str(caught.value)


@pytest.mark.parametrize(
    "text", ["\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), json.dumps(example(), sort_keys=True)]
)
def test_a_file_as_people_save_it_is_the_same_release(tmp_path, text):
    (path := tmp_path / "résultats 1.json").write_bytes(text.encode())
    assert load_release(str(path)) == parse(example())


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "r.json:1: this is not valid JSON"),
        (TEXT.replace('"example",', '"example"', 1), "r.json:4: this is not valid JSON"),
        (TEXT.encode("utf-16"), "r.json:1: this is not UTF-8 text"),
        (TEXT.encode("cp1252"), "this is not UTF-8 text"),
        ("[]", "$.schema_version: this is missing"),
        ("null", "$.schema_version: this is missing"),
        *(
            (TEXT.replace('"mean": 0.8', f'"mean": {number}'), "$.results.first.arms[0].auroc.mean: ")
            for number in ("NaN", "Infinity", "-Infinity", "1e999", "9" * 400)
        ),
        (TEXT.replace('"id": "example"', '"id": [NaN]'), "$.provenance.study.id[0]: nan is not a number"),
        (TEXT.replace('"mean": 0.8', '"mean": ' + "9" * 5000), "a number has too many digits"),
        (TEXT.replace('"mean": 0.8', '"mean": 0.1, "mean": 0.8'), "auroc.mean: this key is given twice"),
        (TEXT.replace("An example", r"An\u0000example"), "$.title: the text holds the control character"),
        (TEXT.replace("An example", r"\ud800"), "$.title: the text holds the control character"),
        (TEXT.replace('"runs": 20', r'"\ud800": 20'), "cohort.counts: a key holds a control character"),
        ("[" * 1_000_000, f"nested more than {MAX_DEPTH} levels"),
    ],
    ids=lambda value: repr(value[-24:]),
)
def test_what_json_parsers_let_through_or_choke_on_is_refused(content, said):
    assert said in refusal(content)


@pytest.mark.parametrize("version", ["bcipress-release-v2", "bci-report-evidence-update-v1", 1, ["a"]])
def test_another_format_is_refused_by_name_with_those_that_are_read(version):
    (problem,) = problems(changed(example(), "schema_version", version))
    assert repr(version) in problem
    for known in (
        "bcipress-release-v1",
        "bci-report-pilot-studies-update-v1",
        "bci-report-adaptation-update-v1",
    ):
        assert known in problem


def test_the_nesting_limit_is_exact():
    def nested(levels):
        # The release, its provenance and the study are the first three.
        return changed(
            example(), "provenance.study.id", json.loads("[" * (levels - 3) + "1" + "]" * (levels - 3))
        )

    assert problems(nested(MAX_DEPTH)) == ()
    assert "nested more than" in problems(nested(MAX_DEPTH + 1))[0]


def test_the_size_limit_is_exact(tmp_path):
    (path := tmp_path / "r.json").write_bytes(TEXT.encode().ljust(MAX_BYTES))
    assert load_release(path).release_id == "example"
    path.write_bytes(TEXT.encode().ljust(MAX_BYTES + 1))
    with pytest.raises(InputError, match="at most 20 MB"):
        load_release(path)


def test_a_flood_of_mistakes_is_cut_short():
    found = problems(example() | {f"key{number}": 1 for number in range(10_000)})
    assert len(found) == MAX_PROBLEMS + 1
    assert "there are more problems" in found[-1]


@pytest.mark.parametrize("name", ["absent.json", ""])
def test_a_missing_file_or_a_folder_is_named(tmp_path, name):
    with pytest.raises(InputError, match="cannot be read"):
        load_release(tmp_path / name)


def test_hidden_and_other_files_are_not_releases(tmp_path):
    (folder := tmp_path / "data" / "releases").mkdir(parents=True)
    for name in ("b.json", "A.JSON", "._b.json", ".b.json.0a.part", "notes.md"):
        (folder / name).touch()
    assert {path.name for path in release_files(tmp_path)} == {"A.JSON", "b.json"}


def test_optional_fields_may_be_left_out():
    assert parse(changed(example(), "provenance", ABSENT)).provenance.software == {}


@settings(max_examples=300)
@given(mutations(example()))
def test_any_change_of_values_gives_a_release_that_round_trips_or_an_input_error(document):
    if not problems(document):
        release = parse(document)
        assert parse(release.model_dump(mode="json")) == release


@settings(max_examples=200)
@given(
    st.integers(0, len(TEXT)),
    st.integers(0, 30),
    st.binary(max_size=4) | st.sampled_from([b'"', b"}", b"e9"]),
)
def test_any_change_of_bytes_gives_a_release_or_an_input_error(start, length, inserted):
    content = TEXT.encode()
    try:
        outcome = parse_release(content[:start] + inserted + content[start + length :], Path("r.json"))
    except InputError as error:
        outcome = error
    assert isinstance(outcome, Release) or all(problem.startswith("r.json:") for problem in outcome.problems)
