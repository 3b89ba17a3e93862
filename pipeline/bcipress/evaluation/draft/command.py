"""Tell recordings from results, and draft a study for them."""

import os
import shlex
from pathlib import Path

from bcipress.errors import InputError, some
from bcipress.evaluation.core.names import naturally_sorted
from bcipress.evaluation.draft.from_recordings import draft_recordings
from bcipress.evaluation.draft.from_results import draft_results
from bcipress.evaluation.draft.sorting import recordings_among
from bcipress.evaluation.draft.text import comment
from bcipress.evaluation.imported.naming import slug
from bcipress.evaluation.recordings.companions import extension_of
from bcipress.evaluation.recordings.files import EXTENSIONS, is_recording
from bcipress.evaluation.tables.grids import WORKBOOKS
from bcipress.evaluation.tables.patterns import files_below
from bcipress.files import write_atomically
from bcipress.settings import PLACEHOLDER

TABLES = (".csv", ".tsv", *WORKBOOKS)
_NOT_RAW = ("derivatives", "sourcedata", "code")
"""Folders of a BIDS dataset."""


def draft_study(path: Path, saved_as: Path | None = None, root: Path = Path()) -> str:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder.")
    # Some recordings are folders.
    is_folder = path.is_dir() and not (path.suffix and is_recording(path))
    data = path if is_folder else path.parent
    files = list(files_below(path)) if is_folder else [path]
    if (path / "dataset_description.json").is_file():
        files = [file for file in files if file.relative_to(path).parts[0] not in _NOT_RAW]
    recordings = recordings_among(files)
    tables = [
        file for file in files if extension_of(file) in (TABLES if path.is_dir() else (*TABLES, ".txt"))
    ]
    if not recordings and not tables:
        held = (
            f"it holds {some(file.name for file in files) or 'no files'}"
            if path.is_dir()
            else "this is neither"
        )
        raise InputError(
            f"{path}: bcipress reads recordings ({', '.join(EXTENSIONS)} and MNE’s other formats) and "
            "tables of results "
            f"({', '.join(TABLES)}), and {held}."
        )

    names = naturally_sorted(file.relative_to(data).as_posix() for file in recordings or tables)
    data_id = slug(path.resolve().name if path.is_dir() else path.stem) or "study"
    # Two studies of the same data need two ids.
    study_id = (saved_as and slug(saved_as.stem)) or data_id
    study, folder = (shlex.quote(each.as_posix()) for each in (saved_as or Path(f"{study_id}.toml"), data))
    command = f"{os.environ.get('BCIPRESS_COMMAND', 'bcipress')} evaluate {study} --data {folder}"
    if root != Path():
        command += f" --root {shlex.quote(root.as_posix())}"
    lines = [
        comment(f"A draft. Replace each {PLACEHOLDER}, check the rest, and then run:"),
        "#     " + "".join(filter(str.isprintable, command)),
        "#",
        *(draft_recordings if recordings else draft_results)(data, names, study_id, data_id),
    ]
    return "\n".join(lines) + "\n"


def save_draft(path: Path, out: Path, root: Path) -> str:
    """Write a draft, and return what to do next."""
    if out.exists():
        raise InputError(f"{out}: this exists already, and a draft replaces nothing. Name another file.")
    text = draft_study(path, out, root)
    write_atomically(out, text.encode())
    command = text.splitlines()[1].lstrip("#")
    return f"Wrote {out}. Replace each {PLACEHOLDER} in it, and then run:\n{command}"
