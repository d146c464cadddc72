import attrs
import numpy as np

from pslpipe import CountTables, FloatArray, StageLoss, kernel, number_option
from pslpipe_plugins.losses.rank import Rank

# With so many rules, ties are few, and the likelihood alone does best.
LONG_CARD = 20


@attrs.frozen
class LogLoss:
    """Negative log-likelihood for each row, in nats.

    On a short card the likelihood alone leaves large groups tied at one total. So a search on a guide's labels adds up to
    `rank_weight` times 1 − AUC, in units of the outcome's entropy.
    """

    rank_weight: float = number_option(3.0, 0)
    follows_likelihood = is_likelihood = True

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return tables.nats(risk) / tables.weight

    def under_guide(self, max_rules: int) -> StageLoss:
        weight = self.rank_weight * (1 - max_rules / LONG_CARD)
        return RankedLogLoss(weight) if weight > 0 else self


@attrs.frozen
class RankedLogLoss:
    rank_weight: float
    follows_likelihood = True

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        misordered = Rank()(tables, risk)
        return _combined(tables.events, tables.non_events, tables.nats(risk), misordered, self.rank_weight)


@kernel
def _combined(
    events: FloatArray, non_events: FloatArray, nats: FloatArray, misordered: FloatArray, rank_weight: float
) -> FloatArray:
    losses = np.empty(len(nats))
    for i in range(len(nats)):
        n_events = weight = 0.0
        for t in range(events.shape[1]):
            n_events += events[i, t]
            weight += events[i, t] + non_events[i, t]
        rate = n_events / weight
        entropy = -rate * np.log(rate) - (1 - rate) * np.log(1 - rate)
        losses[i] = nats[i] / weight + (rank_weight * entropy * misordered[i] if 0 < rate < 1 else 0.0)
    return losses
