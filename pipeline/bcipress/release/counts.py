"""A cohort's counts in running text. Their names are plural, such as "windows outside the span"."""

import re


def count_of(count: int, name: str) -> str:
    if count == 1:
        name = re.sub(r"\bpeople\b|\b\w+[^\Ws]s\b", _singular, name, count=1)
        name = re.sub(r"\b(who|that) lack\b", r"\1 lacks", name, count=1)
    return f"{count:,} {name}"


def _singular(noun: re.Match[str]) -> str:
    return "person" if noun[0] == "people" else noun[0].removesuffix("s")
