"""The record on a card of how it was made."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pslpipe.engine.constraints import Required
from pslpipe.plugin.options import name_of, options_of
from pslpipe.plugin.registry import registry

if TYPE_CHECKING:
    from pslpipe.estimator import ProbabilisticScoringList


def record_of(settings: ProbabilisticScoringList) -> dict[str, Any]:
    """The settings and versions behind a card, as plain JSON."""
    record = {
        name: _plain(value) for name, value in vars(settings).items() if not name.endswith("_") and name != "n_jobs"
    }
    owners = ["pslpipe", "numpy", "numba", "scikit-learn"]
    for parameter in settings._families:
        if (choice := getattr(settings, parameter)) is not None:
            component = settings.component(parameter)
            name, owner = registry().origin(choice)
            record[parameter] = {"name": name, **_plain(options_of(component))}
            owners += [owner] if owner else []
    return {"settings": record, "versions": {owner: _version(owner) for owner in owners}}


_version = functools.cache(version)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if np.isfinite(value) else str(value)
    if isinstance(value, Mapping | pd.Series):
        return {str(name): _plain(item) for name, item in value.items()}
    if isinstance(value, Required):
        return _plain(options_of(value))
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    return [_plain(item) for item in value] if isinstance(value, list | tuple | range | np.ndarray) else name_of(value)
