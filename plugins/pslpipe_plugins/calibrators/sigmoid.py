import attrs

from pslpipe import CountTables, FloatArray, number_option
from pslpipe.counts import fit_logistic


@attrs.frozen
class Sigmoid:
    """Logistic in the total, with a slope that is not negative. `ridge` keeps it finite when the classes separate."""

    ridge: float = number_option(0.01, 1e-9)

    def fit(self, tables: CountTables) -> FloatArray:
        return fit_logistic(tables, ridge=self.ridge).risk
