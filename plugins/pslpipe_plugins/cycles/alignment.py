"""The shortest description of a log as stretches of one repeated cycle, with slips, among other actions.

This is wrap-around dynamic programming, as used for tandem repeats in DNA. It takes time in log length × cycle length.
"""

from typing import NamedTuple

import numpy as np

from pslpipe import FloatArray, IntArray, kernel

MATCHED, CHANGED, INSERTED, DROPPED, ENTERED = range(5)
# In nats: for an action that goes as expected, and for a slip, on top of naming any action that it brings.
MATCH_COST, SLIP_COST = 0.15, 2.5
# Even a log of two actions was chosen among more.
LEAST_ALPHABET = 8


class Alignment(NamedTuple):
    """The steps through the cycle's occurrences, in the log's order: each one's kind, place in the cycle and in the log."""

    kind: IntArray
    place: IntArray
    time: IntArray
    saving: float  # in nats, over naming every action, and after naming the cycle


def naming_costs(log: IntArray) -> FloatArray:
    """For each action, the nats that it takes to name it: the same for all, but less for a frequent one."""
    counts = np.bincount(log)
    # At one price for all, many distinct strays would make it pay to match frequent actions by chance.
    choices = np.minimum(len(log) / counts, len(counts))
    return np.asarray(np.log(np.maximum(choices, LEAST_ALPHABET)))


def align(log: IntArray, cycle: IntArray, naming: FloatArray) -> Alignment:
    steps, cost = _cheapest_path(log, cycle, naming, float(np.log(len(log) * len(cycle))))
    kind, place, time = steps[::-1].T
    return Alignment(kind, place, time, float(naming[log].sum() - naming[cycle].sum() - cost))


@kernel
def _cheapest_path(log: IntArray, cycle: IntArray, costs: FloatArray, entering: float) -> tuple[IntArray, float]:
    n, m = len(log), len(cycle)
    moves, left_from = np.empty((n, m), np.uint8), np.empty(n + 1, np.int64)
    # The cost so far of having just passed each place, or of being outside. A log may begin at any place for free.
    cost, new, outside = np.zeros(m), np.empty(m), 0.0
    left_from[0] = -1
    for t in range(n):
        naming = costs[log[t]]
        for j in range(m):
            before, same = cost[j - 1], log[t] == cycle[j]
            new[j], moves[t, j] = (before + MATCH_COST, MATCHED) if same else (before + SLIP_COST + naming, CHANGED)
            if cost[j] + SLIP_COST + naming < new[j]:
                new[j], moves[t, j] = cost[j] + SLIP_COST + naming, INSERTED
            if same and outside + entering < new[j]:
                new[j], moves[t, j] = outside + entering, ENTERED
        outside, left_from[t + 1] = outside + naming, -1
        for lap in range(2):  # a run of dropped actions may wrap around the end
            for j in range(m):
                if new[j - 1] + SLIP_COST < new[j]:
                    new[j], moves[t, j] = new[j - 1] + SLIP_COST, DROPPED
                elif lap:
                    break
        for j in range(m):
            cost[j] = new[j]
            if new[j] < outside:
                outside, left_from[t + 1] = new[j], j

    # Each dropped action costs more than the few that a match can save, which bounds the number of steps.
    steps, n_steps, t, j = np.empty((n * (2 + int(costs.max())), 3), np.int32), 0, n, -1
    while t > 0:
        j = left_from[t] if j < 0 else j
        if j < 0:
            t -= 1
            continue
        move = moves[t - 1, j]
        steps[n_steps, 0], steps[n_steps, 1], steps[n_steps, 2] = MATCHED if move == ENTERED else move, j, t - 1
        n_steps += 1
        t -= move != DROPPED
        j = -1 if move == ENTERED else j if move == INSERTED else (j - 1) % m
    return steps[:n_steps].copy(), outside
