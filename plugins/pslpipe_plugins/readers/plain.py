"""The quick way through a file: columns whose first cells are plain decimals go straight to floats, never as text.

Any surprise raises `pyarrow.ArrowInvalid`, and the careful way takes over from there.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from pslpipe import FloatArray, IntArray
from pslpipe_plugins.readers.numbers import holds
from pslpipe_plugins.readers.splitting import BLOCK_BYTES, MOST_ARROW_COLUMNS, TextFile, open_bytes

JUDGED_CELLS, LEAST_JUDGED_ROWS = 20_000, 10
PIECE_BYTES = 2**24
GAPS = ["", "NA", "N/A", "NaN", "nan", "null", "NULL", "?"]


class Plain(NamedTuple):
    """The positions of the plain columns, and their decimal mark."""

    positions: IntArray
    mark: str


class PlainBlock(NamedTuple):
    """The plain columns' `numbers[column, row]`, and an Arrow table of the others."""

    numbers: FloatArray
    texts: Any


def plain_columns(
    rows: Sequence[Sequence[str]], wanted: Sequence[bool], marks: str, point_is_usual: bool
) -> Plain | None:
    """The wanted columns in which a cell proves one of the `marks` to be the decimal one, as 1,5 does and 1,500 does not."""
    width = len(wanted)
    rows = [row for row in rows[: max(JUDGED_CELLS // width, LEAST_JUDGED_ROWS)] if len(row) == width]
    cells = pa.array(chain.from_iterable(rows), pa.string())

    def matching(pattern: str) -> Any:
        return pc.match_substring_regex(cells, f"^{pattern}$").to_numpy(zero_copy_only=False).reshape(-1, width)

    is_gap = pc.is_in(cells, pa.array(GAPS)).to_numpy(zero_copy_only=False).reshape(-1, width)
    for mark in marks:
        proves = matching(rf"-?\d+[{mark}]\d+")
        fits = proves | is_gap | matching(r"-?\d+")
        if not (mark == "." and point_is_usual):
            proves &= ~matching(rf"-?[1-9]\d{{0,2}}[{mark}]\d{{3}}")
        if len(positions := np.flatnonzero(fits.all(axis=0) & proves.any(axis=0) & wanted)):
            return Plain(positions, mark)
    return None


def plain_blocks(
    file: TextFile, n_above: int, width: int, plain: Plain, chunk_rows: int | None
) -> Iterator[PlainBlock]:
    """The rows after the first `n_above`: in blocks of bounded size if `chunk_rows` is set, or else as one."""
    for block in (
        _by_arrow(file, n_above, width, plain, chunk_rows)
        if width <= MOST_ARROW_COLUMNS
        else _by_rows(file, n_above, width, plain, chunk_rows)
    ):
        has_breaks = any(holds(cells, b"\n") or holds(cells, b"\r") for cells in block.texts.columns)
        without_numbers = np.flatnonzero(np.isnan(block.numbers[0]))
        without_numbers = without_numbers[np.isnan(block.numbers[:, without_numbers]).all(axis=0)]
        texts = (pc.utf8_trim_whitespace(cells.take(without_numbers)) for cells in block.texts.columns)
        is_filled = np.any(
            [np.zeros(len(without_numbers)), *(pc.not_equal(text, "").to_numpy() for text in texts)], axis=0
        )
        if has_breaks or not is_filled.all():
            raise pa.ArrowInvalid("a line break in a cell, or a row that may be empty")
        yield block


def _by_arrow(file: TextFile, n_above: int, width: int, plain: Plain, chunk_rows: int | None) -> Iterator[PlainBlock]:
    names = [str(position) for position in range(width)]
    types = dict.fromkeys(names, pa.string()) | {names[position]: pa.float64() for position in plain.positions}
    parsing = pyarrow.csv.ParseOptions(delimiter=file.separator, ignore_empty_lines=False)
    converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=GAPS, decimal_point=plain.mark)
    stream = pa.transcoding_input_stream(open_bytes(file.path), file.encoding.removesuffix("-sig"), "utf-8")
    for number, piece in enumerate(_pieces(stream) if chunk_rows else [stream]):
        reading = pyarrow.csv.ReadOptions(
            block_size=BLOCK_BYTES, skip_rows=0 if number else n_above, column_names=names
        )
        if not len(table := pyarrow.csv.read_csv(piece, reading, parsing, converting)):
            continue
        numbers = np.empty((len(plain.positions), len(table)))
        for position, out in zip(plain.positions.tolist(), numbers, strict=True):
            np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in table.column(position).chunks], out=out)
        yield PlainBlock(numbers, table.drop_columns([names[position] for position in plain.positions]))


def _pieces(stream: Any) -> Iterator[Any]:
    """Whole lines, so that all threads can split each piece. The last is never short, so that a row of totals shows in it."""
    text = stream.read(PIECE_BYTES)
    while len(following := stream.read(PIECE_BYTES)):
        if not (end := text.rfind(b"\n", 0, len(text) - PIECE_BYTES // 8) + 1):
            raise pa.ArrowInvalid("no line ends here")
        yield pa.py_buffer(text).slice(0, end)
        text = text[end:] + following
    yield pa.py_buffer(text)


def _by_rows(file: TextFile, n_above: int, width: int, plain: Plain, chunk_rows: int | None) -> Iterator[PlainBlock]:
    """A wide table's cells are converted all at once, since a call for each column would cost more than its cells."""
    rows, others = islice(file.rows(), n_above, None), np.setdiff1d(np.arange(width), plain.positions)
    while some := list(islice(rows, chunk_rows and min(chunk_rows, max(BLOCK_BYTES // width, 200)))):
        if any(len(row) != width for row in some):
            raise pa.ArrowInvalid("a row of another width")
        cells, starts = (
            pa.concat_arrays([pa.array(row, pa.large_string()) for row in some]),
            width * np.arange(len(some)),
        )
        written = cells.take((plain.positions[:, None] + starts).ravel())
        if plain.mark == ",":
            written = pc.replace_substring(pc.replace_substring(written, ".", "_"), ",", ".")
        numbers = pc.cast(pc.if_else(pc.is_in(written, pa.array(GAPS)), None, written), pa.float64())
        texts = pa.table({str(position): cells.take(position + starts).cast(pa.string()) for position in others})
        yield PlainBlock(numbers.to_numpy(zero_copy_only=False, writable=True).reshape(len(plain.positions), -1), texts)
