import attrs
import numpy as np

from pslpipe import CountTables, FloatArray, number_option


@attrs.frozen
class Cost:
    """(False positives + `miss_cost` × false negatives) for each row, when each total gets its cheaper decision."""

    miss_cost: float = number_option(5.0, 1e-6, 1e6)

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        alarm = risk > 1 / (1 + self.miss_cost)
        return np.asarray(
            np.where(alarm, tables.non_events, self.miss_cost * tables.events).sum(axis=1) / tables.weight
        )
