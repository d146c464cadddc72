import attrs
import numpy as np

from pslpipe import CountTables, FloatArray, number_option
from pslpipe_plugins.losses.thresholds import precision_and_found


@attrs.frozen
class PrecisionAtRecall:
    """One minus the best precision of a threshold that finds at least the share `recall` of the events."""

    recall: float = number_option(0.9, 1e-6, 1.0)

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        precision, found = precision_and_found(tables, risk)
        enough = found >= self.recall * found[:, :1] * (1 - 1e-12)
        return np.asarray(1 - np.where(enough, precision, 0).max(axis=1))
