"""From the effects of a column's bins to its bands."""

from typing import NamedTuple

import numpy as np

from pslpipe import FloatArray
from pslpipe.binning import Bins
from pslpipe_plugins.banding.questions import Division
from pslpipe_plugins.banding.steps import best_steps

# Categories beyond so many are put in order and pooled, since finding the steps is quadratic in them.
MOST_POOLS = 256


class Terms(NamedTuple):
    """What a cut costs in nats, on the grid of round numbers and off it, and how small and how many bands may be."""

    cut_cost: float
    fine_cost: float
    least_share: float
    most_bands: int


def division_by(
    bins: Bins, c: int, effects: FloatArray, curvatures: FloatArray, shares: FloatArray, terms: Terms
) -> Division:
    """The arrays have a number for each bin of column `c` but the one for gaps."""
    column = bins.columns[c]
    order = np.argsort(effects, kind="stable") if bins.is_category[c] else np.arange(len(effects))
    starts = np.unique(np.linspace(0, len(order), MOST_POOLS, endpoint=False).astype(int))
    pooled, weighted, pool_shares = (
        np.add.reduceat(v[order], starts) for v in (curvatures, curvatures * effects, shares)
    )
    costs = np.where(bins.on_grid[c], terms.cut_cost, terms.fine_cost)[starts[1:] - 1]
    firsts = starts[
        best_steps(weighted / (pooled + 1e-12), pooled, pool_shares, costs, terms.least_share, terms.most_bands)
    ]
    if column.kind == "number":
        return [bins.limit_at(float(cut)) for cut in bins.cuts[c][firsts - 1]]
    return [tuple(column.categories[b] for b in sorted(band)) for band in np.split(order, firsts)]
