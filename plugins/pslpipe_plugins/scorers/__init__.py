"""Scorers: figures for reports, each of which also works as a stage loss."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_scorers() -> list[Component]:
    return [
        Component("auc", "Area under the ROC curve", f"{__name__}.ranking:Auc"),
        Component("brier", "Mean squared error of the risks", f"{__name__}.errors:Brier"),
        Component("log-loss", "Negative log-likelihood for each row, in nats", f"{__name__}.errors:LogLoss"),
        Component("average-precision", "Area under the precision-recall curve", f"{__name__}.ranking:AveragePrecision"),
    ]
