"""Cuts for a rare finding at a column's end, which the sample that fixes the other cuts is too small to show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.binning.rounding import shortest_decimal

# A tail holds so many rows of the sample.
SAMPLED_IN_TAIL = 32
# What dividing a bin must gain, in nats. A tail has some thousand places for a cut, each a chance to gain by luck.
LEAST_GAIN = 12.0


class End(NamedTuple):
    """The tail of a column: its values beyond `threshold`, on the low `side` (-1) or the high one (1)."""

    column: str
    side: int
    threshold: float


class Tail(NamedTuple):
    """Some rows' values, and their weight at `[row, class]`."""

    values: FloatArray
    weights: FloatArray


def ends_of(column: str, sampled: FloatArray, values: FloatArray) -> list[End]:
    """The ends at which the whole column has values beyond the sample's outermost."""
    known = sampled[np.isfinite(sampled)]
    if len(known) <= 2 * SAMPLED_IN_TAIL:
        return []
    outer = np.partition(known, [SAMPLED_IN_TAIL, -1 - SAMPLED_IN_TAIL])
    low, high = outer[SAMPLED_IN_TAIL], outer[-1 - SAMPLED_IN_TAIL]
    ends = []
    if known.min() < low or np.fmin.reduce(values) < low:
        ends.append(End(column, -1, float(low)))
    if known.max() > high or np.fmax.reduce(values) > high:
        ends.append(End(column, 1, float(high)))
    return ends


def tail_of(
    end: End,
    cuts: FloatArray,
    values: FloatArray,
    codes: IntArray,
    labels: IntArray,
    weights: FloatArray | None,
    n_classes: int,
) -> Tail:
    """The rows of the bins that reach into the tail. Those short of the threshold are pooled, and stand at it."""
    inner_bin = int(np.searchsorted(cuts.astype(values.dtype) if values.dtype == np.float32 else cuts, end.threshold))
    rows = np.flatnonzero(codes >= inner_bin if end.side > 0 else codes <= inner_bin)
    rows = rows[codes[rows] <= len(cuts)]  # the last code is for gaps
    near = values[rows].astype(float)
    is_beyond = (end.side * near > end.side * end.threshold) & np.isfinite(near)
    place = np.cumsum(is_beyond) * is_beyond
    n_places = int(is_beyond.sum()) + 1
    sums = np.bincount(
        place * n_classes + labels[rows], None if weights is None else weights[rows], n_places * n_classes
    )
    return Tail(np.append(end.threshold, near[is_beyond]), sums.reshape(n_places, n_classes).astype(float))


def decisive_cuts(parts: Sequence[Tail], cuts: FloatArray) -> list[float]:
    """The best cut within any of the tail's bins, if it gains enough. `parts` come from the table's partitions."""
    levels, level_of = np.unique(np.concatenate([part.values for part in parts]), return_inverse=True)
    weights = np.array([np.bincount(level_of, of_class) for of_class in np.vstack([p.weights for p in parts]).T])
    bins = np.asarray(np.searchsorted(cuts, levels))
    before = np.hstack([np.zeros((len(weights), 1)), weights.cumsum(axis=1)])
    edges = bins.searchsorted(np.arange(len(cuts) + 2))
    at_edges = before.take(edges, axis=1)
    start, stop = at_edges.take(bins, axis=1), at_edges.take(bins + 1, axis=1)
    undivided = _likelihood(np.diff(at_edges))[bins]
    gains = _likelihood(before[:, 1:] - start) + _likelihood(stop - before[:, 1:]) - undivided
    best = int(gains.round(6).argmax())
    return [shortest_decimal(levels[best], levels[best + 1])] if gains[best] > LEAST_GAIN else []


def _likelihood(weights: FloatArray) -> FloatArray:
    """The log-likelihood of each part in `weights[class, part]`, at its own shares of the classes."""
    weights = np.maximum(weights, 0)
    rows = weights.sum(axis=0)
    return np.asarray(xlogy(weights, weights).sum(axis=0) - xlogy(rows, rows))
