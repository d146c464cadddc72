"""Columns as the table that a file's name promises: CSV, TSV, Parquet or xlsx. Users' text stays text."""

import gzip
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pslpipe import IntArray, limits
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


class Repeated(NamedTuple):
    """A column whose rows hold `values[codes]`. Neighbours that share their `codes` are put into words together."""

    values: Any
    codes: IntArray


def write_table(chunks: Iterable[Columns], path: str | None) -> None:
    """A file is written whole or not at all. Without one, CSV goes to standard output."""
    if path is None:
        sys.stdout.flush()
        _write_delimited(chunks, sys.stdout.buffer, ",")
        return
    name = path.lower()
    with atomic_path(path) as draft, draft.open("wb") as stream:
        if name.endswith((".parquet", ".pq")):
            _write_parquet(chunks, stream)
        elif name.endswith(".xlsx"):
            _write_xlsx(chunks, stream)
        else:
            with gzip.GzipFile("", "wb", 6, stream) if name.endswith(".gz") else nullcontext(stream) as target:
                _write_delimited(chunks, target, "\t" if name.removesuffix(".gz").endswith(".tsv") else ",")


def beside_inputs(inputs: Columns, results: Columns) -> Columns:
    """The inputs, under other names where they clash with the results'."""
    renamed: Columns = {}
    for name, cells in inputs.items():
        free = name
        while free in results or (free != name and free in inputs):
            free += " (input)"
        renamed[free] = cells
    return renamed


def _write_delimited(chunks: Iterable[Columns], stream: Any, separator: str) -> None:
    for number, columns in enumerate(chunks):
        if number == 0:
            stream.write(f"{separator.join(map(_delimited_cell, columns))}\n".encode())
        parts = []
        for _, run in groupby(map(_as_repeated, columns.values()), key=lambda cells: id(cells.codes)):
            together = list(run)
            texts = zip(*(_each_cell(cells.values, _delimited_cell, "") for cells in together), strict=True)
            parts.append(Repeated([separator.join(row) + separator for row in texts], together[0].codes))
        parts[-1] = parts[-1]._replace(values=[text[:-1] + "\n" for text in parts[-1].values])
        cells = [pa.array(part.values, pa.large_string()).take(part.codes) for part in parts]
        lines = pc.binary_join_element_wise(*cells, pa.scalar("", pa.large_string())) if len(cells) > 1 else cells[0]
        if len(lines):
            stream.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _as_repeated(cells: Any) -> Repeated:
    if isinstance(cells, Repeated):
        return cells
    try:
        codes, values = pd.factorize(cells, use_na_sentinel=False)
    except TypeError, NotImplementedError:  # lists or records
        codes, values = pd.factorize(pd.Series(cells).map(str, na_action="ignore"), use_na_sentinel=False)
    return Repeated(values, codes)


def _in_full(cells: Any) -> Any:
    return cells.values[cells.codes] if isinstance(cells, Repeated) else cells


def _each_cell(cells: Any, convert: Any, gap: Any) -> list[Any]:
    """The cells, converted. Each distinct value is converted once, and a card gives few of them."""
    values, codes = _as_repeated(cells)
    converted = [
        gap if is_gap else convert(value) for value, is_gap in zip(values.tolist(), pd.isna(values), strict=True)
    ]
    return list(np.array(converted, dtype=object)[codes])


def _delimited_cell(value: object) -> str:
    value = plain(value) if isinstance(value, bytes) else value
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else format_number(value)
    text = f"'{value}" if FORMULA.match(str(value)) else str(value)
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _write_parquet(chunks: Iterable[Columns], stream: BinaryIO) -> None:
    import pyarrow.parquet

    tables = [
        pa.Table.from_pandas(
            pd.DataFrame({name: _in_full(cells) for name, cells in columns.items()}), preserve_index=False
        )
        for columns in chunks
    ]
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
