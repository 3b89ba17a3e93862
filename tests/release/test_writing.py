from datetime import date

import pytest

import bcipress
from bcipress.release.writing import Change, save_release, write_release
from small_studies import RIDGE, simulation


@pytest.fixture
def path(tmp_path):
    """An audited release from another day and other library versions."""
    written = bcipress.evaluate(simulation(), root=tmp_path).path
    release = bcipress.audit(simulation(), root=tmp_path)
    provenance = release.provenance.model_copy(update={"software": {"numpy": "1.0"}})
    write_release(
        release.model_copy(update={"generated_at": date(2020, 1, 1), "provenance": provenance}), written
    )
    return written


def audit_of(path):
    return bcipress.load_release(path).results["small"].audit


@pytest.mark.parametrize("replace", [False, True])
def test_the_same_content_leaves_the_bytes_alone(path, tmp_path, replace):
    before = path.read_bytes()
    assert bcipress.evaluate(simulation(), root=tmp_path, replace=replace).change == Change.UNCHANGED
    assert path.read_bytes() == before


def test_new_wording_rewrites_it_and_keeps_the_audit(path, tmp_path):
    study = simulation(title="Another title")
    study["arms"] = [RIDGE | {"label": "Another label"}, *study["arms"][1:]]
    assert bcipress.evaluate(study, root=tmp_path).change == Change.REWORDED
    assert bcipress.load_release(path).title == "Another title"
    assert audit_of(path)


@pytest.mark.parametrize(
    "change", [{"effect": 0.1}, {"contrasts": []}, {"scoring": {"interval": "percentile"}}]
)
def test_new_figures_are_refused_until_replaced(path, tmp_path, change):
    before = path.read_bytes()
    with pytest.raises(bcipress.InputError, match=r'--replace.*supersedes = \["small"\]'):
        bcipress.evaluate(simulation(**change), root=tmp_path)
    assert path.read_bytes() == before

    assert bcipress.evaluate(simulation(**change), root=tmp_path, replace=True).change == Change.REPLACED
    assert audit_of(path) is None


def test_a_correction_stands_beside_what_it_supersedes(path, tmp_path):
    before = path.read_bytes()
    corrected = bcipress.evaluate(simulation(effect=0.1, id="corrected", supersedes="small"), root=tmp_path)
    assert bcipress.load_release(corrected.path).supersedes == ["small"]
    assert path.read_bytes() == before


def test_a_broken_file_is_not_overwritten_unasked(path, tmp_path):
    release = bcipress.load_release(path)
    path.write_text("{")
    with pytest.raises(bcipress.InputError, match="not valid JSON"):
        save_release(release, tmp_path)
    assert path.read_text() == "{"


def test_an_invalid_release_is_never_written(path):
    before = path.read_bytes()
    with pytest.raises(bcipress.InputError, match="no dataset"):
        write_release(bcipress.load_release(path).model_copy(update={"datasets": {}}), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_the_refusal_says_in_words_what_changed(path, tmp_path):
    was = bcipress.load_release(path).results["small"].arms[0].balanced_accuracy.mean
    with pytest.raises(bcipress.InputError) as caught:
        bcipress.evaluate(simulation(effect=0.1), root=tmp_path)
    assert f"small/bands balanced_accuracy mean was {was:g} and is now 0." in str(caught.value)
    assert "('" not in str(caught.value)
    assert "default interval" not in str(caught.value)


def test_the_refusal_names_a_changed_default_interval(tmp_path):
    bcipress.evaluate(simulation(scoring={"interval": "t"}), root=tmp_path)
    with pytest.raises(bcipress.InputError, match='default interval is now "corrected"'):
        bcipress.evaluate(simulation(), root=tmp_path)
