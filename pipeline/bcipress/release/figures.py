"""The one walk over a release's numbers. It follows the model, so a new field is covered as it is added."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast, get_args

from bcipress.release.metrics import METRICS
from bcipress.release.model import Arm, Contrast, Estimate, Kind, MeanRank, Part, PooledContrast, Reference

P = TypeVar("P", bound=Part)
Entry = Arm | Contrast | Reference | PooledContrast
_ENTRIES = get_args(Entry)
Place = tuple[str | int, ...]
_NO_FIGURES = Kind.SETTING, Kind.INCIDENTAL


class Number(NamedTuple):
    """A number that a reader could cite."""

    value: float
    path: Place
    """As in the JSON, from where the walk began."""
    names: Place
    """The same with ids for places in lists, so that it holds when a list's order changes."""
    holder: Part
    field: str
    entry: Entry | None
    """The arm, contrast or reference that it belongs to."""
    metric: str | None
    on_scale: bool
    """Whether it is a score in `metric` or, under a contrast, a difference of scores."""

    @property
    def is_change(self) -> bool:
        return isinstance(self.entry, Contrast | PooledContrast)


def numbers_in(part: Part) -> list[Number]:
    found: list[Number] = []
    _walk_part(part, (), (), None, None, found)
    return found


def _walk_part(
    part: Part, path: Place, names: Place, entry: Entry | None, metric: str | None, found: list[Number]
) -> None:
    # A model's `isinstance` is slow where it fails.
    entry = cast(Entry, part) if type(part) in _ENTRIES else entry
    metric = part.metric if type(part) is Reference else metric

    def walk(value: Any, path: Place, names: Place, metric: str | None) -> None:
        if type(value) in (int, float):
            on_scale = bool(metric) and kind is None and type(value) is float
            found.append(Number(value, path, names, part, field, entry, metric, on_scale))
        elif isinstance(value, Part):
            _walk_part(value, path, names, entry, metric, found)
        elif isinstance(value, dict) and kind is Kind.BY_NAME:
            for place, (key, count) in enumerate(sorted(value.items(), key=lambda item: item[1])):
                walk(count, (*path, key), (*names, place), metric)
        elif isinstance(value, dict):
            for key, inner in value.items():
                walk(
                    inner,
                    (*path, key),
                    (*names, key),
                    key if field != "results" and key in METRICS else metric,
                )
        elif isinstance(value, list | tuple):
            for place, inner in enumerate(value):
                walk(
                    inner,
                    (*path, place),
                    (*names, place if type(inner) is float else _name_of(inner, place)),
                    metric,
                )

    kinds = _kinds(type(part))
    # Iterating over the model itself takes twice as long.
    values = vars(part) | (part.model_extra or {})
    values.pop("__pydantic_extra__", None)
    for field, value in values.items():
        could_hold = type(value) is not str if value else type(value) in (int, float)
        if could_hold and (kind := kinds.get(field)) not in _NO_FIGURES:
            walk(value, (*path, field), (*names, field), field if field in METRICS else metric)


def _name_of(item: object, place: int) -> str | int:
    if isinstance(item, Arm):
        return item.key
    return item.arm if isinstance(item, MeanRank) else getattr(item, "id", place)


@cache
def _kinds(model: type[Part]) -> dict[str, Kind]:
    fields = model.model_fields.items()
    return {name: mark for name, field in fields for mark in field.metadata if isinstance(mark, Kind)}


def parts_in(value: object) -> Iterator[Part]:
    if isinstance(value, Part):
        yield value
        value = [inner for _, inner in value]
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from parts_in(inner)


def comparable(part: P, stored: Part) -> P:
    """Return a copy without what is incidental, or the fields that came after `stored` was written."""
    parts = list(parts_in(stored))
    stated = {(type(each), name) for each in parts for name in each.model_fields_set}
    kinds = {type(each) for each in parts}
    later = {(kind, name) for kind in kinds for name in kind.model_fields} - stated

    def cleared(value: Any) -> Any:
        if isinstance(value, Part):
            kind = type(value)
            gone = {
                name
                for name, _ in value
                if (kind, name) in later or _kinds(kind).get(name) is Kind.INCIDENTAL
            }
            gone |= _now_withheld(value)
            return value.model_copy(
                update={name: None if name in gone else cleared(inner) for name, inner in value}
            )
        if isinstance(value, dict):
            return {key: cleared(inner) for key, inner in value.items()}
        return [cleared(inner) for inner in value] if isinstance(value, list) else value

    copy: P = cleared(part)
    return copy


def _now_withheld(part: Part) -> set[str]:
    """Name the fields that the first version published, and that later ones leave out."""
    if isinstance(part, Contrast) and (part.helped or 0) + (part.harmed or 0) == 1:
        return {"helped", "harmed", "tied"}
    if isinstance(part, Estimate) and (shuffles := part.shuffles):
        unshuffled = part.per_seed_means[0].mean if part.per_seed_means else part.mean
        return (
            {"shuffles"} if shuffles.lowest_replicate == shuffles.highest_replicate == unshuffled else set()
        )
    return set()


def changed_figures(stored: P, new: P) -> list[str]:
    """Say how each number differs, means first. A field that `stored` lacks is not a change."""
    before, after = (
        {each.names: each for each in numbers_in(comparable(side, stored))} for side in (stored, new)
    )
    changes = []
    for names, number in sorted(
        (before | after).items(), key=lambda item: not item[1].field.startswith("mean")
    ):
        if names not in before or names not in after:
            changes.append(f"{_worded(number)} is {'gone' if names in before else 'new'}")
        elif before[names].value != number.value:
            changes.append(f"{_worded(number)} was {before[names].value:g} and is now {number.value:g}")
    return list(dict.fromkeys(changes))


def _worded(number: Number) -> str:
    lists = ("results", "arms", "paired_contrasts", "pooled_contrasts", "references", "count_tables")
    names = [name for name in number.names if isinstance(name, str) and name not in lists]
    if number.field == "interval_95":
        names[-1] = ("lower bound", "upper bound")[number.names[-1] == 1]
    return " ".join(names).replace(" ", "/", 1)
