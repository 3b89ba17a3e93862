"""Starting a site."""

import os
import shlex
from pathlib import Path

from bcipress.errors import InputError, some
from bcipress.scaffold.requirement import PUBLIC_FORM, Requirement, installed_from

FILES = Path(__file__).with_name("files")
# Packaging skips hidden files, and git would obey a real .gitignore here.
HIDDEN = "dot-"


def new_site(folder: Path) -> Requirement:
    """Fill a new or empty folder, and return how its workflow will install bcipress."""
    requirement = installed_from()
    try:
        _refuse_used(folder)
        for source in FILES.rglob("*"):
            if source.is_file():
                target = folder / source.relative_to(FILES).as_posix().replace(HIDDEN, ".")
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(source.read_bytes())
        (folder / "requirements.txt").write_text(requirement.file_text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise InputError(f"{folder}: a site cannot be made here: {error.strerror}.") from None
    return requirement


def next_steps(folder: Path, requirement: Requirement) -> str:
    command = os.environ.get("BCIPRESS_COMMAND", "bcipress")
    root = shlex.quote(folder.as_posix())
    study = shlex.quote((folder / "data" / "studies" / "simulated.toml").as_posix())
    lines = [
        f"Started a site in {folder}. Its README.md shows the way to publishing. To see a first page:",
        f"    {command} evaluate {study} --root {root}",
        f"    {command} serve --root {root}",
    ]
    if requirement.obstacle:
        lines += [requirement.advice, f"    {PUBLIC_FORM}"]
    return "\n".join(lines)


def _refuse_used(folder: Path) -> None:
    if folder.exists() and (held := sorted(path.name for path in folder.iterdir() if path.name != ".git")):
        raise InputError(f"{folder}: this folder already holds {some(held)}. Name a new or an empty one.")
