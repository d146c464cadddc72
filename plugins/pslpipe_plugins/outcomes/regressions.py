"""The usual regressions on all columns, with a ridge penalty, for validation to set beside a card."""

import numpy as np
from scipy.special import expit, logit

from pslpipe import FloatArray, IntArray
from pslpipe_plugins.outcomes.hazards import Grid
from pslpipe_plugins.validation.ridge import chosen_ridge


def cox_effects(X: FloatArray, grid: Grid, end: int, weights: FloatArray, ridge: float | None = None) -> FloatArray:
    """The log hazard ratios, by Breslow's partial likelihood. The `ridge` is chosen unless it is given."""
    from scipy.optimize import minimize  # only here: a fit does not need it

    grid, events = grid.midway(), weights * (grid.ends == end)

    def objective(beta: FloatArray, ridge: float) -> tuple[float, FloatArray]:
        relative = np.exp(np.clip(log_relative := X @ beta, -30, 30))
        loss = grid.summed(events) @ np.log(grid.exposed(weights * relative)) - events @ log_relative
        expected = weights * relative * grid.exposure(grid.baseline(end, weights, relative))
        return loss + ridge * beta @ beta / 2, (expected - events) @ X + ridge * beta

    def fitted(ridge: float) -> FloatArray:
        return np.asarray(minimize(objective, np.zeros(X.shape[1]), (ridge,), jac=True, method="L-BFGS-B").x)

    return fitted(ridge or chosen_ridge(fitted, X, events.sum()))


def proportional_odds(
    X: FloatArray, grades: IntArray, n_grades: int, weights: FloatArray, new: FloatArray
) -> FloatArray:
    """The new rows' chances of each grade or above, at `[row, grade]`, from the second grade on."""
    from scipy.optimize import minimize

    def intercepts(steps: FloatArray) -> FloatArray:
        return np.asarray(steps[0] - np.append(0, np.exp(steps[1:]).cumsum()))

    def objective(parameters: FloatArray, ridge: float) -> tuple[float, FloatArray]:
        steps, beta = np.split(parameters, [n_grades - 1])
        ends = np.concatenate([[np.inf], intercepts(steps), [-np.inf]])
        own, above = expit(ends[grades] + X @ beta), expit(ends[grades + 1] + X @ beta)
        chances = np.maximum(own - above, 1e-12)
        pulls = [weights * side * (1 - side) / chances for side in (own, above)]
        by_end = (np.bincount(grades, pulls[0], n_grades + 1) - np.bincount(grades + 1, pulls[1], n_grades + 1))[1:-1]
        by_step = by_end[::-1].cumsum()[::-1] * np.append(1, -np.exp(steps[1:]))
        gradient = np.concatenate([-by_step, ridge * beta - (pulls[0] - pulls[1]) @ X])
        return ridge * beta @ beta / 2 - weights @ np.log(chances), gradient

    start = logit(1 - (np.bincount(grades, weights, n_grades) + 0.5).cumsum()[:-1] / (weights.sum() + n_grades / 2))
    guess = np.concatenate([start[:1], np.log(-np.diff(start)), np.zeros(X.shape[1])])

    def fitted(ridge: float) -> list[FloatArray]:
        return np.split(minimize(objective, guess, (ridge,), jac=True, method="L-BFGS-B").x, [n_grades - 1])

    information = weights.sum() * (1 - np.sum((np.bincount(grades, weights) / weights.sum()) ** 3)) / 3
    steps, beta = fitted(chosen_ridge(lambda ridge: fitted(ridge)[1], X, information))
    return np.asarray(expit(intercepts(steps) + (new @ beta)[:, None]))
