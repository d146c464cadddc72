from typing import Any

import attrs
import numpy as np
from scipy.optimize import minimize

from pslpipe import ColumnCuts, number_option


@attrs.frozen
class NelderMead:
    """scipy's simplex search, from `starts` evenly spaced cuts.

    The loss is a step function of the cut's value, and flat across a wide gap. Over the cuts' ranks all steps are
    equally wide, so the search runs there.
    """

    starts: int = number_option(3, 1, whole=True)

    def __call__(self, column: ColumnCuts) -> list[int]:
        last, found = column.n_cuts - 1, []

        def loss(rank: Any) -> float:
            # A wall, because scipy's bounds would fold the simplex onto the end cut.
            cut = round(rank[0])
            return float(column.objective([cut])[0]) if 0 <= cut <= last else np.inf

        for start in (np.arange(self.starts) + 0.5) * last / self.starts:
            simplex = [[start], [start + max(1.0, last / (2 * self.starts))]]
            options: Any = {"initial_simplex": simplex, "xatol": 0.5, "fatol": np.inf}
            found.append(round(minimize(loss, [start], method="Nelder-Mead", options=options).x[0]))
        return [found[int(column.objective(found).argmin())]]
