from typing import Any

import attrs

from pslpipe import CountTables, FloatArray
from pslpipe_plugins.losses.rank import Rank


@attrs.frozen
class Auc:
    """Area under the ROC curve, with a tie counting half."""

    greater_is_better = True

    def __call__(self, y_true: Any, y_prob: Any, sample_weight: Any = None) -> float:
        return float(self.on_tables(*CountTables.from_rows(y_true, y_prob, sample_weight))[0])

    def on_tables(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        return 1 - Rank()(tables, risk)
