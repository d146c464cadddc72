"""The stage that each condition would make, with each number of points."""

from typing import NamedTuple

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.compiling import kernel
from pslpipe.search.candidates import Candidates
from pslpipe.search.judging import Judge


class Trials(NamedTuple):
    """The `points` at `[column of points, condition, choice]`; the `loss` and the `nats` at `[condition, choice]`.

    The loss is infinite for a choice that is not allowed.
    """

    points: IntArray
    loss: FloatArray
    nats: FloatArray


def try_points(candidates: Candidates, judge: Judge, positions: IntArray, sizes: IntArray, k: int) -> Trials:
    """The loss of each condition with each of the `sizes`, in the direction that it moves the risk, for column `k` of
    the points.
    """
    points, missing = _signed_points(sizes, positions, candidates.screen.direction[k], candidates.screen.share)
    loss, nats = judge(candidates.tables(candidates.sides(positions, k), points, missing, k))
    return Trials(points[None], loss.reshape(points.shape), nats.reshape(points.shape))


@kernel
def _signed_points(
    sizes: IntArray, positions: IntArray, direction: IntArray, share: FloatArray
) -> tuple[IntArray, IntArray]:
    """The points at `[condition, size]`, and the neutral missing points that go with them."""
    shape = len(positions), len(sizes)
    points, missing = np.empty(shape, np.int64), np.empty(shape, np.int64)
    for i in range(len(positions)):
        for j in range(len(sizes)):
            points[i, j] = direction[positions[i]] * sizes[j]
            missing[i, j] = np.rint(points[i, j] * share[positions[i]])
    return points, missing
