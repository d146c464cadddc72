import attrs

from pslpipe import BoolArray, FloatArray
from pslpipe_plugins.dynamic.neighbours import Neighbours
from pslpipe_plugins.dynamic.predictor import with_trees
from pslpipe_plugins.dynamic.task import Features, Strategy, Task


@attrs.frozen
class Cmi:
    """For each case, the feature with the most conditional mutual information for its cost."""

    def __call__(self, task: Task) -> Strategy:
        return with_trees(task, InformationPerCost(Neighbours(task), task.features))


@attrs.frozen(eq=False)
class InformationPerCost:
    neighbours: Neighbours
    features: Features

    def __call__(self, seen: FloatArray, asked: BoolArray) -> FloatArray:
        return self.features.per_cost(self.neighbours.information(seen))
