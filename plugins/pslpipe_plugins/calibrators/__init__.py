"""Calibrators: from count tables to risks that never fall as the total rises."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_calibrators() -> list[Component]:
    return [
        Component("smooth", "Isotonic, drawn toward a shrunken sigmoid; never 0 or 1", f"{__name__}.smooth:Smooth"),
        Component("isotonic", "The best-fitting rising steps, as in the paper", f"{__name__}.isotonic:Isotonic"),
        Component("sigmoid", "Logistic in the total", f"{__name__}.sigmoid:Sigmoid"),
        Component("beta", "Beta calibration (Kull et al. 2017)", f"{__name__}.beta:Beta"),
    ]
