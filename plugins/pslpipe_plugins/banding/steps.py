"""The few steps that best follow a column's effect."""

import numpy as np

from pslpipe import FloatArray, IntArray, kernel


@kernel
def best_steps(
    effects: FloatArray,
    curvatures: FloatArray,
    shares: FloatArray,
    cut_costs: FloatArray,
    least_share: float,
    most: int,
) -> IntArray:
    """The first bin of each band but the lowest, for at most `most` bands that each hold `least_share` of the rows.

    A band costs half its squared error under the curvatures, which is in nats, and a cut after bin `b` costs
    `cut_costs[b]`. By dynamic programming, in O(most × bins²).
    """
    n_bins = len(effects)
    costs, before = np.full((most + 1, n_bins + 1), np.inf), np.zeros((most + 1, n_bins + 1), np.int64)
    costs[0, 0] = 0.0
    for end in range(1, n_bins + 1):
        share = curvature = weighted = squares = 0.0
        for first in range(end - 1, -1, -1):
            share += shares[first]
            curvature += curvatures[first]
            weighted += curvatures[first] * effects[first]
            squares += curvatures[first] * effects[first] ** 2
            if (share >= least_share and share > 0) or end - first == n_bins:
                cost = (squares - weighted**2 / (curvature + 1e-12)) / 2 + (cut_costs[first - 1] if first else 0.0)
                for n_bands in range(1, most + 1):
                    if costs[n_bands - 1, first] + cost < costs[n_bands, end]:
                        costs[n_bands, end], before[n_bands, end] = costs[n_bands - 1, first] + cost, first

    n_bands = 1
    for more in range(2, most + 1):
        if costs[more, n_bins] < costs[n_bands, n_bins]:
            n_bands = more
    firsts, end = np.empty(n_bands - 1, np.int64), n_bins
    for band in range(n_bands, 1, -1):
        end = firsts[band - 2] = before[band, end]
    return firsts
