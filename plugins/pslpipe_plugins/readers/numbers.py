"""Numbers as people write them: with a decimal point or comma, grouped thousands, or a currency or percent sign."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pslpipe import DataError, IntArray, ReadOptions
from pslpipe.table import MISSING_SPELLINGS, PADDING, cell_key, to_number

OTHER_MARK = {".": ",", ",": "."}
SPACERS = " \u00a0\u202f'\u2019"
UNIT_SIGN = f"^([-+]?)[$€£¥][{SPACERS}]?|[{SPACERS}]?[$€£¥%]$"
PROBE_ROWS = 200
THREADED_ROWS = 20_000
# A float holds whole numbers exactly up to here. Longer ones are identifiers, and stay text.
LARGEST_EXACT = 2.0**53


def _pattern(decimal: str) -> str:
    group = f"[{OTHER_MARK[decimal]}{SPACERS}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d\d)*({group}\d{{3}})+)"
    return rf"(?i)^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"


PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}


class Numerals(NamedTuple):
    """A column's cells without padding, gaps and units, and the decimal marks under which all of them are numbers."""

    cells: Any
    marks: frozenset[str]
    with_point: Any = None  # their values, if they are plain numbers with a decimal point
    percent: bool = False


class NumberReader:
    """Converts the columns that hold only numbers, and leaves the others as text.

    `1,125` can be read in two ways. The other cells of its column decide, wherever in the file they stand, or else the
    user. `whole_file` gives all rows, as Arrow tables of text.
    """

    def __init__(self, options: ReadOptions, point_is_usual: bool, whole_file: Callable[[], Iterable[Any]]) -> None:
        self._options, self._point_is_usual, self._whole_file = options, point_is_usual, whole_file
        self._as_text = set(map(cell_key, options.text))
        self._as_numbers = None if options.numbers is None else set(map(cell_key, options.numbers))
        self._marks: dict[str, frozenset[str]] = {}  # those that fit each column's chunks so far
        self.percent_columns: set[str] = set()

    def read(self, table: Any, row_numbers: IntArray) -> Any:
        def converted(name: str, cells: Any) -> Any:
            values = self._values(name, cells, row_numbers) if self.is_wanted(name) else None
            return cells if values is None else values

        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            each = pool.map if len(table) > THREADED_ROWS else map
            return pa.table(list(each(converted, table.column_names, table.columns)), table.column_names)

    def settle(self, names: Iterable[str], mark: str) -> None:
        """Note the decimal mark of columns that were read elsewhere."""
        self._marks |= dict.fromkeys(names, frozenset(mark))

    def is_wanted(self, name: str) -> bool:
        key = cell_key(name)
        return key not in self._as_text and (self._as_numbers is None or key in self._as_numbers)

    def _values(self, name: str, cells: Any, row_numbers: IntArray) -> Any:
        """The column as numbers, or None if it is text or codes."""
        numerals = self._numerals(name, cells, self._marks.get(name))
        if not numerals.marks:
            return None
        self._marks[name] = numerals.marks
        mark = self._mark(name, numerals, row_numbers)
        values = numerals.with_point
        if values is None or mark == ",":
            digits = numerals.cells
            for grouping in OTHER_MARK[mark] + SPACERS:
                if holds(digits, grouping.encode()):
                    digits = pc.replace_substring(digits, grouping, "")
            values = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())
        if self._as_numbers is None and _are_codes(numerals.cells, values):
            return None
        if numerals.percent:
            self.percent_columns.add(name)
        return values

    def _numerals(self, name: str, cells: Any, marks: frozenset[str] | None) -> Numerals:
        if marks is None:
            marks = frozenset(self._options.decimal or OTHER_MARK)
        values, percent = _plain_numbers(cells), False
        if values is None:
            if len(cells) > PROBE_ROWS and not self._numerals(name, cells[:PROBE_ROWS], marks).marks:
                return Numerals(cells, frozenset())
            cells = pc.utf8_trim(cells, PADDING)
            cells = pc.if_else(pc.is_in(pc.ascii_lower(cells), self._gaps(name)), None, cells)
            percent = holds(cells, b"%")
            if any(holds(cells, sign.encode()) for sign in "−$€£¥%"):
                cells = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), UNIT_SIGN, r"\1")
            values = _plain_numbers(cells)
        if values is not None and not holds(cells, b"."):
            return Numerals(cells, marks, values, percent)
        fitting = {mark for mark in marks if (mark == "." and values is not None) or _all_match(cells, PATTERNS[mark])}
        return Numerals(cells, frozenset(fitting), values, percent)

    def _gaps(self, name: str) -> Any:
        """The spellings of a gap. A marker that is a number stays one here, and its column's type deals with it."""
        declared = [cell_key(marker) for marker in self._options.markers_for(name) if to_number(marker) is None]
        return pa.array([*MISSING_SPELLINGS, *declared])

    def _mark(self, name: str, numerals: Numerals, row_numbers: IntArray) -> str:
        marks = numerals.marks
        if len(marks) == 1 or not (holds(numerals.cells, b".") or holds(numerals.cells, b",")):
            return max(marks)
        if self._options.chunk_rows:
            marks = self._marks[name] = self._marks_in_whole_file[name]
        if len(marks) == 1:
            return max(marks)
        row = pc.index(pc.match_substring_regex(numerals.cells, "[.,]"), True).as_py()
        cell = numerals.cells[row].as_py()
        if self._point_is_usual and not holds(numerals.cells, b","):
            return "."
        raise DataError(
            f"Row {row_numbers[row]}, column {name!r}: {cell} may have decimals or thousands, and no other cell of that "
            "column says which. Name the decimal mark with --decimal . or --decimal ,"
        )

    @cached_property
    def _marks_in_whole_file(self) -> dict[str, frozenset[str]]:
        marks: dict[str, frozenset[str]] = {}
        for table in self._whole_file():
            for name in filter(self.is_wanted, table.column_names):
                marks[name] = self._numerals(name, table[name], marks.get(name)).marks
        return marks


def holds(cells: Any, text: bytes) -> bool:
    """Whether any cell of an Arrow column contains the text. A look at the buffer rules out most columns at once."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    buffers = (chunk.buffers()[2] for chunk in chunks)
    if not any(buffer is not None and text in buffer.to_pybytes() for buffer in buffers):
        return False
    return any(pc.any(pc.match_substring(chunk, text)).as_py() for chunk in chunks)


def _plain_numbers(cells: Any) -> Any:
    try:
        if len(cells) > PROBE_ROWS:
            pc.cast(cells[:PROBE_ROWS], pa.float64())  # failing on a long column is slow
        return pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None


def _all_match(cells: Any, pattern: str) -> bool:
    def match(part: Any) -> bool:
        return bool(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py())

    return match(cells[:PROBE_ROWS]) and (len(cells) <= PROBE_ROWS or match(pc.unique(cells)))


def _are_codes(cells: Any, values: Any) -> bool:
    """Whether whole numbers would lose something as floats: a leading zero, as in 007, or their last digits."""
    first = values[:PROBE_ROWS].to_numpy()
    if (np.floor(first) < first).any() or not _all_match(cells, r"^-?\d+$"):
        return False
    largest = pc.max(pc.abs(values)).as_py() or 0
    return largest >= LARGEST_EXACT or bool(pc.any(pc.match_substring_regex(pc.unique(cells), r"^0\d")).as_py())
