import functools
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pandas as pd
import pyarrow as pa
import python_calamine

from pslpipe import DataError, ReadOptions, cell_key, no_such
from pslpipe_plugins.readers.grid import SAMPLE_ROWS, Block, find_header, frames
from pslpipe_plugins.readers.worksheet import show_as_excel_does

BLOCK_ROWS = 20_000
THREE_DECIMALS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@attrs.frozen
class Excel:
    """A worksheet is held in memory whole; its format allows no more than about a million rows."""

    suffixes = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
    signatures = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

    def __call__(self, path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
        try:
            with path.open("rb") as stream:
                book = python_calamine.CalamineWorkbook.from_filelike(stream)
            sheet = _sheet(book, options)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
        except python_calamine.CalamineError as error:
            raise DataError(f"{path.name} cannot be read as a workbook: {error}") from error
        show_as_excel_does(rows, path, book.sheet_names.index(sheet.name))
        head = [list(map(_text, row)) for row in rows[: (options.header_row or 0) + SAMPLE_ROWS]]
        header = find_header(head, options)
        blocks = (_block(rows[start : start + BLOCK_ROWS], start) for start in range(header + 1, len(rows), BLOCK_ROWS))
        yield from frames(head[header], header + 1, blocks, options, point_is_usual=True)


def _sheet(book: Any, options: ReadOptions) -> Any:
    """The one that was named; or else the only one with cells, or with the expected columns."""
    named = functools.partial(book.get_sheet_by_name, load_merged_cells=False)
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


def _block(rows: list[list[Any]], start: int) -> Block:
    columns = {
        str(i): pa.array(list(map(_text, cells)), pa.string()) for i, cells in enumerate(zip(*rows, strict=True))
    }
    return Block(pa.table(columns), np.arange(len(rows)) + start + 1)


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A fourth decimal shows that the point in a true number separates no thousands.
    return f"{text}0" if THREE_DECIMALS.fullmatch(text) else text
