"""Scorers that depend only on the order of the risks."""

import numpy as np

from pslpipe import CountTables, FloatArray
from pslpipe_plugins.losses.rank import Rank
from pslpipe_plugins.losses.thresholds import precision_and_found
from pslpipe_plugins.scorers.base import TableScorer


class Auc(TableScorer):
    """Area under the ROC curve, with a tie counting half."""

    greater_is_better = True

    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return 1 - Rank()(tables, risk)


class AveragePrecision(TableScorer):
    """The mean, over the events, of the precision at each one's risk."""

    greater_is_better = True

    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        precision, found = precision_and_found(tables, risk)
        return np.asarray((precision * tables.events).sum(axis=1) / np.where(found[:, 0] > 0, found[:, 0], np.nan))
