"""A rule: a yes/no condition on one column, and its points."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, Literal

import attrs
import numpy as np

COMPARISONS: dict[str, Callable[[Any, Any], Any]]
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}
Operator = Literal[">", ">=", "<", "<=", "=", "in", "missing"]
# The three answers to a condition.
NO, YES, UNKNOWN = 0, 1, 2


def format_number(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    if value == 0 or 1e-6 <= abs(value) < 1e16:
        return np.format_float_positional(value + 0.0, trim="-")
    return repr(float(value))


def either(categories: tuple[str, ...]) -> str:
    """The categories in words, such as "east, north or west"."""
    *others, last = (f'"{name}"' if "," in name or " or " in name else name for name in categories)
    return f"{', '.join(others)} or {last}" if others else last


def stepped(points: Iterable[int], step: float) -> tuple[Any, ...]:
    """Whole points that rise with the risk, as people see them. Those that are whole stay of that type."""
    return tuple(points) if step == 1 else tuple(int(p * step) if (p * step).is_integer() else p * step for p in points)


def as_shown(class_points: tuple[Any, ...]) -> Any:
    """One number; for a multiclass card, a tuple with one for each class."""
    return class_points if len(class_points) > 1 else class_points[0]


@attrs.frozen
class Condition:
    """A comparison with `cut`, membership of `categories` (the operator `in`), or a gap (the operator `missing`)."""

    column: str
    operator: Operator
    cut: float | None = None
    categories: tuple[str, ...] = ()

    def is_met(self, value: float | str) -> bool:
        """Whether a known number or category meets the condition."""
        if self.operator in COMPARISONS:
            return bool(COMPARISONS[self.operator](value, self.cut))
        return value in self.categories

    def text(self, name: str | None = None) -> str:
        name = self.column if name is None else name
        if self.cut is not None:
            return f"{name} {self.operator} {format_number(self.cut)}"
        return f"{name} is {'missing' if self.operator == 'missing' else either(self.categories)}"

    def __str__(self) -> str:
        return self.text()


@attrs.frozen
class Rule:
    """A condition, and what it adds to each column of points if it is met. It prints as its condition."""

    condition: Condition
    class_points: tuple[int, ...]

    @property
    def column(self) -> str:
        return self.condition.column

    @property
    def points(self) -> Any:
        """A whole number; for a multiclass card, a tuple with one for each class."""
        return as_shown(self.class_points)

    def __str__(self) -> str:
        return str(self.condition)
