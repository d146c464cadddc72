import attrs
import numpy as np

from pslpipe import BoolArray, FloatArray
from pslpipe_plugins.dynamic.neighbours import Neighbours
from pslpipe_plugins.dynamic.predictor import with_trees
from pslpipe_plugins.dynamic.task import Strategy, Task

MOST_CASES = 2000


@attrs.frozen
class Static:
    """Forward selection: the next feature is the one with the most information for its cost, averaged over all cases."""

    def __call__(self, task: Task) -> Strategy:
        neighbours, features = Neighbours(task), task.features
        X = task.X[np.random.default_rng(task.seed).permutation(len(task.X))[:MOST_CASES]]
        chosen, order = np.zeros((1, len(features.costs)), bool), list[int]()
        while True:
            worth = features.per_cost(neighbours.information(features.seen(X, chosen)).mean(axis=0))
            if not (allowed := features.open_to(chosen, task.budget)[0]).any():
                break
            order.append(int(np.where(allowed, worth, -np.inf).argmax()))
            chosen[0, order[-1]] = True
        # The others follow, for a smaller budget that cannot pay for the next in line.
        order += [int(feature) for feature in np.argsort(-worth) if feature not in order]
        return with_trees(task, FixedOrder(-np.argsort(order).astype(float)))


@attrs.frozen(eq=False)
class FixedOrder:
    ranks: FloatArray

    def __call__(self, seen: FloatArray, asked: BoolArray) -> FloatArray:
        return np.broadcast_to(self.ranks, asked.shape)
