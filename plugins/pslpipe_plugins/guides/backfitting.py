"""An additive logistic model of one class against the rest, fitted a column at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pslpipe import FloatArray, IntArray, kernel
from pslpipe_plugins.guides.design import Design
from pslpipe_plugins.guides.posterior import column_effect
from pslpipe_plugins.guides.priors import EffectPrior

MOST_SWEEPS = 10
# A sweep that moves the effects by fewer nats than this is the last. A card could not show the rest.
CONVERGED = 0.5
# The likelihood is far from quadratic over a longer move in log odds, and Newton's method would overshoot.
LONGEST_MOVE = 1.5
LEAST_WEIGHT = 1e-9


class Response(NamedTuple):
    """The rows to fit: `codes[column, row]`, 1.0 for each row of the class, and each row's weight.

    `offsets[:, row]` are factors on a row's odds. With none, the model is logistic. With one, the odds are a hazard, and
    the offset is the baseline hazard that the row went through. Two give the odds of its grade or above and of the next
    or above, as in proportional odds.
    """

    codes: IntArray
    is_event: FloatArray
    weights: FloatArray
    offsets: FloatArray = np.empty((0, 0))


# From the rows' odds to the offsets that suit them.
Refresh = Callable[[FloatArray], FloatArray]


class Model(NamedTuple):
    """A row's odds are those of the whole table times the exponential of its bins' effects."""

    odds: FloatArray  # [row]
    effects: FloatArray  # [bin]
    curvatures: FloatArray  # [bin], of the log-likelihood


def marginal_evidence(response: Response, design: Design, prior: EffectPrior) -> FloatArray:
    """Each column's evidence for an effect, taken alone."""
    order = np.arange(len(design.columns))
    evidence, _ = _sweep(_null_model(response, design), response, design, prior, order, longest_move=0.0)
    return evidence


def backfit(
    response: Response, design: Design, prior: EffectPrior, order: IntArray, refresh: Refresh | None = None
) -> Model:
    """Give each of the design's columns, in this order, its posterior mean given the others, until they settle."""
    model = _null_model(response, design)
    for _ in range(MOST_SWEEPS):
        _, moved = _sweep(model, response, design, prior, order, LONGEST_MOVE)
        if moved < CONVERGED:
            break
        response = response._replace(offsets=refresh(model.odds)) if refresh else response
    return model


def _null_model(response: Response, design: Design) -> Model:
    events = (response.weights * response.is_event).sum()
    non_events = response.weights.sum() - events
    odds = 1.0 if len(response.offsets) else max(events, LEAST_WEIGHT) / max(non_events, LEAST_WEIGHT)
    n_bins = design.starts[-1]
    return Model(np.full(len(response.weights), odds), np.zeros(n_bins), np.zeros(n_bins))


@kernel
def _sweep(
    model: Model, response: Response, design: Design, prior: EffectPrior, order: IntArray, longest_move: float
) -> tuple[FloatArray, float]:
    """Update the model in place, and return the columns' evidence and the nats moved. O(rows × columns)."""
    residuals, variances = np.empty(len(model.odds)), np.empty(len(model.odds))
    evidence, moved = np.zeros(len(order)), 0.0
    for j in order:
        first, end = design.starts[j], design.starts[j + 1]
        codes = response.codes[design.columns[j]]
        effect, curvature = model.effects[first:end], model.curvatures[first:end]
        _derivatives(model.odds, response.is_event, response.weights, response.offsets, residuals, variances)
        score = _sum_by_bin(codes, residuals, variances, curvature)
        for b in range(len(score)):
            score[b] += curvature[b] * effect[b]  # as it would be without this column
        evidence[j], wanted = column_effect(score, curvature, design.curves[first:end], design.is_category[j], prior)
        if longest_move > 0:
            moved += _move(effect, wanted, curvature, longest_move, codes, model.odds)
    return evidence, moved


@kernel
def _derivatives(
    odds: FloatArray,
    is_event: FloatArray,
    weights: FloatArray,
    offsets: FloatArray,
    residuals: FloatArray,
    variances: FloatArray,
) -> None:
    """Loops of their own, so that the compiler can divide several rows at once."""
    if len(offsets) == 0:
        for row in range(len(odds)):
            risk = odds[row] / (1 + odds[row])
            residuals[row] = weights[row] * (is_event[row] - risk)
            variances[row] = weights[row] * risk * (1 - risk)
    elif len(offsets) == 1:
        for row in range(len(odds)):
            variances[row] = weights[row] * odds[row] * offsets[0, row]
            residuals[row] = weights[row] * is_event[row] - variances[row]
    else:
        for row in range(len(odds)):
            below, up_to = 1 / (1 + odds[row] * offsets[0, row]), 1 / (1 + odds[row] * offsets[1, row])
            residuals[row] = weights[row] * (below + up_to - 1)
            variances[row] = weights[row] * (below * (1 - below) + up_to * (1 - up_to))


@kernel
def _sum_by_bin(codes: IntArray, residuals: FloatArray, variances: FloatArray, curvature: FloatArray) -> FloatArray:
    """Fill in `curvature`, and return the scores."""
    # Four sets of sums, so that in a column of few bins an addition need not wait for the last row's.
    sums = np.zeros((len(curvature), 4, 2))
    for row in range(len(codes)):
        code, lane = codes[row], row & 3
        residual, variance = residuals[row], variances[row]
        sums[code, lane, 0] += residual
        sums[code, lane, 1] += variance
    score = np.empty(len(curvature))
    for b in range(len(curvature)):
        score[b] = sums[b, 0, 0] + sums[b, 1, 0] + sums[b, 2, 0] + sums[b, 3, 0]
        curvature[b] = sums[b, 0, 1] + sums[b, 1, 1] + sums[b, 2, 1] + sums[b, 3, 1]
    return score


@kernel
def _move(
    effect: FloatArray, wanted: FloatArray, curvature: FloatArray, longest: float, codes: IntArray, odds: FloatArray
) -> float:
    """Move an effect toward the wanted one, and return the distance in nats.

    The odds are multiplied, which takes an exponential for each bin and none for each row.
    """
    factors, moved = np.empty(len(effect)), 0.0
    for b in range(len(effect)):
        move = min(max(wanted[b] - effect[b], -longest), longest)
        effect[b] += move
        factors[b] = np.exp(move)
        moved += curvature[b] * move**2 / 2
    for row in range(len(odds)):
        odds[row] *= factors[codes[row]]
    return moved
