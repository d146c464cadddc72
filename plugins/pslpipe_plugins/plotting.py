"""matplotlib, which is optional."""

from typing import Any

from pslpipe import Extra

REPORT_EXTRA = Extra.of_pslpipe("report", "matplotlib", "jinja2")


def axis_or_new(ax: Any, size: tuple[float, float] = (5, 4)) -> Any:
    if ax is not None:
        return ax
    REPORT_EXTRA.require("Plotting")
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]
