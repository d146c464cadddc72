"""From out-of-sample scores to probabilities of the true class."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np
from scipy.special import logit

from pslpipe import BoolArray, CountTables, FloatArray
from pslpipe.counts import fit_logistic
from pslpipe_plugins.pu.unlabelled import PULabels, expected_counts

# Scores are put on a grid of log odds, so that they make a small count table.
GRID = np.linspace(-5.5, 5.5, 221)


@attrs.frozen(eq=False)
class CalibratedModel:
    model: Callable[[Any], FloatArray]
    risks: FloatArray

    def __call__(self, X: Any) -> FloatArray:
        return np.asarray(np.interp(squeezed_log_odds(self.model(X)), GRID, self.risks))


def calibrated(scores: FloatArray, model: Callable[[Any], FloatArray], labelled: BoolArray, prior: float) -> PULabels:
    """Soft labels whose mean is the prior, and the model with its scores turned into probabilities."""
    table = counted(scores, labelled)
    expected = expected_counts(table, prior)
    used = table.non_events[0] > 0
    if_unlabelled = 1 - expected.non_events[0, used] / table.non_events[0, used]
    shares = np.where(labelled, 1.0, np.interp(squeezed_log_odds(scores), GRID[used], if_unlabelled))
    # Between the points of the grid the mean drifts by a hair.
    hidden = max(prior * len(shares) - labelled.sum(), 0) / max(shares[~labelled].sum(), 1e-300)
    shares = np.where(labelled, 1.0, np.minimum(shares * hidden, 1))
    return PULabels(shares, CalibratedModel(model, fit_logistic(expected).risk[0]))


def counted(scores: FloatArray, labelled: BoolArray) -> CountTables:
    """The labelled and the unlabelled rows at each point of the grid."""
    places = np.rint((squeezed_log_odds(scores) - GRID[0]) / (GRID[1] - GRID[0])).astype(int)
    counts = (np.bincount(places[rows], minlength=len(GRID)).astype(float)[None] for rows in (labelled, ~labelled))
    return CountTables(np.arange(len(GRID)), *counts)


def squeezed_log_odds(scores: FloatArray) -> FloatArray:
    # Squeezed, not clipped, so that the order of the scores survives at both ends.
    return np.asarray(logit(0.005 + 0.99 * np.clip(scores, 0, 1)))
