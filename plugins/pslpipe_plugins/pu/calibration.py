"""From out-of-sample scores to the class prior, and to probabilities of the true class."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from scipy.special import logit

from pslpipe import BoolArray, CountTables, FloatArray, PULabels, expected_counts, fit_logistic

# Scores are put on a grid of log odds, so that they make a small count table.
GRID = np.linspace(-5.5, 5.5, 221)
CONFIDENCE = 0.9


def estimate_prior(scores: FloatArray, labelled: BoolArray) -> float:
    """Best-bin estimation (Garg et al., 2021), from the out-of-sample scores of all rows.

    Above a threshold that only positives pass, the unlabelled rows' share over the positives' share is the share of
    positives among the unlabelled. A high threshold is purer but rests on fewer rows, so the one with the lowest upper
    confidence bound is taken. Where no rows are surely positive, this overestimates the prior.
    """
    positives, unlabelled = np.sort(scores[labelled]), np.sort(scores[~labelled])
    positives_above, unlabelled_above = (
        1 - np.searchsorted(own, positives) / len(own) for own in (positives, unlabelled)
    )
    slack = np.sqrt(np.log(4 / (1 - CONFIDENCE)) / 2) * (len(positives) ** -0.5 + len(unlabelled) ** -0.5)
    # A threshold that every row passes says nothing, however tight its bound.
    best = np.argmin(np.where(unlabelled_above < 1, (unlabelled_above + slack) / positives_above, np.inf))
    hidden = min(unlabelled_above[best] / positives_above[best], 0.98)
    return float(labelled.mean() + hidden * (1 - labelled.mean()))


@attrs.frozen(eq=False)
class CalibratedModel:
    model: Callable[[Any], FloatArray]
    risks: FloatArray

    def __call__(self, X: Any) -> FloatArray:
        return np.asarray(np.interp(_log_odds(self.model(X)), GRID, self.risks))


def calibrated(scores: FloatArray, model: Callable[[Any], FloatArray], labelled: BoolArray, prior: float) -> PULabels:
    """Soft labels whose mean is the prior, and the model with its scores turned into probabilities."""
    places = np.rint((_log_odds(scores) - GRID[0]) / (GRID[1] - GRID[0])).astype(int)
    counts = (np.bincount(places[rows], minlength=len(GRID)).astype(float)[None] for rows in (labelled, ~labelled))
    table = CountTables(np.arange(len(GRID)), *counts)
    expected = expected_counts(table, prior)
    used = table.non_events[0] > 0
    if_unlabelled = 1 - expected.non_events[0, used] / table.non_events[0, used]
    shares = np.where(labelled, 1.0, np.interp(_log_odds(scores), GRID[used], if_unlabelled))
    # Between the points of the grid the mean drifts by a hair.
    hidden = max(prior * len(shares) - labelled.sum(), 0) / max(shares[~labelled].sum(), 1e-300)
    shares = np.where(labelled, 1.0, np.minimum(shares * hidden, 1))
    return PULabels(shares, CalibratedModel(model, fit_logistic(expected).risk[0]))


def _log_odds(scores: FloatArray) -> FloatArray:
    # Squeezed, not clipped, so that the order of the scores survives at both ends.
    return np.asarray(logit(0.005 + 0.99 * np.clip(scores, 0, 1)))
