"""What a column's effect on the log odds may look like, before the data are seen."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pslpipe import FloatArray

# The variance of an effect's slope in the normal score, from negligible to decisive, and how common each is.
STRENGTHS = np.array([0.005, 0.04, 0.2, 1.0, 5.0])
STRENGTH_WEIGHTS = np.array([0.1, 0.4, 0.4, 0.08, 0.02])
# The share of effects that bend, and the variances of their cosines, in units of the slope's.
CURVED_SHARE = 0.3
WAVE_VARIANCES = np.array([1.0, 1.0, 0.4, 0.2, 0.1])
# The share of effects that are a single step, and the variance of its height.
STEP_SHARE = 0.08
STEP_VARIANCE = 5.0
# The variance of the difference between a column's gaps and its known values, and how common each is.
GAP_VARIANCES = np.array([0.0, 0.3, 3.0])
GAP_WEIGHTS = np.array([0.5, 0.4, 0.1])
# The shares of the columns that may have any effect, all equally likely.
DENSITIES = np.array([0.1, 0.3, 1.0])
# A table with more columns than this is expected to hold no more signal in all, only spread more thinly.
PLAUSIBLE_COLUMNS = 25


class EffectPrior(NamedTuple):
    """A mixture of shapes: a line of each strength, a curve of each strength, and last a single step.

    Categories have independent effects instead, with one variance for each shape. Gaps have a mixture of their own.
    """

    log_weights: FloatArray  # [shape]
    curve_variances: FloatArray  # [shape, curve], without the step
    step_variance: float
    category_variances: FloatArray  # [shape]
    gap_log_weights: FloatArray
    gap_variances: FloatArray


def density_of(evidence: FloatArray) -> float:
    """The share of the columns that seem to have any effect, given each one's evidence under the full prior."""
    with_effect = np.log(DENSITIES)[:, None] + evidence
    likelihoods = np.logaddexp(with_effect, np.log(1 - DENSITIES + 1e-300)[:, None]).sum(axis=1)
    return float(softmax(likelihoods) @ DENSITIES)


def prior_for(n_columns: int, density: float = 1.0) -> EffectPrior:
    """The prior of each column in a table of this width, if only a share of them have an effect."""
    density *= min(1.0, PLAUSIBLE_COLUMNS / n_columns)
    strengths = STRENGTHS.copy()
    strengths[0] *= density
    lines = np.outer(strengths, np.append(1, np.zeros_like(WAVE_VARIANCES)))
    curves = np.outer(strengths, np.append(1, WAVE_VARIANCES))
    smooth_weights = (1 - STEP_SHARE) * np.outer([1 - CURVED_SHARE, CURVED_SHARE], STRENGTH_WEIGHTS)
    return EffectPrior(
        log_weights=_thinned(np.append(smooth_weights, STEP_SHARE), density),
        curve_variances=np.vstack([lines, curves]),
        step_variance=STEP_VARIANCE,
        category_variances=np.concatenate([strengths, 2 * strengths, [1.0]]),
        gap_log_weights=_thinned(GAP_WEIGHTS, density),
        gap_variances=GAP_VARIANCES,
    )


def _thinned(weights: FloatArray, density: float) -> FloatArray:
    """The logarithms of the weights, after all but `density` of each has moved to the first, negligible one."""
    thinned = density * weights
    thinned[0] += 1 - density
    return np.asarray(np.log(thinned))
