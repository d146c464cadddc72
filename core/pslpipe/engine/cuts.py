"""Where a numeric column may be cut."""

import functools

import numpy as np

from pslpipe.arrays import BoolArray, FloatArray
from pslpipe.engine.compiling import kernel

MOST_FINE_CUTS = 254  # with the bin above them and the one for gaps, the codes fit a byte


@functools.lru_cache(maxsize=16)
def quantiles(n_rows: int, max_bins: int | str) -> tuple[FloatArray, FloatArray]:
    """The quantiles of the grid, and of the finer cuts between and beyond them.

    Fine cuts overfit small tables, so the automatic grid grows with the rows. The fine ones crowd toward the ends,
    where a rare finding shows.
    """
    if not isinstance(max_bins, str):
        return np.arange(1, max_bins) / max_bins, np.empty(0)
    n_grid = int(np.clip(0.3 * np.sqrt(n_rows), 6, 48))
    n_fine = min(4 * n_grid, MOST_FINE_CUTS - n_grid)
    return np.arange(1, n_grid) / n_grid, (1 - np.cos(np.pi * np.arange(1, n_fine) / n_fine)) / 2


def find_cuts(values: FloatArray, n_rows: int, max_bins: int | str | None) -> tuple[FloatArray, BoolArray]:
    """The rising cuts for these values, and which are on the grid. `max_bins=None` cuts between all neighbours."""
    grid, fine = quantiles(n_rows, len(values) + 1 if max_bins is None else max_bins)
    return _cuts(np.sort(values).astype(float, copy=False), grid, fine)


@kernel
def _cuts(ordered: FloatArray, grid: FloatArray, fine: FloatArray) -> tuple[FloatArray, BoolArray]:
    first, end = 0, len(ordered)
    while end > 0 and not ordered[end - 1] < np.inf:
        end -= 1
    while first < end and ordered[first] == -np.inf:
        first += 1
    steps, n_steps = np.empty(len(ordered), np.int64), 0
    for i in range(first + 1, end):
        steps[n_steps] = i
        n_steps += ordered[i] > ordered[i - 1]

    # 0: no cut at this step, 1: a fine cut, 2: a cut of the grid.
    level = np.zeros(n_steps, np.uint8)
    for rank, targets in ((1, fine), (2, grid)):
        nearest = 0
        if n_steps <= len(targets):
            for j in range(n_steps):
                level[j] = rank
            continue
        for target in targets:
            row = first + target * (end - first)
            while nearest + 1 < n_steps and steps[nearest + 1] - row < row - steps[nearest]:
                nearest += 1
            level[nearest] = rank

    cuts, on_grid, n_cuts = np.empty(n_steps), np.empty(n_steps, np.bool_), 0
    for j in range(n_steps):
        if level[j]:
            cuts[n_cuts], on_grid[n_cuts] = shortest_decimal(ordered[steps[j] - 1], ordered[steps[j]]), level[j] == 2
            n_cuts += 1
    return cuts[:n_cuts], on_grid[:n_cuts]


@kernel
def shortest_decimal(low: float, high: float) -> float:
    """A number with the fewest digits such that `low <= number < high`.

    A gap holds a multiple of the power of ten below its width, and at most one of the power above, so two powers are
    enough. The number must not be how a float32 `high` is written.
    """
    middle, magnitude = low / 2 + high / 2, np.floor(np.log10(high - low))
    for power in (magnitude + 1, magnitude, magnitude - 1):
        unit = 10.0 ** abs(power)
        for near in (middle, low):
            # Dividing by an exact power of ten gives the double that is nearest to the decimal.
            cut = np.rint(near / unit) * unit if power >= 0 else np.rint(near * unit) / unit
            if low <= cut < high and np.float32(cut) != high:
                return float(cut)
    return low
