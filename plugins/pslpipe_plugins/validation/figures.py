"""The figures for one set of predictions, and their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from pslpipe import HEADLINE_SCORERS, Card, FloatArray, Predictions, Sample, fit_logistic, registry

SLOPE, INTERCEPT = "calibration-slope", "calibration-intercept"
DRAWS = 200
Z = 1.96


def figure_names(card: Card, scorers: Sequence[str]) -> list[str]:
    for name in scorers:
        registry().family("scorers").create(name)
    return list(
        dict.fromkeys([*HEADLINE_SCORERS, *([] if card.multiclass or card.prior else [SLOPE, INTERCEPT]), *scorers])
    )


def figures(predictions: Predictions, names: Sequence[str], weights: FloatArray | None = None) -> FloatArray:
    """At `[weighting, figure]`: for the rows' own weights, or for each of a batch of others."""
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
    intercept = np.zeros(len(tables))
    for _ in range(12):
        shifted = expit(log_odds + intercept[:, None])
        gradient = (tables.events - tables.rows * shifted).sum(axis=1)
        intercept += (step := np.clip(gradient / (tables.rows * shifted * (1 - shifted)).sum(axis=1), -2, 2))
        if np.abs(step).max() < 1e-7:
            break
    return {SLOPE: slope if len(log_odds) > 1 else np.full(len(tables), np.nan), INTERCEPT: intercept}


def with_spread(predictions: Predictions, sample: Sample, names: Sequence[str], seed: int) -> FloatArray:
    """Each figure, and its variance over Bayesian-bootstrap weightings of the rows, or of their groups."""
    rng, weights = np.random.default_rng(seed), sample.row_weights()
    if sample.groups is None:
        variance = np.bincount(predictions.merged, weights if sample.frequencies else weights**2)
        drawn = rng.gamma(predictions.weights**2 / variance, variance / predictions.weights, (DRAWS, len(variance)))
    else:
        by_group = sparse.coo_array((weights, (predictions.merged, sample.units))).tocsr()
        drawn = np.array([by_group @ rng.exponential(size=by_group.shape[1]) for _ in range(DRAWS)])
    values = figures(predictions, names, np.vstack([predictions.weights, drawn]))
    return np.array([values[0], values[1:].var(axis=0)])


def with_intervals(
    values: FloatArray, variances: FloatArray, index: "pd.Index[Any]", names: Sequence[str]
) -> pd.DataFrame:
    """A frame with each figure beside the ends of its 95% interval."""
    columns = {}
    for name, value, variance in zip(names, values.T, variances.T, strict=True):
        limits = (0, 1 if name != "log-loss" else None) if name in HEADLINE_SCORERS else (None, np.inf)
        for suffix, side in (("", 0), (" lower", -1), (" upper", 1)):
            columns[name + suffix] = np.clip(value + side * Z * np.sqrt(variance), *limits)
    return pd.DataFrame(columns, index)
