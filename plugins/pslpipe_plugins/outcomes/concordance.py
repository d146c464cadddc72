"""Harrell's concordance, with each row's part in it."""

import numpy as np

from pslpipe import BoolArray, FloatArray, IntArray, kernel


def concordance_parts(times: FloatArray, is_event: BoolArray, risks: FloatArray, weights: FloatArray) -> FloatArray:
    """A number for each row. Their mean is the concordance, and the variance of that mean is the concordance's.

    A pair counts if one has the event while the other is still followed. Equal risks count a half.
    """
    steps = 2 * np.unique(times, return_inverse=True)[1] + ~is_event
    order, ranks = np.argsort(steps, kind="stable"), np.unique(risks, return_inverse=True)[1]
    right, pairs = np.empty((2, len(times)))
    as_later = _against_earlier(steps[order], ranks[order], (weights * is_event)[order])
    as_earlier = _against_earlier(-steps[order[::-1]], (ranks.max() - ranks)[order[::-1]], weights[order[::-1]])
    right[order], pairs[order] = as_later + as_earlier[:, ::-1] * is_event[order]
    if not weights @ pairs:
        return np.full(len(times), np.nan)
    concordance = weights @ right / (weights @ pairs)
    return np.asarray(concordance + 2 * (right - concordance * pairs) / np.average(pairs, weights=weights))


@kernel
def _against_earlier(steps: IntArray, ranks: IntArray, weights: FloatArray) -> FloatArray:
    """For each row, the weight of those at an earlier step that outrank it, and of all those. By a Fenwick tree."""
    tree, at_rank = np.zeros(ranks.max() + 2), np.zeros(ranks.max() + 1)
    found, n_entered, entered = np.empty((2, len(steps))), 0, 0.0
    for row in range(len(steps)):
        while steps[n_entered] < steps[row]:
            node = ranks[n_entered] + 1
            while node < len(tree):
                tree[node] += weights[n_entered]
                node += node & -node
            at_rank[ranks[n_entered]] += weights[n_entered]
            entered += weights[n_entered]
            n_entered += 1
        below, node = 0.0, ranks[row]
        while node > 0:
            below += tree[node]
            node -= node & -node
        found[0, row], found[1, row] = entered - below - at_rank[ranks[row]] / 2, entered
    return found
