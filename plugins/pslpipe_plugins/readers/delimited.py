"""CSV, TSV and their kin: finds the encoding and the separator, and streams the cells as text."""

import codecs
import contextlib
import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import charset_normalizer
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from pslpipe import DataError, ReadOptions, cell_key
from pslpipe_plugins.readers.clean import clean_block
from pslpipe_plugins.readers.grid import SAMPLE_ROWS, Block, find_header, frames

SEPARATORS = ",;\t|"
BLOCK_BYTES = 2**21
SEPARATOR_SAMPLE, HEADER_LINES = 4000, 20


@attrs.frozen
class Delimited:
    suffixes = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz")

    def __call__(self, path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
        encoding = options.encoding or _encoding(path)
        try:
            with io.TextIOWrapper(pa.input_stream(str(path)), codecs.lookup(encoding).name, newline="") as text:
                lines = [line.lstrip("\ufeff") for line in islice(text, (options.header_row or 0) + SAMPLE_ROWS)]
            separator = options.separator or _separator(lines, options)
            parser = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
            rows = [(row, parser.line_num) for row in parser]
            header = find_header([row for row, _ in rows], options)
            names, header_end = rows[header]
            width = _width(names, [row for row, _ in rows[header + 1 :]])
            blocks: Iterable[Block] = ()
            usual = separator == "," and header_end == header + 1 and lines[0].endswith("\n")
            if usual and (whole := clean_block(path, encoding, [row for row, _ in rows], header, options)):
                blocks = [whole]
            elif len(lines) > header_end:
                blocks = _blocks(path, encoding, separator, header_end, width, options)
            yield from frames(
                [*names, *[""] * width][:width], header_end, blocks, options, point_is_usual=separator == ","
            )
        except (UnicodeError, LookupError) as error:
            raise DataError(
                f"{path.name} cannot be read as {encoding} ({error}). Name its encoding with --encoding."
            ) from error
        except (csv.Error, pa.ArrowInvalid) as error:
            raise DataError(f"{path.name} cannot be read as delimited text: {error}") from error


def _encoding(path: Path) -> str:
    with pa.input_stream(str(path)) as stream:
        sample = block = stream.read(BLOCK_BYTES)
        while block and block.isascii():  # only a block beyond ASCII tells the encodings apart
            block = stream.read(BLOCK_BYTES)
        while block and block[-1] > 127 and (rest := stream.read(2)):  # do not stop within a character
            block += rest
    match = charset_normalizer.from_bytes(
        block or sample, cp_isolation=["utf_8", "utf_16", "utf_16_le", "cp1252"], threshold=1
    ).best()
    if match is None:
        raise DataError(f"{path.name} is not text in UTF-8, UTF-16 or cp1252. If it is text, name its --encoding.")
    return match.encoding


def _separator(lines: list[str], options: ReadOptions) -> str:
    """The one under which a line names the expected columns, and otherwise the one that makes the rows most alike."""
    expected = set(map(cell_key, options.expected))
    for line in lines[:HEADER_LINES]:
        for separator in SEPARATORS:
            cells = [cell_key(cell).strip('"') for cell in line.split(separator)]
            if len(cells) > max(map(line.count, SEPARATORS)) > 0 and expected.intersection(cells):
                return separator
    import clevercsv  # only here: importing it takes longer than scoring a small file

    sample = lines[: max(12, int(np.searchsorted(np.cumsum([len(line) for line in lines]), SEPARATOR_SAMPLE)))]
    dialect = clevercsv.Detector().detect("".join(sample).replace("\0", ""), delimiters=list(SEPARATORS))
    return dialect.delimiter if dialect and dialect.delimiter and dialect.delimiter in SEPARATORS else ","


def _width(names: list[str], body: list[list[str]]) -> int:
    """The header's width, unless it differs from the rows' only by separators that trail one or the other."""
    filled = [row for row in body if any(map(str.strip, row))]
    usual = Counter(map(len, filled)).most_common(1)[0][0] if filled else len(names)
    beyond = [
        cell for row in [names, *(row for row in filled if len(row) == usual)] for cell in row[min(usual, len(names)) :]
    ]
    return len(names) if any(map(str.strip, beyond)) else usual


def _blocks(
    path: Path, encoding: str, separator: str, header_end: int, width: int, options: ReadOptions
) -> Iterator[Block]:
    dropped: list[int] = []
    ragged: list[Any] = []

    def on_other_width(row: Any) -> str:
        if row.number in options.skip_rows or not row.text.strip(f'{separator} \t"\x1a'):
            dropped.append(row.number)
            return "skip"
        ragged.append(row)
        return "error"

    def arguments(threads: bool) -> tuple[Any, ...]:
        names = [str(i) for i in range(width)]
        return (
            path,
            pyarrow.csv.ReadOptions(
                use_threads=threads, block_size=BLOCK_BYTES, skip_rows=header_end, column_names=names, encoding=encoding
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else on_other_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    if not options.chunk_rows:
        # Only on one thread does the parser number its rows, and only a row of another width needs that.
        with contextlib.suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(*arguments(threads=True))
            yield Block(table, np.arange(len(table)) + header_end + 1)
            return
    try:
        batches = pyarrow.csv.open_csv(*arguments(threads=False))
        last = header_end
        for batch in batches:
            numbers = np.setdiff1d(last + 1 + np.arange(len(batch) + len(dropped)), dropped, assume_unique=True)[
                : len(batch)
            ]
            last = numbers.max(initial=last)
            yield Block(pa.Table.from_batches([batch]), numbers)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[0]
        raise DataError(
            f"Row {row.number} ends at column {row.actual_columns}, but the header has {width} columns: {row.text[:60]!r}. "
            f"Correct it, leave it out with --skip-row {row.number}, or set --separator or --header-row."
        ) from None
