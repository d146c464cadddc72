"""The evidence for each shape that a column's effect may have, and the effect's posterior mean under that shape.

All work on a quadratic log-likelihood by bin, `score * effect - curvature * effect**2 / 2`, whose scores sum to 0.
The intercept is free, so each effect has a mean of 0 under the curvatures. Evidence is the logarithm of the Bayes
factor against no effect.
"""

import numpy as np

from pslpipe import FloatArray, kernel

TINY = 1e-12


@kernel
def normal_posterior(score: float, curvature: float, variance: float) -> tuple[float, float]:
    """The evidence and the posterior mean of one coefficient with a normal prior about 0."""
    inflation = 1 + variance * curvature
    mean = variance * score / inflation
    return (score * mean - np.log(inflation)) / 2, mean


@kernel
def orthogonalised(
    curves: FloatArray, score: FloatArray, curvature: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """`curves[bin, curve]`, each less its regression on a constant and the earlier ones, at `[curve, bin]`.

    Their coefficients are then independent, and need no matrix. Each one's score and curvature come back too.
    """
    n_bins, n_curves = len(score), min(curves.shape[1], len(score) - 1)
    basis = np.empty((n_curves + 1, n_bins))
    scores, curvatures = np.zeros(n_curves + 1), np.zeros(n_curves + 1)
    for k in range(n_curves + 1):
        for b in range(n_bins):
            basis[k, b] = curves[b, k - 1] if k else 1.0
        for earlier in range(k):
            product = 0.0
            for b in range(n_bins):
                product += curvature[b] * basis[k, b] * basis[earlier, b]
            slope = product / (curvatures[earlier] + TINY)
            for b in range(n_bins):
                basis[k, b] -= slope * basis[earlier, b]
        curve_score = curve_curvature = 0.0
        for b in range(n_bins):
            curve_score += score[b] * basis[k, b]
            curve_curvature += curvature[b] * basis[k, b] ** 2
        scores[k], curvatures[k] = curve_score, curve_curvature
    return basis[1:], scores[1:], curvatures[1:]


@kernel
def curve_effect(
    basis: FloatArray, scores: FloatArray, curvatures: FloatArray, variances: FloatArray, effect: FloatArray
) -> float:
    """A sum of orthogonal curves with these prior variances. Adds to `effect`, and returns the evidence."""
    evidence = 0.0
    for k in range(len(basis)):
        if variances[k] > 0:
            curve_evidence, mean = normal_posterior(scores[k], curvatures[k], variances[k])
            evidence += curve_evidence
            for b in range(len(effect)):
                effect[b] += mean * basis[k, b]
    return evidence


@kernel
def step_effect(score: FloatArray, curvature: FloatArray, variance: float, effect: FloatArray) -> float:
    """One step, which is equally likely at every cut. Adds to `effect`, and returns the evidence."""
    n_cuts = len(score) - 1
    whole = TINY
    for b in range(len(score)):
        whole += curvature[b]
    evidence, heights = np.empty(n_cuts), np.empty(n_cuts)
    score_below = curvature_below = 0.0
    for cut in range(n_cuts):
        score_below += score[cut]
        curvature_below += curvature[cut]
        contrast_curvature = curvature_below * (1 - curvature_below / whole)
        evidence[cut], heights[cut] = normal_posterior(-score_below, contrast_curvature, variance)
    summed_evidence = normalise(evidence)
    level = mean = 0.0
    for cut in range(n_cuts):
        level += evidence[cut] * heights[cut]
        effect[cut + 1] += level
        mean += level * curvature[cut + 1] / whole
    for b in range(len(effect)):
        effect[b] -= mean
    return float(summed_evidence - np.log(n_cuts))


@kernel
def category_effect(score: FloatArray, curvature: FloatArray, variance: float, effect: FloatArray) -> float:
    """An independent effect for each bin. Adds to `effect`, and returns the evidence."""
    evidence = intercept_score = 0.0
    whole = intercept_curvature = TINY
    for b in range(len(score)):
        evidence += normal_posterior(score[b], curvature[b], variance)[0]
        inflation = 1 + variance * curvature[b]
        intercept_score += score[b] / inflation
        intercept_curvature += curvature[b] / inflation
        whole += curvature[b]
    intercept = intercept_score / intercept_curvature
    for b in range(len(score)):
        effect[b] += (intercept + variance * score[b]) / (1 + variance * curvature[b])
    return float(evidence + (intercept * intercept_score - np.log(intercept_curvature / whole)) / 2)


@kernel
def normalise(log_weights: FloatArray) -> float:
    """Turn logarithms into probabilities in place, and return the logarithm of the sum that they had."""
    largest = -np.inf
    for value in log_weights:
        largest = max(largest, value)
    total = 0.0
    for i in range(len(log_weights)):
        log_weights[i] = np.exp(log_weights[i] - largest)
        total += log_weights[i]
    for i in range(len(log_weights)):
        log_weights[i] /= total
    return float(largest + np.log(total))
