"""Scorers that depend only on the order of the risks."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from pslpipe import CountTables, FloatArray
from pslpipe_plugins.losses.rank import Rank
from pslpipe_plugins.losses.thresholds import precision_and_found


class RankingScorer(ABC):
    greater_is_better = True

    def __call__(self, y_true: Any, y_prob: Any, sample_weight: Any = None) -> float:
        return float(self.on_tables(*CountTables.from_rows(y_true, y_prob, sample_weight))[0])

    @abstractmethod
    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray: ...


class Auc(RankingScorer):
    """Area under the ROC curve, with a tie counting half."""

    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return 1 - Rank()(tables, risk)


class AveragePrecision(RankingScorer):
    """The mean, over the events, of the precision at each one's risk."""

    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        precision, found = precision_and_found(tables, risk)
        return np.asarray((precision * tables.events).sum(axis=1) / np.where(found[:, 0] > 0, found[:, 0], np.nan))
