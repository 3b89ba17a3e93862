"""What holds from the start of an evaluation or an audit to its end."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

from bcipress.errors import InputError
from bcipress.evaluation.runtime.pinning import pinned

DISK_FAULTS = [
    os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)
]


@contextmanager
def session() -> Iterator[None]:
    """Keep users' code as it is now, and report a full or read-only disk in one line."""
    try:
        with pinned():
            yield
    except OSError as error:
        # Polars gives the system's words, but no number and no file.
        if not (fault := next((each for each in DISK_FAULTS if each in str(error)), None)):
            raise
        raise InputError(
            f"{error.filename or 'the folder .bcipress'}: {fault}. Finished work is kept, so fix this and "
            "run again."
        ) from None
