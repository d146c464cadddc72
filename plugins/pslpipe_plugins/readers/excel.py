import functools
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import pandas as pd
import python_calamine

from pslpipe import DataError, ReadOptions
from pslpipe.errors import no_such
from pslpipe.table import cell_key
from pslpipe_plugins.readers.grid import Block, frames, number_reader
from pslpipe_plugins.readers.header import SAMPLE_ROWS, find_header
from pslpipe_plugins.readers.other_formats import refuse_other_formats
from pslpipe_plugins.readers.sheet_formats import Merge, formats_of, is_ods

BLOCK_ROWS = 20_000
THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@attrs.frozen
class Excel:
    """Reads a sheet as it is shown. It is held in memory whole; its format allows no more than about a million rows."""

    suffixes = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    signatures = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

    def __call__(self, path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
        refuse_other_formats(path)
        try:
            with path.open("rb") as stream:
                sheet = _sheet(python_calamine.CalamineWorkbook.from_filelike(stream), options, path)
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        except python_calamine.CalamineError as error:
            raise DataError(f"{path.name} cannot be read as a workbook: {error}") from error
        formats = formats_of(path, sheet, cells)
        rows = [[_text(cell, column in formats.percent_columns) for column, cell in enumerate(row)] for row in cells]
        for (row, column), error_text in formats.errors.items():
            rows[row][column] = error_text
        # A title that is merged across the columns must not look like a header, so only cases are filled sideways.
        _fill(rows, [(first, (last[0], first[1])) for first, last in formats.merges])
        header = find_header(rows[: (options.header_row or 0) + SAMPLE_ROWS], options)
        _fill(rows, [(first, last) for first, last in formats.merges if first[0] >= header.n_rows])

        def blocks() -> Iterator[Block]:
            for start in range(header.n_rows, len(rows), BLOCK_ROWS):
                yield Block.of_rows(rows[start : start + BLOCK_ROWS], start + 1)

        yield from frames(header, blocks(), options, number_reader(header, blocks, options, point_is_usual=True))


def _sheet(book: Any, options: ReadOptions, path: Path) -> Any:
    """The one that was named; or else the only one with cells, or with the expected columns."""
    named = functools.partial(book.get_sheet_by_name, load_merged_cells=not is_ods(path))
    if options.sheet is not None:
        names = [name for name in book.sheet_names if cell_key(name) == cell_key(options.sheet)]
        if not names:
            raise DataError(no_such("sheet", options.sheet, book.sheet_names))
        return named(names[0])
    sheets = [sheet for sheet in map(named, book.sheet_names) if sheet.height]
    if not sheets:
        raise DataError("The file is empty.")
    expected = set(map(cell_key, options.expected))
    if len(sheets) > 1:
        heads = [{cell_key(cell) for row in islice(sheet.iter_rows(), 20) for cell in row} for sheet in sheets]
        sheets = [sheet for sheet, head in zip(sheets, heads, strict=True) if head & expected] or sheets
    if len(sheets) > 1:
        raise DataError(
            f"Several sheets hold a table: {', '.join(sheet.name for sheet in sheets)}. Name one with --sheet."
        )
    return sheets[0]


def _fill(rows: list[list[str]], merges: list[Merge]) -> None:
    """Give every cell of each merged range the value of its first."""
    for (top, left), (bottom, right) in merges:
        for row in rows[top : bottom + 1]:
            for column in range(left, min(right + 1, len(row))):
                row[column] = rows[top][left]


def _text(cell: Any, percent: bool) -> str:
    if isinstance(cell, python_calamine.CellError):
        return cell.value
    if type(cell) not in (int, float):
        return str(cell)
    number = float(Decimal(repr(cell)) * 100) if percent else float(cell)
    text = format(Decimal(repr(number)), "f").removesuffix(".0")
    if THREE_DECIMALS.fullmatch(text):
        text += "0"  # a fourth decimal shows that the point in a true number separates no thousands
    return f"{text}%" if percent else text
