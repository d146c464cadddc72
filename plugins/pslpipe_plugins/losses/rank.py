import attrs
import numpy as np

from pslpipe import CountTables, FloatArray, kernel
from pslpipe_plugins.losses.thresholds import SAME_RISK


@attrs.frozen
class Rank:
    """The share of event–non-event pairs that the risks put in the wrong order, with a tie counting half: 1 − AUC."""

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return _misordered_share(tables.events, tables.non_events, np.array(risk, float, order="C"))


@kernel
def _misordered_share(events: FloatArray, non_events: FloatArray, risk: FloatArray) -> FloatArray:
    """The share of misordered pairs in each table, whose risks never fall along it. NaN without pairs."""
    shares = np.empty(len(events))
    for i in range(len(events)):
        misordered = events_below = tied_events = tied_non_events = n_non_events = 0.0
        for t in range(events.shape[1]):
            tied_events += events[i, t]
            tied_non_events += non_events[i, t]
            if t + 1 == events.shape[1] or abs(risk[i, t + 1] - risk[i, t]) > SAME_RISK:
                misordered += tied_non_events * (events_below + tied_events / 2)
                events_below += tied_events
                n_non_events += tied_non_events
                tied_events = tied_non_events = 0.0
        pairs = events_below * n_non_events
        shares[i] = misordered / pairs if pairs > 0 else np.nan
    return shares
