"""The class prior, from every row's out-of-sample score for being labelled."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from pslpipe import BoolArray, FloatArray
from pslpipe_plugins.pu.calibration import GRID, counted

# Of the confidence bound, per root of a row. Garg et al. use about 1.4, which on small tables picks an impure threshold.
SLACK = 0.45
MOST_HIDDEN = 0.98


def estimate_prior(scores: FloatArray, labelled: BoolArray) -> float:
    """The mean of two estimates that fail in different ways.

    The best bin needs some rows to be surely positive, and is too high where none are. The plateau needs no such rows,
    but rests on the shape of a curve.
    """
    share = float(labelled.mean())
    by_bin = share + min(_best_bin(scores, labelled), MOST_HIDDEN) * (1 - share)
    by_plateau = min(share / _plateau(scores, labelled, share / by_bin), share + MOST_HIDDEN * (1 - share))
    return (by_bin + by_plateau) / 2


def _best_bin(scores: FloatArray, labelled: BoolArray) -> float:
    """The share of positives among the unlabelled rows, as Garg et al. (2021) estimate it.

    Above a threshold that only positives pass, it is the unlabelled rows' share over the positives' share. A high
    threshold is purer but rests on fewer rows, so the one with the lowest upper confidence bound is taken.
    """
    positives, unlabelled = np.sort(scores[labelled]), np.sort(scores[~labelled])
    positives_above, unlabelled_above = (
        1 - np.searchsorted(own, positives) / len(own) for own in (positives, unlabelled)
    )
    slack = SLACK * (len(positives) ** -0.5 + len(unlabelled) ** -0.5)
    # A threshold that every row passes says nothing, however tight its bound.
    best = np.argmin(np.where(unlabelled_above < 1, (unlabelled_above + slack) / positives_above, np.inf))
    return float(unlabelled_above[best] / positives_above[best])


def _plateau(scores: FloatArray, labelled: BoolArray, guess: float) -> float:
    """The label frequency, as the height at which a logistic curve for the chance of being labelled levels off.

    Where the scores cannot tell, as when they are only 0 and 1, it stays at the `guess`.
    """
    table, start = counted(scores, labelled), logit(min(guess, 0.99))
    centred = GRID - np.average(GRID, weights=table.rows[0])

    def nats(curve: FloatArray) -> float:
        height, intercept, slope = curve
        chance = expit(height) * expit(intercept + slope * centred)
        return float(table.nats(chance[None])[0] + (height - start) ** 2 / 2)

    return float(expit(minimize(nats, np.array([start, 0.0, 1.0])).x[0]))
