"""Each unlabelled row's probability of being a hidden positive."""

import attrs
import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit, logit

from pslpipe import BoolArray, FloatArray
from pslpipe_plugins.pu.curve import fit_label_curve

# In log odds: how far a row may be moved from the card's risk, to tell it from the others with that risk.
LARGEST_SHIFT = 0.25
# Log odds are kept within this, because probabilities nearer to 1 would tie in floating point.
LARGEST_LOG_ODDS = 15.0
LEAST_HIDDEN = 1e-9


@attrs.frozen(eq=False)
class Ranking:
    """`scores` are out of sample, for being labelled, at `[row, model]`."""

    scores: FloatArray
    labelled: BoolArray
    prior: float

    def __call__(self, card_risk: FloatArray | None) -> FloatArray:
        """Each row's probability of being a positive, given that it has no label.

        With a card's risks the order is the card's, and the scores only break its ties.
        """
        frequency = float(self.labelled.mean()) / self.prior
        fitted = fit_label_curve(self.scores, self.labelled, frequency).log_odds
        if card_risk is None:
            return self._summing_to_the_hidden(fitted)
        log_odds = _with_ties_broken(card_risk, fitted)
        # Bayes' rule: a negative never has a label, and a positive lacks one at the rate 1 - frequency.
        return np.asarray(expit(log_odds + np.log(max(1 - frequency, LEAST_HIDDEN))))

    def _summing_to_the_hidden(self, log_odds: FloatArray) -> FloatArray:
        """Probabilities whose mean over the unlabelled rows is the one that the prior implies."""
        share = self.labelled.mean()
        hidden_share = max((self.prior - share) / (1 - share), LEAST_HIDDEN)
        unlabelled = log_odds[~self.labelled]
        reach = np.abs(log_odds).max() + abs(logit(hidden_share)) + 1
        shifted = log_odds + brentq(lambda shift: expit(unlabelled + shift).mean() - hidden_share, -reach, reach)
        # Squeezed, not clipped, so that the order survives at the top.
        squeezed = shifted * LARGEST_LOG_ODDS / np.hypot(shifted.clip(0), LARGEST_LOG_ODDS)
        return np.asarray(expit(squeezed))


def _with_ties_broken(risk: FloatArray, scores: FloatArray) -> FloatArray:
    """The risks' log odds, each spread evenly in the order of the scores, and at most half way to the next risk."""
    log_odds = logit(risk).clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    levels, level_of_row, sizes = np.unique(log_odds, return_inverse=True, return_counts=True)
    gaps = np.diff(levels, prepend=-np.inf, append=np.inf)
    room = np.minimum(gaps[:-1], gaps[1:]) / 2
    largest_shifts = np.minimum(room, LARGEST_SHIFT)
    ranks = pd.Series(scores).groupby(level_of_row).rank().to_numpy()
    places = (2 * ranks - 1) / sizes[level_of_row] - 1  # within -1..1, and 0 on average
    return np.asarray(log_odds + places * largest_shifts[level_of_row])
