"""Where a numeric column may be cut."""

from collections.abc import Sequence

import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.compiling import kernel

MOST_CUTS = 254  # with the bin above them and the one for gaps, the codes fit a byte


class CutFinder:
    """Finds cuts on columns of the same rows. `class_rows` lists the rows of each class that has points.

    Fine cuts overfit small tables, so the automatic grid of quantiles grows with `weight`, the size of the whole table.
    Beside the grid stand finer cuts, which crowd toward the ends, where a rare finding shows, and each class's best
    single cut, so that a sharp edge is met exactly. A number as `max_bins` gives a plain grid, and None every cut.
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

    def __call__(self, values: FloatArray) -> tuple[FloatArray, BoolArray]:
        """The rising cuts, and which of them are on the grid."""
        if values.dtype.kind != "f" and int(values.max()) - int(low := values.min()) == 1:  # a flag needs no sorting
            return np.array([low], dtype=float), np.ones(1, bool)
        ordered = np.sort(values).astype(float, copy=False)
        by_class = np.concatenate([ordered[:0], *(np.sort(values[rows]) for rows in self._class_rows)])
        return _cuts(ordered, self._grid, self._fine, by_class, self._class_ends, self._n_log_n)


@kernel
def _cuts(
    ordered: FloatArray,
    grid: FloatArray,
    fine: FloatArray,
    by_class: FloatArray,
    class_ends: IntArray,
    n_log_n: FloatArray,
) -> tuple[FloatArray, BoolArray]:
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

    for k in range(len(class_ends) - 1 if n_steps else 0):
        best = _best_step(ordered[:end], steps[:n_steps], by_class[class_ends[k] : class_ends[k + 1]], n_log_n)
        level[best] = max(level[best], 1)

    cuts, on_grid, n_cuts = np.empty(n_steps), np.empty(n_steps, np.bool_), 0
    for j in range(n_steps):
        if level[j]:
            cuts[n_cuts], on_grid[n_cuts] = shortest_decimal(ordered[steps[j] - 1], ordered[steps[j]]), level[j] == 2
            n_cuts += 1
    return cuts[:n_cuts], on_grid[:n_cuts]


@kernel
def _best_step(ordered: FloatArray, steps: IntArray, members: FloatArray, n_log_n: FloatArray) -> int:
    """The step that best parts one class's sorted values from the others, by likelihood."""
    n_members = len(members)
    while n_members > 0 and not members[n_members - 1] < np.inf:
        n_members -= 1
    best, best_likelihood, members_below = 0, -np.inf, 0
    for j in range(len(steps)):
        while members_below < n_members and members[members_below] < ordered[steps[j]]:
            members_below += 1
        likelihood = 0.0
        for rows, n_class in ((steps[j], members_below), (len(ordered) - steps[j], n_members - members_below)):
            likelihood += n_log_n[n_class] + n_log_n[rows - n_class] - n_log_n[rows]
        if likelihood > best_likelihood + 1e-9:
            best, best_likelihood = j, likelihood
    return best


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
