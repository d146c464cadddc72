"""Numbers as people write them: with a decimal point or comma, grouped thousands, or a currency sign."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from pslpipe import MISSING_SPELLINGS, PADDING, DataError, IntArray, ReadOptions, cell_key

OTHER_MARK = {".": ",", ",": "."}
SPACERS = " \u00a0\u202f'\u2019"
CURRENCY = f"^([-+]?)[$€£¥][{SPACERS}]?|[{SPACERS}]?[$€£¥%]$"
PROBE_ROWS = 200


def _pattern(decimal: str) -> str:
    group = f"[{OTHER_MARK[decimal]}{SPACERS}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d\d)*({group}\d{{3}})+)"
    return rf"(?i)^[-+]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity)$"


PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}


class Numeral(NamedTuple):
    """A column whose cells are all numbers, and the decimal marks under which they are."""

    cells: Any
    marks: frozenset[str]
    values: Any = None  # already parsed, with a decimal point
    doubtful: int = -1  # a row that the two marks read differently, if both fit


class NumberReader:
    """Converts the columns that hold only numbers, and leaves the others as text.

    `1,125` can be read in two ways. Its own column decides, then the file's other columns, then the user.
    """

    def __init__(self, options: ReadOptions, point_is_usual: bool) -> None:
        self._options, self._point_is_usual = options, point_is_usual
        self._markers = pa.array(sorted(MISSING_SPELLINGS | set(map(cell_key, options.missing))))
        self._shown: dict[str, str] = {}  # the mark that each column has shown so far

    def read(self, table: Any, row_numbers: IntArray) -> Any:
        options, columns = self._options, dict(zip(table.column_names, table.columns, strict=True))
        unread = [name for name, cells in columns.items() if cells.type != pa.float64()]
        as_text = set(map(cell_key, options.text))
        wanted = set(map(cell_key, columns if options.numbers is None else options.numbers)) - as_text
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            # A column that is not wanted may still show the file's decimal mark.
            found = pool.map(
                lambda name: self._numeral(columns[name][: None if cell_key(name) in wanted else PROBE_ROWS]), unread
            )
            numerals = {
                name: numeral
                for name, numeral in zip(unread, found, strict=True)
                if numeral and cell_key(name) not in as_text
            }
        for name in columns.keys() - set(unread):
            if (columns[name][:PROBE_ROWS].to_numpy() % 1 > 0).any():
                self._shown[name] = "."
        self._shown |= {name: min(numeral.marks) for name, numeral in numerals.items() if len(numeral.marks) == 1}
        for name, numeral in numerals.items():
            if cell_key(name) in wanted and not (options.numbers is None and _has_padded_code(numeral)):
                columns[name] = _parse(numeral, self._mark(name, numeral, row_numbers))
        return pa.table(columns)

    def _numeral(self, cells: Any) -> Numeral | None:
        marks = set(self._options.decimal or OTHER_MARK)
        if "." in marks and (values := _plain_numbers(cells)) is not None:
            cleaned, fitting = cells, {"."}
        else:
            if len(cells) > PROBE_ROWS and self._numeral(cells[:PROBE_ROWS]) is None:
                return None
            cleaned = pc.utf8_trim(cells, PADDING)
            cleaned = pc.if_else(pc.is_in(pc.ascii_lower(cleaned), self._markers), None, cleaned)
            if "." in marks and (values := _plain_numbers(cleaned)) is not None:
                fitting = {"."}
            else:
                cleaned = pc.replace_substring_regex(pc.replace_substring(cleaned, "−", "-"), CURRENCY, r"\1")
                values, fitting = None, set()
        fitting |= {mark for mark in marks - fitting if _all_match(cleaned, PATTERNS[mark])}
        if len(fitting) < 2:
            return Numeral(cleaned, frozenset(fitting), values) if fitting else None
        doubtful = pc.index(pc.match_substring_regex(cleaned, "[.,]"), True).as_py()
        return Numeral(cleaned, frozenset(fitting), values, doubtful)

    def _mark(self, name: str, numeral: Numeral, row_numbers: IntArray) -> str:
        if numeral.doubtful < 0:
            return max(numeral.marks)
        shown = {self._shown[name]} if name in self._shown else set(self._shown.values())
        cell = numeral.cells[numeral.doubtful].as_py()
        # Where the point is usual, another column's "1,2" may be a list, and is too weak to make 1.125 a thousand.
        if len(shown) == 1 and (name in self._shown or not (self._point_is_usual and "," in shown and "." in cell)):
            return shown.pop()
        if self._point_is_usual and "," not in shown and "," not in cell:
            return "."
        raise DataError(
            f"Row {row_numbers[numeral.doubtful]}, column {name!r}: {cell} may have decimals or thousands, and nothing "
            "else in the file says which. Name the decimal mark with --decimal . or --decimal ,"
        )


def _plain_numbers(cells: Any) -> Any:
    try:
        pc.cast(cells[:PROBE_ROWS], pa.float64())  # failing on a long column is slow
        return pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None


def _all_match(cells: Any, pattern: str) -> bool:
    def match(part: Any) -> bool:
        return bool(pc.all(pc.match_substring_regex(part, pattern), min_count=0).as_py())

    return match(cells[:PROBE_ROWS]) and match(pc.unique(cells))


def _has_padded_code(numeral: Numeral) -> bool:
    """Whether a column of whole numbers has one such as 007, which makes them codes."""
    if len(numeral.marks) == 1 and not _all_match(numeral.cells, r"^\d+$"):
        return False
    return bool(pc.any(pc.match_substring_regex(pc.unique(numeral.cells), r"^0\d+$")).as_py())


def _parse(numeral: Numeral, mark: str) -> Any:
    values = numeral.values if mark == "." or numeral.doubtful < 0 else None
    if values is None:
        digits = pc.replace_substring_regex(numeral.cells, f"[{OTHER_MARK[mark]}{SPACERS}]", "")
        values = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())
    return values
