"""What a number that someone types is held against."""

import math
import re

from pslpipe.card import format_number
from pslpipe.table import Column

# One and a half, or fifteen hundred.
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")


def usual_range(column: Column) -> str:
    """The training range in words, such as "20 to 89". Empty if the card does not know it."""
    return " to ".join(format_number(float(f"{end:.4g}")) + "%" * column.percent for end in column.range or ())


def plausible_range(column: Column) -> tuple[float, float]:
    """Half as wide again on each side. What was never negative in training is not expected to be."""
    if column.range is None:
        return -math.inf, math.inf
    low, high = column.range
    margin = (high - low) / 2
    return max(low - margin, 0) if low >= 0 else low - margin, high + margin


def is_plausible(number: float, column: Column) -> bool:
    low, high = plausible_range(column)
    return low <= number <= high


def is_ambiguous(text: str, column: Column) -> bool:
    return bool(MAYBE_THOUSANDS.fullmatch(text)) and is_plausible(1000 * float(text), column)
