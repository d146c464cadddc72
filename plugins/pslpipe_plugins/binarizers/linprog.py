from typing import Any

import attrs
import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from pslpipe import ColumnCuts


@attrs.frozen
class Linprog:
    """Finds the cuts that gather the most residual on one side, by linear programming.

    The variables rise over the bins from 0 to 1. Each vertex of that set is a step, which is a cut, so the optimum is a
    cut too. One programme looks for a rise in risk and one for a fall; the stage loss picks between their cuts.
    """

    def __call__(self, column: ColumnCuts) -> list[int]:
        rows, n_bins = column.events + column.non_events, column.n_cuts + 1
        centred = column.residuals - rows * column.residuals.sum() / rows.sum()
        never_falls: Any = sparse.eye_array(n_bins - 1, n_bins) - sparse.eye_array(n_bins - 1, n_bins, k=1)
        bounds = [(0, 0), *[(0, 1)] * (n_bins - 2), (1, 1)]
        cuts = []
        for costs in (-centred, centred):
            step = linprog(costs, A_ub=never_falls, b_ub=np.zeros(n_bins - 1), bounds=bounds, method="highs-ds").x
            cuts.append(int(np.count_nonzero(np.asarray(step) < 0.5)) - 1)
        return [cuts[int(column.objective(cuts).argmin())]]
