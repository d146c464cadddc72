from typing import Any

import attrs
import numpy as np

from pslpipe import CountTables, FloatArray, number_option


def spherical(y_true: Any, y_prob: Any, sample_weight: Any = None) -> float:
    """A proper scoring rule: the probability given to the truth, over the length of the probability vector."""
    given_to_truth = np.where(y_true, y_prob, 1 - y_prob)
    return float(np.average(given_to_truth / np.hypot(y_prob, 1 - y_prob), weights=sample_weight))


spherical.greater_is_better = True


@attrs.frozen
class Linear:
    """The least-squares line from total to event rate, kept `margin` away from 0 and 1."""

    margin: float = number_option(0.01, 0.0, 0.5)

    def fit(self, tables: CountTables) -> FloatArray:
        weight = tables.weight[:, None]
        centred = tables.totals - (tables.rows * tables.totals).sum(axis=1, keepdims=True) / weight
        spread = (tables.rows * centred**2).sum(axis=1, keepdims=True)
        slope = (tables.events * centred).sum(axis=1, keepdims=True) / np.maximum(spread, 1e-6)
        line = tables.events.sum(axis=1, keepdims=True) / weight + np.maximum(slope, 0) * centred
        return line.clip(self.margin, 1 - self.margin)
