"""The figures that lenders quote."""

import numpy as np

from pslpipe import CountTables, FloatArray
from pslpipe_plugins.scorers.base import TableScorer
from pslpipe_plugins.scorers.ranking import Auc


class Gini(TableScorer):
    greater_is_better = True

    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return 2 * Auc().on_tables(tables, risk) - 1


class KolmogorovSmirnov(TableScorer):
    greater_is_better = True

    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        bad, good = (
            counts.cumsum(axis=1) / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
            for counts in (tables.events, tables.non_events)
        )
        can_cut = np.diff(risk, axis=1, append=2) != 0
        return np.asarray((np.abs(good - bad) * can_cut).max(axis=1))
