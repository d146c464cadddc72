"""Sample weights: checked, and put on the scale of rows."""

from typing import Any

import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray
from pslpipe.errors import DataError


def read_weights(sample_weight: Any, n_rows: int) -> FloatArray:
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"The weights must be numbers: {error}") from error
    weights = np.full(n_rows, weights) if weights.ndim == 0 else weights
    if weights.shape != (n_rows,):
        raise DataError(f"Expected one weight for each of {n_rows:,} rows, got shape {weights.shape}.")
    for fault, rows in (("missing", np.isnan(weights)), ("infinite", np.isinf(weights)), ("negative", weights < 0)):
        if rows.any():
            first = sample_weight.index[int(rows.argmax())] if isinstance(sample_weight, pd.Series) else rows.argmax()
            raise DataError(f"The weight is {fault} in {rows.sum():,} row(s), first in row {first}.")
    return weights


def weight_sums(weights: FloatArray) -> FloatArray:
    """All that `effective_scale` needs, in a form that adds up over partitions."""
    return np.array([weights.sum(), np.square(weights).sum(), np.count_nonzero(weights % 1)])


def effective_scale(sums: FloatArray, survey: bool) -> float | None:
    """None for frequencies. For other weights, the factor that makes them add up to Kish's effective sample size."""
    total, squares, fractions = sums
    if total == 0:
        raise DataError("All the weights are zero, so there is nothing to learn from.")
    return float(total / squares) if survey or fractions else None
