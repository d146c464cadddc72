"""Per-case feature acquisition. It brings a hook of its own, `pslpipe_policies`."""

from typing import Any

from pslpipe import Component, Extra, hookimpl, hookspec


class Hooks:
    @hookspec
    def pslpipe_policies(self) -> list[Component]:  # type: ignore[empty-body]
        """Which feature to acquire next: `pslpipe_plugins.dynamic.task.Policy`."""


@hookimpl
def pslpipe_addhooks(manager: Any) -> None:
    manager.add_hookspecs(Hooks)


@hookimpl
def pslpipe_policies() -> list[Component]:
    return [
        Component("cmi", "The most informative feature, given the values so far", f"{__name__}.cmi:Cmi"),
        Component("static", "One forward-selected order for all cases", f"{__name__}.static:Static"),
        Component(
            "gdfs", "A policy network (Covert et al. 2023)", f"{__name__}.gdfs:Gdfs", Extra.of_pslpipe("gdfs", "torch")
        ),
    ]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [
        Component(
            "DynamicSelector", "Acquires features one at a time, case by case", f"{__name__}.selector:DynamicSelector"
        )
    ]


@hookimpl
def pslpipe_checks() -> list[Component]:
    return [Component("policies", "Holds a policy to its contract", f"{__name__}.check:check_policy")]
