"""What a sheet shows its user but calamine does not pass on: percent formats, and for ods also merges and errors."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import attrs

Place = tuple[int, int]  # row and column, from 0
Merge = tuple[Place, Place]
# So many numbers of each column show its format.
JUDGED_CELLS = 50
LITERAL_TEXT = re.compile(r'"[^"]*"|\\.')
TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"


@attrs.frozen
class SheetFormats:
    percent_columns: set[int]
    merges: list[Merge]
    errors: dict[Place, str] = attrs.field(factory=dict)


def is_ods(path: Path) -> bool:
    return _has_member(path, "content.xml")


def formats_of(path: Path, sheet: Any, rows: list[list[Any]]) -> SheetFormats:
    """`sheet` and `rows` are calamine's."""
    numbers = _first_numbers(rows)
    if is_ods(path):
        return _ods_formats(path, sheet.name, numbers)
    percent: set[Place] = set()
    if _has_member(path, "xl/workbook.xml"):
        percent = _xlsx_percent_cells(path, sheet.name, numbers)
    elif not zipfile.is_zipfile(path):
        percent = _xls_percent_cells(path, sheet.name, numbers)
    return SheetFormats(_percent_columns(numbers, percent), sheet.merged_cell_ranges)


def _has_member(path: Path, name: str) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, name).exists()


def _first_numbers(rows: list[list[Any]]) -> set[Place]:
    places = set()
    for column, cells in enumerate(zip(*rows, strict=True)):
        with_number = [row for row, cell in enumerate(cells) if type(cell) in (int, float)]
        places |= {(row, column) for row in with_number[:JUDGED_CELLS]}
    return places


def _percent_columns(numbers: set[Place], percent: set[Place]) -> set[int]:
    """A column keeps one scale, though some of its cells have lost their format."""
    n_numbers = Counter(column for _, column in numbers)
    n_percent = Counter(column for _, column in numbers & percent)
    return {column for column, count in n_percent.items() if 2 * count >= n_numbers[column]}


def _shows_percent(number_format: str | None) -> bool:
    return "%" in LITERAL_TEXT.sub("", number_format or "")


def _xlsx_percent_cells(path: Path, name: str, numbers: set[Place]) -> set[Place]:
    import openpyxl  # only here: every reader is imported to see which suits a file

    n_rows, n_columns = (max((place[axis] for place in numbers), default=0) + 1 for axis in (0, 1))
    with path.open("rb") as stream:
        sheet = openpyxl.load_workbook(stream, read_only=True)[name]
        cells = list(sheet.iter_rows(1, n_rows, 1, n_columns))
        return {(row, column) for row, column in numbers if _shows_percent(cells[row][column].number_format)}


def _xls_percent_cells(path: Path, name: str, numbers: set[Place]) -> set[Place]:
    import xlrd

    with xlrd.open_workbook(path, formatting_info=True, on_demand=True, logfile=io.StringIO()) as book:
        sheet = book.sheet_by_name(name)
        formats = [book.format_map[style.format_key].format_str for style in book.xf_list]
        return {place for place in numbers if _shows_percent(formats[sheet.cell_xf_index(*place)])}


def _ods_formats(path: Path, name: str, numbers: set[Place]) -> SheetFormats:
    percent, merges, errors = set[Place](), list[Merge](), dict[Place, str]()
    for rows, columns, cell in _ods_cells(path, name):
        if cell.get(f"{OFFICE}value-type") == "percentage":
            percent |= numbers.intersection(product(rows, columns))
        if cell.get(f"{CALC}value-type") == "error":
            errors |= dict.fromkeys(product(rows, columns), "".join(cell.itertext()).strip())
        height, width = (int(cell.get(f"{TABLE}number-{axis}-spanned", 1)) for axis in ("rows", "columns"))
        if height * width > 1:
            merges += [((row, columns[0]), (row + height - 1, columns[0] + width - 1)) for row in rows]
    return SheetFormats(_percent_columns(numbers, percent), merges, errors)


def _ods_cells(path: Path, name: str) -> Iterator[tuple[range, range, ElementTree.Element]]:
    """Each cell that has content, with the rows and columns over which it is repeated."""
    content = ElementTree.fromstring(zipfile.Path(path, "content.xml").read_bytes())
    table = next(table for table in content.iter(f"{TABLE}table") if table.get(f"{TABLE}name") == name)
    rows = range(0)
    for row in table.iter(f"{TABLE}table-row"):
        rows = range(rows.stop, rows.stop + int(row.get(f"{TABLE}number-rows-repeated", 1)))
        columns = range(0)
        for cell in row:
            columns = range(columns.stop, columns.stop + int(cell.get(f"{TABLE}number-columns-repeated", 1)))
            if cell.get(f"{OFFICE}value-type"):
                yield rows, columns, cell
