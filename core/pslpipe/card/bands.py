"""A band: the values of a column that get the same points."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import attrs

from pslpipe.card.rules import Condition, as_shown, either, format_number
from pslpipe.table.columns import Column


class Limit(NamedTuple):
    """Where one range of numbers ends and the next begins. If `inclusive`, the cut itself is in the lower range."""

    cut: float
    inclusive: bool

    @property
    def highest(self) -> float:
        """The last number of the lower range."""
        return self.cut if self.inclusive else math.nextafter(self.cut, -math.inf)

    def condition(self, column: str, above: bool) -> Condition:
        """The condition that a value lies above the limit, or below it."""
        if above:
            return Condition(column, ">" if self.inclusive else ">=", self.cut)
        return Condition(column, "<=" if self.inclusive else "<", self.cut)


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
    """Some `categories`, or the numbers in some `ranges`, which are open at an end that is None. It prints as `text`."""

    class_points: tuple[Any, ...]
    text: str
    categories: tuple[str, ...] = ()
    ranges: tuple[Range, ...] = ()

    @classmethod
    def of_categories(cls, points: tuple[Any, ...], categories: tuple[str, ...], column: Column) -> Self:
        if len(categories) == len(column.categories) > 1:
            return cls(points, _any_value(column), categories)
        shown = dict(zip(column.categories, column.shown_categories, strict=True))
        return cls(points, _names_text([shown[category] for category in categories], column.ordered), categories)

    @classmethod
    def of_ranges(cls, points: tuple[Any, ...], ranges: tuple[Range, ...], column: Column) -> Self:
        if names := _names_in(ranges, column):
            return cls(points, _names_text(names, ordered=len(ranges) == 1), ranges=ranges)
        match ranges:
            case ((None, Limit(below, False)), (Limit(above, True), None)) if below == above:
                return cls(points, f"not {format_number(below)}{'%' * column.percent}", ranges=ranges)
        texts = (_whole_text(*ends, column) if column.whole else _decimal_text(*ends, column) for ends in ranges)
        return cls(points, " or ".join(texts), ranges=ranges)

    @property
    def points(self) -> Any:
        """The band's points as people see them; for a multiclass card, a tuple with one for each class."""
        return as_shown(self.class_points)

    def __str__(self) -> str:
        return self.text


def _any_value(column: Column) -> str:
    return "any other value" if column.special_values else "any value"


def _names_text(names: Sequence[str], ordered: bool) -> str:
    if ordered and len(names) > 2:
        return f"{names[0]} to {names[-1]}"
    # "No or No internet service" would not show where one category ends.
    are_phrases = any(" " in name for name in names) and not any("/" in name for name in names)
    return " / ".join(names) if are_phrases else either(tuple(names))


def _names_in(ranges: tuple[Range, ...], column: Column) -> list[str]:
    """The names of the whole numbers in these ranges, if each has one."""
    if not (column.caption.values and column.whole and column.range):
        return []
    names: list[str | None] = []
    for lower, upper in ranges:
        first = int(column.range[0]) if lower is None else math.floor(lower.highest) + 1
        last = int(column.range[1]) if upper is None else math.floor(upper.highest)
        names += map(column.caption.name_of, range(first, last + 1)[: len(column.caption.values) + 1])
    return [str(name) for name in names] if all(names) else []


def _decimal_text(lower: Limit | None, upper: Limit | None, column: Column) -> str:
    unit = "%" if column.percent else ""
    if lower and upper and lower.cut == upper.cut:
        return format_number(lower.cut) + unit
    if not lower and upper and upper.inclusive and column.range and upper.cut == column.range[0] == 0:
        return "0" + unit
    words = []
    if lower:
        words.append(f"{'over' if lower.inclusive else 'from'} {format_number(lower.cut)}{unit}")
    if upper:
        words.append(f"{'up to' if upper.inclusive else 'under'} {format_number(upper.cut)}{unit}")
    return ", ".join(words) or _any_value(column)


def _whole_text(lower: Limit | None, upper: Limit | None, column: Column) -> str:
    """A range of whole numbers in words, such as "57 to 66"."""
    first = None if lower is None else math.floor(lower.highest) + 1
    last = None if upper is None else math.floor(upper.highest)
    if column.percent or (first is not None and last is not None and first > last):
        return _decimal_text(lower, upper, column)
    if column.range and column.range[1] - column.range[0] == 1:  # two codes, such as 1 and 2 for the sexes
        low, high = map(int, column.range)
        if (first, last) in ((None, low), (high, None)):
            return str(low if first is None else high)
    if first is None and last == 0:
        return _decimal_text(None, Limit(0.0, inclusive=True), column)
    if first is None or last is None:
        return _decimal_text(lower, upper, column)
    return str(first) if first == last else f"{first} to {last}"
