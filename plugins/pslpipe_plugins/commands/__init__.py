"""The main commands. They bring two hooks of their own: for further steps of `run`, and for clusters."""

# mypy: disable-error-code="empty-body"
from typing import Any

from pslpipe import Component, hookimpl, hookspec


class Hooks:
    @hookspec
    def pslpipe_run_steps(self) -> list[Component]:
        """Further options of `pslpipe run`, and what they do once the card is fitted: `RunStep`."""

    @hookspec
    def pslpipe_clusters(self) -> list[Component]:
        """What `pslpipe run --scheduler` connects to: `pslpipe_plugins.commands.contracts.Cluster`."""


@hookimpl
def pslpipe_addhooks(manager: Any) -> None:
    manager.add_hookspecs(Hooks)


@hookimpl
def pslpipe_commands() -> list[Component]:
    return [
        Component("run", "Learn a card from a table, and cross-validate it", f"{__name__}.run:run"),
        Component("predict", "Score each row of a table with a saved card", f"{__name__}.predict:predict"),
        Component("show", "Print a saved card", f"{__name__}.show:show"),
        Component("export", "Write a saved card as SQL, Python, a page and more", f"{__name__}.export:export"),
        Component("plugins", "List the installed components", f"{__name__}.plugins:plugins"),
    ]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [Component("RunStep", "The contract of a further step of `pslpipe run`", f"{__name__}.contracts:RunStep")]
