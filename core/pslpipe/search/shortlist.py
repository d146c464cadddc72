"""From all conditions to the few that are judged exactly, and from those to the few that are kept."""

from typing import NamedTuple

import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.compiling import kernel


class Quota(NamedTuple):
    """How many conditions are judged exactly, and how many choices are kept. None is all.

    With `per_column`, one choice is kept of each column, and a shortlist has one condition of each.
    """

    shortlist: int | None = None
    keep: int | None = 1
    per_column: bool = False

    def shortlisted(self, positions: IntArray, estimates: FloatArray, prices: FloatArray, column: IntArray) -> IntArray:
        """The rising positions with the best estimates. `estimates` and `column` go by position, and `prices` by column."""
        if self.shortlist is None:
            return positions
        if self.per_column:
            ranked = positions[np.argsort(-estimates[positions].round(8), kind="stable")]
            return np.sort(ranked[_first_of_each(column[ranked])])
        if len(positions) <= self.shortlist:
            return positions
        return _most_promising(positions, estimates, prices, column, self.shortlist)

    def kept(self, ranked: IntArray, column: IntArray) -> IntArray:
        """The top of a ranking. So that a beam is varied, half the places go to the best of different columns."""
        if self.per_column:
            return np.asarray(ranked[_first_of_each(column[ranked])])
        if self.keep is None or self.keep == 1 or len(ranked) <= self.keep:
            return ranked[: self.keep]
        leaders = _first_of_each(column[ranked])[: (self.keep + 1) // 2]
        others = np.setdiff1d(np.arange(self.keep), leaders)[: self.keep - len(leaders)]
        return np.asarray(ranked[np.union1d(leaders, others)])


def _first_of_each(columns: IntArray) -> IntArray:
    return np.sort(np.unique(columns, return_index=True)[1])


@kernel
def eligible_positions(estimates: FloatArray, fine: BoolArray, starts: IntArray) -> IntArray:
    """The positions that hold a condition.

    A fine cut counts only if its estimate is as good as any on its column's grid.
    """
    positions, n = np.empty(len(estimates), np.int64), 0
    for c in range(len(starts) - 1):
        grid_best = -np.inf
        for i in range(starts[c], starts[c + 1]):
            grid_best = grid_best if fine[i] else max(grid_best, estimates[i])
        for i in range(starts[c], starts[c + 1]):
            positions[n] = i
            n += estimates[i] > -np.inf and (not fine[i] or estimates[i] >= grid_best)
    return positions[:n]


@kernel
def _most_promising(
    positions: IntArray, estimates: FloatArray, prices: FloatArray, column: IntArray, n: int
) -> IntArray:
    """The `n` positions with the best estimates for their column's price, rising. Of equals, the first."""
    taken, chosen = np.zeros(len(positions), np.bool_), np.empty(n, np.int64)
    for _ in range(n):
        best, most = 0, -np.inf
        for i in range(len(positions)):
            estimate = estimates[positions[i]]
            priced = min(estimate, estimate / prices[column[positions[i]]])
            if priced > most + 1e-8 and not taken[i]:
                best, most = i, priced
        taken[best] = True
    for i in range(len(positions) - 1, -1, -1):
        if taken[i]:
            n -= 1
            chosen[n] = positions[i]
    return chosen
