"""Which effects rise or fall, within their noise."""

import numpy as np

from pslpipe import FloatArray, IntArray, kernel
from pslpipe_plugins.guides.shapes import TINY


@kernel
def directions_of(effects: FloatArray, curvatures: FloatArray, starts: IntArray, tolerance: float) -> IntArray:
    """For each column, 1 or -1 if making its effect rise or fall would cost at most `tolerance` nats, or else 0."""
    directions = np.zeros(len(starts) - 1, np.int64)
    for j in range(len(directions)):
        first, gap = starts[j], starts[j + 1] - 1
        rising = isotonic_cost(effects[first:gap], curvatures[first:gap], 1.0)
        falling = isotonic_cost(effects[first:gap], curvatures[first:gap], -1.0)
        if gap - first > 1 and min(rising, falling) <= tolerance:
            directions[j] = 1 if rising <= falling else -1
    return directions


@kernel
def isotonic_cost(values: FloatArray, weights: FloatArray, sign: float) -> float:
    """Half the weighted squared distance from `sign * values` to the nearest sequence that never falls.

    It pools adjacent violators, and adds up what each pooling costs.
    """
    pool_means, pool_weights = np.empty(len(values)), np.empty(len(values))
    n_pools, cost = 0, 0.0
    for b in range(len(values)):
        mean, weight = sign * values[b], weights[b] + TINY
        while n_pools > 0 and pool_means[n_pools - 1] > mean:
            n_pools -= 1
            fall = pool_means[n_pools] - mean
            share = pool_weights[n_pools] / (pool_weights[n_pools] + weight)
            cost += share * weight * fall**2 / 2
            mean += share * fall
            weight += pool_weights[n_pools]
        pool_means[n_pools], pool_weights[n_pools] = mean, weight
        n_pools += 1
    return cost
