"""Where a numeric column may be cut."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.binning.rounding import NOISE, roundest, shortest_decimal
from pslpipe.compiling import kernel

MOST_CUTS = 254  # with the bin above them and the one for gaps, the codes fit a byte
NO_CUT, FINE, ON_GRID = range(3)


class Cuts(NamedTuple):
    """The rising `cuts`, which of them are on the grid, and the finite values' range and whether all are whole."""

    cuts: FloatArray
    on_grid: BoolArray
    range: tuple[float, float] | None = None
    whole: bool = False


class CutFinder:
    """Finds cuts on columns of the same rows. `class_rows` lists the rows of each class that has points.

    Fine cuts overfit small tables, so the automatic grid grows with `weight`, the size of the whole table. Its cuts are
    the round numbers near the quantiles. Beside it stand finer ones, which crowd toward the ends, where a rare finding
    shows, and each class's best single cut, so that a sharp edge is met exactly. A number as `max_bins` gives a plain
    grid of quantiles, and None every cut.
    """

    def __init__(self, max_bins: int | str | None, weight: float, n_rows: int, class_rows: Sequence[IntArray]) -> None:
        automatic = isinstance(max_bins, str)
        n_grid = int(np.clip(0.3 * np.sqrt(weight), 6, 48)) if automatic else int(max_bins or n_rows + 2)
        n_fine = min(4 * n_grid, MOST_CUTS - n_grid - len(class_rows)) * automatic
        self._grid = np.arange(1, n_grid) / n_grid
        self._fine = (1 - np.cos(np.pi * np.arange(1, n_fine) / max(n_fine, 1))) / 2
        self._class_rows = class_rows if automatic else []
        self._class_ends = np.cumsum([0, *map(len, self._class_rows)])
        counts = np.arange((n_rows + 3) * automatic, dtype=np.float64)
        self._n_log_n = counts * np.log(np.maximum(counts, 1))

    def __call__(self, values: FloatArray) -> Cuts:
        ordered = np.sort(values).astype(float, copy=False)
        by_class = np.concatenate([ordered[:0], *(np.sort(values[rows]) for rows in self._class_rows)])
        cuts, on_grid, finite, whole = _cuts(
            ordered, self._grid, self._fine, by_class, self._class_ends, self._n_log_n, values.dtype == np.float32
        )
        return Cuts(cuts, on_grid, (float(finite[0]), float(finite[-1])) if len(finite) else None, whole)


@kernel
def _cuts(
    ordered: FloatArray,
    grid: FloatArray,
    fine: FloatArray,
    by_class: FloatArray,
    class_ends: IntArray,
    n_log_n: FloatArray,
    is_float32: bool,
) -> tuple[FloatArray, BoolArray, FloatArray, bool]:
    """A *step* is a row whose value is above the one before, and so a place for a cut."""
    first, end = 0, len(ordered)
    while end > 0 and not ordered[end - 1] < np.inf:
        end -= 1
    while first < end and ordered[first] == -np.inf:
        first += 1
    finite = ordered[first:end]
    steps, n_steps, whole = np.empty(len(finite), np.int64), 0, True
    for i in range(len(finite)):
        whole &= finite[i] == np.floor(finite[i])
        steps[n_steps] = i
        n_steps += i > 0 and finite[i] > finite[i - 1]
    steps = steps[:n_steps]

    kinds, cuts = np.zeros(n_steps, np.uint8), np.full(n_steps, np.nan)
    for shares, kind in ((fine, FINE), (grid, ON_GRID)):
        if len(fine) and n_steps > len(shares):
            _mark_round_numbers(kinds, cuts, steps, shares, finite, is_float32, kind)
        else:
            _mark_quantiles(kinds, steps, shares, len(finite), kind)
    for k in range(len(class_ends) - 1 if n_steps else 0):
        best = _best_step(finite, steps, by_class[class_ends[k] : class_ends[k + 1]], n_log_n)
        kinds[best] = max(kinds[best], FINE)

    chosen, on_grid, n_cuts = np.empty(n_steps), np.empty(n_steps, np.bool_), 0
    for j in range(n_steps):
        if kinds[j] != NO_CUT:
            chosen[n_cuts] = shortest_decimal(finite[steps[j] - 1], finite[steps[j]]) if np.isnan(cuts[j]) else cuts[j]
            on_grid[n_cuts] = kinds[j] == ON_GRID
            n_cuts += 1
    return chosen[:n_cuts], on_grid[:n_cuts], finite, whole


@kernel
def _mark_quantiles(kinds: IntArray, steps: IntArray, shares: FloatArray, n_rows: int, kind: int) -> None:
    """Mark the step nearest to each share of the rows, or all steps if there are no more than shares."""
    if len(steps) <= len(shares):
        for j in range(len(steps)):
            kinds[j] = kind
        return
    nearest = 0
    for share in shares:
        row = share * n_rows
        while nearest + 1 < len(steps) and steps[nearest + 1] - row < row - steps[nearest]:
            nearest += 1
        kinds[nearest] = kind


@kernel
def _mark_round_numbers(
    kinds: IntArray,
    cuts: FloatArray,
    steps: IntArray,
    shares: FloatArray,
    ordered: FloatArray,
    is_float32: bool,
    kind: int,
) -> None:
    """Mark the step at the roundest number that is nearer to each quantile than to its neighbours."""
    n_rows, j = len(ordered), 0
    for i, share in enumerate(shares):
        before, after = shares[i - 1] if i else 0.0, shares[i + 1] if i + 1 < len(shares) else 1.0
        low, high = ordered[int((before + share) / 2 * n_rows)], ordered[int((share + after) / 2 * n_rows)]
        cut = roundest(low, high, ordered[int(share * n_rows)]) if low < high else low
        slack = min(NOISE * abs(cut), (ordered[-1] - ordered[0]) / 1e4)
        while j + 1 < len(steps) and ordered[steps[j]] <= cut + slack:
            j += 1
        kinds[j] = kind
        as_stored = np.float32(cut) if is_float32 else cut
        if (
            low < high
            and ordered[steps[j] - 1] <= as_stored < ordered[steps[j]]
            and np.float32(cut) != ordered[steps[j]]
        ):
            cuts[j] = cut


@kernel
def _best_step(ordered: FloatArray, steps: IntArray, members: FloatArray, n_log_n: FloatArray) -> int:
    """The step that best parts one class's sorted values from the others, by likelihood."""
    first, end = 0, len(members)
    while end > 0 and not members[end - 1] < np.inf:
        end -= 1
    while first < end and members[first] == -np.inf:
        first += 1
    best, best_likelihood, passed = 0, -np.inf, first
    for j in range(len(steps)):
        while passed < end and members[passed] < ordered[steps[j]]:
            passed += 1
        likelihood = 0.0
        for rows, n_class in ((steps[j], passed - first), (len(ordered) - steps[j], end - passed)):
            likelihood += n_log_n[n_class] + n_log_n[rows - n_class] - n_log_n[rows]
        if likelihood > best_likelihood + 1e-9:
            best, best_likelihood = j, likelihood
    return best
