"""The log odds of each band of some questions, fitted together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from pslpipe import FloatArray, IntArray, kernel

MOST_STEPS, CONVERGED = 30, 1e-3
LONGEST_MOVE = 2.0


class Effects(NamedTuple):
    """`by_question` holds each one's effect for each answer. `slope` is for the total of the other questions."""

    by_question: list[FloatArray]
    intercept: float
    slope: float
    risks: FloatArray  # by row


def fit_effects(
    answers: IntArray,
    sizes: Sequence[int],
    shares: FloatArray,
    weights: FloatArray,
    totals: FloatArray | None = None,
    ridge: float = 0.3,
) -> Effects:
    """Each answer's log odds, by Newton's method.

    `answers[question, row]` lie below `sizes`, and `shares` of the weights are events.
    """
    starts = np.cumsum([2, *sizes])
    centre = 0.0 if totals is None else float(np.average(totals, weights=weights))
    totals = np.zeros(len(shares)) if totals is None else totals - centre
    places = np.ascontiguousarray(answers.T + starts[:-1], np.uint32)
    penalties = np.concatenate([[1e-9, 1e-6], np.full(sum(sizes), ridge)])
    beta = np.zeros(starts[-1])
    beta[0] = logit(np.clip(np.average(shares, weights=weights), 1e-9, 1 - 1e-9))
    for _ in range(MOST_STEPS):
        gradient, upper, log_odds = _derivatives(beta, places, totals, shares, weights)
        step = np.linalg.solve(upper + np.triu(upper, 1).T + np.diag(penalties), gradient - penalties * beta)
        if step @ (gradient - penalties * beta) < CONVERGED:
            break
        beta += step / max(np.abs(step).max() / LONGEST_MOVE, 1)
    return Effects(np.split(beta, starts)[1:-1], beta[0] - beta[1] * centre, beta[1], expit(log_odds))


@kernel
def _derivatives(
    beta: FloatArray, places: IntArray, totals: FloatArray, shares: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The gradient, the upper triangle of the curvature, and the rows' log odds. O(rows × questions²)."""
    gradient, curvature, log_odds = np.zeros(len(beta)), np.zeros((len(beta), len(beta))), np.empty(len(shares))
    for row in range(len(shares)):
        log_odds[row] = beta[0] + beta[1] * totals[row]
        for place in places[row]:
            log_odds[row] += beta[place]
        risk = 1 / (1 + np.exp(-log_odds[row]))
        residual, variance = weights[row] * (shares[row] - risk), weights[row] * risk * (1 - risk)
        gradient[0] += residual
        gradient[1] += residual * totals[row]
        curvature[0, 0] += variance
        curvature[0, 1] += variance * totals[row]
        curvature[1, 1] += variance * totals[row] ** 2
        for i, place in enumerate(places[row]):
            gradient[place] += residual
            curvature[0, place] += variance
            curvature[1, place] += variance * totals[row]
            for j in range(i, places.shape[1]):
                curvature[place, places[row, j]] += variance
    return gradient, curvature, log_odds
