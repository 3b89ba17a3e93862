"""How people, labels and channels are compared and ordered."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce

import numpy as np
import polars as pl

from bcipress.evaluation.core.arrays import Ints, combined


def naturally_sorted(names: Iterable[str]) -> list[str]:
    """Return the distinct names with 2 before 10, whatever order they came in."""

    def key(name: str) -> tuple[list[int | str], str]:
        parts = re.split("([0-9]+)", name)
        return [int(part) if index % 2 else part.casefold() for index, part in enumerate(parts)], name

    return sorted(set(names), key=key)


def plain_label(value: object) -> str:
    """Spell a label one way, so that 1, "1" and "1.0" are one label while "007" stays as it is."""
    text = str(value).lower() if isinstance(value, bool) else str(value).strip()
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", text)


def plain_labels(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String)
    odd = {value: plain for value in text.unique() if value and (plain := plain_label(value)) != value}
    return text.replace(odd) if odd else text


def person_key(person: str) -> str:
    """The one rule for people's ids: those with the same key may be one person.

    Case, spaces, leading zeros, `.0`, BIDS's `sub-` and a mark beside a letter (`P-01`) make no difference.
    """
    text = plain_label(unicodedata.normalize("NFKC", person)).casefold().removeprefix("sub-")
    text = re.sub(r"(?<![0-9])0+(?=[0-9])", "", text)
    # Between digits a mark stays, since 1-12 and 11-2 are two people.
    return re.sub(r"(?<![0-9])[\s._-]+|[\s._-]+(?![0-9])", "", text) or person


def two_spellings(people: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each pair of distinct ids that may be one person."""
    first: dict[str, str] = {}
    for person in people:
        if (other := first.setdefault(person_key(person), person)) != person:
            yield other, person
    # `S1` and `P1` may be a student and a patient, but S1, S2, … beside 1, 2, … is one cohort spelt twice.
    numbers = filter(None, map(re.compile("(?:s|p|sub|subj|subject|participant)([0-9]+)").fullmatch, first))
    pairs = [(first[number[1]], first[number[0]]) for number in numbers if number[1] in first]
    yield from pairs if len({bare for bare, _ in pairs}) > 1 else ()


@cache
def channel_key(name: str) -> str:
    """Ignore case, padding dots, a prefix such as `EEG `, `EEG-` or `RAW_`, and a `-REF` suffix."""
    return re.sub(r"^(eeg[ ._-]+|raw_)(?=.)", "", name.strip().casefold()).removesuffix("-ref").strip(". ")


def numbered(column: pl.Series, order: Sequence[str] | None = None) -> Ints:
    """Number a column's values from 0, in the given order or else the natural one."""
    text = column.cast(pl.String).fill_null("")
    names = naturally_sorted(text.unique()) if order is None else list(order)
    return text.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.intp)


def numbered_values(column: pl.Series) -> Ints:
    """Number a column in which files may spell one value as 1 and as 1.0. People's ids stay as they are."""
    return numbered(column if column.name == "person" else plain_labels(column))


def numbered_rows(table: pl.DataFrame, columns: Sequence[str]) -> Ints:
    """Number the distinct combinations of some columns from 0, in natural order."""
    varying = (numbered(table[name]) for name in columns if table[name].n_unique() > 1)
    return reduce(combined, varying, np.zeros(table.height, np.intp))
