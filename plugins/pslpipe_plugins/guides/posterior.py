"""One column's effect, averaged over the shapes by their posterior probabilities."""

import numpy as np

from pslpipe import FloatArray, kernel
from pslpipe_plugins.guides.priors import EffectPrior
from pslpipe_plugins.guides.shapes import (
    TINY,
    category_effect,
    curve_effect,
    normal_posterior,
    normalise,
    orthogonalised,
    step_effect,
)


@kernel
def column_effect(
    score: FloatArray,
    curvature: FloatArray,
    curves: FloatArray,
    is_category: bool,
    prior: EffectPrior,
) -> tuple[float, FloatArray]:
    """The column's evidence, and its effect by bin, which includes the intercept. The last bin is for gaps."""
    gap = len(score) - 1
    known_score, known_curvature = 0.0, TINY
    for b in range(gap):
        known_score += score[b]
        known_curvature += curvature[b]
    known_mean = known_score / known_curvature
    centred = np.empty(gap)
    for b in range(gap):
        centred[b] = score[b] - curvature[b] * known_mean

    # How the known values differ among themselves is independent of how the gaps differ from them.
    effect = np.zeros(gap + 1)
    evidence = _known_effect(centred, curvature[:gap], curves, is_category, prior, effect)
    gap_share = curvature[gap] / (known_curvature + curvature[gap])
    contrast_score = score[gap] - gap_share * (known_score + score[gap])
    gap_evidence, effect[gap] = _gap_effect(contrast_score, gap_share * known_curvature, prior)

    intercept = (known_score + score[gap]) / (known_curvature + curvature[gap]) - gap_share * effect[gap]
    for b in range(gap + 1):
        effect[b] += intercept
    return evidence + gap_evidence, effect


@kernel
def _known_effect(
    score: FloatArray,
    curvature: FloatArray,
    curves: FloatArray,
    is_category: bool,
    prior: EffectPrior,
    effect: FloatArray,
) -> float:
    """Add the effect of the known values to `effect`, and return its evidence."""
    n_shapes = len(prior.log_weights)
    by_shape = np.zeros((n_shapes, len(score)))
    probabilities = prior.log_weights.copy()  # logarithms, until they are normalised
    if is_category:
        for shape in range(n_shapes):
            variance = prior.category_variances[shape]
            probabilities[shape] += category_effect(score, curvature, variance, by_shape[shape])
    elif len(score) > 1:
        basis, scores, curvatures = orthogonalised(curves, score, curvature)
        for shape in range(n_shapes - 1):
            variances = prior.curve_variances[shape]
            probabilities[shape] += curve_effect(basis, scores, curvatures, variances, by_shape[shape])
        probabilities[-1] += step_effect(score, curvature, prior.step_variance, by_shape[-1])
    evidence = normalise(probabilities)
    for shape in range(n_shapes):
        for b in range(len(score)):
            effect[b] += probabilities[shape] * by_shape[shape, b]
    return evidence


@kernel
def _gap_effect(score: float, curvature: float, prior: EffectPrior) -> tuple[float, float]:
    """The evidence that gaps differ from the known values, and by how much they do."""
    if curvature == 0:
        return 0.0, 0.0
    n_variances = len(prior.gap_variances)
    probabilities, means = np.empty(n_variances), np.empty(n_variances)
    for i in range(n_variances):
        probabilities[i], means[i] = normal_posterior(score, curvature, prior.gap_variances[i])
        probabilities[i] += prior.gap_log_weights[i]
    evidence = normalise(probabilities)
    mean = 0.0
    for i in range(n_variances):
        mean += probabilities[i] * means[i]
    return evidence, mean
