"""Stage losses: how bad one stage's risks are."""

from pslpipe import Component, hookimpl


@hookimpl
def pslpipe_losses() -> list[Component]:
    return [
        Component("log-loss", "Negative log-likelihood for each row, in nats", f"{__name__}.log_loss:LogLoss"),
        Component("entropy", "Expected entropy in bits, as in the paper", f"{__name__}.entropy:Entropy"),
    ]
