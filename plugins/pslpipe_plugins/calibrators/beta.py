import attrs
import numpy as np

from pslpipe import CountTables, FloatArray, number_option
from pslpipe.counts import fit_logistic


@attrs.frozen
class Beta:
    """Beta calibration (Kull, Silva Filho and Flach, 2017): `logit(risk) = a ln(s) - b ln(1 - s) + c`, with a, b >= 0.

    `s` is the total, mapped linearly into (0, 1).
    """

    ridge: float = number_option(0.01, 1e-9)

    def fit(self, tables: CountTables) -> FloatArray:
        s = unit_totals(tables)
        return fit_logistic(tables, np.stack([np.log(s), -np.log(1 - s)], axis=-1), ridge=self.ridge).risk


def unit_totals(tables: CountTables) -> FloatArray:
    """The totals rescaled: with m in use, the lowest goes to 1 / (m + 1) and the highest to m / (m + 1)."""
    used = tables.rows > 0
    m = used.sum(axis=1, keepdims=True)
    low = tables.totals[used.argmax(axis=1), None]
    high = tables.totals[::-1][used[:, ::-1].argmax(axis=1), None]
    place = 1 + (tables.totals - low) / np.maximum(high - low, 1) * (m - 1)
    # A total that training never saw may lie beyond them.
    s: FloatArray = np.clip(place, 0.5, m + 0.5) / (m + 1)
    return s
