"""Small sites of made-up figures, and ways to read what they build."""

import json
import re
import threading
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path

from bcipress import InputError
from bcipress.release.reading import parse_release
from bcipress.render.report.published import Published
from bcipress.render.serve import previewing
from bcipress.render.site import build

CHECKOUT = Path(__file__).resolve().parents[2]
PUBLISHER = {
    "name": "Example Press",
    "url": "https://example.org/press",
    "citation": "Example Press (2026)",
    "license": "CC BY 4.0",
}


def estimate(mean, low=None, high=None, **more):
    if low is None:
        return {"mean": mean, "interval_95": None, "no_interval_reason": "too few people", **more}
    return {"mean": mean, "interval_95": [low, high], **more}


def arm(name, *figures, role="decoder", metric="balanced_accuracy", **more):
    return {"id": name, "label": name.capitalize(), "role": role, metric: estimate(*figures), **more}


def contrast(first, second, change, low=None, high=None, **more):
    figures = estimate(change, low, high)
    name = f"{first}_minus_{second}".replace("@", "-")
    sides = {"arm": [first], "minus": [second], "mean_change": figures.pop("mean")}
    return {"id": name, "label": f"{first} minus {second}", **sides, **figures, **more}


def design(shared=None, one_label=False, **more):
    kind = {"apart": ["person"], "shared_training": shared, "one_label_each": one_label}
    stated = {"held_out": "a person left out of training", "description": "One fold a person."}
    return stated | {"kind": None if shared is None else kind} | more


def release(name="first", arms=None, contrasts=None, metric="balanced_accuracy", result=(), **more):
    if arms is None:
        shuffles = {
            "replicates": 20,
            "shuffled_mean": 0.501,
            "lowest_replicate": 0.47,
            "highest_replicate": 0.53,
        }
        arms = [
            arm("bands", 0.6875, 0.64, 0.735),
            arm("spectrum", 0.61, 0.56, 0.66),
            arm("majority", 0.5, 0.5, 0.5, role="control"),
        ]
        arms[0]["balanced_accuracy"]["shuffles"] = shuffles
        contrasts = [contrast("bands", "spectrum", 0.0775, 0.02, 0.135, helped=9, harmed=2, tied=1)]
    own = {
        "id": name,
        "title": f"The {name} result",
        "question": f"What does the {name} result show?",
        "dataset": "made-up",
        "cohort": {"id": "all", "people": 12, "trials": 2400},
        "design": design(),
        "metrics": [metric],
        "chance": {metric: 0.5} if metric == "balanced_accuracy" else {},
        "arms": arms,
        "paired_contrasts": {metric: contrasts} if contrasts else {},
        "uncertainty": {"method": "t", "description": "Student’s interval over people."},
        "limitations": ["The figures are made up."],
    } | dict(result)
    dataset = {"name": "Made-up signals", "license": "CC0 1.0", "attribution": "Example Lab"}
    return {
        "schema_version": "bcipress-release-v1",
        "release_id": name,
        "generated_at": "2026-05-04",
        "title": f"The {name} release",
        "question": own["question"],
        "origin": "evaluated",
        "datasets": {own["dataset"]: dataset},
        "results": {name: own},
        **more,
    }


def two_conditions(name="days"):
    conditions = [
        {"id": "same", "label": "Same day", "group": "Near"},
        {"id": "next", "label": "Next day", "group": "Far"},
    ]
    arms = [
        arm("bands", 0.8, 0.75, 0.85, condition="same"),
        arm("bands", 0.55, 0.5, 0.6, condition="next"),
        arm("time", 0.52, 0.48, 0.56, role="control", condition="same"),
        arm("time", 0.53, 0.49, 0.57, role="control", condition="next"),
    ]
    return release(name, arms, result={"conditions": conditions})


def published(document):
    parsed = parse_release(json.dumps(document).encode(), Path("release.json"))
    return Published(parsed, next(iter(parsed.results.values())))


class Site:
    def __init__(self, root):
        self.root, self.out = root, root / "site" / "dist"
        self.settings()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def settings(self, more="", search=False):
        self.write("site/site.toml", f'title = "Example reports"\nsearch = {str(search).lower()}\n{more}')

    def add(self, *documents):
        for document in documents:
            self.write(f"data/releases/{document['release_id']}.json", json.dumps(document))

    def page(self, body, front="", name="story"):
        """Write a topic page. With no further front matter, its body starts on line 4."""
        return self.write(f"content/topics/{name}.md", f"---\ntitle: A {name}\n{front}---\n{body}\n")

    def build(self, **options):
        return build(self.root, **options)

    def problems(self, **options):
        try:
            self.build(**options)
        except InputError as error:
            return [
                problem.replace(f"{self.root}", "").replace("\\", "/").lstrip("/")
                for problem in error.problems
            ]
        return []

    def read(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def both(self, address="topics/story/"):
        """Return a page's visible text and its Markdown copy."""
        return Html(self.read(f"{address}index.html")).text, self.read(f"{address}index.md")


@contextmanager
def following(site):
    """Preview a site as `serve` does, and yield its address."""
    stop = threading.Event()
    with previewing(site.root, 0) as (preview, address):
        watcher = threading.Thread(target=preview.follow, args=[stop])
        watcher.start()
        try:
            yield address
        finally:
            stop.set()
            watcher.join()


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


class Html(HTMLParser):
    """A page's tags and text, read with none of the code that wrote them."""

    def __init__(self, markup):
        super().__init__()
        self.tags, self.scripts, self.rows, self._text, self._row = [], [], [], [], None
        self.feed(markup)
        self.text = " ".join("".join(self._text).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag in ("tr", "li"):
            self._row = len(self._text)

    def handle_endtag(self, tag):
        if tag in ("p", "li", "td", "th", "dt", "dd") or re.fullmatch(r"h\d", tag):
            self._text.append(" ")
        if tag in ("tr", "li") and self._row is not None:
            self.rows.append(" ".join("".join(self._text[self._row :]).split()))

    def handle_data(self, data):
        (self.scripts if self.cdata_elem in ("script", "style") else self._text).append(data)

    def values(self, *names):
        return [attributes[name] for _, attributes in self.tags for name in names if name in attributes]
