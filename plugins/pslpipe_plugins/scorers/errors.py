"""Means of a row's error. They are plain sums, so they also take the negative weights of a PU correction."""

from typing import Any

import numpy as np


def brier(y_true: Any, y_prob: Any, sample_weight: Any = None) -> float:
    return float(np.average(np.square(np.subtract(y_true, y_prob)), weights=sample_weight))


def log_loss(y_true: Any, y_prob: Any, sample_weight: Any = None) -> float:
    given_to_truth = np.where(y_true, y_prob, np.subtract(1, y_prob))
    return float(np.average(-np.log(np.maximum(given_to_truth, 1e-15)), weights=sample_weight))
