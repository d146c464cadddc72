"""The tuning of a process that pslpipe has to itself."""

import atexit
import gc


def collect_rarely() -> None:
    """Collections during the imports, and the one at exit, would take a fifth of a short command's time."""
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
