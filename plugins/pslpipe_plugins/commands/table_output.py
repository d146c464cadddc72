"""Columns as the table that a file's name promises: CSV, TSV, Parquet or xlsx. Users' text stays text."""

import gzip
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any, BinaryIO, TextIO

import numpy as np
import pandas as pd

from pslpipe import limits
from pslpipe.card import format_number
from pslpipe.files import atomic_path
from pslpipe.table import plain

# What a spreadsheet would run as a formula. A plain number is no formula.
FORMULA = re.compile(r"\s*(?![-+]?[\d.,]*([eE][-+]?\d+)?$)[-+=@]|[\t\r]")
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
SHEET_ROWS = 1_048_575
# A spreadsheet keeps fifteen digits of a number.
LARGEST_SHEET_NUMBER = 10**15
Columns = dict[str, Any]


def write_table(chunks: Iterable[Columns], path: str | None) -> None:
    """A file is written whole or not at all. Without one, CSV goes to standard output."""
    if path is None:
        _write_delimited(chunks, sys.stdout, ",")
        return
    name = path.lower()
    with atomic_path(path) as draft, draft.open("wb") as stream:
        if name.endswith((".parquet", ".pq")):
            _write_parquet(chunks, stream)
        elif name.endswith(".xlsx"):
            _write_xlsx(chunks, stream)
        else:
            target: Any = gzip.GzipFile("", "wb", 6, stream) if name.endswith(".gz") else stream
            with io.TextIOWrapper(target, "utf-8", newline="") as text:
                _write_delimited(chunks, text, "\t" if name.removesuffix(".gz").endswith(".tsv") else ",")


def beside_inputs(inputs: Columns, results: Columns) -> Columns:
    """The inputs, under other names where they clash with the results'."""
    renamed: Columns = {}
    for name, cells in inputs.items():
        free = name
        while free in results or (free != name and free in inputs):
            free += " (input)"
        renamed[free] = cells
    return renamed


def _write_delimited(chunks: Iterable[Columns], stream: TextIO, separator: str) -> None:
    for number, columns in enumerate(chunks):
        if number == 0:
            stream.write(separator.join(map(_delimited_cell, columns)) + "\n")
        texts = [_each_cell(cells, _delimited_cell, "") for cells in columns.values()]
        stream.writelines(separator.join(row) + "\n" for row in zip(*texts, strict=True))


def _each_cell(cells: Any, convert: Any, gap: Any) -> list[Any]:
    """Each distinct value is converted once, and a card gives few of them."""
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # lists or records
        codes, values = pd.factorize(pd.Series(cells).map(str, na_action="ignore"))
    converted: list[Any] = np.array([*map(convert, values.tolist()), gap], dtype=object)[codes].tolist()
    return converted


def _delimited_cell(value: object) -> str:
    value = plain(value) if isinstance(value, bytes) else value
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else format_number(value)
    text = f"'{value}" if FORMULA.match(str(value)) else str(value)
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _write_parquet(chunks: Iterable[Columns], stream: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    tables = [pa.Table.from_pandas(pd.DataFrame(columns), preserve_index=False) for columns in chunks]
    pyarrow.parquet.write_table(pa.concat_tables(tables, promote_options="permissive"), stream)


def _write_xlsx(chunks: Iterable[Columns], stream: BinaryIO) -> None:
    import xlsxwriter

    as_text = {"strings_to_formulas": False, "strings_to_urls": False}
    with closing(xlsxwriter.Workbook(stream, {"constant_memory": True, **as_text})) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate(_sheet_rows(chunks)):
            limits.require_within(row, SHEET_ROWS, "Rows for a worksheet", "Write CSV or Parquet.")
            for column, cell in enumerate(cells):
                # By its type, since the general method takes {=...} for a formula whatever the options say.
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(row, column, cell)


def _sheet_rows(chunks: Iterable[Columns]) -> Iterator[Iterable[Any]]:
    for number, columns in enumerate(chunks):
        if number == 0:
            yield list(columns)
        yield from zip(*(_each_cell(cells, _sheet_cell, None) for cells in columns.values()), strict=True)


def _sheet_cell(value: object) -> object:
    value = plain(value)
    if isinstance(value, int | float) and abs(value) < LARGEST_SHEET_NUMBER:
        return value
    return _delimited_cell(value) if isinstance(value, float) else str(value)
