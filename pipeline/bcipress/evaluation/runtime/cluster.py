"""Tasks on a Dask cluster."""

import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError

from bcipress.errors import InputError, require_extra
from bcipress.evaluation.runtime.tasks import K, T, Task, do, do_alone, fed


def on_cluster(tasks: Iterator[Task[K, T]], address: str, threads: bool) -> Iterator[tuple[K, T]]:
    require_extra("distributed", "cluster", "--scheduler")
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    def room() -> int:
        try:
            workers = client.nthreads()
        except OSError as error:
            raise CommClosedError from error
        return 2 * (sum(workers.values()) if threads else len(workers)) + 1

    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error}).") from None
    with client, warnings.catch_warnings():
        # Each task carries its own arrays: scattered ones would be lost with the worker that held them.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            yield from fed(client.get_executor(pure=False), tasks, room, do if threads else do_alone)
        except KilledWorker:
            raise InputError(
                f"--scheduler {address}: one task stopped every worker that tried it, perhaps for lack of "
                "memory. Finished work is kept. See the workers' logs, or give each more memory."
            ) from None
        except (CancelledError, CommClosedError):
            raise InputError(
                f"--scheduler {address}: the connection was lost. Finished work is kept, so run again."
            ) from None
