import attrs
import numpy as np

from pslpipe import ColumnCuts, IntArray


@attrs.frozen
class Scan:
    """Every cut, so that the cut and the score are chosen together."""

    every_cut = True

    def __call__(self, column: ColumnCuts) -> IntArray:
        return np.arange(column.n_cuts)
