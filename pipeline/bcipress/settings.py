"""TOML files read into typed settings, with every mistake reported beside its line."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ModelWrapValidatorHandler, ValidationError, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from bcipress.errors import InputError, suggest
from bcipress.files import read_text

Key = Sequence[str | int]
S = TypeVar("S", bound="Settings")
PLACEHOLDER = "TODO"
"""What `bcipress draft` writes where only the author knows the answer."""


class Settings(BaseModel):
    """A table of settings that refuses unknown keys and offers the nearest known one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="wrap")
    @classmethod
    def _explain(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return _refuse_switch_as_number(given, validate(given))
        except ValidationError as error:
            explained = [
                InitErrorDetails(
                    type=PydanticCustomError("setting", "{cause}", {"cause": _cause(detail, cls)}),
                    loc=detail["loc"],
                    input=detail["input"],
                )
                for detail in error.errors()
            ]
            raise ValidationError.from_exception_data(cls.__name__, explained) from None


def _refuse_switch_as_number(given: Any, table: S) -> S:
    """Pydantic reads `shuffles = true` as one shuffle."""
    switches = {key: on for key, on in given.items() if type(on) is bool} if isinstance(given, dict) else {}
    if wrong := [key for key in switches if type(getattr(table, key, None)) in (int, float)]:
        details = [InitErrorDetails(type="float_type", loc=(key,), input=switches[key]) for key in wrong]
        raise ValidationError.from_exception_data(type(table).__name__, details)
    return table


def _cause(detail: ErrorDetails, table: type[Settings]) -> str:
    given, context = detail["input"], detail.get("ctx", {})
    keys = (field.alias or name for name, field in table.model_fields.items())
    match detail["type"]:
        case "setting":
            return detail["msg"]
        case "value_error":
            return str(context["error"])
        case "extra_forbidden":
            return f"unknown key. {suggest(str(detail['loc'][-1]), keys)}"
        case "missing" if isinstance(detail["loc"][-1], str):
            return f"the key {detail['loc'][-1]!r} is missing."
        case "missing":
            return f"{given!r} has too few values."
        case "union_tag_not_found":
            return "the key 'kind' is missing."
        case "union_tag_invalid":
            kinds = re.findall("'(.*?)'", context["expected_tags"])
            return f"unknown kind {context['tag']!r}. {suggest(context['tag'], kinds)}"
        case "literal_error":
            choices = re.findall("'(.*?)'", context["expected"])
            return f"{given!r} is not known. {suggest(str(given), choices)}"
        case "model_type" | "model_attributes_type" | "dict_type":
            return f"{given!r} should be a table of keys and values."
        case _:
            return f"{detail['msg'].replace('Input', repr(given), 1)}."


@dataclass(frozen=True)
class SettingsFile:
    """A TOML file's text, kept so that later checks can point at a line too."""

    path: Path
    text: str

    def at(self, *key: str | int) -> str:
        """Return `file:line: dotted.key`, to start a message with."""
        dotted = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key)
        line = f":{self._line(key)}" if self.text and key else ""
        return f"{self.path}{line}" + (f": {dotted.lstrip('.')}" if key else "")

    def _line(self, key: Key) -> int:
        # tomllib keeps no positions, so take the line that spells out the longest start of the key.
        starts = [(len(found), -line) for line, found in self._keys() if found == tuple(key[: len(found)])]
        return -max(starts, default=(0, -1))[1]

    def _keys(self) -> Iterator[tuple[int, tuple[str | int, ...]]]:
        table: tuple[str | int, ...] = ()
        latest: dict[tuple[str | int, ...], int] = {}
        for number, line in enumerate(self.text.split("\n"), 1):
            if header := re.match(r"\s*\[(\[?)\s*([A-Za-z_][\w.-]*)\s*\]", line):
                table = ()
                for name in header[2].split("."):
                    table = (*table, latest[table], name) if table in latest else (*table, name)
                if header[1]:
                    latest[table] = latest.get(table, -1) + 1
                    table = (*table, latest[table])
                yield number, table
            elif pair := re.match(r"""\s*["']?([\w.-]+)["']?\s*=""", line):
                yield number, (*table, *pair[1].split("."))


def read_settings(path: Path, kind: type[S]) -> tuple[S, SettingsFile]:
    """Read a TOML file as `kind`. Validators find the file's folder in their context, as "folder"."""
    file = SettingsFile(path, read_text(path))
    try:
        return check_settings(_parse_toml(file), file, kind), file
    except RecursionError:
        raise InputError(f"{path}: its lists or tables are nested too deeply.") from None


def _parse_toml(file: SettingsFile) -> dict[str, Any]:
    try:
        return tomllib.loads(file.text)
    except ValueError as error:
        raise InputError(f"{file.path}: this is not valid TOML: {error}.") from None


def check_settings(given: dict[str, Any], file: SettingsFile, kind: type[S]) -> S:
    unfilled = list(_placeholders(given, ()))
    problems = [f"{file.at(*key)}: replace the {PLACEHOLDER} with the real value." for key in unfilled]
    try:
        settings = kind.model_validate(given, context={"folder": file.path.parent})
    except ValidationError as error:
        for detail in error.errors():
            if (key := _as_written(detail["loc"], given)) not in unfilled:
                problems.append(f"{file.at(*key)}: {detail['msg']}")
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return settings


def _placeholders(value: object, key: Key) -> Iterator[Key]:
    if isinstance(value, str) and re.match(rf"{PLACEHOLDER}\b", value):
        yield key
    elif isinstance(value, dict | list):
        for part, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _placeholders(inner, (*key, part))


def _as_written(location: Key, given: Any) -> Key:
    """Drop the parts of pydantic's location that are not in the file, such as a union's tag."""
    key = []
    for part in location:
        if part in (
            given if isinstance(given, dict) else range(len(given)) if isinstance(given, list) else ()
        ):
            key.append(part)
            given = given[part]
    return tuple(key)
