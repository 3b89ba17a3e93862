"""A trial reading of results, in which each refusal that a key settles becomes a TODO."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from bcipress.errors import InputError
from bcipress.evaluation.draft.text import pair, todo
from bcipress.evaluation.imported.questions import Question
from bcipress.evaluation.imported.reading import refuse_leaks
from bcipress.evaluation.imported.rows import Rows
from bcipress.evaluation.imported.settings import DESIGNS
from bcipress.evaluation.study.settings import Study

T = TypeVar("T")
CREDIT = dict.fromkeys(("id", "name", "license", "attribution"), "draft")
_NOTES = {
    "arm_columns": "each holds one arm’s scores",
    "across": "what the header names, row by row",
    "columns": "headers by what they hold",
    "classes": "of two, the last is the positive one",
    "percent": "some scores are above 1",
}


@dataclass
class Rehearsal:
    """The keys of a source's table, and the questions that reading with them has raised."""

    kind: str
    data: Path
    keys: dict[str, Any]
    asked: dict[tuple[str, ...], str] = field(default_factory=dict)

    def study(self, metrics: Sequence[str] = ()) -> Study:
        own_design = {"held_out": "draft", "description": "draft"}
        tables = {self.kind: {"design": own_design} | self.keys, "scoring": {"metrics": list(metrics)}}
        return Study.read({"id": "draft", "title": "draft", "question": "draft", "dataset": CREDIT} | tables)

    def answering(self, read: Callable[[], T]) -> T:
        """Read until no question is left, each time with a likely answer to the last."""
        try:
            return read()
        except Question as question:
            *table, key = question.key
            within = self.keys.setdefault(table[0], {}) if table else self.keys
            before = within.get(key, []) if isinstance(question.assumed, list) else []
            answer = list(dict.fromkeys(before + question.assumed)) if before else question.assumed
            if within.get(key) == answer:
                raise
            within[key] = answer
            self.asked[question.key] = "; and ".join(
                filter(None, [self.asked.get(question.key), question.wanted])
            )
        return self.answering(read)

    def table(self) -> Iterator[str]:
        keys: dict[str, Any] = {"files": None, "design": None} | self.keys
        for (key, *inner), wanted in self.asked.items():
            keys[key] = keys[key] | {inner[0]: todo(wanted)} if inner else todo(wanted)
        yield f"\n[{self.kind}]"
        for key, value in keys.items():
            one_metric = key == "metric" and isinstance(value, list) and len(value) == 1
            yield pair(
                key, value[0] if one_metric else value, "" if (key,) in self.asked else _NOTES.get(key, "")
            )

    def ask_design(self, rows: Rows | None = None) -> None:
        """Offer the designs that the folds allow."""
        possible = []
        for design in DESIGNS:
            with suppress(InputError):
                if rows:
                    refuse_leaks(rows, design)
                possible.append(design)
        self.asked[("design",)] = f"one of {', '.join(possible)}"

    def show_roles(self, rows: Rows, roles: Sequence[str]) -> None:
        made = {"arm", "score", "predicted"} if {"arm_columns", "across"} & self.keys.keys() else set()
        headers = rows.tables[0].headers
        renamed = {
            role: headers[role] for role in roles if headers.get(role, role) != role and role not in made
        }
        if (
            renamed
            and len({tuple(table.headers.get(role) for role in renamed) for table in rows.tables}) == 1
        ):
            self.keys["columns"] = renamed | self.keys.get("columns", {})
