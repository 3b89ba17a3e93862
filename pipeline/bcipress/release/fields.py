"""The small value types that releases and study files share."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator, Field, WithJsonSchema

from bcipress.errors import suggest
from bcipress.release.metrics import METRICS

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,159}$"
ID_RULE = "use letters, digits, '-' and '_', and start with a letter or a digit"
URL_PATTERN = r"^https?://[^\s<>\"]+$"
URL_RULE = "an address starts with https:// or http:// and has no spaces"


def _matching(pattern: str, rule: str) -> Callable[[str], str]:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"{text!r} is not allowed: {rule}.")
        return text

    return check


def _known_metric(name: str) -> str:
    if name not in METRICS:
        raise ValueError(f"unknown metric {name!r}. {suggest(name, METRICS)}")
    return name


# Ids become file names, addresses and parts of a `result/arm@condition:metric` reference.
Id = Annotated[
    str,
    AfterValidator(_matching(ID_PATTERN, ID_RULE)),
    WithJsonSchema({"type": "string", "pattern": ID_PATTERN}),
]
Url = Annotated[
    str,
    AfterValidator(_matching(URL_PATTERN, URL_RULE)),
    WithJsonSchema({"type": "string", "pattern": URL_PATTERN}),
]
MetricId = Annotated[
    str, AfterValidator(_known_metric), WithJsonSchema({"type": "string", "enum": list(METRICS)})
]
Text = Annotated[str, Field(min_length=1)]
# Past this, a reader that holds numbers as floats would not see the count that was written.
Count = Annotated[int, Field(ge=0, le=10**15)]
Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
