"""Sample weights: checked, and told apart from counts of cases."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import DataError, SettingError

# Whole weights with a larger mean are as likely to come from a survey as to count observed cases.
LARGE_WEIGHT = 10
TALLY_REPEATS = 0.05  # of the rows, which may repeat another with its outcome
TALLY_SHARE = 0.25  # of the weight, in combinations that have more than one outcome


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


def are_frequencies(weights: FloatArray | None, survey: bool | None) -> bool:
    """Whether each weight counts observed cases. `survey` is what the user has said of whole weights."""
    return weights is None or not (survey or (weights % 1).any())


def at_event_rate(weights: FloatArray | None, labels: IntArray, rate: float) -> FloatArray:
    """The weights, with those of the non-events scaled so that the events are this share of all."""
    weights = np.ones(len(labels)) if weights is None else weights
    events = weights @ labels
    return np.where(labels, weights, weights * events * (1 - rate) / rate / (weights.sum() - events))


def is_tally(columns: Sequence[Any], labels: IntArray, weights: FloatArray) -> bool:
    """Whether the rows are counts of cases: a combination of the columns' values comes once for each outcome."""
    if not columns:
        return False
    combination = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(columns))), index=False)
    repeats = pd.DataFrame({"combination": combination, "label": labels}).duplicated()
    shared = combination.duplicated(keep=False).to_numpy()
    return bool(repeats.mean() <= TALLY_REPEATS and weights[shared].sum() >= TALLY_SHARE * weights.sum())


def require_explained(weights: FloatArray, columns: Sequence[Any], labels: IntArray) -> None:
    """Refuse large whole weights that the user has not explained.

    Taking a survey's for counts would make every finding certain.
    """
    if are_frequencies(weights, None) and weights.mean() > LARGE_WEIGHT and not is_tally(columns, labels, weights):
        raise SettingError(
            f"The weights would make {weights.mean():,.0f} cases of each row, on average. If so many were observed, say "
            "--frequency-weights (survey_weights=False). If each row is one case, say --survey-weights "
            "(survey_weights=True)."
        )
