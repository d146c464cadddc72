"""Running sums over risks, for the losses that depend only on their order."""

import numpy as np

from pslpipe import CountTables, FloatArray

# Closer risks are one risk that was computed in two ways.
SAME_RISK = 1e-13


def at_or_above(weights: FloatArray, risk: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each total, the weight at risks that are at least its own, and at risks above it. Risks rise along a table."""
    n_totals = risk.shape[1]
    from_here = np.zeros((len(weights), n_totals + 1))
    from_here[:, :-1] = weights[:, ::-1].cumsum(axis=1)[:, ::-1]
    rises = np.ones(from_here.shape, bool)
    rises[:, 1:-1] = np.abs(np.diff(risk)) > SAME_RISK
    places = np.arange(n_totals + 1)
    tie_starts = np.maximum.accumulate(np.where(rises, places, 0), axis=1)[:, :-1]
    tie_ends = np.minimum.accumulate(np.where(rises, places, n_totals)[:, ::-1], axis=1)[:, -2::-1]
    return np.take_along_axis(from_here, tie_starts, axis=1), np.take_along_axis(from_here, tie_ends, axis=1)


def precision_and_found(tables: CountTables, risk: FloatArray) -> tuple[FloatArray, FloatArray]:
    """With each total's risk as the threshold: the precision, and the weight of the events that are found."""
    found, flagged = at_or_above(tables.events, risk)[0], at_or_above(tables.rows, risk)[0]
    return np.divide(found, flagged, out=np.zeros_like(found), where=flagged > 0), found
