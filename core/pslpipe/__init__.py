"""Score cards that a person can work by hand.

This is the one public module, for users and plugin authors alike. `__init__.pyi` lists its names, and each is imported
on first use, so that declaring a plugin loads neither numba nor scikit-learn.
"""

from importlib.util import find_spec
from typing import Any

import lazy_loader

_core_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    # The import system asks for submodules here too, and plugins that are being loaded must not start the registry.
    if name in __all__ or name.startswith("_") or find_spec(f"{__name__}.{name}"):
        return _core_name(name)
    estimators = _core_name("registry")().family("estimators")
    return estimators.load(name) if name in estimators.names() else _core_name(name)
