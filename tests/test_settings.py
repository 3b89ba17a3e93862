from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field

from bcipress.errors import InputError, raise_any, require_extra, some, suggest
from bcipress.files import private_folder, read_text, replacing, sha256_of, write_atomically
from bcipress.release.fields import Id
from bcipress.settings import Settings, read_settings


class Ridge(Settings):
    kind: Literal["ridge"]
    alpha: float = 1


class Majority(Settings):
    kind: Literal["majority"]


class Arm(Settings):
    id: Id
    model: Annotated[Ridge | Majority, Field(discriminator="kind")]


class Scoring(Settings):
    interval: Literal["t", "percentile"] = "t"
    shuffles: int = Field(default=0, ge=0)
    window: tuple[float, float] = (0, 1)
    balanced: bool = False


class Example(Settings):
    title: str
    scoring: Scoring
    arms: list[Arm]


TOML = """title = "Café"
[scoring]
interval = "t"
shuffles = 20
window = [0, 2]
balanced = true

[[arms]]
id = "first"
model = { kind = "majority" }

[[arms]]
id = "second"
[arms.model]
kind = "ridge"
alpha = 10
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "s.toml"

    def settings_or_problems(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        try:
            return read_settings(path, Example)[0]
        except InputError as error:
            return [problem.replace(str(path), "s.toml") for problem in error.problems]

    return settings_or_problems


def test_a_byte_order_mark_and_crlf_change_nothing(read):
    assert read(TOML).arms[1].model == Ridge(kind="ridge", alpha=10)
    assert read("\ufeff" + TOML.replace("\n", "\r\n")) == read(TOML)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("shuffles", "shufles", "s.toml:4: scoring.shufles: unknown key. Did you mean 'shuffles'?"),
        ("alpha", "Alpha", "s.toml:16: arms[2].model.Alpha: unknown key. Did you mean 'alpha'?"),
        ('id = "second"', "", "s.toml:12: arms[2]: the key 'id' is missing."),
        ('title = "Café"', "", "s.toml: the key 'title' is missing."),
        (
            '"t"',
            '"percentil"',
            "s.toml:3: scoring.interval: 'percentil' is not known. Did you mean 'percentile'?",
        ),
        (
            '"majority"',
            '"svm"',
            "s.toml:10: arms[1].model: unknown kind 'svm'. Choose from: ridge, majority.",
        ),
        ('kind = "ridge"', "", "s.toml:14: arms[2].model: the key 'kind' is missing."),
        ('{ kind = "majority" }', '"majority"', "s.toml:10: arms[1].model: 'majority' should be a table"),
        ("= 20", "= -1", "s.toml:4: scoring.shuffles: -1 should be greater than or equal to 0."),
        ("= 20", "= true", "s.toml:4: scoring.shuffles: True should be a valid number."),
        ("= 10", "= nan", "s.toml:16: arms[2].model.alpha: nan should be a finite number."),
        ("[0, 2]", "[0]", "s.toml:5: scoring.window: [0] has too few values."),
        ('"first"', '"a b"', "s.toml:9: arms[1].id: 'a b' is not allowed: use letters"),
        ('"first"', '"TODO: a name"', "s.toml:9: arms[1].id: replace the TODO with the real value."),
        ('"Café"', '"TODO"', "s.toml:1: title: replace the TODO with the real value."),
        (
            "= 20",
            "20",
            "s.toml: this is not valid TOML: Expected '=' after a key in a key/value pair (at line 4",
        ),
        pytest.param("= 20", "= " + "9" * 5000, "s.toml: this is not valid TOML", id="digits"),
        pytest.param(
            "= 20", "= " + "[" * 5000, "s.toml: its lists or tables are nested too deeply", id="depth"
        ),
        pytest.param(
            "title", "a." * 2000 + "b = 1\ntitle", "s.toml: its lists or tables are nested too", id="dots"
        ),
    ],
)
def test_a_mistake_is_reported_once_with_its_line_and_a_fix(read, old, new, said):
    (problem,) = read(TOML.replace(old, new))
    assert problem.startswith(said)


def test_all_mistakes_come_at_once(read):
    found = read(TOML.replace("shuffles", "n").replace("= 10", '= "big"').replace('"Café"', '"TODO"'))
    assert sorted(int(problem.split(":")[1]) for problem in found) == [1, 4, 16]


@given(st.integers(0, len(TOML)), st.integers(0, 12), st.text('[]{}=.,"\n 1at', max_size=4))
def test_any_edit_gives_settings_or_problems_that_name_the_file(read, start, length, inserted):
    outcome = read(TOML[:start] + inserted + TOML[start + length :])
    assert isinstance(outcome, Example) or all(problem.startswith("s.toml:") for problem in outcome)


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_text_that_is_not_utf8_is_refused_at_its_line(read, mark):
    assert read(mark + b"a\nb\n\xe9") == ["s.toml:3: this is not UTF-8 text. Save the file as UTF-8."]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.md: cannot be read"):
        read_text(tmp_path / "absent.md")


def test_an_interrupted_write_leaves_the_old_file_and_no_scratch(tmp_path):
    write_atomically(path := tmp_path / "new" / "file", b"abc")

    def interrupted():
        with replacing(path) as scratch:
            scratch.write_bytes(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(path.parent.iterdir()) == [path]
    assert sha256_of(path) == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "data").touch()
    with pytest.raises(InputError, match=r"r\.json: cannot be written"):
        write_atomically(tmp_path / "data" / "r.json", b"")


def test_the_private_folder_ignores_itself(tmp_path):
    assert (private_folder(tmp_path) / ".gitignore").read_bytes() == b"*\n"


def test_problems_are_raised_together_and_once_each():
    raise_any([])
    with pytest.raises(InputError, match=r"^b\na$"):
        raise_any(["b", "a", "b"])


def test_suggestions():
    assert suggest("FP1", ["Fp1", "Fp2"]) == "Did you mean 'Fp1'?"
    assert suggest("x", ["ridge", "lda"]) == "Choose from: ridge, lda."
    assert suggest("x", []) == "There is none to choose from."
    assert some(range(5), most=2) == "0, 1 and 3 more"


def test_a_missing_extra_says_how_to_install_it():
    require_extra("json", "deep", "An encoder")
    with pytest.raises(InputError, match=r'An encoder needs.*pip install "\.\[deep\]"'):
        require_extra("not_installed", "deep", "An encoder")
