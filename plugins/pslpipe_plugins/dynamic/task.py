"""What a policy is given and must give back, and the loop that acquires features with it."""

from collections.abc import Callable, Iterator
from typing import Protocol

import attrs
import numpy as np

from pslpipe import BoolArray, FloatArray, IntArray

Priorities = Callable[[FloatArray, BoolArray], FloatArray]


@attrs.frozen(eq=False)
class Features:
    """What can be acquired. A feature is a group of the matrix's columns, and `feature_of` gives each column's."""

    feature_of: IntArray
    costs: FloatArray

    def seen(self, X: FloatArray, asked: BoolArray) -> FloatArray:
        """The values of the features that were asked for, and NaN for all others."""
        return np.where(asked[:, self.feature_of], X, np.nan)

    def open_to(self, asked: BoolArray, budget: float | FloatArray) -> BoolArray:
        """The features that each row has not asked for yet, and can still pay for."""
        left = budget * (1 + 1e-9) - asked @ self.costs
        return np.asarray(~asked & (self.costs <= left[:, None]))

    def per_cost(self, gains: FloatArray) -> FloatArray:
        return np.asarray(gains / np.maximum(self.costs, 1e-9 * self.costs.max()))

    def acquire(self, X: FloatArray, priorities: Priorities, budget: float | FloatArray) -> Iterator[BoolArray]:
        """The features that each row has asked for: at the start, and after each step. The policy sees no others."""
        asked = np.zeros((len(X), len(self.costs)), bool)
        yield asked
        while len(rows := np.flatnonzero((allowed := self.open_to(asked, budget)).any(axis=1))):
            ranks = priorities(self.seen(X[rows], asked[rows]), asked[rows])
            asked = asked.copy()
            asked[rows, np.where(allowed[rows], ranks, -np.inf).argmax(axis=1)] = True
            yield asked


@attrs.frozen(eq=False)
class Task:
    """Training rows as numbers, with NaN where a value was unavailable, and classes counted from 0."""

    X: FloatArray
    y: IntArray
    features: Features
    budget: float
    seed: int

    @property
    def n_classes(self) -> int:
        return int(self.y.max()) + 1


class Strategy(Protocol):
    """A fitted policy. `seen` has NaN for each value that was not asked for, or turned out to be unavailable."""

    def priorities(self, seen: FloatArray, asked: BoolArray, /) -> FloatArray:
        """A finite number at `[row, feature]`, with costs allowed for. The highest affordable one is acquired next."""

    def predict_proba(self, seen: FloatArray, /) -> FloatArray:
        """Each class's probability for each row."""


class Policy(Protocol):
    """The contract of `pslpipe_policies`. The strategy must treat each row alone, and must pickle."""

    def __call__(self, task: Task, /) -> Strategy: ...
