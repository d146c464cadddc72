import attrs
import numpy as np

from pslpipe import CountTables, FloatArray


@attrs.frozen
class Entropy:
    """The paper's expected entropy of the risks, in bits. It ignores the labels, so it says nothing on held-out data."""

    as_published = True

    def __call__(self, tables: CountTables, risk: FloatArray) -> FloatArray:
        rows = tables.rows
        expected = CountTables(tables.totals, rows * risk, rows * (1 - risk))
        bits: FloatArray = expected.nats(risk) / tables.weight / np.log(2)
        return bits
