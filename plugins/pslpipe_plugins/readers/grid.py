"""From a grid of text cells to typed frames: the part that delimited text and worksheets share."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pslpipe import IntArray, PslpipeWarning, ReadOptions
from pslpipe.table import PADDING, PERCENT_COLUMNS
from pslpipe_plugins.readers.header import Header
from pslpipe_plugins.readers.numbers import NumberReader
from pslpipe_plugins.readers.totals import refuse_totals_row


class Block(NamedTuple):
    cells: Any  # an Arrow table of strings
    row_numbers: IntArray

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[str]], first_number: int) -> Self:
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        return cls(pa.table(columns, list(map(str, range(len(columns))))), np.arange(len(rows)) + first_number)


def number_reader(
    header: Header, blocks: Callable[[], Iterable[Block]], options: ReadOptions, *, point_is_usual: bool
) -> NumberReader:
    """`blocks` gives the whole file, and is called if a chunk leaves a column's decimal mark open."""

    def whole_file() -> Iterator[Any]:
        return (_only_cases(block, header, options).cells.rename_columns(header.names(options)) for block in blocks())

    return NumberReader(options, point_is_usual, whole_file)


def frames(
    header: Header, blocks: Iterable[Block], options: ReadOptions, numbers: NumberReader
) -> Iterator[pd.DataFrame]:
    names = header.names(options)
    pending: list[Block] = []
    n_dropped = 0
    for raw in blocks:
        block = _only_cases(raw, header, options)
        n_dropped += len(raw.row_numbers) - len(block.row_numbers)
        if len(block.row_numbers):
            pending.append(block)
        # Two blocks wait, so that the last chunk has rows enough to tell a totals row from a case.
        if options.chunk_rows and sum(len(ready.row_numbers) for ready in pending[:-2]) >= options.chunk_rows:
            yield typed_frame(names, pending[:-2], numbers)
            pending = pending[-2:]
    last = checked_last(typed_frame(names, pending, numbers), header, options)
    pending.clear()
    if n_dropped:
        warnings.warn(f"Left out {n_dropped:,} empty, skipped or repeated header row(s).", PslpipeWarning, stacklevel=2)
    yield last


def checked_last(frame: pd.DataFrame, header: Header, options: ReadOptions) -> pd.DataFrame:
    """A file's last frame, which must not end in totals. If it is the whole file, it loses its empty, unnamed columns."""
    if not options.keep_last_row:
        refuse_totals_row(frame)
    unnamed = [name for name, cell in zip(frame.columns, header.cells, strict=True) if not cell.strip()]
    empty = [name for name in unnamed if not options.chunk_rows and _is_blank(frame[name])]
    return frame.drop(columns=empty) if empty else frame


def _only_cases(block: Block, header: Header, options: ReadOptions) -> Block:
    """The block without the rows that are empty or skipped, or repeat the header, as where two files were joined."""
    kept = ~np.isin(block.row_numbers, list(options.skip_rows))
    kept[_rows_equal_to(block.cells, [""] * len(header.cells))] = False
    if len(header.cells) > 1 and not header.cells[-1].isdigit():
        kept[_rows_equal_to(block.cells, header.cells)] = False
    return block if kept.all() else Block(block.cells.filter(kept), block.row_numbers[kept])


def _rows_equal_to(table: Any, texts: Collection[str]) -> IntArray:
    rows = np.arange(len(table))
    for position, text in enumerate(texts):
        if not len(rows):
            break
        cells = table.column(position) if position == 0 else table.column(position).take(rows)
        rows = rows[pc.equal(pc.utf8_trim(cells, PADDING + "\x1a\ufeff"), text.strip(PADDING)).to_numpy()]
    return rows


def typed_frame(names: list[str], blocks: list[Block], numbers: NumberReader) -> pd.DataFrame:
    if not blocks:
        return pd.DataFrame(columns=names, dtype="str")
    cells = pa.concat_tables(block.cells for block in blocks).rename_columns(names)
    row_numbers = np.concatenate([block.row_numbers for block in blocks])
    frame: pd.DataFrame = numbers.read(cells, row_numbers).to_pandas(split_blocks=True)
    frame.index = pd.Index(row_numbers)
    if numbers.percent_columns:
        frame.attrs[PERCENT_COLUMNS] = sorted(numbers.percent_columns)
    return frame


def _is_blank(cells: pd.Series[Any]) -> bool:
    return bool((cells.isna() if cells.dtype.kind in "fi" else cells.str.strip() == "").all())
