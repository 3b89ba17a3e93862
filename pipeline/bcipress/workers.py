"""What every worker process does first."""

import os
import signal
import threading
import time


def end_with(parent: int) -> None:
    """Leave Ctrl+C to the parent, which stops its workers, and do not outlive a parent that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows, a launcher may stand between the two.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
