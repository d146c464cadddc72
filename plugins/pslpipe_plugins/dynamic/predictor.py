"""Boosted trees that predict from whichever values have been acquired."""

from typing import Any

import attrs
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from pslpipe import BoolArray, FloatArray, IntArray
from pslpipe_plugins.dynamic.task import Priorities, Task

MOST_CASES, LEAST_CASES = 10_000, 500
MOST_STATES = 100_000
# In training, values go missing at this rate, so that the trees know what to do when one is unavailable.
UNAVAILABLE = 0.03


@attrs.frozen(eq=False)
class TreeStrategy:
    priorities: Priorities
    trees: Any
    columns: BoolArray
    n_classes: int

    def predict_proba(self, seen: FloatArray) -> FloatArray:
        probabilities = np.zeros((len(seen), self.n_classes))
        probabilities[:, self.trees.classes_] = self.trees.predict_proba(_inputs(seen, self.columns))
        return probabilities


def with_trees(task: Task, priorities: Priorities) -> TreeStrategy:
    """Train on the states that the policy itself leads to, which are the only ones that the trees will meet."""
    rng, features = np.random.default_rng(task.seed), task.features
    rows, class_weights = _sample(task.y, rng)
    lost = rng.random((len(rows), len(features.costs))) < UNAVAILABLE
    X = features.seen(task.X[rows], ~lost)
    # With unequal costs, a smaller budget does not just end the same path sooner.
    budgets = task.budget * np.where(
        rng.random(len(rows)) < 0.5 * (np.ptp(features.costs) > 0), rng.random(len(rows)), 1
    )
    steps = list(features.acquire(X, priorities, budgets))
    kept = [rng.random(len(rows)) < MOST_STATES / (len(rows) * len(steps)) for _ in steps]
    kept[-1][np.unique(task.y[rows], return_index=True)[1]] = True  # no class may vanish
    states = np.vstack([features.seen(X[sample], asked[sample]) for asked, sample in zip(steps, kept, strict=True)])
    y = np.concatenate([task.y[rows[sample]] for sample in kept])
    columns = np.asarray(~np.isnan(states).all(axis=0))
    # Every case appears once for each step, so a leaf must span several cases' worth of states.
    trees = HistGradientBoostingClassifier(
        max_iter=80,
        max_leaf_nodes=15,
        min_samples_leaf=int(10 * len(states) / len(rows)),
        l2_regularization=20,
        max_features=0.5,
        max_bins=32,
        early_stopping=False,
        random_state=task.seed,
    )
    with threadpool_limits(1):  # small trees gain little from OpenMP, which crawls when it must share cores
        trees.fit(_inputs(states, columns), y, class_weights[y])
    return TreeStrategy(priorities, trees, columns, task.n_classes)


def _sample(y: IntArray, rng: np.random.Generator) -> tuple[IntArray, FloatArray]:
    """About `MOST_CASES` rows, among which no class is rarer than it need be; and each class's weight, which undoes that."""
    sizes = np.bincount(y)
    taken = np.minimum(sizes, np.maximum(sizes * MOST_CASES // len(y), LEAST_CASES))
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == k))[:n] for k, n in enumerate(taken)])
    # A weight of 1 for the rarest class keeps the regularisation from swamping it.
    return rows, np.asarray(sizes / taken / (sizes / taken).min())


def _inputs(seen: FloatArray, columns: BoolArray) -> FloatArray:
    """The values, and how many are known."""
    return np.column_stack([seen[:, columns], np.isfinite(seen).sum(axis=1)])
