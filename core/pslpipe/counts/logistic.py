"""Logistic regression on a batch of count tables, by Newton's method."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pslpipe.arrays import FloatArray
from pslpipe.compiling import kernel
from pslpipe.counts.tables import CountTables

MOST_STEPS = 100
CONVERGED = 3e-7  # the log-likelihood still to gain for each row, before a last step that about squares it
# The last step must be short in log odds too: a few rows among millions hardly show in the gain.
LAST_STEP = 0.25
TOO_FAR = 5.0  # a first step beyond which the base rate is the better start
LARGEST_LOGIT = 30.0


class LogisticFit(NamedTuple):
    risk: FloatArray  # [table, total]
    slopes: FloatArray  # [table, feature]


def fit_logistic(
    tables: CountTables, features: FloatArray | None = None, *, ridge: float = 0.01, rising: bool = True
) -> LogisticFit:
    """Fit `logit(risk) = intercept + features @ slopes` to each table.

    `features` is `[table, total, feature]`, where one table's may serve for all; the default is the totals themselves.
    The penalty is `ridge / 2` times the squared slopes of the standardised features, so that shifting or scaling a
    feature changes nothing. With `rising`, no slope is negative.
    """
    design = np.ascontiguousarray(tables.totals.reshape(1, -1, 1) if features is None else features, dtype=float)
    return LogisticFit(*_fit_batch(design, tables.events, tables.non_events, float(ridge), rising))


def fit_intercept(log_odds: FloatArray, rows: FloatArray, n_events: FloatArray) -> FloatArray:
    """What to add to each table's `log_odds[table, total]`, as a column, so that its `rows` expect `n_events`."""
    intercept = np.zeros((len(rows), 1))
    for _ in range(MOST_STEPS):
        risk = expit(log_odds + intercept)
        shortfall = n_events - (rows * risk).sum(axis=1)
        curvature = (rows * risk * (1 - risk)).sum(axis=1)
        step = np.clip(shortfall / (curvature + 1e-12), -1, 1)
        intercept[:, 0] += step
        if np.abs(step).max() < 1e-5:
            break
    return intercept


@kernel
def _fit_batch(
    features: FloatArray, events: FloatArray, non_events: FloatArray, ridge: float, rising: bool
) -> tuple[FloatArray, FloatArray]:
    n_tables, n_totals = events.shape
    size = features.shape[2] + 1
    risk, slopes = np.empty((n_tables, n_totals)), np.zeros((n_tables, size - 1))
    design, scale, beta = np.ones((n_totals, size)), np.ones(size), np.zeros(size)
    system = np.empty((size, size + 1))
    for i in range(n_tables):
        _standardise(features[i if len(features) > 1 else 0], events[i], non_events[i], design, scale)
        while True:
            _newton(design, events[i], non_events[i], ridge, beta, system)
            # As Kull et al. do: fit again without the most negative slope.
            worst = 0
            for f in range(1, size):
                if rising and beta[f] < 0 and (worst == 0 or beta[f] < beta[worst]):
                    worst = f
            if worst == 0:
                break
            beta[worst] = 0.0
            for t in range(n_totals):
                design[t, worst] = 0.0
        for t in range(n_totals):
            logit = 0.0
            for f in range(size):
                logit += design[t, f] * beta[f]
            risk[i, t] = 1 / (1 + np.exp(-min(max(logit, -LARGEST_LOGIT), LARGEST_LOGIT)))
        for f in range(1, size):
            slopes[i, f - 1] = beta[f] * scale[f]
    return risk, slopes


@kernel
def _standardise(
    features: FloatArray, events: FloatArray, non_events: FloatArray, design: FloatArray, scale: FloatArray
) -> None:
    for f in range(features.shape[1]):
        weight = mean = variance = 0.0
        for t in range(len(events)):
            weight += events[t] + non_events[t]
            mean += (events[t] + non_events[t]) * features[t, f]
        mean /= weight
        for t in range(len(events)):
            variance += (events[t] + non_events[t]) * (features[t, f] - mean) ** 2 / weight
        scale[f + 1] = 1 / np.sqrt(variance) if variance > 1e-12 else 0.0
        for t in range(len(events)):
            design[t, f + 1] = (features[t, f] - mean) * scale[f + 1]


@kernel
def _newton(
    design: FloatArray, events: FloatArray, non_events: FloatArray, ridge: float, beta: FloatArray, system: FloatArray
) -> None:
    """Minimise in place. `beta` arrives as the last table's solution, which is usually two steps from this one's.

    The curvature changes by at most a factor of e for each unit of log odds. So a step that would move them by `reach`
    is sure to descend if it is cut to 1, or to ln(1 + reach), and the loss itself is never needed.
    """
    size, n_events, n_non_events = len(beta), 1e-12, 1e-12
    for t in range(len(events)):
        n_events += events[t]
        n_non_events += non_events[t]
    weight = n_events + n_non_events
    for iteration in range(MOST_STEPS):
        for f in range(size):
            for g in range(size):
                system[f, g] = 0.0
            penalty = ridge if f else 0.0
            system[f, f], system[f, size] = penalty + 1e-12, -penalty * beta[f]
        for t in range(len(events)):
            rows = events[t] + non_events[t]
            if rows > 0:
                logit = 0.0
                for f in range(size):
                    logit += design[t, f] * beta[f]
                odds = np.exp(-abs(logit))
                likelier = 1 / (1 + odds)
                residual = events[t] - rows * likelier * (1.0 if logit > 0 else odds)
                variance = rows * odds * likelier**2
                for f in range(size):
                    system[f, size] += residual * design[t, f]
                    weighted = variance * design[t, f]
                    for g in range(np.uint64(f), np.uint64(size)):  # unsigned, so that the loop can be vectorised
                        system[f, g] += weighted * design[t, g]
        decrement, reach = _solve(system), 0.0
        for t in range(len(events)):
            moved = 0.0
            for f in range(size):
                moved += design[t, f] * system[f, size]
            reach = max(reach, abs(moved) * (events[t] + non_events[t] > 0))
        if iteration == 0 and reach > TOO_FAR:
            for f in range(size):
                beta[f] = 0.0 if f else np.log(n_events / n_non_events)
            continue
        length = 1.0 if reach < 1 else max(1.0, np.log(1 + reach)) / reach
        for f in range(size):
            beta[f] += length * system[f, size]
        if decrement < 2 * CONVERGED * weight and reach < LAST_STEP:
            return


@kernel
def _solve(system: FloatArray) -> float:
    """From the upper triangle of a Hessian, replace the gradient beside it by the step, and return gradient @ step.

    numba's own solver costs more for each call than the whole of a 2 × 2 fit.
    """
    size, decrement = len(system), 0.0
    for f in range(size):
        system[f, f] = max(system[f, f], 1e-12)
        decrement += system[f, size] ** 2 / system[f, f]
        for g in range(f + 1, size):
            factor = system[f, g] / system[f, f]
            for h in range(g, size + 1):
                system[g, h] -= factor * system[f, h]
    for f in range(size - 1, -1, -1):
        for g in range(f + 1, size):
            system[f, size] -= system[f, g] * system[g, size]
        system[f, size] /= system[f, f]
    return decrement
