"""The list as a decision diagram."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_exporters() -> list[Component]:
    return [
        Component("dot", "The decision diagram, for Graphviz", f"{__name__}.drawing:Dot"),
        Component("svg", "The decision diagram, as a picture", f"{__name__}.drawing:Svg"),
    ]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [Component("plot_tree", "The decision diagram on a matplotlib axis", f"{__name__}.drawing:plot_tree")]
