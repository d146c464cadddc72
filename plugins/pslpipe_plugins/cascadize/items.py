"""An existing score's items, from a table of column, operator, value and points."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pslpipe import Condition, DataError
from pslpipe.errors import no_such
from pslpipe.table import Column, as_text, cell_key, to_number, with_decimal_point

FIELDS = ("column", "operator", "value", "points")
OPERATORS: dict[str, Any] = {
    **{symbol: symbol for symbol in (">", ">=", "<", "<=", "=", "in", "between", "missing")},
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
    points: float
    name: str = ""  # items on different columns that share one are met by either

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
    """A score's items, from a frame with the columns in `FIELDS` and perhaps `item`, or from rows of such values."""
    table = score if isinstance(score, pd.DataFrame) else _from_rows(list(score))
    table = table.rename(columns=cell_key)
    if table.empty or not set(FIELDS) <= set(table.columns):
        raise DataError(f"The score must be a table with at least one row and the columns {', '.join(FIELDS)}.")
    items = []
    for row, column, operator, value, points, name in table.reindex(columns=[*FIELDS, "item"]).itertuples():
        if cell_key(operator) not in OPERATORS:
            raise DataError(no_such("operator", operator, OPERATORS))
        number = to_number(with_decimal_point(points))
        if number is None or not np.isfinite(number):
            raise DataError(f"Row {row} of the score has {points!r} as its points, which must be a number.")
        name = "" if pd.isna(name) else as_text(name)
        value = tuple(value) if isinstance(value, list | set) else value
        items.append(Item(f"row {row}", column, OPERATORS[cell_key(operator)], value, number, name))
    return items


def _from_rows(rows: list[Any]) -> pd.DataFrame:
    if not all(len(row) - len(FIELDS) in (0, 1) for row in rows):
        raise DataError(f"Each row of the score needs a {', '.join(FIELDS)}, and may have the name of its item.")
    return pd.DataFrame([[*row, ""][: len(FIELDS) + 1] for row in rows], columns=[*FIELDS, "item"])
