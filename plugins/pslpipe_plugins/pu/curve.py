"""The chance of being labelled, as the label frequency times a true risk that is logistic in some scores."""

import attrs
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from pslpipe import BoolArray, FloatArray

RIDGE = 0.04
# Above 0, so that the scores order the rows even where the labels say nothing.
LEAST_SLOPE = 1e-3
TINY = 1e-12


@attrs.frozen(eq=False)
class LabelCurve:
    """`frequency` is the height at which the curve levels off, and `log_odds` are each row's of the true class."""

    frequency: float
    log_odds: FloatArray


def fit_label_curve(scores: FloatArray, labelled: BoolArray, frequency: float | None = None) -> LabelCurve:
    """Fit by maximum likelihood to out-of-sample `scores` at `[row, model]`. A given `frequency` is held fixed."""
    standardised = (scores - scores.mean(axis=0)) / (scores.std(axis=0) + TINY)
    design = np.column_stack([np.ones(len(labelled)), standardised])
    n_models = scores.shape[1]
    penalties = RIDGE * np.array([1, 0] + [1] * n_models)

    def loss_and_gradient(parameters: FloatArray) -> tuple[float, FloatArray]:
        height = expit(parameters[0])
        risk = expit(design @ parameters[1:])
        chance = np.clip(height * risk, TINY, 1 - TINY)
        loss = -np.log(np.where(labelled, chance, 1 - chance)).sum() + penalties @ parameters**2 / 2
        residuals = (chance - labelled) / (1 - chance)
        gradient = np.append(residuals.sum() * (1 - height), (residuals * (1 - risk)) @ design)
        return float(loss), gradient + penalties * parameters

    fixed = None if frequency is None else float(logit(min(frequency, 1 - TINY)))
    start = np.array([fixed or 0.0, -1.0] + [0.5] * n_models)
    bounds = [(fixed, fixed), (None, None)] + [(LEAST_SLOPE, None)] * n_models
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return LabelCurve(float(expit(best[0])), design @ best[1:])
