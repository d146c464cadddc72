"""From delimited text to blocks of cells.

Arrow splits a long table for as long as its rows are regular. The `csv` module takes over from the first block that is
not, since it can name the row at fault, and it takes wide tables, for whose every column Arrow reserves a whole block.
"""

import contextlib
import csv
import io
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import pyarrow as pa
import pyarrow.csv

from pslpipe import DataError
from pslpipe_plugins.readers.grid import Block
from pslpipe_plugins.readers.numbers import holds

BLOCK_BYTES = 2**21
BLOCK_CELLS = 2**21
MOST_ARROW_COLUMNS = 500
GZIP = b"\x1f\x8b"


def open_bytes(path: Path) -> Any:
    with path.open("rb") as stream:
        is_gzip = stream.read(2) == GZIP
    return pa.input_stream(str(path), compression="gzip" if is_gzip else "detect")


@attrs.frozen
class TextFile:
    """If `aligned`, a run of spaces is one separator."""

    path: Path
    encoding: str
    separator: str = ","
    aligned: bool = False

    def lines(self) -> Iterator[str]:
        with io.TextIOWrapper(open_bytes(self.path), self.encoding, newline="") as text:
            for line in text:
                yield line.strip(" \ufeff\r\n") + "\n" if self.aligned else line.lstrip("\ufeff")

    def rows(self) -> Iterator[list[str]]:
        """Each row's cells. A row takes several lines if a quoted cell has line breaks."""
        row_lines: list[str] = []

        def noted_lines() -> Iterator[str]:
            for line in self.lines():
                row_lines.append(line)
                yield line

        number = 1
        try:
            for row in self._parser(noted_lines()):
                # A quote that opens in the last row takes in only the line's end.
                is_broken = len(row_lines) > 1 or (row and row[-1].endswith(("\n", "\r")))
                if is_broken and self._swallows_rows(row, row_lines):
                    raise csv.Error
                yield row
                row_lines.clear()
                number += 1
        except csv.Error as error:
            fault = 'opens a quote (") that is not closed' if '"' in row_lines[0] else f"cannot be read ({error})"
            raise DataError(f"Row {number} {fault}: {row_lines[0].strip()[:80]!r}. Correct that row.") from error

    def _parser(self, lines: Any, strict: bool = False) -> Iterator[list[str]]:
        skips_spaces = self.aligned or self.separator != " "
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=skips_spaces, strict=strict)

    def _swallows_rows(self, row: list[str], lines: list[str]) -> bool:
        """Whether the line breaks in a row come from a stray quote. Broken quoting raises `csv.Error`."""
        next(self._parser(lines, strict=True))
        # Two stray quotes can pair up. They then enclose whole rows' worth of separators, which prose would not.
        enclosed = "".join(cell for cell in row if "\n" in cell or "\r" in cell)
        n_separators = enclosed.count(self.separator)
        is_prose = self.separator == "," and enclosed.count(", ") == n_separators
        return n_separators == (len(row) - 1) * (len(lines) - 1) > 1 and not is_prose


def is_regular(file: TextFile, head: list[str]) -> bool:
    """Whether Arrow may split it. That skips lines, not rows, and takes a quote after a space for text."""
    return not file.aligned and not any(line.count('"') % 2 or f'{file.separator} "' in line for line in head)


def blocks(file: TextFile, n_above: int, width: int, skipped: Collection[int], head: list[str]) -> Iterator[Block]:
    """The rows after the first `n_above`. `head` holds the file's first lines."""
    if is_regular(file, head) and width <= MOST_ARROW_COLUMNS:
        with contextlib.suppress(pa.ArrowInvalid):
            for batch in _arrow_batches(file, n_above, width):
                if any(holds(cells, b"\n") or holds(cells, b"\r") for cells in batch.columns):
                    break
                yield Block(pa.Table.from_batches([batch]), np.arange(len(batch)) + n_above + 1)
                n_above += len(batch)
            else:
                return
    rows = _full_rows(file, n_above, width, skipped)
    while some := list(islice(rows, max(BLOCK_CELLS // width, 200))):
        yield Block.of_rows(some, n_above + 1)
        n_above += len(some)


def _arrow_batches(file: TextFile, n_above: int, width: int) -> Any:
    names = [str(position) for position in range(width)]
    return pyarrow.csv.open_csv(
        open_bytes(file.path),
        pyarrow.csv.ReadOptions(block_size=BLOCK_BYTES, skip_rows=n_above, column_names=names, encoding=file.encoding),
        pyarrow.csv.ParseOptions(delimiter=file.separator, newlines_in_values=True, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def _full_rows(file: TextFile, n_above: int, width: int, skipped: Collection[int]) -> Iterator[list[str]]:
    """A blank or skipped row of another width comes as empty cells, and any other is refused."""
    for number, row in enumerate(islice(file.rows(), n_above, None), n_above + 1):
        if len(row) == width:
            yield row
        elif number in skipped or not "".join(row).strip(" \t\x1a"):
            yield [""] * width
        else:
            raise DataError(
                f"Row {number} ends at column {len(row)}, but the header has {width} columns: "
                f"{file.separator.join(row)[:60]!r}. Correct it, leave it out with --skip-row {number}, or set "
                "--separator or --header-row."
            )
