"""The class prior, where the data determine it.

The labels show only the product of the label frequency and the true risk. Rows that are labelled at a rate of 10% may
all be positive and seldom labelled, or seldom positive and always labelled. So the data bound the prior, and an
estimate must assume that the highest rows are surely positive. It is made only where the labels bear that out.
"""

import math

import numpy as np
from scipy.special import betaincinv, expit

from pslpipe import BoolArray, FloatArray
from pslpipe_plugins.pu.curve import LabelCurve
from pslpipe_plugins.pu.errors import PriorError

# Of the confidence bound, per root of a row. Garg et al. use about 1.4, which on small tables picks an impure threshold.
SLACK = 0.45
MOST_HIDDEN = 0.98

# The upper bound looks at the top rows that hold these shares of the labelled positives, each at this one-sided level.
TOP_SHARES = np.array([0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])
ALPHA = 0.025

# The thresholds below were chosen on simulations and public tables whose true priors are known.
# A few labelled rows often fit a step by chance, so the discrimination must reach BASE + MARGIN / sqrt(evidence).
DISCRIMINATION_BASE = 0.56
DISCRIMINATION_MARGIN = 0.65
# A range's width is its upper end over its lower. A moderate one needs the labelled rows' mean risk to show a bend.
NARROW_RANGE = 1.5
MODERATE_RANGE = 3.6
MODERATE_RANGE_LEAST_RISK = 0.45
MODERATE_RANGE_LEAST_LABELLED = 200


def estimate_prior(curve: LabelCurve, labelled: BoolArray) -> float:
    """The mean of two estimates that fail in different ways, or a `PriorError` if the data do not determine it.

    The best bin needs some rows to be surely positive, and is too high where none are. The plateau needs no such rows,
    but rests on the shape of a curve.
    """
    share = float(labelled.mean())
    highest = highest_prior(curve.log_odds, labelled)
    if not _is_determined(expit(curve.log_odds), labelled, highest):
        raise _refusal(curve.log_odds, labelled, highest)
    by_bin = share + min(_best_bin(curve.log_odds, labelled), MOST_HIDDEN) * (1 - share)
    by_plateau = min(share / curve.frequency, share + MOST_HIDDEN * (1 - share))
    return (by_bin + by_plateau) / 2


def highest_prior(scores: FloatArray, labelled: BoolArray) -> float:
    """An upper confidence bound on the prior: no group of rows is labelled at a rate above the label frequency."""
    thresholds = np.quantile(scores[labelled], 1 - TOP_SHARES, method="lower")
    above = scores >= thresholds[:, None]
    n_labelled = (above & labelled).sum(axis=1)
    n_unlabelled = (above & ~labelled).sum(axis=1)
    least_frequency = betaincinv(n_labelled, n_unlabelled + 1, ALPHA).max()  # Clopper and Pearson's bound
    return float(np.clip(labelled.mean() / least_frequency, labelled.mean(), 1))


def _is_determined(risk: FloatArray, labelled: BoolArray, highest: float) -> bool:
    """Whether the classes part well, or so many of the top rows are labelled that less evidence of it will do."""
    width = highest / labelled.mean()
    if width <= NARROW_RANGE:
        return True
    if highest == 1:  # no rows are labelled more often than the rest, so any plateau is that of the whole table
        return False
    n_labelled = int(labelled.sum())
    risk_of_positives = float(risk[labelled].mean())
    if width <= MODERATE_RANGE and n_labelled >= MODERATE_RANGE_LEAST_LABELLED:
        return risk_of_positives >= MODERATE_RANGE_LEAST_RISK
    # Tjur's coefficient of discrimination: the positives' mean risk less the negatives'.
    discrimination = float((risk_of_positives - risk.mean()) / (1 - risk.mean()))
    # The evidence is the labels that are missing from the negatives: as many as would fall there at random.
    evidence = n_labelled * (1 - highest)
    needed = DISCRIMINATION_BASE + DISCRIMINATION_MARGIN / math.sqrt(evidence)
    return discrimination >= needed


def _refusal(scores: FloatArray, labelled: BoolArray, highest: float) -> PriorError:
    lowest = float(labelled.mean())
    order = np.argsort(-scores, kind="stable")
    error = PriorError(
        "These data do not determine the prior, the share of true events among all rows: they allow any value from "
        f"{_rounded_up(lowest):g} to {_rounded_up(highest):g}. The events overlap the other rows too much, or too few "
        "are labelled. Risks depend on the prior, so give it with --prior (prior=). A ranking of the unlabelled rows "
        "needs none: use --ranked (rank_unlabelled)."
    )
    error.bounds = (lowest, highest)
    error.order = order[~labelled[order]]
    return error


def _rounded_up(share: float) -> float:
    """The share, rounded up to two significant digits. Rounded down, the lower end would be refused as a prior."""
    scale = 10.0 ** (1 - math.floor(math.log10(share)))
    return math.ceil(round(share * scale, 9)) / scale


def _best_bin(scores: FloatArray, labelled: BoolArray) -> float:
    """The share of positives among the unlabelled rows, as Garg et al. (2021) estimate it.

    Above a threshold that only positives pass, it is the unlabelled rows' share over the positives' share. A high
    threshold is purer but rests on fewer rows, so the one with the lowest upper confidence bound is taken.
    """
    positives, unlabelled = np.sort(scores[labelled]), np.sort(scores[~labelled])
    positives_above, unlabelled_above = (
        1 - np.searchsorted(group, positives) / len(group) for group in (positives, unlabelled)
    )
    slack = SLACK * (len(positives) ** -0.5 + len(unlabelled) ** -0.5)
    # A threshold that every row passes says nothing, however tight its bound.
    best = np.argmin(np.where(unlabelled_above < 1, (unlabelled_above + slack) / positives_above, np.inf))
    return float(unlabelled_above[best] / positives_above[best])
