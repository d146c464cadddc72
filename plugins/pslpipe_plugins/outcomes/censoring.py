"""Inverse probability of censoring weights, by which the rows with a known outcome stand in for those that were lost."""

import numpy as np
import pandas as pd

from pslpipe import FloatArray, IntArray
from pslpipe_plugins.outcomes.times import CENSORED

MOST_STRATA, ROWS_IN_A_STRATUM = 10, 15
# In standard errors.
CLEAR_IMBALANCE = 1.5
# The share of a stratum that its known rows must stand in for.
LEAST_MADE_UP = 0.8


def known_weights(times: FloatArray, ends: IntArray, weights: FloatArray, horizon: float) -> FloatArray:
    """0 for a row that was lost before the horizon, and for another 1 over Kaplan and Meier's chance of not being lost."""
    is_lost = (ends == CENSORED) & (times < horizon)
    if not is_lost.any():
        return np.ones(len(times))
    moment, moments = pd.factorize(np.minimum(times, horizon), sort=True)
    lost, ended = (np.bincount(moment, weights * rows) for rows in (is_lost, ~is_lost))
    # Of an event and a loss at the same time, the event comes first.
    at_risk = (lost + ended)[::-1].cumsum()[::-1] - ended
    followed = np.cumprod(1 - lost / np.maximum(at_risk, 1e-300))
    return np.asarray(~is_lost / np.maximum(np.append(1, followed[: len(moments) - 1])[moment], 1e-12))


def known_weights_by_risk(
    times: FloatArray, ends: IntArray, weights: FloatArray, horizon: float, risks: FloatArray
) -> FloatArray:
    """`known_weights`, within strata of the `risks` if the loss depends on them."""
    known = known_weights(times, ends, weights, horizon)
    if _is_balanced(known, weights, risks):
        return known
    n_strata = min(len(risks) // ROWS_IN_A_STRATUM, MOST_STRATA)
    limits = np.unique(np.quantile(risks, np.arange(1, n_strata) / n_strata))
    while len(limits):
        strata, within, made_up = np.searchsorted(limits, risks), np.empty(len(times)), np.zeros(len(limits) + 1)
        for stratum in np.unique(strata):
            rows = strata == stratum
            within[rows] = known_weights(times[rows], ends[rows], weights[rows], horizon)
            made_up[stratum] = np.average(within[rows], weights=weights[rows])
        if made_up.min() >= LEAST_MADE_UP:
            return np.asarray(within / made_up[strata])
        # Its last rows were lost with nobody left to stand in for them, so it joins a neighbour.
        limits = np.delete(limits, min(int(made_up.argmin()), len(limits) - 1))
    return known


def _is_balanced(known: FloatArray, weights: FloatArray, risks: FloatArray) -> bool:
    """Whether the weighted known rows have the mean risk of all rows, as far as chance allows."""
    imbalance = (known - 1) * (risks - np.average(risks, weights=weights))
    return bool(abs(weights @ imbalance) <= CLEAR_IMBALANCE * np.sqrt(weights @ imbalance**2))
