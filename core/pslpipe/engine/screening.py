"""A cheap estimate of what each condition could add to the likelihood, from one score test each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.engine.binning import Span
from pslpipe.engine.compiling import kernel
from pslpipe.engine.logistic import fit_logistic
from pslpipe.engine.tables import CountTables

WEIGHT, RESIDUAL, VARIANCE, TREND = range(4)
# The variance that pulls a category's residual toward 0 when the categories are put in order.
CATEGORY_PRIOR = 2.0
# The estimate assumes no larger effect, in log odds: the score test overrates a few rows that are all events.
LARGEST_EFFECT = 2.5
# With so many times the events that were expected, a Poisson likelihood gains more than that, and is a safe estimate.
DECISIVE = 20.0


class Screen(NamedTuple):
    order: IntArray  # the bin at each position: categories by rising residual, and all else as it is
    gain: FloatArray  # by position, in nats; minus infinity if the condition splits nothing
    share: FloatArray  # by position
    direction: IntArray  # [column of points, position]: 1 if the condition raises the risk, else -1
    moments: FloatArray  # [column of points, bin, moment]


def screen(
    span: Span, counts: Sequence[FloatArray], stage: Sequence[CountTables], members: IntArray | None = None
) -> Screen:
    """`members` are categories that must come last in the order, for a span of one column."""
    moments = np.empty((len(counts), len(span.column), 4))
    for own_counts, table, own_moments in zip(counts, stage, moments, strict=True):
        _moments(own_counts.reshape(len(own_counts), -1), table.rows[0], fit_logistic(table).risk[0], own_moments)
    order, levels = np.arange(len(span.column)), span.unordered
    if len(levels):
        keys = _category_keys(span, moments) if members is None else np.isin(levels, members)
        order[levels] = levels[np.lexsort((keys, span.column[levels]))]
    return Screen(order, *_score_tests(moments, order, span.starts), moments)


def _category_keys(span: Span, moments: FloatArray) -> FloatArray:
    levels = moments.take(span.unordered, axis=1)
    residual, variance = levels[:, :, RESIDUAL], levels[:, :, VARIANCE]
    effects: FloatArray = np.rint(1e10 * residual / (variance + CATEGORY_PRIOR))  # rounded, so that equals tie
    if len(effects) == 1:
        return effects[0]  # type: ignore[no-any-return]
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
        moments[b, WEIGHT], moments[b, RESIDUAL], moments[b, VARIANCE], moments[b, TREND] = (
            weight,
            residual,
            variance,
            trend,
        )


@kernel
def _score_tests(moments: FloatArray, order: IntArray, starts: IntArray) -> tuple[FloatArray, FloatArray, IntArray]:
    gain, share = np.zeros(len(order)), np.zeros(len(order))
    direction = np.ones((len(moments), len(order)), np.int64)
    for k in range(len(moments)):
        own = moments[k]
        for c in range(len(starts) - 1):
            gap = starts[c + 1] - 1
            known = all_variance = 0.0
            for b in range(starts[c], gap + 1):
                known += own[b, WEIGHT] * (b != gap)
                all_variance += own[b, VARIANCE]
            weight = residual = variance = trend = 0.0
            for position in range(gap, starts[c] - 1, -1):
                # Rows with a gap count as meeting the condition in this part: whole for "is missing", else neutrally.
                part = 1.0 if position == gap else weight / max(known, 1e-300)
                met = own[gap, WEIGHT] if position == gap else weight
                rest = known if position == gap else known - weight
                z_residual = residual + part * own[gap, RESIDUAL]
                z_variance = variance + part * own[gap, VARIANCE]
                # What is left of the condition's variance once the intercept and the totals have had their share.
                free = z_variance - part * (1 - part) * own[gap, VARIANCE] - z_variance**2 / all_variance
                free = max(free - (trend + part * own[gap, TREND]) ** 2, 1e-9)
                effect = min(abs(z_residual) / free, LARGEST_EFFECT)
                splits = met > 0 and rest > 1e-12 * known
                own_gain, excess = effect * abs(z_residual) - effect**2 * free / 2, abs(z_residual)
                if splits and excess > DECISIVE * z_variance:
                    own_gain = max(own_gain, (z_variance + excess) * np.log(1 + excess / z_variance) - excess)
                gain[position] += own_gain if splits else -np.inf
                share[position], direction[k, position] = part, 1 if z_residual >= 0 else -1
                if position != gap:
                    b = order[position]
                    weight += own[b, WEIGHT]
                    residual += own[b, RESIDUAL]
                    variance += own[b, VARIANCE]
                    trend += own[b, TREND]
    return gain, share, direction


@kernel
def standing(promise: FloatArray, fine: BoolArray, starts: IntArray) -> IntArray:
    """The positions that hold a condition. A fine cut stands only if it promises as much as its column's whole grid."""
    positions, n = np.empty(len(promise), np.int64), 0
    for c in range(len(starts) - 1):
        grid_best = -np.inf
        for i in range(starts[c], starts[c + 1]):
            grid_best = grid_best if fine[i] else max(grid_best, promise[i])
        for i in range(starts[c], starts[c + 1]):
            positions[n] = i
            n += promise[i] > -np.inf and (not fine[i] or promise[i] >= grid_best)
    return positions[:n]


@kernel
def most_promising(positions: IntArray, promise: FloatArray, prices: FloatArray, column: IntArray, n: int) -> IntArray:
    """The `n` positions that promise most for their column's price, rising. Of equals, the first."""
    taken, chosen = np.zeros(len(positions), np.bool_), np.empty(n, np.int64)
    for _ in range(n):
        best, most = 0, -np.inf
        for i in range(len(positions)):
            own = promise[positions[i]]
            own = min(own, own / prices[column[positions[i]]])
            if own > most + 1e-8 and not taken[i]:
                best, most = i, own
        taken[best] = True
    for i in range(len(positions) - 1, -1, -1):
        if taken[i]:
            n -= 1
            chosen[n] = positions[i]
    return chosen
