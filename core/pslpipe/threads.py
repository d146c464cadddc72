"""Spreads work on large tables over threads."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

# Below this many cells, starting threads costs more than they save.
THREADED_CELLS = 2_000_000


def thread_count(cells: int, n_jobs: int | None) -> int:
    if cells < THREADED_CELLS:
        return 1
    return n_jobs if n_jobs and n_jobs > 0 else max(1, _cores() + 1 + (n_jobs or -1))


def in_threads[Part, Result](work: Callable[[Part], Result], parts: Sequence[Part], n_threads: int) -> list[Result]:
    """The results of the work on each part.

    A part must write only its own share of an array, so that threads change no result.
    """
    if n_threads == 1:
        return list(map(work, parts))
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, parts))


@functools.cache
def _cores() -> int:
    import joblib  # only here: scoring a small file does not need it

    return int(joblib.cpu_count())
