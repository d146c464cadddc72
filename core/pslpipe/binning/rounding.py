"""Cuts that people can remember."""

import numpy as np

from pslpipe.compiling import kernel

# Numbers this near, in relation to their size, differ only by rounding error, even as float32.
NOISE = 2e-7


@kernel
def roundest(low: float, high: float, wanted: float) -> float:
    """The roundest number such that `low <= number < high`: a multiple of 10, else of 5, else of 2, at any scale.

    Of equally round ones, it is the nearest to `wanted`.
    """
    slack = min(NOISE * max(abs(low), abs(high)), (high - low) / 1000)
    magnitude = np.floor(np.log10(high - low))
    for power in (magnitude + 2, magnitude + 1, magnitude, magnitude - 1):
        unit = 10.0 ** abs(power)
        for parts in (1, 2, 5):
            steps = (wanted / unit if power >= 0 else wanted * unit) * parts + 1e-4
            for whole in (np.rint(steps), np.floor(steps), np.ceil(steps)):
                cut = whole * unit / parts if power >= 0 else whole / (unit * parts)
                if low - slack <= cut < high - slack:
                    return float(cut + 0.0)
    return low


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
