"""A cheap estimate of what each condition could add to the likelihood, from one score test each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.binning.bins import Span
from pslpipe.compiling import kernel
from pslpipe.counts.logistic import fit_logistic
from pslpipe.counts.tables import CountTables
from pslpipe.search.policy import SearchPolicy

WEIGHT, RESIDUAL, VARIANCE, TREND = range(4)
# Where the excess of events is so many times the expected count, the Poisson log-likelihood ratio is used if it is larger.
LARGE_EXCESS = 20.0


class Screen(NamedTuple):
    order: IntArray  # the bin at each position: categories by rising residual, and all else as it is
    gain: FloatArray  # by position, in nats; minus infinity if the condition splits nothing
    share: FloatArray  # by position
    direction: IntArray  # [column of points, position]: 1 if the condition raises the risk, else -1
    moments: FloatArray  # [column of points, bin, moment]


def screen(
    span: Span,
    counts: Sequence[FloatArray],
    stage: Sequence[CountTables],
    policy: SearchPolicy,
    members: IntArray | None = None,
) -> Screen:
    """`members` are categories that must come last in the order, for a span of one column."""
    moments = np.empty((len(counts), len(span.column), 4))
    for k, table in enumerate(stage):
        _moments(counts[k].reshape(len(span.column), -1), table.rows[0], fit_logistic(table).risk[0], moments[k])
    order, levels = np.arange(len(span.column)), span.unordered
    if len(levels):
        keys = _category_effects(span, moments, policy.category_prior) if members is None else np.isin(levels, members)
        order[levels] = levels[np.lexsort((keys, span.column[levels]))]
    return Screen(order, *_score_tests(moments, order, span.starts, policy.largest_effect), moments)


def _category_effects(span: Span, moments: FloatArray, prior: float) -> FloatArray:
    """Each category's shrunken effect, rounded so that equals tie."""
    levels = moments.take(span.unordered, axis=1)
    residual, variance = levels[:, :, RESIDUAL], levels[:, :, VARIANCE]
    effects = np.rint(1e10 * residual / (variance + prior))
    if len(effects) == 1:
        return np.asarray(effects[0])
    # The classes share their conditions, so each column follows the class that it says most about.
    column = span.column[span.unordered]
    strongest = np.argmax([np.bincount(column, signal) for signal in effects * residual], axis=0)
    return np.asarray(effects[strongest[column], np.arange(len(column))])


@kernel
def _moments(counts: FloatArray, rows: FloatArray, risk: FloatArray, moments: FloatArray) -> None:
    """Each bin's weight, residual and variance under the stage's logistic fit, and its variance along the totals."""
    variance = mean = spread = 0.0
    for t in range(len(risk)):
        variance += rows[t] * risk[t] * (1 - risk[t])
        mean += rows[t] * risk[t] * (1 - risk[t]) * t
    mean /= variance
    for t in range(len(risk)):
        spread += rows[t] * risk[t] * (1 - risk[t]) * (t - mean) ** 2
    per_cell = np.empty((4, counts.shape[1]))
    for cell in range(counts.shape[1]):
        p = risk[cell // 2]
        per_cell[RESIDUAL, cell], per_cell[VARIANCE, cell] = cell % 2 - p, p * (1 - p)
        per_cell[TREND, cell] = p * (1 - p) * (cell // 2 - mean) / np.sqrt(spread + 1e-9)
    for b in range(len(counts)):
        weight = residual = variance = trend = 0.0
        for cell in range(counts.shape[1]):
            weight += counts[b, cell]
            residual += counts[b, cell] * per_cell[RESIDUAL, cell]
            variance += counts[b, cell] * per_cell[VARIANCE, cell]
            trend += counts[b, cell] * per_cell[TREND, cell]
        moments[b, WEIGHT], moments[b, RESIDUAL] = weight, residual
        moments[b, VARIANCE], moments[b, TREND] = variance, trend


@kernel
def _score_tests(
    moments: FloatArray, order: IntArray, starts: IntArray, largest_effect: float
) -> tuple[FloatArray, FloatArray, IntArray]:
    """One sweep down each column's bins, with running sums of the moments of those that meet the condition."""
    gain, share = np.zeros(len(order)), np.zeros(len(order))
    direction = np.ones((len(moments), len(order)), np.int64)
    for k in range(len(moments)):
        bins = moments[k]
        for c in range(len(starts) - 1):
            gap = starts[c + 1] - 1
            known = all_variance = 0.0
            for b in range(starts[c], gap + 1):
                known += bins[b, WEIGHT] * (b != gap)
                all_variance += bins[b, VARIANCE]
            weight = residual = variance = trend = 0.0
            for position in range(gap, starts[c] - 1, -1):
                # Rows with a gap count as meeting the condition in this part: whole for "is missing", else neutrally.
                part = 1.0 if position == gap else weight / max(known, 1e-300)
                met = bins[gap, WEIGHT] if position == gap else weight
                rest = known if position == gap else known - weight
                score = residual + part * bins[gap, RESIDUAL]
                expected = variance + part * bins[gap, VARIANCE]
                # What is left of the condition's variance once the intercept and the totals have had their share.
                information = expected - part * (1 - part) * bins[gap, VARIANCE] - expected**2 / all_variance
                information = max(information - (trend + part * bins[gap, TREND]) ** 2, 1e-9)
                splits = met > 0 and rest > 1e-12 * known
                gain[position] += _gain(abs(score), expected, information, largest_effect) if splits else -np.inf
                share[position] = part
                direction[k, position] = 1 if score >= 0 else -1
                if position != gap:
                    b = order[position]
                    weight += bins[b, WEIGHT]
                    residual += bins[b, RESIDUAL]
                    variance += bins[b, VARIANCE]
                    trend += bins[b, TREND]
    return gain, share, direction


@kernel
def _gain(excess: float, expected: float, information: float, largest_effect: float) -> float:
    """The nats that one Newton step gains from `excess` events."""
    effect = min(excess / information, largest_effect)
    gain = effect * excess - effect**2 * information / 2
    if excess > LARGE_EXCESS * expected:
        return float(max(gain, (expected + excess) * np.log(1 + excess / expected) - excess))
    return gain
