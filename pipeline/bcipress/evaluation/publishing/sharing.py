"""The study file and its own modules: kept in private for an audit, and published with `share = true`."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from bcipress.errors import raise_any
from bcipress.evaluation.core.setting_types import WITHHELD
from bcipress.evaluation.publishing.identifiers import Identifiers
from bcipress.evaluation.publishing.withholding import people_named
from bcipress.evaluation.runtime.mentions import is_as_first_seen
from bcipress.evaluation.runtime.named_files import paths_named
from bcipress.evaluation.runtime.user_code import UserCode
from bcipress.evaluation.study.settings import Study
from bcipress.files import decode, sha256_of
from bcipress.release.bundle import STUDY, is_safe_name
from bcipress.release.model import Bundle, Release

REWRITE = (
    "Write it another way, and keep any rule that it belongs to: in a file's name, * can often take its "
    "place, if that matches the same files. Or do not share this study."
)


def code_in(value: object) -> Iterator[UserCode]:
    """Yield everything that a study would import and call."""
    if isinstance(value, UserCode):
        yield value
    elif isinstance(value, BaseModel | list | tuple):
        for inner in vars(value).values() if isinstance(value, BaseModel) else value:
            yield from code_in(inner)


def own_modules(study: Study) -> dict[Path, bytes]:
    modules = (module for code in code_in(study) for module in code.imports.modules.values())
    return {module.file: module.source for module in modules if module.file}


def study_files(study: Study) -> dict[str, bytes]:
    """Return the study and the modules in its folder, as they were when the run began."""
    folder = study.folder.resolve()
    inside = ((file, source) for file, source in own_modules(study).items() if file.is_relative_to(folder))
    modules = {file.relative_to(folder).as_posix(): source for file, source in inside}
    return {STUDY: study._file.text.encode(), **dict(sorted(modules.items()))} if study._file.text else {}


def sharing_problems(study: Study, has_epochs: bool = False) -> Iterator[str]:
    """Find what can be known before any data are read."""
    if not study.share:
        return
    where, folder = study.at("share"), study.folder.resolve()
    if has_epochs or not study._file.text:
        yield f"{where}: only a study file that reads its own data files can be shared."
    if any(people_named(study)):
        yield f"{where}: the study chooses people by their ids, which sharing it would publish."
    for code in code_in(study):
        if code.package == "__main__":
            yield f"{where}: {code.name!r} is in no file that could be shared. Move it to a module."
    for file in [*own_modules(study), *_named_files(study)]:
        if not file.is_relative_to(folder):
            yield f"{where}: a reader would not have {file}. Move it into {folder}, or install it."
        elif not is_safe_name(file.relative_to(folder).as_posix()):
            yield f"{where}: rename {file}, with only letters, digits, spaces, '-', '_' and '.'."


def with_bundle(release: Release, study: Study, identifiers: Identifiers) -> Release:
    if not study.share:
        return release
    folder = study.folder.resolve()
    files = {name: decode(content, folder / name) for name, content in study_files(study).items()}
    others = {file.relative_to(folder).as_posix(): sha256_of(file) for file in _named_files(study)}
    others = {name: digest for name, digest in others.items() if name not in files}
    problems = [
        f"{study._file.path if name == STUDY else folder / name}:{text.count(chr(10), 0, found.start) + 1}: "
        f"share = true would publish {found.what}, {text[found.start : found.end]!r}. {REWRITE}"
        for name, text in files.items()
        for found in identifiers.find(text)
    ]
    problems += [
        f"{folder / name}: share = true would publish this name, which holds a person's id. Rename the file."
        for name in (*files, *others)
        if identifiers.find(name)
    ]
    raise_any(problems or _withheld_settings(study, release.provenance.study, ()))
    bundle = Bundle(study=STUDY, files=files, other_files=others)
    return release.model_copy(update={"provenance": release.provenance.model_copy(update={"bundle": bundle})})


def _withheld_settings(study: Study, value: object, key: tuple[str | int, ...]) -> Iterator[str]:
    if value == WITHHELD:
        yield (
            f"{study.at(*key)}: this value could single out a person, and share = true would publish it. "
            "Choose the same trials by another column, or do not share this study."
        )
    elif isinstance(value, dict | list):
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _withheld_settings(study, inner, (*key, name))


def _named_files(study: Study) -> list[Path]:
    """Return the files, such as weights, that the arms or their code name."""
    named = list(_free_values(tomllib.loads(study._file.text).get("arms", [])))
    folder = study.folder.resolve()
    paths = set(paths_named(named, [folder]))
    # One that changed during the run is what the code writes, such as a log.
    mentioned = filter(
        is_as_first_seen, (file for code in code_in(study) for file in code.files_mentioned(named))
    )
    within = (file for path in paths if path.is_dir() for file in path.rglob("[!.]*"))
    files = {*paths, *within, *mentioned} - {study._file.path.resolve(), *own_modules(study)}
    return sorted(file for file in files if file.is_file() and "__pycache__" not in file.parts)


def _free_values(value: object) -> Iterator[object]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from [inner] if key in ("params", "options", "weights", "tune") else _free_values(inner)
