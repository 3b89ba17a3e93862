"""How to run a shared study again, with the command that its own study file needs."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from bcipress.release.bundle import bundle_name
from bcipress.release.model import Release
from bcipress.render.document.tree import Content, el, joined, lead, link, p
from bcipress.render.pages import text
from bcipress.render.report.wording import fill

_SOURCES = ("recordings", "predictions", "scores")
_IMPORT_PATHS = ("estimator", "module")


def rerun(release: Release) -> Content:
    if not (bundle := release.provenance.bundle):
        return None
    study: dict[str, Any] = {}
    with suppress(tomllib.TOMLDecodeError):
        study = tomllib.loads(bundle.files.get(bundle.study, ""))
    name, patterns = bundle_name(release), dict.fromkeys([*_patterns(study), *bundle.other_files])
    runs_code = bool(len(bundle.files) > 1 or bundle.other_files or _imports(study.get("arms")))
    command = f"bcipress reproduce {name}" + " --data DIR" * bool(patterns) + " --allow-code" * runs_code
    held = joined(", ", (el("code", each) for each in patterns))
    return [
        p(fill(text.RERUN, download=link(f"/data/{name}", f"Download {name}"))),
        el("pre", el("code", command, kind="language-sh"), tabindex="0"),
        p(fill(text.RERUN_DATA, patterns=held)) if patterns else None,
        p(text.RERUN_CODE) if runs_code else None,
        lead("Also needed, from the authors", ", ".join(bundle.other_files)) if bundle.other_files else None,
    ]


def _patterns(study: dict[str, Any]) -> Iterator[str]:
    """Yield the files that are read and not downloaded. A protocol's defaults are the study's."""
    for protocol in _listed(study.get("protocols", {})):
        for name in _SOURCES:
            tables = (each.get(name) for each in (study, protocol) if isinstance(each, dict))
            source = {key: value for each in tables if isinstance(each, dict) for key, value in each.items()}
            if "url" not in source:
                yield from map(str, _listed(source.get("files", [])))


def _imports(value: object) -> bool:
    if isinstance(value, dict):
        return any(key in _IMPORT_PATHS or _imports(inner) for key, inner in value.items())
    return isinstance(value, list) and any(map(_imports, value))


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
