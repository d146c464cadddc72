"""Conditions, rules, and the totals that they can reach."""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeVar

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.table.columns import Column

# The three answers to a condition.
NO, YES, UNKNOWN = 0, 1, 2
_UNKNOWN_BYTE = np.uint8(UNKNOWN)
COMPARISONS: dict[str, Callable[[Any, Any], Any]]
COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le, "=": operator.eq}
Key = TypeVar("Key")
Operator = Literal[">", ">=", "<", "<=", "=", "in", "missing"]


def format_number(value: float) -> str:
    """The shortest text that reads back as exactly this number."""
    if value == 0 or 1e-6 <= abs(value) < 1e16:
        return np.format_float_positional(value + 0.0, trim="-")
    return repr(float(value))


@attrs.frozen
class Condition:
    """A comparison with `cut`, membership of `categories` (the operator `in`), or a gap (the operator `missing`)."""

    column: str
    operator: Operator
    cut: float | None = None
    categories: tuple[str, ...] = ()

    @cached_property
    def float32_twin(self) -> float | None:
        """The cut as a float32 holds it, where comparing that with the cut would give the wrong answer.

        A float32 1.2 is 1.2000000477, which is above 1.2. Everything that applies a card reads it as on the cut.
        """
        if self.cut is None or abs(self.cut) > 1e38:
            return None
        narrow, compare = np.float32(self.cut), COMPARISONS[self.operator]
        same_decimal = float(str(narrow)) == self.cut
        return float(narrow) if same_decimal and compare(float(narrow), self.cut) != compare(0, 0) else None

    def answers(self, values: FloatArray | float, column: Column) -> IntArray:
        """NO, YES or UNKNOWN for each value, as `Column.read` gives them, or for a single one."""
        numbers: Any = values if type(values) is float else np.asarray(values, dtype=float)
        if self.operator == "in":
            return _by_position(self.categories, column.categories)[np.fmax(numbers, -1).astype(np.intp)]  # type: ignore[no-any-return]
        is_gap = numbers != numbers
        if self.operator == "missing":
            return np.asarray(is_gap, np.uint8)
        met = COMPARISONS[self.operator](numbers, self.cut)  # never true of a gap
        if self.float32_twin is not None:
            met ^= numbers == self.float32_twin
        answers: IntArray = _UNKNOWN_BYTE * is_gap + met
        return answers

    def divide(self, positions: Mapping[Key, int], column: Column) -> tuple[list[Key], list[Key]]:
        """Of a column's `spellings` or `codes`, those that meet the condition, and those that do not."""
        answers = self.answers(np.array(list(positions.values()), float), column).tolist()
        pairs = list(zip(positions, answers, strict=True))
        return [key for key, answer in pairs if answer == YES], [key for key, answer in pairs if answer == NO]

    def text(self, name: str | None = None) -> str:
        name = self.column if name is None else name
        if self.cut is not None:
            return f"{name} {self.operator} {format_number(self.cut)}"
        if self.operator == "missing":
            return f"{name} is missing"
        *others, last = (f'"{c}"' if "," in c or " or " in c else c for c in self.categories)
        return f"{name} is {', '.join(others)} or {last}" if others else f"{name} is {last}"

    def __str__(self) -> str:
        return self.text()


@lru_cache(maxsize=256)
def _by_position(members: tuple[str, ...], categories: tuple[str, ...]) -> IntArray:
    """The answer for each category, and last for a gap."""
    return np.array([*map(set(members).__contains__, categories), UNKNOWN], np.uint8)


@attrs.frozen
class Rule:
    """A condition and what it adds to each column of points: if it is met, and if its value is not known."""

    condition: Condition
    class_points: tuple[int, ...]
    class_missing: tuple[int, ...]

    @property
    def column(self) -> str:
        return self.condition.column

    @property
    def points(self) -> Any:
        """A whole number; for a multiclass card, a tuple with one for each class."""
        return self.class_points if len(self.class_points) > 1 else self.class_points[0]

    @property
    def missing_points(self) -> Any:
        return self.class_missing if len(self.class_missing) > 1 else self.class_missing[0]

    @cached_property
    def by_answer(self) -> IntArray:
        """The points at `[column of points, answer]`."""
        return np.array([(0, *pair) for pair in zip(self.class_points, self.class_missing, strict=True)], np.int32)

    def __str__(self) -> str:
        return str(self.condition)


def points_array(rules: Sequence[Any], width: int) -> IntArray:
    """The points at `[column of points, rule, answer]`, of a card's rules or a search's."""
    return np.array([rule.by_answer for rule in rules], np.int64).reshape(len(rules), width, 3).transpose(1, 0, 2)


def telling_values(column: Column, rules: Sequence[Rule]) -> FloatArray:
    """Values of one column that between them give every possible combination of answers. The last is NaN."""
    if column.kind != "number":
        return np.array([*range(len(column.categories)), np.nan])
    cuts = [rule.condition.cut for rule in rules if rule.column == column.name and rule.condition.cut is not None]
    return np.array([-np.inf, *cuts, *(np.nextafter(cut, np.inf) for cut in cuts), np.nan])


def reachable_totals(rules: Sequence[Rule], columns: Mapping[str, Column], k: int) -> Iterator[list[int]]:
    """For stage 0 and each later one, the totals that some case can have in column `k` of the points."""
    names = [rule.column for rule in rules]
    values = {name: telling_values(columns[name], rules) for name in set(names) if names.count(name) > 1}
    # Rules on one column do not vary freely: nobody is over 60 without being over 50.
    subtotals: dict[str, IntArray] = {}
    steps: dict[str, set[int]] = {}
    totals = {0}
    yield [0]
    for rule in rules:
        name = rule.column
        seen = name in steps
        if name in values:
            subtotals[name] = (
                subtotals.get(name, 0) + rule.by_answer[k, rule.condition.answers(values[name], columns[name])]
            )
            steps[name] = set(subtotals[name].tolist())
        else:
            steps[name] = {0, rule.class_points[k], rule.class_missing[k]}
        totals = {0} if seen else totals
        for column_steps in steps.values() if seen else [steps[name]]:
            totals = {total + step for total in totals for step in column_steps}
        yield sorted(totals)
