"""The manual's examples work, and it leaves out nothing that a user can type."""

import re
import shutil
import tomllib
from typing import Literal, get_args, get_origin

import pytest
from pydantic import BaseModel

import bcipress
from bcipress import cli
from bcipress.evaluation.models.deep.catalogue import NETWORKS
from bcipress.evaluation.study.settings import Study
from bcipress.release.metrics import METRICS
from bcipress.release.model import Reference, Release
from bcipress.render.content.directives import DIRECTIVES
from bcipress.render.content.front_matter import FrontMatter
from bcipress.render.content.roles import ROLES
from bcipress.render.settings import SiteSettings
from bcipress.scaffold import new_site
from small_studies import DATASET, REPOSITORY, result_of, save_people, simulation, study_of_trials

PAGES = {path.stem: path.read_text(encoding="utf-8") for path in sorted((REPOSITORY / "docs").glob("*.md"))}
OF_STUDIES = (
    "study-file",
    "designs",
    "benchmarks",
    "recordings",
    "own-results",
    "foundation-models",
    "tutorial",
)


def blocks(page, language):
    return [block[2] for block in re.finditer(rf"(?ms)^(```+){language}\n(.*?)^\1$", PAGES[page])]


def tables(page):
    return [tomllib.loads(block) for block in blocks(page, "toml")]


def words_of(annotation, within=()):
    """Yield every key and every fixed choice that a settings model takes."""
    if get_origin(annotation) is Literal:
        yield from (choice for choice in get_args(annotation) if isinstance(choice, str))
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items() if annotation not in within else ():
            yield field.alias or name
            yield from words_of(field.annotation, (*within, annotation))
    else:
        for inner in get_args(annotation):
            yield from words_of(inner, within)


def undocumented(words, *pages):
    code = " ".join(span for page in pages for span in re.findall(r"(?s)```.*?```|`[^`\n]+`", PAGES[page]))
    return {word for word in words if not re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", code)}


def test_nothing_that_a_user_can_type_is_left_out():
    options = {f":{option}" for directive in DIRECTIVES.values() for option in directive.options}
    commands = cli._parser()._subparsers._group_actions[0].choices
    flags = {
        flag for command in commands.values() for action in command._actions for flag in action.option_strings
    }

    assert {"warm_up", "band_ratio", "lora", "first_sample"} <= set(words_of(Study))
    assert undocumented(["no_such_key"], *PAGES)
    assert not undocumented(set(words_of(Study)) - set(words_of(Reference)), *OF_STUDIES)
    assert not undocumented(words_of(Release), "release-format")
    assert not undocumented(METRICS, "statistics")
    assert not undocumented(
        [*words_of(FrontMatter), *options, *(f"{{{name}}}" for name in (*ROLES, *DIRECTIVES))], "pages"
    )
    assert not undocumented(words_of(SiteSettings), "publishing")
    assert not undocumented([*commands, *flags - {"-h", "--help"}], *PAGES)


@pytest.mark.parametrize(
    "path", [REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")], ids=lambda path: path.name
)
def test_links_lead_somewhere(path):
    prose = re.sub(r"(?ms)^(```+).*?^\1$|`[^`\n]+`", "", path.read_text(encoding="utf-8"))
    for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', prose):
        name, _, anchor = target.partition("#")
        file = path.parent / name if name else path
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                target
            )


@pytest.mark.parametrize("example", [table for page in OF_STUDIES for table in tables(page)])
def test_every_study_example_has_valid_keys(example, need):
    parts = (arm.get(part, {}) for arm in example.get("arms", []) for part in ("features", "model"))
    if any(part["name"].lower() not in NETWORKS for part in parts if "name" in part):
        need("braindecode")
    base = {"id": "example", "title": "Title", "question": "Question?"}
    scores = tables("own-results")[1] if "datasets" in example else {}
    # A study's shared source and trials move into its protocols.
    moved = {"trials", "moabb"} if "protocols" in example else set()
    assert set(example) - moved <= Study.read(base | scores | example).model_fields_set


def test_the_study_files_examples_run(tmp_path):
    whole, conditions, _ = tables("study-file")
    assert result_of(whole, tmp_path).arms[0].balanced_accuracy.interval_95[0] > 0.5
    save_people(tmp_path, language=["Greek"] * 10 + ["English"] * 10)
    assert result_of(study_of_trials(**conditions), tmp_path).arms[0].key == "bands@gr-en"


@pytest.mark.slow
def test_the_own_model_examples_find_a_planted_effect(tmp_path, need):
    need("pyriemann")
    result = result_of(simulation(4, 40, effect=0.9, contrasts=[], **tables("study-file")[2]), tmp_path)
    assert min(arm.balanced_accuracy.mean for arm in result.arms) > 0.65


@pytest.mark.parametrize(("number", "name"), [(0, "predictions.csv"), (1, "results.csv")])
def test_the_own_results_examples_run(tmp_path, number, name):
    (tmp_path / name).write_text(blocks("own-results", "csv")[number], encoding="utf-8")
    study = {"id": "own", "title": "Title", "question": "Question?", "dataset": DATASET}
    assert result_of(study | tables("own-results")[number], tmp_path).arms[0].id == "csp-lda"


@pytest.mark.slow
@pytest.mark.parametrize("example", tables("foundation-models"))
def test_the_foundation_model_examples_run_with_random_weights(tmp_path, need, monkeypatch, example):
    need("braindecode")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_networks.py").write_text(blocks("foundation-models", "python")[0], encoding="utf-8")
    for arm in example["arms"]:
        network = arm.get("features", arm["model"])
        network |= {"weights": "random"} | ({"epochs": 1, "seeds": [0]} if network["kind"] == "adapt" else {})
    result = result_of(simulation(people=2, trials=4, contrasts=[]) | example, tmp_path)
    assert [arm.id for arm in result.arms] == [arm["id"] for arm in example["arms"]]


def test_the_page_and_theme_examples_build(tmp_path):
    new_site(site := tmp_path / "site")
    shutil.copy(REPOSITORY / "data/releases/eegmat-baselines.json", site / "data/releases")
    (site / "templates").mkdir()
    for name, page, language in [
        ("content/topics/example.md", "pages", "markdown"),
        ("site/site.toml", "publishing", "toml"),
        ("templates/custom.css", "publishing", "css"),
        ("templates/footer.html", "publishing", "html"),
    ]:
        (example,) = blocks(page, language)
        (site / name).write_text(example, encoding="utf-8")
    built = bcipress.build(site, strict=True).folder
    assert "Band power reaches 64.7%" in (built / "topics/example/index.md").read_text(encoding="utf-8")
    assert "Example Lab reports · " in (built / "index.html").read_text(encoding="utf-8")
    assert "#7a1f3d" in (built / "style.css").read_text(encoding="utf-8")


def test_the_python_example_runs(tmp_path, monkeypatch):
    new_site(tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(blocks("study-file", "python")[0], {})
    assert "second implementation" in (tmp_path / "site/dist/results/simulated/index.md").read_text(
        encoding="utf-8"
    )


@pytest.mark.slow
def test_the_tutorial_from_recordings_to_a_correction(tmp_path, shared, need):
    need("pyriemann")
    new_site(tmp_path)
    study, correction = tables("tutorial")
    study["scoring"]["shuffles"] = 2
    data = shared / "data/eegmmidb"
    bcipress.evaluate(study, data, root=tmp_path)
    bcipress.audit(study, data, root=tmp_path)
    (tmp_path / "content/topics/imagery.md").write_text(blocks("tutorial", "markdown")[0], encoding="utf-8")
    study["trials"]["window"] = [0.5, 3]
    bcipress.evaluate(study | correction, data, root=tmp_path)

    built = bcipress.build(tmp_path, base_url="https://example.org/repo/", strict=True).folder
    for name in (
        "index.md",
        "topics/imagery/index.md",
        "results/imagery/index.html",
        "results/index.md",
        "feed.xml",
        "llms.txt",
        "data/imagery.csv",
        "data/index.json",
    ):
        assert "supersede" in (built / name).read_text(encoding="utf-8").lower(), name
