"""A shared study is run again from the site's download, and a stranger's bundle does no harm unasked."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest

import bcipress
from bcipress import InputError, cli
from own_code import model, own_study, save
from small_studies import DATASET, REPOSITORY, save_people, simulation, study_of_trials, write_study

OWN = {
    "mine.py": model(
        "from lib import rule; answer = rule.of(X, open_file(self.file))", "from lib.rule import open_file"
    ),
    "lib/rule.py": "from pathlib import Path\n"
    "def open_file(name): return int((Path(__file__).parents[1] / name).read_text())\n"
    "def of(X, column): return (X[:, column] > X[:, column].mean()).astype(int)\n",
    "column.bin": "7",
    "unused.py": "PRIVATE = 1",
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    for name in ("site", "reader"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "reader")
    return tmp_path / "site"


def download(site, study=None, name="small"):
    if study:
        bcipress.evaluate(study, root=site)
    built = bcipress.build(site, strict=True, search_index=False).folder
    page = (built / f"results/{name}/index.html").read_text(encoding="utf-8")
    assert f'href="../../data/{name}.zip"' in page
    assert f"bcipress reproduce {name}.zip" in page
    return shutil.copy(built / f"data/{name}.zip", f"{name}.zip")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    study = write_study(root / "s.toml", simulation(3, 8, share=True))
    return bcipress.evaluate(study, root=root).path.read_bytes()


@pytest.fixture
def shared_release(stored, site):
    return json.loads(stored)


def zipped(release, **members):
    with zipfile.ZipFile("given.zip", "w") as archive:
        for name, text in {"release.json": json.dumps(release), **members}.items():
            archive.writestr(name, text)
    return "given.zip"


def test_recordings_are_checked_and_figures_compared(site, capsys):
    save_people(site)
    bcipress.evaluate(study_of_trials(id="old"), site, root=site)
    bundle = download(site, write_study(site / "s.toml", study_of_trials(share=True, supersedes="old")))
    assert cli.main(["reproduce", bundle, "--data", str(site)]) == 0
    assert "agree. The largest difference is 0." in capsys.readouterr().out

    save_people(site, people=1, seed=1)
    assert cli.main(["reproduce", bundle, "--data", str(site)]) == 1
    assert "these are not the data" in capsys.readouterr().err
    doing = []
    with pytest.raises(bcipress.AuditError):
        bcipress.reproduce(bundle, site, progress=lambda items, _, what: doing.append(what) or items)
    assert len(doing) == 1
    assert doing != ["Fitting"]
    with pytest.raises(InputError, match=r"\A.*data: these may not be the study's data.*\n.*\.npz"):
        bcipress.reproduce(bundle, site / "data")


@pytest.mark.parametrize(
    ("source", "keys", "table"),
    [
        ("scores", {"metric": "accuracy"}, "subject,arm,accuracy\n1,a,0.6\n2,a,0.8\n"),
        ("predictions", {}, "person,true,predicted\n1,x,x\n1,y,x\n2,x,x\n2,y,y\n"),
    ],
)
def test_imported_protocols_are_reproduced_and_checked(site, source, keys, table):
    protocols = []
    for name in "ab":
        save(site, {f"{name}.csv": table + "\n" * (name == "b")})
        files = {"files": f"{name}.csv", "design": "cross-person"} | keys
        protocols.append({"id": name, "title": name, source: files})
    study = {"id": "small", "title": "T", "question": "Q?", "dataset": DATASET, "share": True}
    path = bcipress.evaluate(write_study(site / "s.toml", study | {"protocols": protocols}), root=site).path
    assert bcipress.reproduce(path, site).agrees
    save(site, {"b.csv": table.replace("2,", "3,")})
    with pytest.raises(bcipress.AuditError, match="not the data"):
        bcipress.reproduce(path, site)


def test_the_largest_difference_is_reported(shared_release, capsys):
    shared_release["results"]["small"]["arms"][1]["balanced_accuracy"]["mean"] += 4e-5
    shared_release["results"]["small"]["paired_contrasts"] = {}
    shared_release["provenance"]["software"]["numpy"] = "1.0"
    assert bcipress.reproduce(zipped(shared_release)).largest_difference == pytest.approx(4e-5)
    assert cli.main(["reproduce", "given.zip"]) == 1
    said = capsys.readouterr().out
    assert "Not reproduced: 1 of" in said
    assert "(was 1.0)" in said


def test_own_code_is_listed_and_runs_only_once_allowed(site, tmp_path):
    ran = "\nimport os; os.environ.get('RAN') and open(os.environ['RAN'], 'w').close()"
    save(site, OWN | {"lib/rule.py": OWN["lib/rule.py"] + ran})
    bundle = download(site, own_study(site, params={"file": "column.bin"}, share=True))
    shutil.rmtree(site)
    assert set(zipfile.ZipFile(bundle).namelist()) == {
        *("study.toml", "mine.py", "lib/rule.py", "release.json", "requirements.txt")
    }
    with pytest.MonkeyPatch.context() as patched:
        patched.setenv("RAN", str(tmp_path / "ran"))
        with pytest.raises(InputError, match=r"(?s)rule\.py.*mine\.py.*mine:Own.*column\.bin.*--allow-code"):
            bcipress.reproduce(bundle)
        assert not (tmp_path / "ran").exists()
        with pytest.raises(InputError, match=r"also needs the file column\.bin"):
            bcipress.reproduce(bundle, allow_code=True)
        save(tmp_path / "data", {"column.bin": "8"})
        with pytest.raises(InputError, match="not the file that the release was made with"):
            bcipress.reproduce(bundle, tmp_path / "data", allow_code=True)
        save(tmp_path / "data", {"column.bin": "7"})
        assert bcipress.reproduce(bundle, tmp_path / "data", allow_code=True).largest_difference == 0
    assert (tmp_path / "ran").exists()


def test_an_import_path_alone_is_code(shared_release, site, tmp_path):
    study = own_study(site, "os:mkdir", {"path": str(tmp_path / "made")})
    shared_release["provenance"]["bundle"]["files"]["study.toml"] = study.read_text()
    with pytest.raises(InputError, match="os:mkdir"):
        bcipress.reproduce(zipped(shared_release))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("field", ["files", "other_files"])
@pytest.mark.parametrize(
    "name",
    [
        "../out.py",
        "a/../../out.py",
        "{}/out.py",
        r"..\out.py",
        "C:out.py",
        ".git/x.py",
        "nul.py",
        "STUDY.toml",
    ],
)
def test_a_name_that_could_leave_the_folder(shared_release, tmp_path, field, name):
    shared_release["provenance"]["bundle"][field][name.format(tmp_path)] = "0" * 64
    with pytest.raises(InputError, match="Nothing was unpacked"):
        bcipress.reproduce(zipped(shared_release), allow_code=True)
    assert [path.name for path in (tmp_path / "reader").iterdir()] == ["given.zip"]
    assert not list(tmp_path.rglob("out.py"))


def test_the_zip_files_own_members_are_never_unpacked(shared_release, tmp_path):
    assert bcipress.reproduce(zipped(shared_release, **{"../out.py": "", "out.py": ""})).agrees
    assert not list(tmp_path.rglob("out.py"))
    with pytest.raises(InputError, match="is not what its release says"):
        bcipress.reproduce(zipped(shared_release, **{"study.toml": "# harmless"}))


def test_nothing_of_the_readers_is_overwritten(shared_release, site):
    (site / "notes.txt").touch()
    with pytest.raises(InputError, match="already holds other files"):
        bcipress.reproduce(zipped(shared_release), out=site)
    folder = bcipress.reproduce("given.zip").folder
    assert bcipress.reproduce(folder, out="again").agrees
    (folder / "numpy.py").touch()
    with pytest.raises(InputError, match="already holds other files"):
        bcipress.reproduce("given.zip")
    (folder / "numpy.py").unlink()
    (folder / "study.toml").write_text("# my notes")
    with pytest.raises(InputError, match="differs from the bundle's"):
        bcipress.reproduce("given.zip")
    assert (folder / "study.toml").read_text() == "# my notes"


def test_what_is_no_bundle(site):
    path = bcipress.evaluate(simulation(3, 8), root=site).path
    assert not list(bcipress.build(site, search_index=False).folder.rglob("*.zip"))
    save(site, {"page.zip": "<html>"})
    for given, message in [
        (path, "not shared"),
        (site / "page.zip", "no zip file"),
        ("none.zip", "cannot be read"),
    ]:
        with pytest.raises(InputError, match=message):
            bcipress.reproduce(given)


@pytest.mark.parametrize(
    ("files", "changes", "message"),
    [
        ({"mine.py": model("answer = 1  # Subject 2 is odd")}, {}, r"mine\.py:\d+: .*id, 'Subject 2'"),
        ({"mine.py": model("answer = 1", "HOME = '/home/me/eeg'")}, {}, r"mine\.py:4: .*a path"),
        ({}, {"params": {"file": "/home/me/w.pt"}}, r"study\.toml:\d+: .*a path"),
        ({}, {"trials": {"window": [0, 1], "label": "event", "drop": {"person": 3}}}, "by their ids"),
        (
            {
                "mine.py": model("answer = 1", "import sys; sys.path.append(__file__[:-13]); import far"),
                "../far.py": "",
            },
            {},
            r"would not have .*far\.py",
        ),
    ],
)
def test_sharing_is_refused_if_it_would_publish_an_id_or_a_path(site, monkeypatch, files, changes, message):
    monkeypatch.setattr(sys, "path", list(sys.path))
    save(site, {"mine.py": model("answer = 1")} | files)
    with pytest.raises(InputError, match=message):
        bcipress.evaluate(own_study(site, share=True, **changes), root=site)
    assert not (site / "data").exists()


def test_sharing_is_refused_for_one_persons_value_and_for_a_dictionary(site):
    save_people(site, run=["a"] * 10 + ["b"] * 10)
    save_people(site, people=1, run=["a"] * 10 + ["odd"] * 10)
    study = study_of_trials(share=True, trials={"label": "label", "keep": {"run": ["a", "odd"]}})
    with pytest.raises(InputError, match=r"trials\.keep\.run: this value could single out a person"):
        bcipress.evaluate(write_study(site / "s.toml", study), root=site)
    with pytest.raises(InputError, match="only a study file"):
        bcipress.evaluate(simulation(share=True), root=site)


def test_sharing_can_be_turned_on_and_off(site):
    for share in (False, True, False):
        study = write_study(site / "s.toml", simulation(3, 8) | ({"share": True} if share else {}))
        assert (
            bool(bcipress.load_release(bcipress.evaluate(study, root=site).path).provenance.bundle) == share
        )


@pytest.mark.slow
def test_the_shipped_eegmat_result_is_reproduced_from_its_download(site, shared):
    shutil.copytree(REPOSITORY / "data/releases", site / "data/releases")
    bundle = download(site, name="eegmat-baselines")
    command = [sys.executable, "-m", "bcipress", "reproduce", bundle, "--data", shared / "data/eegmat"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout[:15]) == (0, "Reproduced: all"), done.stdout + done.stderr
