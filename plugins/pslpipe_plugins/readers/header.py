"""Which of a grid's first rows names the columns."""

import re
import warnings
from collections.abc import Sequence

import attrs

from pslpipe import DataError, PslpipeWarning, ReadOptions
from pslpipe.table import MISSING_SPELLINGS, PADDING, cell_key

SAMPLE_ROWS = 200
# So many rows and columns show what kind of cells a table has.
JUDGED_ROWS, JUDGED_COLUMNS = 30, 200
SEARCHED_CELLS, SEARCHED_ROWS = 200_000, 10
NUMBER = re.compile(r"[-+−$€£¥ ]*[.,]?\d[\d.,' ]*(e[-+]?\d+)?[ %$€£¥]*")
Row = Sequence[str]


@attrs.frozen
class Header:
    """`n_rows` counts the rows above the first case."""

    cells: list[str]
    n_rows: int

    def names(self, options: ReadOptions) -> list[str]:
        names = [
            options.rename.get(number, " ".join(cell.split())) or f"Unnamed: {number - 1}"
            for number, cell in enumerate(self.cells, 1)
        ]
        first_use: dict[str, int] = {}
        for number, name in enumerate(names, 1):
            if (first := first_use.setdefault(cell_key(name), number)) != number:
                raise DataError(
                    f"In row {self.n_rows}, columns {first} and {number} are both called {name!r}. Give one another name "
                    f"with --rename {number}=NAME, or name the header with --header-row, or say --no-header."
                )
        return names


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header:
    """The row that names the columns, below any titles. Without one, the columns are called 1, 2, 3 and so on."""
    if not any(cell.strip(PADDING) for row in rows for cell in row):
        raise DataError("The file is empty.")
    if options.header_row:
        if options.header_row > len(rows):
            raise DataError(f"There is no row {options.header_row} to be the header.")
        return Header(list(rows[options.header_row - 1]), options.header_row)
    expected = set(map(cell_key, options.expected))
    index = _first_row_of_table(rows, {name for name in expected if not NUMBER.fullmatch(name)})
    below = {
        number: _keys(row)
        for number, row in enumerate(rows[index + 1 : index + 1 + JUDGED_ROWS], index + 2)
        if number not in options.skip_rows and any(_keys(row))
    }
    if options.no_header or _is_a_case(_keys(rows[index]), list(below.values()), expected):
        return _numbered(len(rows[index]), index, options)
    if len(below) > 2 and _is_second_header(*below.values()):
        number = min(below)
        raise DataError(
            f"Row {number} looks like a second header row, or a row of units. Leave it out with --skip-row {number}, or "
            f"take the names from it with --header-row {number}."
        )
    return Header(list(rows[index]), index + 1)


def _first_row_of_table(rows: Sequence[Row], expected: set[str]) -> int:
    """The row with most of the expected names, or else the first that is about as full as any."""
    rows = rows[: max(SEARCHED_ROWS, SEARCHED_CELLS // max(map(len, rows)))]
    filled = [len(row) - list(map(str.strip, row)).count("") for row in rows]
    named = [
        len(expected.intersection(cell.strip(PADDING).lower() if cell.isascii() else cell_key(cell) for cell in row))
        for row in rows
    ]
    if any(named):
        return max(range(len(named)), key=lambda i: (named[i], filled[i]))
    least = max(min(2, max(filled)), 2 * max(filled) / 3)
    return next(i for i, count in enumerate(filled) if count >= least)


def _keys(row: Row) -> list[str]:
    """The row's first cells, with every spelling of a gap as the empty string."""
    return ["" if key in MISSING_SPELLINGS else key for key in map(cell_key, row[:JUDGED_COLUMNS])]


def _columns(rows: Sequence[Row], width: int) -> list[list[str]]:
    return [[row[i] for row in rows if i < len(row) and row[i]] for i in range(width)]


def _is_numeric(column: list[str]) -> bool:
    return bool(column) and all(map(NUMBER.fullmatch, column))


def _is_a_case(first: Row, below: Sequence[Row], expected: set[str]) -> bool:
    """Whether the first row has numbers wherever the others do or, in a table of text, only cells that come again."""
    positions = [str(position) for position in range(len(first) + 1)]
    is_counting = len(first) > 2 and list(first) in (positions[:-1], positions[1:], ["", *positions[:-2]])
    names = expected.difference(positions).intersection(first)
    if is_counting or len(names) > len(first) / 2 or not all(map(NUMBER.fullmatch, names)):
        return False
    pairs = [(cell, column) for cell, column in zip(first, _columns(below, len(first)), strict=True) if cell]
    over_numbers = [cell for cell, column in pairs if _is_numeric(column) or not below]
    if over_numbers:
        return all(map(NUMBER.fullmatch, over_numbers))
    return len(pairs) > 1 and all(cell in column for cell, column in pairs)


def _is_second_header(second: Row, *below: Row) -> bool:
    """Whether it has words over columns of numbers, and nothing that a case would have."""
    pairs = [(cell, column) for cell, column in zip(second, _columns(below, len(second)), strict=True) if cell]
    if any(NUMBER.fullmatch(cell) or cell in column for cell, column in pairs):
        return False
    return any(_is_numeric(column) for _, column in pairs)


def _numbered(width: int, n_above: int, options: ReadOptions) -> Header:
    header = Header([str(number) for number in range(1, width + 1)], n_above)
    if not options.no_header:
        warnings.warn(
            f"The file has no header row, so its columns are called 1 to {width}. Name one with --rename N=NAME; or if "
            f"row {n_above + 1} is the header, say --header-row {n_above + 1}.",
            PslpipeWarning,
            stacklevel=2,
        )
    return header
