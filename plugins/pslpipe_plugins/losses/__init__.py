"""Stage losses: how bad one stage's risks are."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_losses() -> list[Component]:
    return [
        Component("log-loss", "Negative log-likelihood for each row, in nats", f"{__name__}.log_loss:LogLoss"),
        Component("entropy", "Expected entropy in bits, as in the paper", f"{__name__}.entropy:Entropy"),
        Component("brier", "Mean squared error of the risks", f"{__name__}.brier:Brier"),
        Component("rank", "The share of misordered pairs: 1 - AUC", f"{__name__}.rank:Rank"),
        Component("cost", "False positives + miss_cost x false negatives", f"{__name__}.cost:Cost"),
        Component(
            "precision-at-recall",
            "1 - the precision at a given recall",
            f"{__name__}.precision_at_recall:PrecisionAtRecall",
        ),
    ]
