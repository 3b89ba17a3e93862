"""A figure follows from the user's code and files as they were when the run began."""

import importlib
import random
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest

import bcipress
from bcipress.evaluation.runtime import imports, packages
from own_code import answers, model, own_study, save
from small_studies import private_rows, result_of, simulation

ALL_LEFT, ALL_RIGHT = "0" * 24, "1" * 24
ROUTES = {
    "a folder with no __init__.py": ("lib/helper.py", model("answer = N", "from lib.helper import N")),
    "a folder within that": ("lib/deep/helper.py", model("answer = helper.N", "from lib.deep import helper")),
    "an import in a function": ("helper.py", model("import helper; answer = helper.N")),
    "a name made as it runs": (
        "helper.py",
        model("answer = importlib.import_module('hel' + 'per').N", "import importlib"),
    ),
    "a folder added to the path": (
        "../beyond/helper.py",
        model(
            "answer = helper.N",
            "import os, sys; sys.path.append(os.path.dirname(__file__) + '/../beyond'); import helper",
        ),
    ),
    "a pickle": ("helper.py", model("answer = N", "import pickle; N = pickle.loads(b'chelper\\nN\\n.')")),
    "a file that the code opens": (
        "number.txt",
        model(
            "answer = int(Path(__file__).with_name('number.txt').read_text()[-1])", "from pathlib import Path"
        ),
    ),
}
PARTS = {
    "saved/v1/n.txt": "HERE / 'saved' / 'v1' / 'n.txt'",
    "n[a]_3.txt": "HERE / f'n[a]_{1 + 2}.txt'",
    "saved/3.txt": "HERE.joinpath('saved', f'{1 + 2}.txt')",
    "saved/any.txt": "next(HERE.glob('saved/*.txt'))",
    "../beyond/n.txt": "HERE / '../beyond' / 'n.txt'",
}
HERE = "from pathlib import Path; HERE = Path(__file__).parent"
ROUTES |= {
    path: (name, model(f"answer = int(({path}).read_text()[-1])", HERE)) for name, path in PARTS.items()
}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (folder := tmp_path / "study").mkdir()
    return folder


def run(study, meanwhile=None):
    """Return the answers, and how many fits were not in the cache."""
    fits = []

    def count(items, total, doing):
        for item in items:
            fits.append(doing == "Fitting")
            if fits[-1] and meanwhile:
                meanwhile()
            yield item

    result_of(study, study.parent, replace=True, progress=count, jobs=1)
    return answers(study.parent), sum(fits)


@pytest.mark.parametrize("route", ROUTES)
def test_an_edit_is_noticed_by_any_route(folder, route):
    name, code = ROUTES[route]
    study = own_study(folder)
    for number, expected in [(0, (ALL_LEFT, 3)), (1, (ALL_RIGHT, 3)), (0, (ALL_LEFT, 0))]:
        save(folder, {"mine.py": code, name: f"N = {number}"})
        assert run(study) == expected


def test_a_module_that_is_not_imported_and_a_file_that_is_not_named_do_not_count(folder):
    save(folder, {"mine.py": model("answer = 1; f'{answer}.npz', 'out', '/', '..'"), "plots.py": "N = 0"})
    run(study := own_study(folder))
    save(folder, {"plots.py": "N = 1", "p1.npz": "", "out/log.txt": ""})
    assert run(study) == (ALL_RIGHT, 0)


def test_a_package_on_the_path_that_this_process_holds_is_imported_again(folder, tmp_path):
    sys.path.append(str(tmp_path / "checkout"))
    files = {"lab/__init__.py": "", "lab/models.py": model("answer = N", "from .numbers import N")}
    save(tmp_path / "checkout", files | {"lab/numbers.py": "N = 0"})
    importlib.invalidate_caches()
    assert importlib.import_module("lab.models").N == 0
    study = own_study(folder, "lab.models.Own")
    for number, expected in [(1, (ALL_RIGHT, 3)), (0, (ALL_LEFT, 3)), (1, (ALL_RIGHT, 0))]:
        save(tmp_path / "checkout", {"lab/numbers.py": f"N = {number}"})
        assert run(study) == expected


def test_an_installed_package_that_changes_under_this_process_stops_the_run(folder, tmp_path, monkeypatch):
    sys.path.append(str(installed := tmp_path / "site-packages"))
    folders = {*imports._library_folders(), installed}
    monkeypatch.setattr(imports, "_library_folders", lambda: folders)
    monkeypatch.setattr(packages, "_by_package", dict)
    save(installed, {"installed_model.py": model("answer = 0")})
    study = own_study(folder, "installed_model:Own")
    assert run(study) == (ALL_LEFT, 3)
    save(installed, {"installed_model.py": model("answer = +1")})
    with pytest.raises(bcipress.InputError, match="Start Python again"):
        run(study)


def test_two_studies_with_modules_of_one_name_do_not_mix(folder, tmp_path):
    for place, number, expected in [(folder, 0, ALL_LEFT), (tmp_path, 1, ALL_RIGHT)]:
        save(place, {"mine.py": ROUTES["an import in a function"][1], "helper.py": f"N = {number}"})
        assert run(own_study(place))[0] == expected


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_save_during_the_run_reaches_no_fold(folder, jobs):
    save(folder, {"mine.py": ROUTES["an import in a function"][1], "helper.py": "N = 0"})

    def edit(items, total, doing):
        # This comes before any worker starts, and before the helper is first imported.
        save(folder, {"helper.py": "N = 1", "mine.py": model("answer = 1")})
        return items

    result_of(study := own_study(folder), folder, progress=edit, jobs=jobs)
    assert answers(folder) == ALL_LEFT
    assert run(study) == (ALL_RIGHT, 3)


def test_a_module_that_shows_only_during_a_fit_is_refused(folder, tmp_path):
    late = f"import sys; sys.path.append({str(tmp_path / 'late')!r}); import unseen; answer = unseen.N"
    save(tmp_path, {"study/mine.py": model(late), "late/unseen.py": "N = 1"})
    with pytest.raises(bcipress.InputError, match=r"unseen\.py: .* Import it at the top"):
        run(own_study(folder))


@pytest.mark.parametrize(("named", "opened"), [("w.bin", "self.file"), ("w", "self.file + '/' + 'part'")])
def test_a_file_or_folder_in_params_is_in_the_key(folder, monkeypatch, named, opened):
    monkeypatch.chdir(folder)
    study = own_study(folder, params={"file": named})
    code = model(f"answer = len(Path({opened}).read_text())", "from pathlib import Path")
    for content, expected in [("", ALL_LEFT), ("x", ALL_RIGHT)]:
        save(folder, {"mine.py": code, named + "/part" * (named == "w"): content})
        assert run(study) == (expected, 3)


def test_a_named_file_that_changes_during_the_run_stops_it_and_spoils_no_cache(folder):
    code = model("answer = int(Path(self.file).read_text())", "from pathlib import Path")
    save(folder, {"mine.py": code, "w.bin": "0"})
    study = own_study(folder, params={"file": str(folder / "w.bin")})
    with pytest.raises(bcipress.InputError, match=r"w\.bin: this file changed during the run"):
        run(study, meanwhile=lambda: save(folder, {"w.bin": "01"}))
    save(folder, {"w.bin": "0"})
    assert run(study) == (ALL_LEFT, 2)


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_file_in_the_code_that_is_saved_during_the_run_stops_it_and_spoils_no_cache(folder, jobs):
    save(folder, {"mine.py": model("answer = int((HERE / 'w.bin').read_text())", HERE), "w.bin": "0"})

    def edit(items, total, doing):
        save(folder, {"w.bin": "01"} if doing == "Fitting" else {})
        return items

    with pytest.raises(bcipress.InputError, match=r"w\.bin: this file changed during the run"):
        result_of(study := own_study(folder), folder, progress=edit, jobs=jobs)
    save(folder, {"w.bin": "0"})
    assert run(study) == (ALL_LEFT, 3)


@pytest.mark.parametrize(
    ("top", "named"),
    [
        ("N = (HERE / 'saved/w.bin').read_text(); read = lambda _: N", None),
        ("read = cache(lambda name: (HERE / name).read_text())", "saved/w.bin"),
        ("read = cache(lambda name: next((HERE / name).iterdir()).read_text())", "saved"),
    ],
)
def test_a_module_does_not_keep_what_it_read_in_an_earlier_run(folder, top, named):
    save(
        folder,
        {"mine.py": model("answer = int(read(self.file))", f"{HERE}; from functools import cache; {top}")},
    )
    study = own_study(folder, params={"file": named} if named else {})
    for text, expected in [("0", ALL_LEFT), ("01", ALL_RIGHT)]:
        save(folder, {"saved/w.bin": text})
        assert run(study) == (expected, 3)


def test_code_may_write_a_log_and_read_its_own_checkpoint_and_neither_is_shared(folder):
    code = """
        with open(HERE / "log.txt", "a") as log: log.write("fit")
        (HERE / "best.pt").write_text("0" * (HERE / "log.txt").stat().st_size + "1")
        answer = int((HERE / "best.pt").read_text())
    """
    save(folder, {"mine.py": model(code, HERE), "log.txt": "", "best.pt": "0"})
    release = bcipress.evaluate(own_study(folder, share=True), root=folder, jobs=1).release
    assert answers(folder) == ALL_RIGHT
    assert release.provenance.bundle.other_files == {}


@pytest.mark.parametrize(
    ("value", "opened"),
    [("saved/w{}.bin", "HERE / self.file.format(1)"), ("w1.bin", "HERE / 'saved' / self.file")],
)
def test_a_file_that_params_and_the_code_name_together_is_in_the_key_and_the_bundle(folder, value, opened):
    save(folder, {"mine.py": model(f"answer = int(({opened}).read_text())", HERE)})
    study = own_study(folder, params={"file": value}, share=True)
    for number, expected in [(0, ALL_LEFT), (1, ALL_RIGHT)]:
        save(folder, {"saved/w1.bin": str(number)})
        assert run(study) == (expected, 3)
    bundle = bcipress.load_release(folder / "data/releases/small.json").provenance.bundle
    assert list(bundle.other_files) == ["saved/w1.bin"]


def test_the_global_generators_are_seeded_and_then_put_back(folder):
    drawn = "n = len(X); answer = (np.random.randint(2, size=n) + random.choices([0, 1], k=n) + A[:n]) % 2"
    save(folder, {"mine.py": model(drawn, "import random\nA = np.random.randint(2, size=8)")})
    random.seed(99), np.random.seed(99)  # noqa: NPY002
    found, _ = run(own_study(folder, scoring={"seed": 5}))

    expected = np.random.RandomState(5).randint(2, size=8) + random.Random(5).choices([0, 1], k=8)
    expected += np.random.RandomState(0).randint(2, size=8)
    assert found == "".join(map(str, expected % 2)) * 3
    assert np.random.random() == np.random.RandomState(99).random()  # noqa: NPY002


@pytest.mark.slow
def test_pytorch_is_seeded_even_if_the_fit_is_the_first_to_import_it(folder, need):
    torch = need("torch")
    save(folder, {"mine.py": model("import torch; answer = torch.randint(2, (len(X),)).numpy()")})
    command = [
        sys.executable,
        "-m",
        "bcipress",
        "evaluate",
        own_study(folder),
        "--root",
        folder,
        "--jobs",
        "1",
    ]
    subprocess.run(command, check=True, capture_output=True)
    expected = torch.randint(2, (8,), generator=torch.Generator().manual_seed(0))
    assert answers(folder) == "".join(map(str, expected.tolist())) * 3


@pytest.mark.slow
def test_braindecodes_classifier_repeats_and_its_packages_are_listed(tmp_path, need):
    need("braindecode")
    params = {"module": "EEGNet", "max_epochs": 1, "train_split": False, "verbose": 0, "batch_size": 4}
    arms = [
        {
            "id": "net",
            "model": {"kind": "sklearn", "estimator": "braindecode.EEGClassifier", "params": params},
        }
    ]
    scores = []
    for name in "ab":
        (root := tmp_path / name).mkdir()
        release = bcipress.evaluate(simulation(2, 8, arms=arms, contrasts=[]), root=root, jobs=1).release
        scores.append(private_rows(root))
    assert scores[0] == scores[1]
    assert len({row["score_left"] for row in scores[0]}) > 8
    assert {"braindecode", "skorch", "torch"} <= set(release.provenance.software)


def test_every_imported_package_is_listed_with_what_it_requires(folder):
    save(folder, {"mine.py": model("import helper; answer = 1", "import json"), "helper.py": "import jinja2"})
    software = bcipress.evaluate(own_study(folder), root=folder).release.provenance.software
    listed = {name.lower(): found for name, found in software.items()}
    assert (listed["jinja2"], listed["markupsafe"]) == (version("jinja2"), version("markupsafe"))
    assert not {"json", "helper", "mine", "rich"} & set(listed)


@pytest.mark.parametrize(("code", "cause"), [("def (", "SyntaxError"), ("raise SystemExit(2)", "SystemExit")])
def test_a_mistake_in_a_module_is_named(folder, code, cause):
    save(folder, {"mine.py": code})
    with pytest.raises(bcipress.InputError, match=rf"could not be imported: {cause}: (?!.*Install)"):
        run(own_study(folder))
