"""Numbers that stand for "not known" or "does not apply", and that the user has not declared."""

import re

import numpy as np

from pslpipe import FloatArray, IntArray

CODE = re.compile(r"-?(9+[6-9]|9{2,}[0-9]|7{2,}|8{2,}|1{4,})(\.9+)?")
MOST_CODES = 6
# A code next to the measurements shows only by being so many times as frequent as its neighbours.
SPIKE = 3.0
LEAST_LEVELS = 10
LEAST_ROWS = 3


def undeclared_codes(values: FloatArray) -> list[float]:
    """The values at either end of a column that do not continue the others."""
    low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if not ((low < 0 and low.is_integer()) or _looks_like_code(low) or _looks_like_code(high)):
        return []
    levels, counts = np.unique(values[np.isfinite(values)].astype(float), return_counts=True)
    found = _small_negative_codes(levels, counts) or _far_codes(levels)
    found += _far_codes(levels[~np.isin(levels, found)][::-1])
    # One or two values such as 99 may as well be outliers.
    is_telling = counts[np.isin(levels, found)].sum() >= LEAST_ROWS or max(map(abs, found), default=0) >= 999
    return sorted(found) if is_telling else []


def _looks_like_code(value: float) -> bool:
    return abs(value) >= 77 and CODE.fullmatch(f"{value:.12g}") is not None


def _far_codes(levels: FloatArray) -> list[float]:
    """The codes such as 999 and 998 with which `levels` begins, if a wide gap parts them from the rest."""
    n_codes = 0
    while n_codes < min(MOST_CODES, len(levels) - 2) and _looks_like_code(levels[n_codes]):
        n_codes += 1
    for count in range(n_codes, 0, -1):
        rest = levels[count:]
        gap, extent = abs(levels[count - 1] - rest[0]), abs(rest[0] - rest[-1])
        if gap > max(extent / 10, min(5 * extent / len(rest), extent), 4 * abs(rest[0] - rest[1])):
            return list(levels[:count])
    return []


def _small_negative_codes(levels: FloatArray, counts: IntArray) -> list[float]:
    """A few whole negative numbers in a column that otherwise has none, set apart by a gap or by their frequency."""
    n_negative = int(np.count_nonzero(levels < 0))
    codes, rest = levels[:n_negative], levels[n_negative:]
    if not 0 < n_negative <= MOST_CODES or (codes % 1).any() or len(rest) < 2:
        return []
    step = np.median(np.diff(rest))
    is_apart = rest[0] - codes[-1] > max(3 * step, 1) and (len(rest) >= LEAST_LEVELS or codes[-1] <= -7)
    is_spike = counts[:n_negative].max() > SPIKE * counts[n_negative : n_negative + 5].mean() + 5
    # A tail thins out toward its end, and does not stop short of where the other side reaches.
    is_cut_off = rest[-1] > 10 * -codes[0] and counts[:n_negative].max() > counts[n_negative + 1 :][:5].sum() / 2 + 5
    return list(codes) if is_apart or (len(rest) >= LEAST_LEVELS and (is_spike or is_cut_off)) else []
