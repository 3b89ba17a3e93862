"""This repository's own site, and the reference's files in a new one."""

import gzip
import json
import re
import shutil
from urllib.parse import unquote, urljoin, urlsplit

import pytest
import yaml

import bcipress
from render.example_site import CHECKOUT, Html, Site

# The reference's row labels, and ours for the same rows.
LABELS = {
    "Fixed EEG features + logistic regression, 64": "Amplitude and band power, 64",
    "Fixed EEG features + logistic regression, 58": "Amplitude and band power, 58",
    "Direction/time confound": "Movement direction and timing",
    "Training class prior": "Class prior",
    "Training majority": "Commonest training class",
    "Label-permutation control": "Mean of 20 label shuffles",
    "Frozen EEGPT +": "Frozen EEGPT, 58",
    "Frozen EEGPT minus": "Frozen EEGPT minus",
    **{f"{one} → {two}": f"{one} to {two}" for one in ("Greek", "English") for two in ("Greek", "English")},
    "Mean over both training": "Other language minus same",
    "Trained on Greek": "Greek training",
    "Trained on English": "English training",
    "Mask-aware relative EEG": "Band power, dead channels masked",
    "Missingness mask only": "Mask alone",
    "Elapsed time": "Time and trial order",
    "Mask + time": "Mask and time",
    "Minus the missingness": "EEG minus the mask alone",
    "Minus elapsed time": "EEG minus time",
    "Minus mask + time": "EEG minus mask and time",
    "EEG Ridge": "Relative band power",
    "Source global mean": "Training average",
    "Source video lookup": "Same video’s rating",
    "Duration / numeric": "Duration and video",
}


def figures(text):
    return set(re.findall(r"[−+]?\d+\.\d+", text))


def rounded(found):
    """A bound next to chance has one more decimal here than in the reference."""
    return {f"{float(each):.1f}" for each in found if re.fullmatch(r"(6\.[67]|19\.9|20\.0)\d", each)}


def test_every_figure_of_the_reference_page_is_beside_its_label(shipped, shared):
    reference = (shared / "reference/pilot-studies.md").read_text(encoding="utf-8").partition("## Not yet")[0]
    rows = [line[2:] for line in reference.splitlines() if line[:2] in ("- ", "| ") and figures(line)]
    assert len(rows) > 50
    text, copy = shipped.both("topics/pilot-studies/")
    in_copy = [line[2:] for line in copy.splitlines() if line[:2] in ("- ", "| ")]
    for ours in (Html(shipped.read("topics/pilot-studies/index.html")).rows, in_copy):
        for row in rows:
            [label] = [own for theirs, own in LABELS.items() if row.startswith(theirs)]
            beside = [figures(line) for line in ours if line.startswith(label)]
            for cell in row.split(" | "):
                assert any(figures(cell) <= found | rounded(found) for found in beside), row
    everywhere = {
        number
        for found in re.findall(r"[−+]?\d+\.\d+(?:%| pp)|\b\d+\.\d{3}\b", reference)
        for number in figures(found)
    }
    both = figures(text) & figures(copy)
    assert everywhere <= both | rounded(both)


def test_the_adaptation_page_has_the_articles_figures(shipped):
    for text in shipped.both("topics/model-adaptation/"):
        for expected in (
            "+9.1 pp",
            "+7.5 pp",
            "−4.4 to +1.0 pp",
            "60.5% to 68.6%",
            "38,802",
            "482,882",
            "128.2",
            "65.3",
        ):
            assert expected in text


def test_every_link_and_anchor_resolves_under_a_subfolder(shipped):
    pages = {path: Html(path.read_text(encoding="utf-8")) for path in shipped.out.rglob("*.html")}
    for path, page in pages.items():
        here = f"https://example.org/repo/{path.relative_to(shipped.out).as_posix()}"
        assert len(page.values("id")) == len(set(page.values("id")))
        assert "text/markdown" in page.values("type")
        for url in (urlsplit(urljoin(here, href)) for href in page.values("href", "src")):
            if url.netloc == "example.org":
                target = shipped.out.parent / unquote(url.path[1:] + "index.html" * url.path.endswith("/"))
                assert target.is_file(), (here, url)
                assert not url.fragment or unquote(url.fragment) in pages[target].values("id"), (here, url)


def test_a_page_with_its_styles_is_under_40_kb(shipped):
    styles = len(gzip.compress((shipped.out / "style.css").read_bytes()))
    assert (
        max(len(gzip.compress(path.read_bytes())) for path in shipped.out.rglob("*.html")) + styles <= 40_000
    )


def test_the_python_example_runs(shipped, capsys):
    example = shipped.read("api/index.md").partition("```python\n")[2].partition("```")[0]
    exec(example.replace("https://example.org/repo", shipped.out.as_uri()), {})
    assert "Relative log spectrum + ridge  0.567" in capsys.readouterr().out


def test_the_software_citation_names_this_version():
    assert yaml.safe_load((CHECKOUT / "CITATION.cff").read_bytes())["version"] == bcipress.__version__


@pytest.mark.parametrize("name", ["pilot-studies-update.json", "adaptation-update.json"])
def test_a_bci_report_file_is_rendered_and_served_unchanged(tmp_path, shared, name):
    site = Site(tmp_path)
    (tmp_path / "data/releases").mkdir(parents=True)
    shutil.copy(shared / f"reference/{name}", tmp_path / "data/releases")
    site.build(strict=True)
    assert (site.out / "data" / name).read_bytes() == (shared / f"reference/{name}").read_bytes()
    [listed] = json.loads(site.read("data/index.json"))["releases"]
    assert listed["schema_version"].startswith("bci-report")
    for result in listed["results"]:
        assert "Republished from BCI Report" in site.both(result["page"])[0]


def test_the_articles_script_reads_the_served_files(tmp_path, shipped, shared, capsys):
    article = (shared / "reference/model-adaptation.txt").read_text(encoding="utf-8")
    script = article[article.index("import json") : article.index("\n\nThe full result page")]
    site = Site(tmp_path)
    site.write(
        "data/releases/adaptation-update.json", (shared / "reference/adaptation-update.json").read_bytes()
    )
    site.build()
    exec(re.sub("(?m)^base = .*", f"base = '{site.out.as_uri()}/data/'", script), {})
    assert len(capsys.readouterr().out.splitlines()) == 6
    ours = script.replace("adaptation-update", "eegmat-baselines").replace("labram-adaptation", "baselines")
    exec(re.sub("(?m)^base = .*", f"base = '{shipped.out.as_uri()}/data/'", ours), {})
    assert capsys.readouterr().out.endswith("bands_minus_spectrum +8.0 pp\n")


def test_the_methods_list_every_ridge_result(shipped):
    listed = shipped.read("methods/index.md").partition("## [Ridge]")[2].partition("\n## ")[0]
    for text in (listed, shipped.read("methods/ridge/index.md")):
        for name in ("eegmat-baselines", "bingo-cross-language", "refed-stored-clip"):
            assert f"/results/{name}/" in text
        assert "handwriting" not in text
