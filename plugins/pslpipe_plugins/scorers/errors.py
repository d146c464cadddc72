"""Means of a row's error. They are plain sums, so they also take the negative counts of a PU correction."""

import numpy as np

from pslpipe import CountTables, FloatArray
from pslpipe_plugins.losses import brier
from pslpipe_plugins.scorers.base import TableScorer


class Brier(TableScorer):
    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return brier.Brier()(tables, risk)


class LogLoss(TableScorer):
    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        if_event, if_not = (np.log(np.maximum(chance, 1e-15)) for chance in (risk, 1 - risk))
        return np.asarray(-(tables.events * if_event + tables.non_events * if_not).sum(axis=1) / tables.weight)
