"""Score cards that a person can work by hand.

This module holds what users call, and the protocols and types of a plugin author. `__init__.pyi` lists the core's
names, and plugins add theirs. Each is imported on first use, so that declaring a plugin loads neither numba nor
scikit-learn.
"""

from importlib.util import find_spec
from typing import Any

import lazy_loader

_core_name, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return sorted([*__all__, *_core_name("registry")().family("estimators").names()])


def __getattr__(name: str) -> Any:
    # The import system asks for submodules here too, and plugins that are being loaded must not start the registry.
    if name in __all__ or name.startswith("_") or find_spec(f"{__name__}.{name}"):
        return _core_name(name)
    estimators = _core_name("registry")().family("estimators")
    return estimators.load(name) if name in estimators.names() else _core_name(name)
