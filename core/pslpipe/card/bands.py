"""A band: the values of a column that get the same points."""

import math
from typing import Any, NamedTuple

import attrs

from pslpipe.card.rules import Condition, as_shown, either, format_number


class Limit(NamedTuple):
    """Where one range of numbers ends and the next begins. If `inclusive`, the cut itself is in the lower range."""

    cut: float
    inclusive: bool

    @property
    def highest(self) -> float:
        """The last number of the lower range."""
        return self.cut if self.inclusive else math.nextafter(self.cut, -math.inf)


Range = tuple[Limit | None, Limit | None]


def limits_of(condition: Condition) -> list[Limit]:
    """Where a condition's answer changes."""
    if condition.cut is None:
        return []
    if condition.operator == "=":
        return [Limit(condition.cut, False), Limit(condition.cut, True)]
    return [Limit(condition.cut, condition.operator in (">", "<="))]


@attrs.frozen
class Band:
    """Some `categories`, or the numbers in some `ranges`, which are open at an end that is None. It prints as those."""

    class_points: tuple[int, ...]
    categories: tuple[str, ...] = ()
    ranges: tuple[Range, ...] = ()

    @property
    def points(self) -> Any:
        """A whole number; for a multiclass card, a tuple with one for each class."""
        return as_shown(self.class_points)

    def __str__(self) -> str:
        if self.categories:
            return either(self.categories)
        return " or ".join(_range_text(lower, upper) for lower, upper in self.ranges)


def _range_text(lower: Limit | None, upper: Limit | None) -> str:
    if lower and upper and lower.cut == upper.cut:
        return format_number(lower.cut)
    words = []
    if lower:
        words += ["over" if lower.inclusive else "from", format_number(lower.cut)]
    if upper:
        words += ["up to" if upper.inclusive else "under", format_number(upper.cut)]
    return " ".join(words) or "any value"
