"""The columns' bins end to end, with the curves that a numeric column's effect is built from."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from pslpipe import BoolArray, FloatArray, IntArray, kernel
from pslpipe.counts import CodedRows
from pslpipe_plugins.guides.priors import WAVE_VARIANCES


class Design(NamedTuple):
    """Column `columns[j]` of the table has the bins from `starts[j]` up to `starts[j + 1]`; the last is for gaps."""

    columns: IntArray
    starts: IntArray
    is_category: BoolArray
    curves: FloatArray  # [bin, curve]: the normal score, then cosines of the rank with more and more turns


def design_of(rows: CodedRows, weights: FloatArray, columns: IntArray) -> Design:
    """The design for some of the table's columns. It depends on ranks alone, so that no column's scale matters."""
    sizes = rows.bins.sizes[columns]
    starts = np.append(0, np.cumsum(sizes))
    ranks = mid_ranks(rows.codes, weights, columns, starts)
    curves = _curves(ndtri(ranks), ranks, len(WAVE_VARIANCES))
    # Two categories are a yes/no column, however they are written.
    has_many = sizes > 3
    return Design(columns, starts, rows.bins.is_category[columns] & has_many, curves)


@kernel
def mid_ranks(codes: IntArray, weights: FloatArray, columns: IntArray, starts: IntArray) -> FloatArray:
    """For each bin, the share of its column's known values that lie below its middle, strictly between 0 and 1."""
    ranks = np.zeros(starts[-1])
    for j in range(len(columns)):
        column_codes = codes[columns[j]]
        by_bin = ranks[starts[j] : starts[j + 1]]
        for row in range(len(weights)):
            by_bin[column_codes[row]] += weights[row]
        known = 0.0
        for b in range(len(by_bin) - 1):
            known += by_bin[b]
        below = 0.0
        for b in range(len(by_bin) - 1):
            weight = by_bin[b]
            by_bin[b] = (below + weight / 2 + 0.5) / (known + 1)
            below += weight
        by_bin[-1] = 0.5
    return ranks


@kernel
def _curves(normal_scores: FloatArray, ranks: FloatArray, n_waves: int) -> FloatArray:
    curves = np.empty((len(ranks), 1 + n_waves))
    for b in range(len(ranks)):
        curves[b, 0] = normal_scores[b]
        # Chebyshev's recurrence gives cos(k π rank) from one cosine.
        first = np.cos(np.pi * ranks[b])
        previous, wave = 1.0, first
        for k in range(1, 1 + n_waves):
            curves[b, k] = wave
            previous, wave = wave, 2 * first * wave - previous
    return curves
