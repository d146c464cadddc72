"""Checks a component against its contract: `check_component("calibrators", MyCalibrator())` in any test.

The checks themselves come from plugins, through `pslpipe_checks`.
"""

import warnings
from typing import Any

import numpy as np

from pslpipe.errors import PslpipeError, PslpipeWarning, SettingError, no_such
from pslpipe.plugin.registry import registry

__all__ = ["check_component", "checked_families", "require", "same"]
TOLERANCE = 1e-6


def check_component(family: str, component: Any, **needs: Any) -> None:
    """`component` is a registered name, a class or an instance. A broken promise raises an `AssertionError` that names it.

    A reader needs the `path` of a file that it reads. A backend needs `convert`, from a pandas frame or series to its
    own kind of data. An exporter that scores rows needs `score(export, rows)`, which gives their totals by the export,
    unless that is SQL or a Python function like the built-in ones.
    """
    if family not in checked_families():
        raise SettingError(no_such("check for the family", family, checked_families()))
    check = registry().family("checks").load(family)
    try:
        with warnings.catch_warnings(action="ignore", category=PslpipeWarning):  # they would speak of the check's data
            check(registry().family(family).create(component), **needs)
    except PslpipeError as error:
        raise AssertionError(str(error)) from error


def checked_families() -> list[str]:
    return list(registry().family("checks").names())


def require(holds: object, promise: str) -> None:
    """Raise an `AssertionError` that names the promise, unless it holds."""
    if not holds:
        raise AssertionError(promise)


def same(first: Any, second: Any) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(first, second, rtol=0, atol=TOLERANCE)
