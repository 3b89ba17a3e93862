"""From brain-computer-interface recordings to a published, citable report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bcipress.errors import AuditError, InputError

if TYPE_CHECKING:
    from bcipress.api import audit, evaluate, reproduce
    from bcipress.release.reading import load_release
    from bcipress.render.site import build

__version__ = "0.2.0"
__all__ = ["AuditError", "InputError", "audit", "build", "evaluate", "load_release", "reproduce"]

# Imported on first use, so that `--help` and `build` load no numerical library.
_HOMES = {
    "evaluate": "api",
    "audit": "api",
    "reproduce": "api",
    "build": "render.site",
    "load_release": "release.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bcipress' has no attribute {name!r}")
    return getattr(import_module(f"bcipress.{_HOMES[name]}"), name)
