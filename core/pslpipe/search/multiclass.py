"""With three or more classes, the classes share a condition, and each takes its own best points for it."""

import numpy as np

from pslpipe.arrays import BoolArray, IntArray
from pslpipe.search.candidates import Candidates
from pslpipe.search.judging import Judge
from pslpipe.search.points import Trials, try_points
from pslpipe.search.prefix import Slot
from pslpipe.search.screening import RESIDUAL


def try_for_each_class(
    candidates: Candidates, judge: Judge, positions: IntArray, sizes: IntArray, slot: Slot, least_gain: float
) -> Trials:
    """One choice for each condition. A class gets 0 points unless others gain it `least_gain` nats."""
    n_classes = len(candidates.stage)
    # A required rule must score for some class, however little it says.
    must_score = _class_told_most(candidates, positions) if slot.is_required else np.full(len(positions), n_classes)
    sizes = np.append(sizes, 0)
    by_class = [
        _best_choice(try_points(candidates, judge, positions, sizes, k), judge, must_score == k, least_gain)
        for k in range(n_classes)
    ]
    points = np.concatenate([best.points for best in by_class])
    loss = np.sum([best.loss for best in by_class], axis=0)
    nats = np.sum([best.nats for best in by_class], axis=0)
    return Trials(points, np.where(points.any(axis=0), loss, np.inf), nats)


def _best_choice(trials: Trials, judge: Judge, must_score: BoolArray, least_gain: float) -> Trials:
    """One class's best points for each condition. The last of the choices is 0 points."""
    points, is_zero = trials.points[0], trials.points[0] == 0
    is_needed = trials.nats + least_gain < trials.nats[:, -1:]
    allowed = np.where(must_score[:, None], ~is_zero, is_needed | is_zero)
    loss = np.where(allowed, trials.loss, trials.loss.max() + 1)
    # Of equals, no points are best, and then the most.
    preference = np.where(is_zero, np.abs(points).max() + 1, np.abs(points))
    best = judge.ranked(-loss, trials.nats, preference)[:, :1]
    condition = np.arange(len(best))[:, None]
    return Trials(trials.points[:, condition, best], loss[condition, best], trials.nats[condition, best])


def _class_told_most(candidates: Candidates, positions: IntArray) -> IntArray:
    """For each condition on a span of one column, the class with the largest residual among the rows that meet it."""
    residuals = candidates.screen.moments[:, candidates.screen.order, RESIDUAL]
    known, gaps = residuals[:, :-1], residuals[:, -1]
    above = known.sum(axis=1, keepdims=True) - known.cumsum(axis=1)
    return np.asarray(np.abs(np.column_stack([above, gaps])[:, positions]).argmax(axis=0))
