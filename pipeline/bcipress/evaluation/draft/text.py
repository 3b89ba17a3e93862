"""Lines of TOML, in which a user's names stay text."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from bcipress.settings import PLACEHOLDER

WIDTH = 108


def todo(what: str) -> str:
    return f"{PLACEHOLDER}: {what}"


def comment(text: str, indent: str = "") -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    start = f"# {indent}"
    return textwrap.fill(
        printable,
        WIDTH,
        initial_indent=start,
        subsequent_indent=start,
        break_on_hyphens=False,
        break_long_words=False,
    )


def literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{_key(key)} = {literal(inner)}" for key, inner in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, float):
        return f"{value:.10g}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def pair(key: str, value: Any, note: str = "") -> str:
    line = f"{key} = {literal(value)}"
    if isinstance(value, list) and len(line) > WIDTH:
        rows = [""]
        for item in map(literal, value):
            rows += [""] if len(rows[-1]) + len(item) > WIDTH - 4 else []
            rows[-1] += f" {item},"
        line = "\n".join([f"{key} = [", *(f" {row}" for row in rows), "]"])
    if not note:
        return line
    beside = f"{line}  {comment(note)}"
    return beside if len(beside) <= WIDTH else f"{comment(note)}\n{line}"


def opening(study_id: str) -> Iterator[str]:
    yield ""
    yield pair("id", study_id, "the page will be at /results/<id>/")
    yield pair("title", todo("a short title"))
    yield pair("question", todo("the question that the result answers"))


def credit(heading: str, dataset_id: str, known: Mapping[str, str]) -> Iterator[str]:
    yield f"\n{heading}"
    yield pair("id", dataset_id)
    asked = {
        "name": "the dataset’s name",
        "license": "its licence, such as CC-BY-4.0",
        "attribution": "who recorded it",
    }
    for key, what in asked.items():
        yield pair(key, known.get(key) or todo(what))
    for key, example in (
        ("source", "https://…"),
        ("ethics", "Who approved it."),
        ("consent", "How it was given."),
    ):
        note = "" if key == "source" else "if this is missing, the page says so"
        yield pair(key, known[key]) if known.get(key) else f"# {pair(key, example, note)}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else literal(name)
