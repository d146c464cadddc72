"""The core's own commands, declared like any plugin's."""

from pslpipe.plugin.component import Component, hookimpl


@hookimpl
def pslpipe_commands() -> list[Component]:
    return [
        Component("run", "Learn a card from a table, and cross-validate it", "pslpipe.cli.run:run"),
        Component("predict", "Score each row of a table with a saved card", "pslpipe.cli.predict:predict"),
        Component("show", "Print a saved card", "pslpipe.cli.show:show"),
        Component("export", "Write a saved card as SQL, Python, a page and more", "pslpipe.cli.export:export"),
        Component("plugins", "List the installed components", "pslpipe.cli.plugins:plugins"),
    ]


@hookimpl
def pslpipe_backends() -> list[Component]:
    return [Component("memory", "Arrays and frames that fit in memory", "pslpipe.engine.counting:InMemory")]
