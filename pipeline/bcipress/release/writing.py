"""Writing a release so that it does not change by accident."""

import json
from enum import StrEnum
from pathlib import Path

from bcipress.errors import InputError
from bcipress.files import write_atomically
from bcipress.prose import counted
from bcipress.release.figures import changed_figures, comparable, numbers_in
from bcipress.release.model import Release
from bcipress.release.reading import load_release, parse_release, release_folder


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
                *error.problems, f"{path}: fix this file, or overwrite it with --replace."
            ) from None
        write_release(release, path)
        return Change.REPLACED

    if changes := changed_figures(earlier, release):
        if not replace:
            raise InputError(_refusal(path, earlier, release, changes))
        write_release(release, path)
        return Change.REPLACED
    # What only a later version says is added when the user asks, or when the file is rewritten anyway.
    known = release if replace else earlier
    if comparable(earlier, known) == comparable(release, known):
        return Change.UNCHANGED
    if _audited_work(earlier) == _audited_work(release):
        audited = {
            key: each.model_copy(update={"audit": earlier.results[key].audit})
            for key, each in release.results.items()
        }
        release = release.model_copy(update={"results": audited})
    write_release(release, path)
    return Change.REWORDED


def _refusal(path: Path, earlier: Release, release: Release, changes: list[str]) -> str:
    lines = [f"{path}: this run's figures differ from the release's.", *(f"  {each}" for each in changes[:3])]
    if len(changes) > 3:
        lines.append(f"  and {counted(len(changes) - 3, 'more figure')}")
    before, now = ({each.uncertainty.method for each in side.results.values()} for side in (earlier, release))
    if "corrected" in now - before and before & {"t", "wilson"}:
        lines.append(
            'The default interval is now "corrected". Write interval = "t" under [scoring] to get the '
            "release's intervals again, or publish the new ones as a correction."
        )
    lines.append(
        "The release may have been cited, so it was left as it is. To overwrite it, which also clears its "
        "audit, run again with --replace. To publish a correction beside it, give the study a new id and "
        f'supersedes = ["{earlier.release_id}"].'
    )
    return "\n".join(lines)


def _audited_work(release: Release) -> object:
    """What an audit vouches for besides the figures, which other data or models can also reach."""
    study = release.provenance.study or {}
    arms = [
        {key: value for key, value in arm.items() if key not in ("label", "description", "role")}
        for arm in study.get("arms", [])
    ]
    checked = {number.names for number in numbers_in(release)}
    return release.provenance.inputs_sha256, study.get("trials"), study.get("split"), arms, checked
