import pytest

from bcipress.evaluation.core.outline import named_methods
from bcipress.release.counts import count_of


@pytest.mark.parametrize(
    ("name", "singular"),
    [
        ("windows with non-finite samples", "window with non-finite samples"),
        ("repeated events", "repeated event"),
        ("people who lack a class", "person who lacks a class"),
        ("fields that lack an arm or a condition", "field that lacks an arm or a condition"),
        ("trials of class “patients”", "trial of class “patients”"),
    ],
)
def test_a_count_of_one_is_singular(name, singular):
    assert [count_of(count, name) for count in (1, 1200)] == [f"1 {singular}", f"1,200 {name}"]


def test_a_plus_sign_tells_two_methods_apart_only_where_it_ends_a_word():
    names = ["EEGNet", "EEGNet++", "CSP+LDA", "CSP + LDA"]
    assert list(named_methods(names)) == ["eegnet", "eegnet-plus-plus", "csp-lda"]
