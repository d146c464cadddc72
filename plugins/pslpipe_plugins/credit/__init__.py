"""Credit scorecards: fine points on the lenders' scale, and the tables of a model file."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_estimators() -> list[Component]:
    return [Component("CreditScorecard", "A card on the scale of odds", f"{__name__}.estimator:CreditScorecard")]


@hookimpl
def pslpipe_run_steps() -> list[Component]:
    return [Component("scale", "--scale", f"{__name__}.step:ScaleStep")]


@hookimpl
def pslpipe_scorers() -> list[Component]:
    return [
        Component("gini", "Twice the AUC, less 1", f"{__name__}.scorers:Gini"),
        Component("ks", "The Kolmogorov–Smirnov distance between the classes", f"{__name__}.scorers:KolmogorovSmirnov"),
    ]


@hookimpl
def pslpipe_assessments() -> list[Component]:
    return [Component("credit", "A scorecard's characteristics and gains", f"{__name__}.tables:credit_tables")]
