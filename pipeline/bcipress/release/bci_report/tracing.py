"""Values that remember where in a foreign file they came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any, TypeVar

from bcipress.errors import suggest
from bcipress.release.schema import json_path

T = TypeVar("T")
Place = tuple[str | int, ...]
_KINDS = {dict: "an object", list: "a list", str: "text", float: "a number"}


@dataclass(frozen=True)
class Node:
    """A JSON value. A wrong turn is noted and gives a null node, so one pass finds every mistake."""

    value: Any
    place: Place = ()
    problems: list[str] = field(default_factory=list)
    visited: set[Place] = field(default_factory=set)

    def __bool__(self) -> bool:
        return self.value is not None

    def __contains__(self, key: str) -> bool:
        return key in self._as(dict)

    def __getitem__(self, key: str) -> "Node":
        if not (child := self.get(key)) and isinstance(self.value, dict):
            child.complain("this is required")
        return child

    def __iter__(self) -> Iterator["Node"]:
        return (self._child(index, value) for index, value in enumerate(self._as(list)))

    def get(self, key: str) -> "Node":
        self.visited.add((*self.place, key))
        return replace(self, value=self._as(dict).get(key), place=(*self.place, key))

    def items(self) -> list[tuple[str, "Node"]]:
        return [(key, self[key]) for key in self._as(dict)]

    def rest(self, *without: str) -> dict[str, "Node"]:
        """Return the members that have a value and that nothing has asked for yet."""
        unread = (key for key in self._as(dict) if (*self.place, key) not in self.visited)
        return {key: child for key in unread if key not in without and (child := self.get(key))}

    def refuse_rest(self, *without: str) -> None:
        """Among figures, a key that is passed over could be a misspelt score or interval."""
        for child in self.rest(*without).values():
            child.complain("unknown key")

    @property
    def text(self) -> str:
        return self._as(str)

    @property
    def number(self) -> float:
        return self.value if type(self.value) is int and abs(self.value) < 2**53 else self._as(float)

    def choose(self, meanings: Mapping[str, T]) -> T | None:
        if isinstance(self.value, str) and self.value not in meanings:
            self.complain(f"{self.value!r} is not known. {suggest(self.value, meanings)}")
        return meanings.get(self.text)

    def becomes(self, value: object) -> "Node":
        """Return a value derived from this one, to be blamed on the same place."""
        return replace(self, value=value)

    def complain(self, cause: str) -> None:
        self.problems.append(f"{json_path(self.place)}: {cause}{'' if cause[-1] in '.?' else '.'}")

    def _child(self, index: int, value: object) -> "Node":
        child = replace(self, value=value, place=(*self.place, index))
        if not child:
            child.complain("a list may not hold null")
        return child

    def _as(self, kind: type[T]) -> T:
        if isinstance(self.value, kind):
            return self.value
        if self:
            self.complain(f"this should be {_KINDS[kind]}")
        return kind()


class Traced:
    """A converted document as plain JSON, with the way back from each of its parts."""

    def __init__(self, converted: object) -> None:
        self._sources: dict[str, Place] = {}
        self.document = self._plain(converted, ())

    def locate(self, problem: str) -> str:
        """Rewrite `JSON path: cause` to point into the foreign file."""
        where, _, cause = problem.partition(": ")
        known = (path for path in self._sources if f"{where}.".startswith((f"{path}.", f"{path}[")))
        return f"{json_path(self._sources[max(known, key=len)])}: {cause}"

    def _plain(self, part: object, where: Place) -> Any:
        plain: Any
        if isinstance(part, Node):
            self._sources[json_path(where)] = part.place
            return part.value
        if isinstance(part, dict):
            keys, plain = list(part), {key: self._plain(part[key], (*where, key)) for key in part}
        elif isinstance(part, list):
            keys = list(range(len(part)))
            plain = [self._plain(part[key], (*where, key)) for key in keys]
        else:
            return part
        # An object or a list comes from the deepest place that holds all of its members' sources.
        members = [path for key in keys if (path := json_path((*where, key))) in self._sources]
        steps = zip(*(self._sources[path] for path in members), strict=False)
        if members:
            self._sources[json_path(where)] = tuple(step[0] for step in takewhile(_agree, steps))
        return plain


def _agree(steps: Place) -> bool:
    return len(set(steps)) == 1
