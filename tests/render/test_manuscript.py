"""`table`, `methods` and `figure`, as a user runs them."""

import csv
import json
import re
import shutil
import struct
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pylatexenc.latex2text import LatexNodes2Text

import bcipress
from bcipress.cli import main
from bcipress.render.document.latex import escape
from render.example_site import CHECKOUT, arm, contrast, release
from render.large_sites import big_study
from small_studies import simulation

AWKWARD = r"[a] 5% & $x_1^2$ #1 \input{x} ~ <b>|c --d μ é"
SHARED = {"apart": ["person"], "shared_training": True}


@pytest.fixture
def export(site, capsys):
    """Run a command on the result `first`. Return the file that it wrote, or else what it printed."""

    def run(command, name=None, *more, result="first"):
        out = ["--out", str(site.root / name)] if name else []
        capsys.readouterr()
        assert main([command, result, "--root", str(site.root), *out, *more]) == 0
        return (site.root / name).read_bytes() if name else capsys.readouterr().out

    return run


def detailed(label="Bands", **more):
    """A release that has every optional figure, and a reason for every caution."""
    bands = arm("bands", 0.6875, 0.64, 0.735, label=label, test_data_used="It was aligned on test windows.")
    bands["balanced_accuracy"] |= {
        "sd": 0.081,
        "permutation": {"count": 999, "p_value": 0.002},
        "shuffles": {
            "replicates": 20,
            "shuffled_mean": 0.5,
            "lowest_replicate": 0.47,
            "highest_replicate": 0.53,
        },
    }
    bands |= {
        "encoder": {"name": "Example net", "weights": "random"},
        "confusion": {"classes": ["rest", label], "rows": [[0.8, 0.2], [0.425, 0.575]]},
        "tuning": [{"values": {"alpha": 1}, "folds": 9}, {"values": {"alpha": 100}, "folds": 3}],
    }
    change = contrast("other", "bands", -0.15, -0.25, -0.05, p_value=0.008, p_adjusted=0.016, margin=0.02)
    design = {"held_out": "people not used in training", "description": "One fold a person.", "kind": SHARED}
    return release(
        arms=[bands, arm("other", 0.5375, label="=1+1")],
        contrasts=[change, contrast("bands", "other", 0.15, 0.05, 0.25, p_value=0.008, p_adjusted=0.016)],
        result={"design": design},
        origin="simulated",
        **more,
    )


def words_of(svg):
    return " ".join(" ".join(ElementTree.fromstring(svg).itertext()).split())


def test_every_export_keeps_the_source_and_every_caution(site, export):
    site.add(detailed(), release("second", supersedes=["first"], generated_at="2026-06-01"))
    texts = {
        f"{kind}{suffix}": export("table", f"t{suffix}", "--kind", kind).decode().replace("\\%", "%")
        for kind in ("scores", "differences")
        for suffix in (".tex", ".md", ".csv")
    }
    texts |= {
        kind: words_of(export("figure", "f.svg", "--kind", kind))
        for kind in ("scores", "differences", "confusion")
    }
    texts["methods"] = export("methods")
    for name, text in texts.items():
        for caution in (
            "Made-up signals",
            "CC0 1.0",
            "95% t intervals",
            "too narrow",
            "random weights",
            "It was aligned on test windows.",
            "Superseded by second",
            "Nobody was recorded" if name == "methods" else "Simulated data",
        ):
            assert caution in text, name


def test_a_table_has_the_pages_figures(site, export):
    site.add(detailed())
    row = "68.8% (95% interval 64.0% to 73.5%) | 8.1 pp | 0.002 | 50.0% (range 47.0% to 53.0%) |"
    assert row in export("table", "t.md").decode()
    site.build()
    assert row in site.read("results/first/index.md")
    assert r"\centering 68.8\%\par{\footnotesize (64.0–73.5)}" in export("table", "t.tex").decode()
    assert "Bands" not in export("table", "t.md", "--arms", "other").decode().rpartition("\n\n")[2]


def test_a_spreadsheet_gets_numbers_and_no_formula(site, export):
    def rows(*more):
        return list(csv.DictReader(export("table", "t.csv", *more).decode("utf-8-sig").splitlines()))

    site.add(detailed())
    bands, other = rows()
    expected = {
        "Balanced accuracy (%)": "68.8",
        "Balanced accuracy (%): 95% interval, low": "64.0",
        "Balanced accuracy (%): 95% interval, high": "73.5",
        "SD (pp)": "8.1",
        "p": "0.002",
        "Shuffled labels (%): highest": "53.0",
    }
    assert bands.items() >= expected.items()
    assert (other["Arm"], other["Balanced accuracy: note"]) == ("'=1+1", "no interval: too few people")
    change = rows("--kind", "differences")[0]
    names = ("Change (pp)", "Change (pp): 95% interval, low", "p", "Adjusted p")
    assert [float(change[name]) for name in names] == [-15, -25, 0.008, 0.016]


@given(st.lists(st.sampled_from([*"\\#$%&_~[*-aé μ−", "--", r"\par"]), max_size=8).map("".join))
def test_any_text_stays_text_in_latex(text):
    read = LatexNodes2Text().latex_to_text(escape(text).replace(r"\ensuremath{-}", "−"))
    assert read == " ".join(text.split())


@pytest.mark.slow
def test_tables_methods_figures_and_bibtex_compile(site, export):
    site.settings(f"authors = [{json.dumps(AWKWARD)}]\nbase_url = 'https://example.org/a_b/'")
    site.add(detailed(AWKWARD, title=AWKWARD), big_study())
    shutil.copytree(CHECKOUT / "data/releases", site.root / "data/releases", dirs_exist_ok=True)
    site.build()
    site.write("works.bib", re.search(r"(?s)```bibtex\n(.*?)```", site.read("api/index.md"))[1])
    inputs = []
    for result in ("first", "big", "eegmat-baselines", "bingo-cross-language"):
        for kind in ("scores", "differences"):
            export("table", f"{result}-{kind}.tex", "--kind", kind, result=result)
            inputs.append(rf"See Table~\ref{{tab:{result}-{kind}}}.\input{{{result}-{kind}}}\clearpage")
    export("methods", "methods.tex")
    export("figure", "figure.pdf", "--width", "single")
    site.write(
        "paper.tex",
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        + "\n".join(inputs)
        + r"\sloppy\input{methods}\par\includegraphics{figure}\nocite{*}"
        + r"\bibliographystyle{plain}\bibliography{works}\end{document}",
    )
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper"]
    for command in (latex, ["bibtex", "paper"], latex, ["pdftotext", "-raw", "paper.pdf"]):
        done = subprocess.run(command, cwd=site.root, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout[-2000:]
    log = (site.root / "paper.log").read_text(errors="replace")
    assert not re.findall(r"(?m)^(?:Overfull|.*Float too large|.*Reference .* undefined|.*multiply).*", log)
    text = "".join((site.root / "paper.txt").read_text(encoding="utf-8").split())
    assert all(part in text for part in ("68.8%(64.0–73.5)", "−15.0pp", "64.7%(59.7–69.8)", "SeeTable8."))
    for part in (text[: text.index("SeeTable2")], text.rpartition("References")[2]):
        assert re.search(r"\[a\]5%&\$x.?1.2\$#1\\input\{x\}.<b>\|c--d", part)


def test_methods_state_the_tests_and_the_tuning(site, export):
    site.add(detailed())
    text = export("methods")
    for said in (
        "alpha = 1 in 9 of 12 fits; alpha = 100 in 3 of 12 fits",
        "permuted 999 times for “Bands (random weights)”",
        "shuffled labels, 20 times",
        "Holm’s method",
        "within ±2.0 pp of balanced accuracy",
        "Standard deviations are over the 12 people.",
        "The network was Example net, with random weights.",
    ):
        assert said in text
    assert export("methods", "m.txt").decode() == text


def test_methods_state_the_settings_of_a_study_that_was_just_run(site, export):
    arm = {
        "id": "tuned",
        "features": {"kind": "band_power", "edges": [7, 14, 29]},
        "model": {"kind": "ridge"},
        "tune": {"alpha": [3, 700]},
    }
    study = simulation(5, 12, arms=[arm], contrasts=[], scoring={"permutations": 19, "seed": 41})
    bcipress.evaluate(study, root=site.root)
    text = export("methods", result=study["id"])
    for said in ("7–14, 14–29 Hz", "3 and 700", "inner folds", "permuted 19 times", "was 41", "trials = 12"):
        assert said in text
    assert text.index("primary metric") < text.index("In each permutation")


def settings_in(value, name=""):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else ((name, each) for each in value):
            yield from settings_in(inner, key)
    else:
        yield name, value


@pytest.mark.parametrize("name", ["eegmat-baselines", "simulated"])
def test_methods_state_every_number_and_channel_of_a_real_study(site, export, name):
    document = json.loads((CHECKOUT / f"data/releases/{name}.json").read_bytes())
    site.add(document)
    text, study = export("methods", result=name), document["provenance"]["study"]
    numbers = {float(each.replace(",", "")) for each in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}
    unused = {"draws"} if study["scoring"]["interval"] != "percentile" else set()
    for key, value in settings_in(study):
        if type(value) in (int, float) and value and key not in unused:
            assert value in numbers, key
        if key == "channels":
            assert value in text
    assert not re.search(r"(?m)(^|\. )(Features|Model|Classes|Windows|\d+ channels)\b", text)


def test_a_figure_has_its_words_and_its_marks_in_place(site, export):
    label = "<script>|*{{ 脑电 }}"
    arms = [arm("a", 0.7, 0.6, 0.8, label=label), arm("b", 0.55)]
    site.add(release(arms=arms, contrasts=[contrast("b", "a", -0.15, -0.25, -0.05)]))
    svg = export("figure", "f.svg")
    assert all(text in words_of(svg) for text in (label, "95% interval 60.0% to 80.0%", "too few people"))

    def across(element):
        return float(re.match(r"translate\(([-\d.e]+)", element.get("transform"))[1])

    drawing = ElementTree.fromstring(svg)
    ticks = {
        each.text: across(each)
        for each in drawing.iterfind(".//{*}text")
        if each.text in ("50%", "60%", "70%")
    }
    dots = [across(each) for each in drawing.iterfind(".//{*}path[@aria-roledescription='point']")]
    assert dots == pytest.approx([ticks["70%"], (ticks["50%"] + ticks["60%"]) / 2], abs=1)
    assert "−25.0 to −5.0 pp" in words_of(export("figure", "d.svg", "--differences"))


def test_a_confusion_matrix_has_true_classes_as_rows(site, export):
    site.add(detailed('"task"'))
    drawing = ElementTree.fromstring(export("figure", "f.svg", "--kind", "confusion"))
    at = {
        each.text: [*map(float, re.findall(r"[-\d.]+", each.get("transform")))]
        for each in drawing.iterfind(".//{*}text")
        if each.text in ("80.0%", "20.0%", "42.5%", "57.5%")
    }
    assert sorted(at, key=lambda text: at[text][::-1]) == ["80.0%", "20.0%", "42.5%", "57.5%"]
    assert at["80.0%"][1] == at["20.0%"][1]


def test_a_bare_figure_prints_its_caption(site, capsys):
    site.add(detailed())
    assert (
        main(["figure", "first", "--root", str(site.root), "--out", str(site.root / "f.svg"), "--bare"]) == 0
    )
    caption, words = capsys.readouterr().out, words_of((site.root / "f.svg").read_bytes())
    assert caption.startswith("Balanced accuracy, tested on")
    assert "68.8%" in words
    assert all(text in caption and text not in words for text in ("Dot:", "Simulated data", "too narrow"))


@pytest.mark.parametrize(("width", "millimetres"), [("single", 89), ("double", 183), ("120mm", 120)])
def test_a_figure_has_the_width_that_was_asked_for(export, width, millimetres):
    drawing = ElementTree.fromstring(export("figure", "f.svg", "--width", width))
    assert drawing.get("width") == f"{millimetres}mm"
    smallest = min(float(each.get("font-size")[:-2]) for each in drawing.iterfind(".//{*}text"))
    assert smallest * millimetres / 25.4 * 72 / float(drawing.get("viewBox").split()[2]) > 6, "points"
    (pixels,) = struct.unpack(">I", export("figure", "f.png", "--width", width)[16:20])
    assert pixels == pytest.approx(millimetres / 25.4 * 300, abs=2)
    points = re.search(rb"/MediaBox ?\[0 0 ([\d.]+)", export("figure", "f.PDF", "--width", width))[1]
    assert float(points) == pytest.approx(millimetres / 25.4 * 72, abs=0.1)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("figure frist --out f.svg", "Did you mean 'first'?"),
        ("figure first --out f.jpg", ".svg, .png, .pdf"),
        ("figure first --out f.svg --kind score", "Did you mean 'scores'?"),
        ("figure first --out f.svg --kind confusion", "has no confusion matrix"),
        ("figure first --out f.svg --differences --arms bands", "--arms does not apply"),
        ("figure first --out f.svg --width 3in", "give single, double, or millimetres"),
        ("table first --out t.xlsx", ".tex, .md, .csv"),
        ("table first --out t.md --metric auroc", "first has no metric 'auroc'"),
        ("methods first --out site/site.toml/m.md", "cannot be written"),
    ],
)
def test_mistakes_in_asking(site, capsys, monkeypatch, given, expected):
    monkeypatch.chdir(site.root)
    assert main(given.split()) == 2
    assert expected in capsys.readouterr().err
