"""The Jinja templates and the styles. A site's own `templates/` wins, file by file."""

import traceback
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from bcipress.errors import InputError
from bcipress.files import decode

SUFFIXES = (".css", ".html", ".js", ".md", ".svg")


class Theme:
    def __init__(
        self, overrides: Mapping[str, tuple[Path, bytes]] = {}, compiled: jinja2.BytecodeCache | None = None
    ) -> None:
        shipped = Path(str(files("bcipress.templates")))
        self.files = {
            path.name: (path, path.read_bytes())
            for path in sorted(shipped.iterdir())
            if path.suffix in SUFFIXES
        } | dict(overrides)
        self._jinja = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._source),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=compiled,
        )

    def path(self, name: str) -> Path:
        return self.files[name][0]

    def text(self, name: str) -> str:
        path, content = self.files[name]
        return decode(content, path)

    @property
    def stylesheet(self) -> str:
        return "".join(
            map(
                self.text,
                ["colours.css", "style.css", "figures.css", "overview.css", "writing.css", "custom.css"],
            )
        )

    def render(self, name: str, **values: Any) -> str:
        try:
            return self._jinja.get_template(name).render(values)
        except InputError:
            raise
        except Exception as error:
            # A template can raise anything. Jinja puts its file and line into the traceback.
            paths = {str(path) for path, _ in self.files.values()}
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in paths]
            if not frames:
                raise
            cause = f"there is no template {error}" if isinstance(error, jinja2.TemplateNotFound) else error
            raise InputError(
                f"{frames[-1].filename}:{frames[-1].lineno}: {str(cause).rstrip('.')}."
            ) from None

    def _source(self, name: str) -> tuple[str, str, None] | None:
        return (self.text(name), str(self.path(name)), None) if name in self.files else None
