"""What a plugin declares."""

import functools
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, Self

import attrs
import pluggy

from pslpipe.errors import PluginError

hookspec = pluggy.HookspecMarker("pslpipe")
hookimpl = pluggy.HookimplMarker("pslpipe")
_resolve = functools.cache(resolve_name)


@functools.cache
def _is_installed(module: str) -> bool:
    return find_spec(module) is not None


@attrs.frozen
class Extra:
    """Optional packages that a component needs: the modules to look for, and the command that installs them."""

    modules: tuple[str, ...]
    install: str

    @classmethod
    def of_pslpipe(cls, name: str, *modules: str) -> Self:
        """One of pslpipe's own extras."""
        return cls(modules, f"pip install '.[{name}]' in pslpipe's folder, or pip install {' '.join(modules)}")

    @property
    def installed(self) -> bool:
        return all(map(_is_installed, self.modules))

    def require(self, feature: str) -> None:
        if not self.installed:
            raise PluginError(f"{feature} needs {', '.join(self.modules)}. Install it with: {self.install}")


@attrs.frozen
class Component:
    """One named implementation of a hook's contract.

    `target` is the class, function or object itself, or a `"module:name"` string that is imported on first use.
    """

    name: str
    summary: str
    target: Any
    extra: Extra | None = None

    @property
    def available(self) -> bool:
        return self.extra is None or self.extra.installed

    def load(self) -> Any:
        if self.extra:
            self.extra.require(repr(self.name))
        if not isinstance(self.target, str):
            return self.target
        try:
            return _resolve(self.target)
        except Exception as error:
            raise PluginError(f"The component {self.name!r} cannot be imported from {self.target}: {error}") from error
