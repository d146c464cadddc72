"""A column's type, which decides how its cells are read at fitting and ever after."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import DataError
from pslpipe.table.frames import Cells, Table
from pslpipe.table.spelling import MISSING_SPELLINGS, YES_NO_SPELLINGS, cell_key

Kind = Literal["number", "yes/no", "category"]
RowName = Callable[[int], str]


@attrs.frozen
class Column:
    """`missing_values` are numbers that stand for "not known", such as -9999, and `missing_text` is text that does."""

    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()
    missing_values: tuple[float, ...] = ()
    missing_text: tuple[str, ...] = ()
    cost: float = 1.0

    @cached_property
    def spellings(self) -> dict[str, float]:
        """The position in `categories` that each spelling stands for, after `cell_key`. All else is unknown."""
        if self.kind == "yes/no":
            return YES_NO_SPELLINGS
        spellings = {cell_key(category): float(i) for i, category in enumerate(self.categories)}
        # A whole-numbered code comes back as 3.0 from any tool that holds it beside a gap.
        return {f"{text}.0": i for text, i in spellings.items() if text.lstrip("-").isdigit()} | spellings

    @cached_property
    def missing_numbers(self) -> list[float]:
        """`missing_values`, also as a float32 holds them."""
        narrow = {float(np.float32(value)) for value in self.missing_values if value % 1}
        return sorted({*self.missing_values, *narrow})

    def with_markers(self, markers: Iterable[Any]) -> Self:
        """A numeric column with more values that stand for "not known"."""
        read = {cell_key(marker): to_number(marker) for marker in markers}
        numbers = {value for value in read.values() if value is not None and np.isfinite(value)}
        texts = {text for text, value in read.items() if value is None}
        if self.kind != "number" or not read:
            return self
        return attrs.evolve(
            self,
            missing_values=tuple(sorted({*self.missing_values, *numbers})),
            missing_text=tuple(sorted({*self.missing_text, *texts})),
        )

    def read(self, cells: Cells, row_name: RowName = "row {}".format) -> FloatArray:
        """Numbers as they are, categories as their positions, and NaN where the value is not known."""
        numbers = numeric(cells) if self.kind == "number" else None
        if numbers is None:
            codes, values = distinct(cells)
            parsed = list(map(self.value_of, values))
            if None in parsed:
                raise not_a_number(self.name, row_name, codes, values, parsed)
            return spread(parsed, codes)
        return np.where(np.isin(numbers, self.missing_numbers), np.nan, numbers) if self.missing_values else numbers

    def value_of(self, cell: Any) -> float | None:
        """One cell as `read` gives it, or None if it should be a number and is not."""
        if cell is None:
            return np.nan
        if self.kind != "number":
            return self.spellings.get(cell_key(float(cell) if isinstance(cell, np.floating) else cell), np.nan)
        if isinstance(cell, float | int | np.floating | np.integer):
            number: float | None = float(cell)
        else:
            number = np.nan if cell_key(cell) in self.missing_text else to_number(cell)
        return np.nan if self.missing_values and number in self.missing_numbers else number


@attrs.frozen
class Layout:
    """The columns of a model's training table. A frame is matched to them by name, and an array by position.

    A frame needs only the columns that are read. `model` is for messages.
    """

    inputs: Sequence[str]
    named: bool
    model: str = "ProbabilisticScoringList"

    def read(self, table: Table, columns: Sequence[Column]) -> dict[str, FloatArray]:
        places = zip(columns, self._positions(table, columns), strict=True)
        return {column.name: column.read(table.cells(position), table.row_name) for column, position in places}

    def read_first(self, table: Table, columns: Sequence[Column]) -> dict[str, Any]:
        """Only the first row, as plain numbers."""
        row, places = table.first_row(), zip(columns, self._positions(table, columns), strict=True)
        values = {column.name: column.value_of(row[position]) for column, position in places}
        return self.read(table, columns) if None in values.values() else values  # which names the bad cell

    def _positions(self, table: Table, columns: Sequence[Column]) -> list[int]:
        if table.named and (self.named or set(self.inputs) <= set(table.names)):
            return [table.find(column.name) for column in columns]
        if len(table.names) != len(self.inputs):
            raise DataError(
                f"X has {len(table.names)} features, but {self.model} is expecting {len(self.inputs)} features as input. "
                "Pass all the training columns in order, or a frame with their names."
            )
        return [self.inputs.index(column.name) for column in columns]


def numeric(cells: Cells) -> FloatArray | None:
    """The cells as an array of numbers, without a copy where possible, or None if they are of another type."""
    kind = cells.dtype.kind
    if kind == "c":
        raise DataError("Complex data not supported.")
    if kind not in "fiub":
        return None
    if isinstance(cells, np.ndarray):
        return cells.view(np.uint8) if kind == "b" else cells
    return cells.to_numpy(dtype=np.float32 if "32" in cells.dtype.name and kind == "f" else float, na_value=np.nan)


def distinct(cells: Cells) -> tuple[IntArray, list[Any]]:
    """Each cell's position among the distinct values (-1 for a gap), and those values."""
    try:
        codes, values = pd.factorize(cells) if isinstance(cells, np.ndarray) else cells.factorize()
    except TypeError as error:
        raise TypeError(f"A cell of the argument must be a string or a number: {error}") from error
    return codes, values.tolist()


def spread(by_value: list[Any], codes: IntArray) -> FloatArray:
    return np.array([*by_value, np.nan], dtype=float).take(codes)


def to_number(cell: object) -> float | None:
    """A cell of a numeric column: NaN for a spelling of "missing", and None if it is no number."""
    text = cell_key(cell)
    if text in MISSING_SPELLINGS:
        return np.nan
    try:
        return float(text) if "_" not in text else None
    except ValueError:
        return YES_NO_SPELLINGS.get(text) if len(text) > 1 else None  # a lone letter is more likely a slip


def not_a_number(
    name: str, row_name: RowName, codes: IntArray, values: list[Any], parsed: list[float | None]
) -> DataError:
    unread = [i for i, number in enumerate(parsed) if number is None]
    # A stray cell keeps the file reader from converting its neighbours' decimal commas, so blame the stray.
    culprit = next((i for i in unread if cell_key(values[i]).strip("0123456789.,-+'$€£% ")), unread[0])
    cell, row = values[culprit], row_name(int(np.argmax(codes == culprit)))
    return DataError(
        f"Column {name!r} holds numbers, but {row} has {cell!r}. Correct the cell, or declare it as missing "
        f"(--missing '{cell}', missing_values=), or when fitting declare the column as categories "
        f"(--categorical '{name}', categorical=)."
    )
