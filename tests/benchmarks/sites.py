"""Building and previewing a site, beside Astro."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from functools import partial
from itertools import count
from urllib.request import urlopen

from pagefind.service import get_executable

from benchmarks import report_site
from benchmarks.timing import Row, Unavailable, bcipress, in_turn, python, run, shared

SIZES = (30, 300)


class Pair:
    """The same number of pages on both sides, and the same edit to each."""

    def __init__(self, scratch, pages):
        self.node, npm = shutil.which("node"), shutil.which("npm")
        version = re.findall(r"\d+", run(self.node, "--version")) if self.node and npm else []
        if tuple(map(int, version)) < (22, 23, 4):
            raise Unavailable("Astro needs Node 22.23.4 or later, and npm, on the PATH.")
        self.pages, self.ours, self.theirs = pages, scratch / f"ours{pages}", scratch / f"theirs{pages}"
        self.steps, self.words = count(), "This is revision 0."
        report_site.make_site(self.ours, pages)
        python(shared("peers/astro/make.py"), pages, self.theirs)
        run(npm, "install", "--no-audit", "--no-fund", cwd=self.theirs)

    def build_ours(self):
        bcipress("build", "--root", self.ours)

    def build_theirs(self):
        package = self.theirs / "node_modules" / "astro"
        script = json.loads((package / "package.json").read_bytes())["bin"]["astro"]
        run(
            self.node,
            package / script,
            "build",
            cwd=self.theirs,
            env=os.environ | {"ASTRO_TELEMETRY_DISABLED": "1"},
        )

    def index_theirs(self):
        self.build_theirs()
        run(get_executable(), "--site", self.theirs / "dist")

    def clear_caches(self):
        for folder in (".bcipress", "site/dist"):
            shutil.rmtree(self.ours / folder, ignore_errors=True)
        for folder in ("dist", ".astro", "node_modules/.astro", "node_modules/.vite"):
            shutil.rmtree(self.theirs / folder, ignore_errors=True)

    def edit_ours(self):
        self.words = report_site.edit(self.ours, next(self.steps))

    def edit_theirs(self):
        data, page = self.theirs / "data/p0.json", self.theirs / "src/pages/p0.mdx"
        figures = json.loads(data.read_bytes())
        figures["figs"][0]["rows"][0]["mean"] += 0.001
        data.write_text(json.dumps(figures), encoding="utf-8")
        page.write_text(f"{page.read_text(encoding='utf-8')}\n{self.words}\n", encoding="utf-8")

    def edit_both(self):
        self.edit_ours()
        self.edit_theirs()

    def check_pages(self, *_):
        ours = [
            *self.ours.glob("site/dist/topics/p*/index.html"),
            *self.ours.glob("site/dist/results/p*/index.html"),
        ]
        for pages in (ours, list(self.theirs.glob("dist/p*/index.html"))):
            assert len(pages) == self.pages
            for text in (page.read_text(encoding="utf-8") for page in pages):
                assert text.count("<figure") >= 8
                assert text.count("<table") >= 4

    def check_indexes(self, *_):
        for site in (self.ours / "site/dist", self.theirs / "dist"):
            assert len(list(site.rglob("*.pf_fragment"))) >= self.pages

    def check_edit(self, *_, folder="site/dist"):
        for page in (self.ours / folder / "topics/p0/index.html", self.theirs / "dist/p0/index.html"):
            assert self.words in page.read_text(encoding="utf-8")


def cold(scratch):
    for pair in (Pair(scratch, pages) for pages in SIZES):
        seconds = in_turn(
            pair.build_ours, pair.build_theirs, check=pair.check_pages, before=pair.clear_caches
        )
        yield Row(f"site-cold/{pair.pages}", *seconds, 2)
        settings = pair.ours / "site/site.toml"
        settings.write_text(
            settings.read_text(encoding="utf-8").replace("search = false", ""), encoding="utf-8"
        )
        seconds = in_turn(
            pair.build_ours, pair.index_theirs, check=pair.check_indexes, before=pair.clear_caches
        )
        yield Row(f"site-cold/{pair.pages}/with-search", *seconds, 1.5)


def edit(scratch):
    for pages, target in zip(SIZES, (2, 4), strict=True):
        pair = Pair(scratch, pages)
        pair.build_ours()
        pair.build_theirs()
        seconds = in_turn(pair.build_ours, pair.build_theirs, check=pair.check_edit, before=pair.edit_both)
        yield Row(f"site-edit/{pages}", *seconds, target)


def serve(scratch):
    for pair in (Pair(scratch, pages) for pages in SIZES):
        pair.build_theirs()
        command = [sys.executable, "-m", "bcipress", "serve", "--root", pair.ours, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                yield _served(pair, re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0])
            finally:
                server.terminate()


def _served(pair, address):
    def wait_for_the_page():
        for _ in range(5000):
            with urlopen(address + report_site.EDITED_PAGE, timeout=60) as page:
                if pair.words in page.read().decode():
                    return
            time.sleep(0.005)
        raise RuntimeError("the edit never reached the preview")

    def ours():
        pair.edit_ours()
        wait_for_the_page()

    def theirs():
        pair.edit_theirs()
        pair.build_theirs()

    wait_for_the_page()
    check = partial(pair.check_edit, folder=".bcipress/preview")
    return Row(f"site-serve/{pair.pages}", *in_turn(ours, theirs, check=check), 10)
