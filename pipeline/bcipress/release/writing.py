"""Writing a release so that it does not change by accident."""

import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any

from bcipress.errors import InputError, some
from bcipress.files import write_atomically
from bcipress.release.model import Release
from bcipress.release.reading import load_release, parse_release, release_folder

_INCIDENTAL: Any = {
    "generated_at": True,
    "provenance": {"software"},
    "results": {
        "__all__": {
            "audit": True,
            "self_check": True,
            "arms": {"__all__": {"training": {"seconds", "device"}}},
        }
    },
}


class Change(StrEnum):
    NEW = "new"
    UNCHANGED = "unchanged"
    REWORDED = "reworded"
    REPLACED = "replaced"


def release_path(root: Path, release_id: str) -> Path:
    return release_folder(root) / f"{release_id}.json"


def write_release(release: Release, path: Path) -> None:
    content = (json.dumps(release.model_dump(mode="json"), indent=2, ensure_ascii=False) + "\n").encode()
    parse_release(content, path)
    write_atomically(path, content)


def save_release(release: Release, root: Path, *, replace: bool = False) -> Change:
    path = release_path(root, release.release_id)
    if not path.exists():
        write_release(release, path)
        return Change.NEW
    try:
        earlier = load_release(path)
    except InputError as error:
        if not replace:
            raise InputError(
                *error.problems, f"{path}: mend this file, or overwrite it with --replace."
            ) from None
        write_release(release, path)
        return Change.REPLACED

    if changes := changed_figures(earlier, release):
        if not replace:
            raise InputError(
                f"{path}: this run's figures differ from the release's: {some(changes, 3)}.",
                "The release may have been cited, so it was left as it is. To overwrite it, which also "
                "clears its audit, run again with --replace. To publish a correction beside it, give the "
                f'study a new id and supersedes = ["{earlier.release_id}"].',
            )
        write_release(release, path)
        return Change.REPLACED
    if earlier.model_dump(exclude=_INCIDENTAL) == release.model_dump(exclude=_INCIDENTAL):
        return Change.UNCHANGED
    if _audited_work(earlier) == _audited_work(release):
        audited = {
            key: each.model_copy(update={"audit": earlier.results[key].audit})
            for key, each in release.results.items()
        }
        release = release.model_copy(update={"results": audited})
    write_release(release, path)
    return Change.REWORDED


def _audited_work(release: Release) -> object:
    """What an audit vouches for besides the figures, which other data or models can also reach."""
    study = release.provenance.study or {}
    arms = [
        {key: value for key, value in arm.items() if key not in ("label", "description", "role")}
        for arm in study.get("arms", [])
    ]
    return release.provenance.inputs_sha256, study.get("trials"), study.get("split"), arms


def changed_figures(before: Release, after: Release) -> list[str]:
    old, new = dict(_figures(before)), dict(_figures(after))
    return [
        f"{name} was {old[name]} and is now {new[name]}"
        if name in old and name in new
        else f"{name} is {'gone' if name in old else 'new'}"
        for name in old | new
        if name not in old or name not in new or old[name] != new[name]
    ]


def _figures(release: Release) -> Iterator[tuple[str, object]]:
    """Name every number that a reader could cite. A count goes by its place, since its name is wording."""
    for key, result in release.results.items():
        for arm in result.arms:
            for metric, estimate in arm.estimates.items():
                yield from _numbers(
                    f"{key}/{arm.key}:{metric}", estimate.model_dump(exclude={"no_interval_reason"})
                )
            yield f"{key}/{arm.key} trainable_parameters", arm.trainable_parameters
        for metric, contrasts in result.paired_contrasts.items():
            for contrast in contrasts:
                yield from _numbers(
                    f"{key}/{contrast.id}:{metric}",
                    contrast.model_dump(exclude={"id", "label", "no_interval_reason"}),
                )
        for reference in result.references:
            yield from _numbers(
                f"{key}/{reference.id}",
                reference.model_dump(include={"metric", "mean", "interval_95", "chance"}),
            )
        cohort = result.cohort
        yield from _numbers(f"{key}/cohort", {"people": cohort.people, "trials": cohort.trials})
        yield f"{key}/cohort counts", sorted(cohort.counts.values())
        yield f"{key}/cohort exclusions", sorted(cohort.exclusions.values())
        yield f"{key} chance", result.chance
        for table in result.count_tables:
            yield f"{key}/{table.id}", [[cell for cell in row if isinstance(cell, int)] for row in table.rows]


def _numbers(name: str, fields: dict[str, object]) -> Iterator[tuple[str, object]]:
    # Means first: they are what a message about a change should show.
    ordered = sorted(fields.items(), key=lambda field: not field[0].startswith("mean"))
    return ((f"{name} {field}", value) for field, value in ordered if value is not None)
