import attrs
import numpy as np

from pslpipe import CountTables, FloatArray
from pslpipe_plugins.losses.thresholds import at_or_above


@attrs.frozen
class Rank:
    """The share of event–non-event pairs that the risks put in the wrong order, with a tie counting half: 1 − AUC."""

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        not_below, above = at_or_above(tables.non_events, risk)
        pairs = tables.events.sum(axis=1) * tables.non_events.sum(axis=1)
        misordered = (tables.events * (not_below + above)).sum(axis=1) / 2
        return np.asarray(np.divide(misordered, pairs, out=np.full(len(pairs), np.nan), where=pairs > 0))
