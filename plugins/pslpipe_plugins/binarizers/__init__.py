"""Binarizers: which cuts of a column to try, given the rules so far."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_binarizers() -> list[Component]:
    return [
        Component("scan", "Every cut, with every score", f"{__name__}.scan:Scan"),
        Component("bisect", "One cut, by halving the range", f"{__name__}.bisect:Bisect"),
        Component("nelder-mead", "One cut, by simplex search over the ranks", f"{__name__}.nelder_mead:NelderMead"),
        Component("linprog", "One cut, by linear programming on the residuals", f"{__name__}.linprog:Linprog"),
    ]


@hookimpl
def pslpipe_estimators() -> list[Component]:
    target = f"{__name__}.transformer:SupervisedBinarizer"
    return [Component("SupervisedBinarizer", "Turns each column into 0 or 1 with any binarizer", target)]
