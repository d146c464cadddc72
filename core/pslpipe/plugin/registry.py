"""Finds components, built in or not, through the `pslpipe` entry-point group."""

import functools
import warnings
from collections.abc import Callable, Iterable
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import attrs
import pluggy

from pslpipe.errors import PluginError, PslpipeWarning, SettingError, no_such
from pslpipe.plugin import spec
from pslpipe.plugin.component import Component
from pslpipe.plugin.options import name_of

PREFIX = "pslpipe_"


@attrs.frozen
class Family:
    """The components of one hook. Each name maps to the plugins that claim it, and what they offer."""

    name: str
    claims: dict[str, dict[str, Component]]

    def names(self) -> list[str]:
        return list(self.claims)

    def usable(self) -> list[str]:
        """The names that have one owner, and all the packages that they need."""
        return [name for name, owners in self.claims.items() if len(owners) == 1 and self.component(name).available]

    def working(self) -> list[Any]:
        """Every usable component, ready. One that cannot be imported is reported, and spares the rest."""
        found = []
        for name in self.usable():
            try:
                found.append(self.create(name))
            except PluginError as error:
                warnings.warn(f"{error}. It was skipped.", PslpipeWarning, stacklevel=2)
        return found

    def component(self, name: str) -> Component:
        if name not in self.claims:
            raise SettingError(no_such(f"component among the {self.name} called", name, self.claims))
        owners = self.claims[name]
        if len(owners) > 1:
            raise PluginError(f"The name {name!r} among the {self.name} is claimed by {' and '.join(owners)}.")
        return next(iter(owners.values()))

    def holds(self, choice: Any) -> bool:
        """Whether a name, a class or an instance is of this family."""
        return self.find(choice) is not None

    def find(self, choice: Any) -> tuple[str, str] | None:
        """The name of a component that is given in any of those ways, and the plugin that owns it."""
        kind = choice if hasattr(choice, "__qualname__") else type(choice)
        targets = (kind, f"{kind.__module__}:{kind.__qualname__}")
        for name, owners in self.claims.items():
            for owner, component in owners.items():
                if name == choice or component.target in targets:
                    return name, owner
        return None

    def load(self, name: str) -> Any:
        """The component's class or function."""
        return self.component(name).load()

    def create(self, choice: Any) -> Any:
        """A ready component from a name, a class or an instance."""
        target = self.load(choice) if isinstance(choice, str) else choice
        return target() if isinstance(target, type) else target


class Registry:
    """All plugins. One that fails goes into `broken`, with the reason, and the others carry on."""

    def __init__(self, entries: Iterable[EntryPoint]) -> None:
        self.broken: dict[str, str] = {}
        self.families: dict[str, Family] = {}
        self._manager = pluggy.PluginManager("pslpipe")
        self._manager.add_hookspecs(spec)
        # Named by distribution too, so that a reused entry-point name displaces nothing.
        plugins = {f"{entry.dist.name if entry.dist else entry.module}:{entry.name}": entry for entry in entries}
        for owner in sorted(plugins):
            self._guarded(owner, self._register, owner, plugins[owner])
        for hook in self._manager.hook.pslpipe_addhooks.get_hookimpls():
            self._guarded(hook.plugin_name, hook.function, *[self._manager][: len(hook.argnames)])
        for name, caller in list(vars(self._manager.hook).items()):
            if caller.spec and not caller.spec.argnames:
                self._collect(name.removeprefix(PREFIX), caller)
            elif not caller.spec:
                for hook in caller.get_hookimpls():
                    if not hook.optionalhook:
                        self.broken[hook.plugin_name] = f"it implements {name}, which is not a hook"

    def family(self, name: str) -> Family:
        if name not in self.families:
            raise SettingError(no_such("family of components", name, self.families))
        return self.families[name]

    def origin(self, choice: Any) -> tuple[str, str | None]:
        """The registered name of a component, given by name or as an instance, and the distribution that owns it."""
        for family in self.families.values():
            if found := family.find(choice):
                return found[0], found[1].partition(":")[0]
        return name_of(choice), None

    def _register(self, owner: str, entry: EntryPoint) -> None:
        self._manager.register(entry.load(), name=owner)

    def _collect(self, name: str, caller: pluggy.HookCaller) -> None:
        family = self.families[name] = Family(name, {})

        def claim(hook: pluggy.HookImpl) -> None:
            offered: Any = hook.function()
            for component in offered:
                if not isinstance(component, Component):
                    raise TypeError(f"{caller.name} returned {component!r}, not a Component")
                owners = family.claims.setdefault(component.name, {})
                owners[f"{hook.plugin_name} again" if hook.plugin_name in owners else hook.plugin_name] = component

        # One call a plugin: pluggy's own loop would let one plugin's error hide the others' components.
        for hook in caller.get_hookimpls():
            self._guarded(hook.plugin_name, claim, hook)

    def _guarded(self, owner: str, action: Callable[..., object], *arguments: object) -> None:
        try:
            action(*arguments)
        except (Exception, SystemExit) as error:
            self.broken[owner] = f"{type(error).__name__}: {error}"


@functools.cache
def registry() -> Registry:
    """The plugins that are installed."""
    return Registry(entry_points(group="pslpipe"))
