"""The release's JSON Schema, and its complaints in plain words."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema_rs
from jsonschema_rs import ValidationErrorKind as Kind

from bcipress.errors import suggest
from bcipress.release.fields import ID_PATTERN, ID_RULE, URL_PATTERN, URL_RULE
from bcipress.release.model import SCHEMA_VERSION, Release

# Kept on disk because generating it costs more than a whole rebuild. A test holds it to the model.
SCHEMA_FILE = Path(__file__).with_name(f"{SCHEMA_VERSION}.schema.json")
RULES = {ID_PATTERN: ID_RULE, URL_PATTERN: URL_RULE}


def generate_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Release.model_json_schema()}
    for table in (schema, *schema["$defs"].values()):
        for field in table["properties"].values():
            # Pydantic's patternProperties would let a key that is no id through, with any value.
            for pattern, value in field.pop("patternProperties", {}).items():
                field |= {"propertyNames": {"pattern": pattern}, "additionalProperties": value}
    return json.dumps(schema, indent=2, ensure_ascii=False) + "\n"


def json_path(parts: Sequence[str | int]) -> str:
    return "$" + "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts)


def schema_problems(document: object) -> Iterator[str]:
    for error in _validator().iter_errors(document):
        yield from _explain(error)


@cache
def _schema() -> Any:
    return json.loads(SCHEMA_FILE.read_bytes())


@cache
def _validator() -> jsonschema_rs.Draft202012Validator:
    return jsonschema_rs.Draft202012Validator(_schema(), validate_formats=True)


def _explain(error: jsonschema_rs.ValidationError) -> Iterator[str]:
    where = json_path(error.instance_path)
    match error.kind:
        case Kind.AnyOf():
            # Nearly every union is "this or null", and the first branch is the one that was meant.
            for inner in error.kind.context[0]:
                yield from _explain(inner)
        case Kind.AdditionalProperties():
            table = _schema()
            for part in error.schema_path[:-1]:
                table = table[part]
            for key in error.kind.unexpected:
                yield f"{where}.{key}: unknown key. {suggest(key, table['properties'])}"
        case Kind.PropertyNames():
            yield from _explain(error.kind.error)
        case Kind.Pattern() if error.kind.pattern in RULES:
            yield f"{where}: {error.instance!r} is not allowed: {RULES[error.kind.pattern]}."
        case _:
            yield f"{where}: {error.message if len(error.message) < 200 else '…' + error.message[-150:]}."


if __name__ == "__main__":
    SCHEMA_FILE.write_text(generate_schema(), encoding="utf-8", newline="\n")
