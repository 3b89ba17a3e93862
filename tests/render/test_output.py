"""An output folder that can be trusted, and a cache that never lies."""

import os
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bcipress.render import catalog, writer
from bcipress.render.output import staged
from render.example_site import Site, arm, release, snapshot, two_conditions


def remove(name):
    return lambda site, _: (site.root / name).unlink(missing_ok=True)


def damage_the_cache(site, number):
    cache = site.root / ".bcipress/site.cache"
    content = bytearray(cache.read_bytes())
    content[len(content) * (number + 1) // 5] ^= 1
    cache.write_bytes(content)


EDITS = [
    lambda site, n: site.add(release(arms=[arm("bands", 0.6 + n / 100, 0.5, 0.7)])),
    lambda site, n: site.add(release(result={"title": f"Title {n}"}, origin="simulated")),
    lambda site, n: site.add(release("second", supersedes=["first"] * (n % 2))),
    lambda site, n: site.add(
        release("second", result={"dataset": f"set{n}"}, methods={"m": {"name": f"M{n}"}})
    ),
    remove("data/releases/second.json"),
    lambda site, n: site.page(f"Version {n}: {{score}}`first/bands`, 60%, [x](/topics/other/#part-{n})"),
    lambda site, n: site.page(f"## Part {n}\n```{{scores}} days\n```", f"order: {n - 2}\n", name="other"),
    lambda site, n: site.write(
        "content/topics/other.md", f"# Title {n}\n![x](plot.png) {{score}}`second/bands`"
    ),
    remove("content/topics/other.md"),
    lambda site, n: site.write("content/index.md", f"Welcome {n}, {{score}}`first/bands`."),
    remove("content/index.md"),
    lambda site, n: site.write("content/topics/plot.png", f"image {n}"),
    lambda site, n: site.write(f"site/static/{n % 2}/file.txt", f"file {n}"),
    remove("site/static/0/file.txt"),
    lambda site, n: site.write("templates/footer.html", f"<footer>{n}</footer>"),
    lambda site, n: site.write("templates/custom.css", f"/* {n} */"),
    lambda site, n: site.write("templates/data-use.md", f"# Terms {n}"),
    remove("templates/footer.html"),
    lambda site, n: site.settings(f'base_url = "https://example.org/{n}"\nauthors = ["Example Lab {n}"]'),
    lambda site, n: site.write("site/dist/results/first/index.md", f"edited by hand {n}"),
    remove("site/dist/data/first.csv"),
    damage_the_cache,
]


def outcome(site):
    problems = site.problems()
    if problems:
        return problems
    return snapshot(site.out), [each.removeprefix(str(site.root)) for each in site.build().warnings]


def check_against_clean_builds(folder, edits):
    site = Site(folder / "lab")
    site.add(release(), two_conditions())
    site.page("It scores {score}`first/bands`.")
    site.build()
    for index, number in edits:
        EDITS[index](site, number)
        clean = Site(folder / "clean")
        shutil.copytree(
            site.root, clean.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".bcipress", "dist")
        )
        assert outcome(site) == outcome(clean)
        shutil.rmtree(clean.root)


def test_an_incremental_build_equals_a_clean_one_after_each_kind_of_edit(tmp_path):
    check_against_clean_builds(tmp_path, [(index, 1 + index % 2 * 2) for index in range(len(EDITS))])


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(0, len(EDITS) - 1), st.integers(0, 3)), min_size=3, max_size=6))
def test_an_incremental_build_equals_a_clean_one_after_any_edits(tmp_path_factory, edits):
    check_against_clean_builds(tmp_path_factory.mktemp("edits"), edits)


def test_only_what_changed_is_read_and_written_again(site, monkeypatch):
    site.add(release("second", result={"dataset": "other"}))
    site.build()
    untouched = (site.out / "results/second/index.html").stat()
    parsed, parse = [], catalog.parse_release
    monkeypatch.setattr(
        catalog, "parse_release", lambda content, path: parsed.append(path.name) or parse(content, path)
    )
    site.add(release(arms=[arm("bands", 0.777, 0.7, 0.8)]))
    site.build()
    assert parsed == ["first.json"]
    assert "77.7%" in site.read("results/first/index.md")
    assert os.path.samestat(untouched, (site.out / "results/second/index.html").stat())


def test_the_same_inputs_give_the_same_bytes_anywhere(site, tmp_path):
    site.settings(search=True)
    site.page("Naïve 脑电 {score}`first/bands`")
    site.build()
    moved = shutil.copytree(
        site.root, tmp_path / "élan lab", ignore=shutil.ignore_patterns(".bcipress", "dist")
    )
    foreign = {
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "TZ": "Pacific/Kiritimati",
        "PYTHONHASHSEED": "7",
    }
    subprocess.run(
        [sys.executable, "-m", "bcipress", "build"], cwd=moved, env=os.environ | foreign, check=True
    )
    assert snapshot(moved / "site/dist") == snapshot(site.out)


def test_a_withdrawn_result_leaves_nothing_behind(site):
    site.settings(search=True)
    site.build()
    before = snapshot(site.root / "site")
    site.add(release("withdrawn", result={"dataset": "gone"}))
    site.build()
    assert len(list(site.out.glob("pagefind/fragment/*"))) > sum("fragment/" in name for name in before)
    (site.root / "data/releases/withdrawn.json").unlink()
    site.build()
    assert snapshot(site.root / "site") == before


@pytest.mark.parametrize("moment", ["writing", "swapping"])
def test_an_interrupted_build_leaves_the_previous_site_whole(site, monkeypatch, moment):
    site.build()
    before = snapshot(site.root / "site")
    site.add(release(arms=[arm("bands", 0.777, 0.7, 0.8)]))
    rename = Path.rename

    def interrupt(*given):
        if moment == "writing" or given[0].name == "new":
            raise KeyboardInterrupt
        return rename(*given)

    with monkeypatch.context() as patched:
        patched.setattr(
            *((writer.SiteWriter, "file") if moment == "writing" else (Path, "rename")), interrupt
        )
        with pytest.raises(KeyboardInterrupt):
            site.build()
    assert snapshot(site.root / "site") == before
    site.build()
    assert "77.7%" in site.read("results/first/index.md")


@pytest.mark.parametrize("rival", ["takes the folder away", "puts its own there"])
def test_a_build_outlives_another_that_swaps_the_folder_at_any_moment(site, monkeypatch, rival):
    def interfere(name):
        original = getattr(Path, name)

        def patched(path, *given, **options):
            if next(steps) == moment:
                shutil.rmtree(site.out, ignore_errors=True)
                if rival == "puts its own there":
                    shutil.copytree(theirs, site.out)
            return original(path, *given, **options)

        patches.setattr(Path, name, patched)

    theirs = site.root / "theirs"
    with staged(site.root, theirs):
        pass
    for moment in count():
        shutil.copytree(theirs, site.out, dirs_exist_ok=True)
        steps = count()
        with monkeypatch.context() as patches:
            for name in ("stat", "iterdir", "read_bytes", "rename"):
                interfere(name)
            with staged(site.root, site.out) as staging:
                staging.write("index.html", b"Ours", "a test")
        if next(steps) <= moment:
            break
    assert moment > 6
    assert site.read("index.html") == "Ours"
    assert not list(site.out.parent.glob("*.part"))


def test_a_broken_release_leaves_the_previous_site_whole(site):
    site.build()
    before = snapshot(site.out)
    site.add(release(arms=[arm("bands", 0.6, 0.7, 0.5)]))
    assert "out of order" in site.problems()[0]
    assert snapshot(site.out) == before


@pytest.mark.parametrize(
    ("out", "holds", "expected"),
    [
        ("thesis", "thesis/draft.txt", "bcipress did not make it"),
        ("pages", "pages/.nojekyll", "bcipress did not make it"),
        ("file", "file", "this is a file"),
        (".", "a.txt", "sources are there"),
        ("content/out", "a.txt", "sources are there"),
        ("site/dist", "site/dist/.git/HEAD", "git checkout"),
    ],
)
def test_an_output_folder_that_is_not_ours_is_refused_untouched(site, out, holds, expected):
    site.build()
    site.write(holds, "mine")
    before = snapshot(site.root)
    [problem] = site.problems(out=site.root / out)
    assert expected in problem
    assert snapshot(site.root) == before


@pytest.mark.parametrize(
    "name",
    [
        "content/topics/story/index.md",
        "content/results.md",
        "content/Results/First.md",
        "site/static/index.html",
        "site/static/api",
        "site/static/llms.txt",
    ],
)
def test_two_things_at_one_address_are_an_error(site, name):
    site.page("")
    site.write(name, "# Mine")
    [problem] = site.problems()
    assert name in problem
    assert "is also that of" in problem


def test_broken_links_warn_and_fail_a_strict_build(site):
    site.page("[a](/results/frist/)\n[b](/results/first/#limts)\n[c](/results/first) [d](/data/first.json)")
    first, second = site.build().warnings
    assert first.endswith(
        "story.md:4: the link to /results/frist/ leads nowhere. Did you mean '/results/first/'?"
    )
    assert second.endswith("story.md:5: /results/first/ has no anchor #limts. Did you mean 'limits'?")
    assert len(site.problems(strict=True)) == 2


@pytest.mark.parametrize(
    "name", ["site/static/a.txt", "content/a.md", "templates/a.css", "data/releases/a.json", "content"]
)
@pytest.mark.parametrize("target", ["../outside", ".bcipress/scores"])
def test_no_link_pulls_in_private_or_outside_files(site, name, target):
    secret = site.write(f"{target}/secret.md", "# Secret")
    (site.root / name).parent.mkdir(exist_ok=True)
    try:
        (site.root / name).symlink_to(secret.parent if name == "content" else secret)
    except OSError:
        pytest.skip("this account may not make symbolic links")
    [problem] = site.problems()
    assert problem.startswith(f"{name}: this link points")


def test_a_relative_link_cannot_climb_out_of_the_content(site):
    site.write(".bcipress/scores.csv", "private")
    site.page("[a](../../.bcipress/scores.csv) ![b](../../site/site.toml)")
    assert sum("leads nowhere" in warning for warning in site.build().warnings) == 2
    assert not [name for name in snapshot(site.out) if name.endswith(("scores.csv", ".toml"))]
