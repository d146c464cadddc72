import attrs
import numpy as np

from pslpipe import CountTables, FloatArray


@attrs.frozen
class Brier:
    """Mean squared error of the risks."""

    follows_likelihood = True

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        errors = tables.events * (1 - risk) ** 2 + tables.non_events * risk**2
        return np.asarray(errors.sum(axis=-1) / tables.weight)
