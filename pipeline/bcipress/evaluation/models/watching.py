"""The warning filters and the log level under which estimators are fitted, perhaps in several threads."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any


@dataclass
class Watch:
    converged: bool = True


_lock, _settings = threading.Lock(), ExitStack()
_watches: dict[int, Watch] = {}
"""By thread."""


@contextmanager
def watching() -> Iterator[Watch]:
    """Note whether this thread's fits converge. The first thread in sets up; the last restores."""
    with _lock:
        if not _watches:
            _set_up()
        watch = _watches[threading.get_ident()] = Watch()
    try:
        yield watch
    finally:
        with _lock:
            del _watches[threading.get_ident()]
            if not _watches:
                _settings.close()


def _set_up() -> None:
    from sklearn.exceptions import ConvergenceWarning

    def noted(message: Any, category: type[Warning], *where: Any, **named: Any) -> None:
        if not issubclass(category, ConvergenceWarning):
            show(message, category, *where, **named)
            return
        # An estimator may start threads of its own, but only one that is fitted alone.
        own = _watches.get(threading.get_ident())
        for watch in [own] if own else [*_watches.values()]:
            watch.converged = False

    if mne := sys.modules.get("mne"):
        # Its estimators print a dozen lines at each fit.
        _settings.enter_context(mne.use_log_level("warning"))
    _settings.enter_context(warnings.catch_warnings())
    warnings.simplefilter("always", ConvergenceWarning)
    show, warnings.showwarning = warnings.showwarning, noted
