import hashlib
import json
import threading
import tomllib
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from bcipress.evaluation.recordings.files import Recordings
from signal_files import save, simulated_raw


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that is served on loopback, with its address and the paths that were asked for."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder, asked = tmp_path / "server", []
    folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield folder, f"http://127.0.0.1:{server.server_port}/", asked
        server.shutdown()


def listed(folder):
    lines = [f"{digest(path)} {path.relative_to(folder).as_posix()}\n" for path in folder.rglob("*.*")]
    (folder / "SHA256SUMS.txt").write_text("".join(lines), encoding="utf-8")
    return {"SHA256SUMS.txt": digest(folder / "SHA256SUMS.txt")}


def test_a_study_fetches_what_it_needs_once_and_publishes_the_same_release(served, evaluate):
    folder, url, asked = served
    for person in (1, 2):
        save(simulated_raw(person), folder / "é g" / f"S{person}.vhdr")
    (folder / "demographics.csv").write_text("not needed")
    tables = {
        "trials": {"label": "event", "window": [0, 1]},
        "arms": [{"id": "a", "model": {"kind": "majority"}}],
    }
    source = {"files": "é g/S{person}.vhdr"}
    fetching = source | {"url": url, "checksums": listed(folder)}
    release = evaluate.root / "data" / "releases" / "study.json"

    evaluate(None, recordings=fetching, **tables)
    fetched = json.loads(release.read_bytes()) | {"written_at": None}
    evaluate(None, recordings=fetching, **tables)
    assert len(asked) == 1 + 2 * 3
    release.unlink()
    evaluate(folder, recordings=source, **tables)
    assert json.loads(release.read_bytes()) | {"written_at": None} == fetched


def test_a_zip_is_unpacked(served, tmp_path):
    folder, url, _ = served
    with zipfile.ZipFile(folder / "all.zip", "w") as archive:
        archive.writestr("raw/1.edf", "samples")
    data = Recordings(url=url, checksums={"all.zip": digest(folder / "all.zip")}).fetch(tmp_path)
    assert (data / "raw" / "1.edf").read_text() == "samples"


def test_a_changed_missing_or_escaping_file_is_refused(served, tmp_path, refusal):
    folder, url, _ = served
    (folder / "1.edf").write_text("samples")
    source = Recordings(files="{person}.edf", url=url, checksums=listed(folder))
    (folder / "1.edf").write_text("changed")
    assert "does not have the checksum" in refusal(source.fetch, tmp_path / "into")
    assert not list((tmp_path / "into").rglob("*.edf"))
    (folder / "1.edf").unlink()
    assert "the server answered 404" in refusal(source.fetch, tmp_path / "into")
    assert "lead out of" in refusal(Recordings(url=url, checksums={"../x": "0" * 64}).fetch, tmp_path)


def test_the_shipped_study_pins_physionets_list(shared):
    study = tomllib.loads(
        (Path(__file__).parents[3] / "data/studies/eegmat.toml").read_text(encoding="utf-8")
    )
    assert study["recordings"]["checksums"] == {
        "SHA256SUMS.txt": digest(shared / "data/eegmat/SHA256SUMS.txt")
    }
