"""An existing score's items, from a table of column, operator, value and points."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pslpipe import Condition, DataError
from pslpipe.errors import no_such
from pslpipe.table import Column, cell_key, with_decimal_point

FIELDS = ("column", "operator", "value", "points")
OPERATORS: dict[str, Any] = {
    **{symbol: symbol for symbol in (">", ">=", "<", "<=", "=", "in", "missing")},
    "≥": ">=",
    "≤": "<=",
    "==": "=",
    "is": "=",
    "is one of": "in",
    "is missing": "missing",
}


class Item(NamedTuple):
    row: str
    column: str
    operator: Any
    value: Any
    points: int

    def condition(self, column: Column) -> Condition:
        """The item as a condition on the column that the user's data has."""
        if self.operator == "missing":
            return Condition(column.name, "missing")
        if column.kind == "number":
            (cut,) = column.read(
                np.array([with_decimal_point(self.value)], object), lambda _: f"{self.row} of the score"
            )
            if self.operator == "in" or not np.isfinite(cut):
                raise DataError(f"In {self.row} of the score, {column.name!r} must be compared with one number.")
            return Condition(column.name, self.operator, float(cut))
        if column.kind == "yes/no" and self.operator not in ("=", "in"):  # as in "flag > 0"
            as_number = self.condition(Column(column.name))
            if met := tuple(name for value, name in enumerate(column.categories) if as_number.is_met(value)):
                return Condition(column.name, "in", categories=met)
        if self.operator not in ("=", "in"):
            raise DataError(f"In {self.row} of the score, {column.name!r} holds categories, so it takes = or in.")
        names = self.value if isinstance(self.value, list | tuple | set) else [self.value]
        if isinstance(self.value, str) and np.isnan(column.position_of(self.value)):
            names = re.split(r"[|;,]", self.value)
        for name in names:
            if np.isnan(column.position_of(name)):
                raise DataError(no_such(f"category of {column.name!r} called", name, column.categories))
        positions = sorted({int(column.position_of(name)) for name in names})
        return Condition(column.name, "in", categories=tuple(column.categories[i] for i in positions))


def read_items(score: Any) -> list[Item]:
    """From a frame with the columns in `FIELDS`, or from rows of four values."""
    table = score if isinstance(score, pd.DataFrame) else pd.DataFrame(list(score), columns=FIELDS)
    table = table.rename(columns=cell_key)
    if table.empty or not set(FIELDS) <= set(table.columns):
        raise DataError(f"The score must be a table with at least one row and the columns {', '.join(FIELDS)}.")
    items = []
    for row, column, operator, value, points in table[list(FIELDS)].itertuples():
        if cell_key(operator) not in OPERATORS:
            raise DataError(no_such("operator", operator, OPERATORS))
        if not float(pd.to_numeric(points, errors="coerce")).is_integer():
            raise DataError(
                f"Row {row} of the score has {points} points. They must be whole: multiply all by one factor."
            )
        items.append(Item(f"row {row}", column, OPERATORS[cell_key(operator)], value, int(float(points))))
    return items
