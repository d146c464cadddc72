"""Compiles the hot loops, and spreads them over threads."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import joblib
import numba
from numba.core import event

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
Part = TypeVar("Part")
# Below this many cells, starting threads costs more than they save.
THREADED_CELLS = 2_000_000


def kernel(function: Kernel) -> Kernel:
    """Compile on first call, without the GIL, and keep the result on disk."""
    # No fastmath: with it, freshly compiled code and cached code gave risks that differed in the last digit.
    options = {"nogil": True, "error_model": "numpy"}
    compiled: Kernel
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        compiled = numba.njit(**options)(function)
    return compiled


def thread_count(cells: int, n_jobs: int | None) -> int:
    if cells < THREADED_CELLS:
        return 1
    return int(n_jobs if n_jobs and n_jobs > 0 else max(1, joblib.cpu_count() + 1 + (n_jobs or -1)))


def in_threads(work: Callable[[Part], object], parts: Sequence[Part], n_threads: int) -> None:
    """Each part must write only its own share of the result, which then cannot depend on the number of threads."""
    if n_threads == 1:
        for part in parts:
            work(part)
        return
    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(work, parts))


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("pslpipe"):
            self.announced = True
            logging.getLogger("pslpipe").warning("pslpipe: compiling for this machine (a few seconds; then cached).")

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _Announcer())
