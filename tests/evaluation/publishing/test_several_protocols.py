"""The rules of publishing, where one release has several results."""

import pytest

import bcipress
from small_studies import simulation, write_study


def study_of(protocols, **changes):
    listed = [{"id": name, "title": name, **own} for name, own in protocols.items()]
    return simulation(4, 8, seed=3, protocols=listed, **changes)


def results_of(study, root, **options):
    return bcipress.evaluate(study, root=root, **options).release.results


def test_protocols_that_differ_by_one_person_stop(tmp_path):
    protocols = {"all": {}, "fewer": {"trials": {"drop": {"person": 2}}}}
    with pytest.raises(bcipress.InputError, match=r'differ by one person.*= \["small"\]'):
        results_of(study_of(protocols), tmp_path)
    assert len(results_of(study_of(protocols, acknowledge_one_person_difference="small"), tmp_path)) == 2


def test_protocols_on_the_same_people_share_a_cohort(tmp_path):
    protocols = {"a": {}, "b": {"simulation": {"effect": 0.9}}, "c": {"simulation": {"seed": 0, "people": 3}}}
    a, b, c = (each.cohort.id for each in results_of(study_of(protocols), tmp_path).values())
    assert a == b != c
    assert results_of(simulation(4, 8, seed=3, id="alone"), tmp_path)["alone"].cohort.id == a


def test_a_correction_is_matched_by_protocol(tmp_path):
    results_of(study_of({"a": {}, "b": {}, "c": {}}), tmp_path)
    corrected = results_of(study_of({"b": {}, "d": {}}, id="v2", supersedes="small"), tmp_path)
    assert {name: each.supersedes for name, each in corrected.items()} == {"v2-b": ["small-b"], "v2-d": []}


def test_a_replaced_release_keeps_the_run_of_a_protocol_that_is_gone(tmp_path):
    results_of(study := write_study(tmp_path / "s.toml", study_of({"a": {}, "b": {}})), tmp_path)
    results_of(write_study(study, study_of({"a": {}, "c": {}})), tmp_path, replace=True)
    (old,) = (tmp_path / ".bcipress/replaced").iterdir()
    assert list(bcipress.audit(old / "study/study.toml", root=old).results) == ["small-a", "small-b"]
    assert list(bcipress.audit(study, root=tmp_path).results) == ["small-a", "small-c"]


def test_a_protocols_own_word_for_a_person_is_searched_for(tmp_path):
    with pytest.raises(bcipress.InputError, match="a person's id, 'Mouse 2'"):
        results_of(study_of({"a": {"unit": "mouse", "limitations": ["Mouse 2 slept."]}}), tmp_path)


def test_several_protocols_are_shared_and_reproduced(tmp_path):
    study = write_study(
        tmp_path / "s.toml", study_of({"a": {}, "b": {"simulation": {"seed": 1}}}, share=True)
    )
    rerun = bcipress.reproduce(bcipress.evaluate(study, root=tmp_path).path, out=tmp_path / "out")
    assert (rerun.largest_difference, len(rerun.rerun.results)) == (0, 2)

    write_study(study, study_of({"a": {"trials": {"drop": {"person": [1, 2]}}}}, share=True))
    with pytest.raises(bcipress.InputError, match="by their ids"):
        results_of(study, tmp_path)
