"""The figures for one set of predictions, and their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from pslpipe import Card, FloatArray, registry
from pslpipe.counts import fit_intercept, fit_logistic
from pslpipe_plugins.validation.predictions import HEADLINE_SCORERS, Predictions, headline_names
from pslpipe_plugins.validation.sample import Sample

SLOPE, INTERCEPT = "calibration-slope", "calibration-intercept"
DRAWS = 200
Z = 1.96
LEAST_CASES = 10  # of each class, for an interval or a slope


def figure_names(card: Card, scorers: Sequence[str], sample: Sample) -> list[str]:
    for name in scorers:
        registry().family("scorers").create(name)
    calibration = [] if card.multiclass or (card.prior and sample.unlabelled) else [SLOPE, INTERCEPT]
    return list(dict.fromkeys([*headline_names(card), *calibration, *scorers]))


def figures(predictions: Predictions, names: Sequence[str], weights: FloatArray | None = None) -> FloatArray:
    """The figures at `[weighting, figure]`: for the rows' own weights, or for each of a batch of others."""
    calibration = _calibration(predictions, weights) if SLOPE in names else {}
    return np.column_stack(
        [calibration[name] if name in calibration else predictions.scores(name, weights) for name in names]
    )


def _calibration(predictions: Predictions, weights: FloatArray | None) -> dict[str, FloatArray]:
    """The slope of a logistic regression on the log odds, and the intercept when that slope is held at 1."""
    tables, risk = predictions.tables(0, weights)
    if not (tables.events.any() and tables.non_events.any()):
        return dict.fromkeys((SLOPE, INTERCEPT), np.full(len(tables), np.nan))
    log_odds = logit(risk[0].clip(1e-9, 1 - 1e-9))
    slope = fit_logistic(tables, log_odds[None, :, None], ridge=1e-6, rising=False).slopes[:, 0]
    intercept = fit_intercept(log_odds[None], tables.rows, tables.events.sum(axis=1))[:, 0]
    # Where the classes' risks do not overlap, a steeper slope always fits better.
    events, non_events = (np.flatnonzero(counts[0] > 0) for counts in (tables.events, tables.non_events))
    overlap = events[0] < non_events[-1] and non_events[0] < events[-1]
    return {SLOPE: slope if overlap else np.full(len(tables), np.nan), INTERCEPT: intercept}


def with_spread(predictions: Predictions, names: Sequence[str]) -> FloatArray:
    """Each figure, and its variance over Bayesian-bootstrap weightings of the rows, or of their groups."""
    rng, sample, weights = np.random.default_rng(0), predictions.sample, predictions.sample.row_weights()
    if sample.groups is None or not sample.units.any():  # within one group, its rows are the units
        variance = np.bincount(predictions.merged, weights if sample.frequencies else weights**2)
        drawn = rng.gamma(predictions.weights**2 / variance, variance / predictions.weights, (DRAWS, len(variance)))
    else:
        from scipy import sparse  # only here: most tables have no groups

        by_group: Any = sparse.coo_array((weights, (predictions.merged, sample.units))).tocsr()
        drawn = np.array([by_group @ rng.exponential(size=by_group.shape[1]) for _ in range(DRAWS)])
    values = figures(predictions, names, np.vstack([predictions.weights, drawn]))
    spread = zip(names, values[1:].var(axis=0), strict=True)
    return np.array([values[0], [predictions.own_figures.get(name, (0, variance))[1] for name, variance in spread]])


def class_sizes(card: Card, sample: Sample) -> tuple[float, float]:
    """The weight of the rarest class, and of all others."""
    sizes = sample.class_sizes(card)
    return float(sizes.min()), float(sizes.sum() - sizes.min())


def with_intervals(
    values: FloatArray, variances: FloatArray, index: pd.Index[Any], names: Sequence[str], sizes: tuple[float, float]
) -> pd.DataFrame:
    """A frame with each figure beside the ends of its 95% interval, where the `class_sizes` can support one."""
    columns = {}
    for name, value, variance in zip(names, values.T, variances.T, strict=True):
        if min(sizes) < LEAST_CASES:
            value, variance = np.where(name == SLOPE, np.nan, value), np.full_like(variance, np.nan)
        elif name == "auc":
            # Reweighting shows too little spread where a fold has few events, and none where they all rank first.
            is_constant = (value == 0.5) & (variance < 1e-20)
            variance = np.where(is_constant, 0, np.maximum(variance, _auc_variance(value, *sizes)))
        limits = (0, 1 if name != "log-loss" else None) if name in HEADLINE_SCORERS else (None, np.inf)
        for suffix, side in (("", 0), (" lower", -Z), (" upper", Z)):
            columns[name + suffix] = np.clip(value + side * np.sqrt(variance) if side else value, *limits)
    return pd.DataFrame(columns, index)


def _auc_variance(auc: FloatArray, rare: float, rest: float) -> FloatArray:
    """Hanley and McNeil's (1982), at an AUC that one more case on either side has drawn toward a half."""
    a = (auc.clip(0, 1) * rare + 0.5) / (rare + 1)
    rare_part, rest_part = (rest - 1) * (2 * a**2 / (1 + a) - a**2), (rare - 1) * (a / (2 - a) - a**2)
    return np.asarray((a * (1 - a) + rare_part + rest_part) / (rare * rest))
