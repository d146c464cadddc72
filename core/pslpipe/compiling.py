"""Compiles the hot loops."""

import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event


def kernel[Kernel: Callable[..., Any]](function: Kernel) -> Kernel:
    """Compile on first call, without the GIL, and keep the result on disk."""
    # No fastmath: with it, freshly compiled code and cached code gave risks that differed in the last digit.
    options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Kernel
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package's folder nor the user's cache is writable
        compiled = numba.njit(**options)(function)
    return compiled


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("pslpipe"):
            self.announced = True
            logging.getLogger("pslpipe").warning(
                "pslpipe: compiling for this machine (about twenty seconds; then cached)."
            )

    def on_end(self, ended: Any) -> None:
        """Nothing to say."""


event.register("numba:compile", _Announcer())
