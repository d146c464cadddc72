"""A column's type, which decides how its cells are read at fitting and ever after."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import DataError
from pslpipe.table.captions import Caption
from pslpipe.table.frames import Cells, Table
from pslpipe.table.spelling import MISSING_SPELLINGS, YES_NO_SPELLINGS, as_text, cell_key, number_or_key, written_number

Kind = Literal["number", "yes/no", "category"]
RowName = Callable[[int], str]
SPECIAL = " (special values)"
LARGEST_FRACTION = 1.5  # that a column of shares typically holds
# Short enough for a float to tell it from its neighbours.
CODE = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")


@attrs.frozen
class Special:
    """A value that is no measurement, such as -9999 for "no record". It has a band of its own, called `label`."""

    value: str
    label: str

    @property
    def code(self) -> float | str:
        """The number that it spells, or else its key."""
        return number_or_key(self.value)


@attrs.frozen
class Column:
    """`missing_values` are numbers that stand for "not known", such as -9999, and `missing_text` is text that does.

    `percent` says that the training cells were percentages, and `typical` is their usual size. The two tell 12 from 0.12.
    `range` holds the lowest and the highest number in training, and `whole` says that all were whole. If `ordered`, the
    `categories` run from low to high. `caption` has the words for the column and its values.
    `special_values` are read as not known, and are told apart by the `special_column`.
    """

    name: str
    kind: Kind = "number"
    categories: tuple[str, ...] = ()
    missing_values: tuple[float, ...] = ()
    missing_text: tuple[str, ...] = ()
    cost: float = 1.0
    percent: bool = False
    typical: float | None = None
    range: tuple[float, float] | None = None
    whole: bool = False
    ordered: bool = False
    caption: Caption = Caption()  # noqa: RUF009
    special_values: tuple[Special, ...] = ()

    @property
    def cells_name(self) -> str:
        """The name of the table's column that it is read from."""
        return self.name

    @cached_property
    def special_column(self) -> "SpecialColumn":  # noqa: UP037, attrs evaluates it before that class exists
        categories = ("", *(special.value for special in self.special_values))
        return SpecialColumn(self.name + SPECIAL, "category", categories, cost=self.cost)

    @property
    def as_read(self) -> tuple[Column, ...]:
        """Itself, and its `special_column` if it needs one."""
        return (self, self.special_column) if self.special_values else (self,)

    @cached_property
    def _ordinary(self) -> Self:
        return attrs.evolve(self, special_values=()).with_markers(special.value for special in self.special_values)

    @property
    def title(self) -> str:
        """The label and unit, such as "Age at entry, years"."""
        return ", ".join(filter(None, [self.caption.label or self.name, self.caption.unit]))

    @cached_property
    def shown_categories(self) -> tuple[str, ...]:
        """The `categories` under their names."""
        named = {self._position_of_code(code): name for code, name in self.caption.values}
        return tuple(named.get(position, category) for position, category in enumerate(self.categories))

    @cached_property
    def case_matters(self) -> bool:
        """Whether only their case tells some categories apart, as with the genotypes AA, Aa and aa."""
        return len(set(map(cell_key, self.categories))) < len(set(map(as_text, self.categories)))

    def key(self, cell: object) -> str:
        """What a cell is looked up by among the `spellings`."""
        return as_text(cell) if self.case_matters else cell_key(cell)

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The position in `categories` that each key stands for. A coded value may come as its name too."""
        if not self.caption.values:
            return self._own_spellings
        return {self.key(name): i for i, name in enumerate(self.shown_categories)} | self._own_spellings

    @cached_property
    def _own_spellings(self) -> dict[str, int]:
        positions = {self.key(category): position for position, category in enumerate(self.categories)}
        if self.kind == "yes/no":
            positions = {word: int(value) for word, value in YES_NO_SPELLINGS.items()}
        return {key: position for key, position in positions.items() if not self._is_marker(key)}

    @property
    def written_forms(self) -> dict[str, int]:
        """The `spellings`, also with their accents apart, for a language that cannot compose them."""
        return self.spellings | {unicodedata.normalize("NFD", key): i for key, i in self.spellings.items()}

    @cached_property
    def codes(self) -> dict[float, int]:
        """The positions of the categories that are numbers, for a cell that is none of the `spellings`.

        A code comes back as 1 for 01, or as 3.0 or 3.000 for 3, from any tool that takes it for a quantity.
        """
        numbers = {key: float(key) for key in self._own_spellings if CODE.fullmatch(key)}
        uses = Counter(numbers.values())
        return {
            number: self._own_spellings[key]
            for key, number in numbers.items()
            if uses[number] == 1 or key == as_text(number)
        }

    def position_of(self, cell: object) -> float:
        """The position of a cell's category, or NaN if it has none."""
        key = self.key(cell)
        return self.spellings[key] if key in self.spellings else self._position_of_code(cell)

    def _position_of_code(self, cell: object) -> float:
        key = self.key(cell)
        if key in self._own_spellings:
            return self._own_spellings[key]
        number = written_number(key.lower()) if self.codes else None
        return np.nan if number is None else self.codes.get(number, np.nan)

    def _is_marker(self, key: str) -> bool:
        return key.lower() in self.missing_text or bool(
            self.missing_values and written_number(key) in self.missing_values
        )

    @cached_property
    def missing_numbers(self) -> list[float]:
        """`missing_values`, also as a float32 holds them."""
        narrow = {float(np.float32(value)) for value in self.missing_values if value % 1}
        return sorted({*self.missing_values, *narrow})

    def with_markers(self, markers: Iterable[Any]) -> Self:
        """The column with more values that stand for "not known"."""
        read = {cell_key(marker): to_number(marker) for marker in markers}
        numbers = {value for value in read.values() if value is not None and np.isfinite(value)}
        texts = {text for text, value in read.items() if value is None}
        if not read:
            return self
        return attrs.evolve(
            self,
            missing_values=tuple(sorted({*self.missing_values, *numbers})),
            missing_text=tuple(sorted({*self.missing_text, *texts})),
        )

    def read(self, cells: Cells, row_name: RowName = "row {}".format) -> FloatArray:
        """Numbers as they are, categories as their positions, and NaN where the value is not known."""
        if self.special_values:
            return self._ordinary.read(cells, row_name)
        numbers = numeric(cells) if self.kind != "category" else None
        if numbers is None:
            codes, values = distinct(cells, self.name)
            parsed = list(map(self.value_of, values))
            if None in parsed:
                raise not_a_number(self.name, row_name, codes, values, parsed)
            return spread(parsed, codes)
        if self.kind == "yes/no" and not (is_flag := (numbers == 0) | (numbers == 1)).all():
            numbers = np.where(is_flag, numbers, np.nan)
        return np.where(np.isin(numbers, self.missing_numbers), np.nan, numbers) if self.missing_values else numbers

    def value_of(self, cell: Any) -> float | None:
        """One cell as `read` gives it, or None if it should be a number and is not."""
        if cell is None:
            return np.nan
        if self.special_values:
            return self._ordinary.value_of(cell)
        if self.kind != "number":
            return self.position_of(cell)
        if isinstance(cell, float | int | np.floating | np.integer):
            number: float | None = float(cell)
        else:
            number = np.nan if cell_key(cell) in self.missing_text else to_number(cell)
        return np.nan if self.missing_values and number in self.missing_numbers else number


@attrs.frozen
class SpecialColumn(Column):
    """Which of another column's special values each cell holds, counted from 1, or 0 for none."""

    @property
    def cells_name(self) -> str:
        return self.name.removesuffix(SPECIAL)

    def read(self, cells: Cells, row_name: RowName = "row {}".format) -> FloatArray:
        if (numbers := numeric(cells)) is None:
            codes, values = distinct(cells, self.cells_name)
            return np.nan_to_num(spread(list(map(self.value_of, values)), codes))
        places = np.zeros(len(numbers))
        for code, place in self._places.items():
            if isinstance(code, float):
                places[numbers == code] = place
        return places

    def value_of(self, cell: Any) -> float:
        return self._places.get(number_or_key(cell), 0.0)

    @cached_property
    def _places(self) -> dict[float | str, float]:
        """Each special value's place, by its code. A decimal code is there also as a float32 holds it."""
        places = {number_or_key(value): float(place) for place, value in enumerate(self.categories) if place}
        return {
            float(np.float32(code)): place for code, place in places.items() if not isinstance(code, str) and code % 1
        } | places


@attrs.frozen
class Layout:
    """The columns of a model's training table. A frame is matched to them by name, and an array by position.

    A frame needs only the columns that are read. `model` is for messages.
    """

    inputs: Sequence[str]
    named: bool
    model: str = "ProbabilisticScoringList"

    def read(self, table: Table, columns: Sequence[Column]) -> dict[str, FloatArray]:
        places = zip(columns, self.positions(table, columns), strict=True)
        return {
            part.name: read_as_in_training(table, position, part)
            for column, position in places
            for part in column.as_read
        }

    def read_first(self, table: Table, columns: Sequence[Column]) -> dict[str, Any]:
        """Only the first row, as plain numbers."""
        row, places = table.first_row(), zip(columns, self.positions(table, columns), strict=True)
        cells = [(part, row[position]) for column, position in places for part in column.as_read]
        values = {column.name: column.value_of(cell) for column, cell in cells}
        has_percent = any(column.percent or (type(cell) is str and "%" in cell) for column, cell in cells)
        needs_care = None in values.values() or has_percent or table.percent_columns
        return {name: float(read[0]) for name, read in self.read(table, columns).items()} if needs_care else values

    def positions(self, table: Table, columns: Sequence[Column]) -> list[int]:
        if table.named and (self.named or set(self.inputs) <= set(table.names)):
            return [table.find(column.name) for column in columns]
        if len(table.names) != len(self.inputs):
            raise DataError(
                f"X has {len(table.names)} features, but {self.model} is expecting {len(self.inputs)} features as input. "
                "Pass all the training columns in order, or a frame with their names."
            )
        return [self.inputs.index(column.name) for column in columns]


def read_as_in_training(table: Table, position: int, column: Column) -> FloatArray:
    cells = table.cells(position)
    values = column.read(cells, table.row_name)
    return on_training_scale(values, table.is_percent(position, cells), column) if column.typical else values


def on_training_scale(values: FloatArray, are_percent: bool, column: Column) -> FloatArray:
    """12% is 12 in a file's text, and 0.12 to a tool that reads a workbook. The training table may have had either."""
    if are_percent == column.percent or column.typical is None:
        return values
    size = typical_size(values)
    if are_percent:
        trained_on_fractions = column.typical <= LARGEST_FRACTION and size is not None and size > 10 * column.typical
        return (values / 100).round(14) if trained_on_fractions else values
    if size is not None and size < min(column.typical / 10, LARGEST_FRACTION):
        raise DataError(
            f"Column {column.name!r} held percentages of about {column.typical:g}% in training, and these values of about "
            f"{size:g} look like fractions. Multiply them by 100, or if they are percentages write them as '{size:g}%'."
        )
    return values


def typical_size(values: FloatArray) -> float | None:
    """The median size of the values other than 0, if there are any."""
    sizes = np.sort(np.abs(values[np.isfinite(values) & (values != 0)]))
    return float(sizes[len(sizes) // 2]) if len(sizes) else None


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


def distinct(cells: Cells, name: str) -> tuple[IntArray, list[Any]]:
    """Each cell's position among the distinct values (-1 for a gap), and those values."""
    try:
        codes, values = pd.factorize(cells) if isinstance(cells, np.ndarray) else cells.factorize()
    except (TypeError, NotImplementedError) as error:
        raise DataError(f"Column {name!r} holds lists or records, where single values are needed.") from error
    return codes, values.tolist()


def spread(by_value: list[Any], codes: IntArray) -> FloatArray:
    return np.array([*by_value, np.nan], dtype=float).take(codes)


def to_number(cell: object) -> float | None:
    """A cell of a numeric column: NaN for a spelling of "missing", and None if it is no number."""
    text = cell_key(cell)
    if text in MISSING_SPELLINGS:
        return np.nan
    number = written_number(text)
    if number is None and len(text) > 1:  # a lone letter is more likely a slip than a yes or no
        return YES_NO_SPELLINGS.get(text)
    return number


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
