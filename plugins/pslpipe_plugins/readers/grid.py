"""From a grid of text cells to typed frames: the part that delimited text and worksheets share."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pslpipe import PADDING, DataError, IntArray, PslpipeWarning, ReadOptions, cell_key
from pslpipe_plugins.readers.numbers import NumberReader

SAMPLE_ROWS = 200
TOTALS_LABELS = r"(?i)^(grand |sub)?((totals?|summe|gesamt\w*|totaal|totale)\b.{0,12}|(sums?|average|mean)\W*)$"


class Block(NamedTuple):
    cells: Any  # an Arrow table of strings, or of numbers where they are parsed already
    row_numbers: IntArray


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions) -> int:
    """The index of the row that names the columns, below any titles."""
    filled = [sum(bool(cell.strip(PADDING)) for cell in row) for row in rows]
    if not any(filled):
        raise DataError("The file is empty.")
    if options.header_row:
        if options.header_row > len(rows):
            raise DataError(f"There is no row {options.header_row} to be the header.")
        return options.header_row - 1
    expected = set(map(cell_key, options.expected))
    named = [len(expected.intersection(map(cell_key, row))) for row in rows]
    if any(named):
        return max(range(len(rows)), key=lambda i: (named[i], min(filled[i], max(filled) - 1)))
    return next(i for i, count in enumerate(filled) if count >= max(min(2, max(filled)), 2 * max(filled) / 3))


def frames(
    header: Sequence[str], header_row: int, blocks: Iterable[Block], options: ReadOptions, *, point_is_usual: bool
) -> Iterator[pd.DataFrame]:
    names = _column_names(header, header_row, options)
    numbers, n_empty = NumberReader(options, point_is_usual), 0
    pending: list[Block] = []
    for raw in blocks:
        block = _without_empty_rows(raw, options)
        n_empty += len(raw.row_numbers) - len(block.row_numbers)
        if len(block.row_numbers):
            # A chunk waits until a later row shows that it is not the last, which may end in a totals row.
            if options.chunk_rows and sum(len(waiting.row_numbers) for waiting in pending) >= options.chunk_rows:
                yield _frame(names, pending, numbers)
                pending = []
            pending.append(block)
    last = _frame(names, pending, numbers)
    if not options.keep_last_row:
        _refuse_totals_row(last)
    if n_empty:
        warnings.warn(f"Left out {n_empty:,} empty or skipped row(s).", PslpipeWarning, stacklevel=2)
    yield (
        last
        if options.chunk_rows
        else last.drop(
            columns=[n for n, own in zip(names, header, strict=True) if not own.strip() and _is_blank(last[n])]
        )
    )


def _column_names(header: Sequence[str], header_row: int, options: ReadOptions) -> list[str]:
    names = [options.rename.get(n, " ".join(cell.split())) or f"Unnamed: {n - 1}" for n, cell in enumerate(header, 1)]
    first_use: dict[str, int] = {}
    for number, name in enumerate(names, 1):
        if (first := first_use.setdefault(cell_key(name), number)) != number:
            raise DataError(
                f"In row {header_row}, columns {first} and {number} are both called {name!r}. "
                f"Give one another name with --rename {number}=NAME, or name the header with --header-row."
            )
    return names


def _without_empty_rows(block: Block, options: ReadOptions) -> Block:
    empty = np.arange(len(block.row_numbers))
    for column in block.cells.columns:
        if len(empty):
            cells = column if len(empty) == len(column) else column.take(empty)
            is_text = cells.type != pa.float64()
            blank = pc.equal(pc.utf8_trim(cells, PADDING + "\x1a"), "") if is_text else cells.is_null(nan_is_null=True)
            empty = empty[blank.to_numpy()]
    kept = ~np.isin(block.row_numbers, list(options.skip_rows))
    kept[empty] = False
    return block if kept.all() else Block(block.cells.filter(kept), block.row_numbers[kept])


def _frame(names: list[str], blocks: list[Block], numbers: NumberReader) -> pd.DataFrame:
    if not blocks:
        return pd.DataFrame(columns=names, dtype="str")
    cells = pa.concat_tables(block.cells for block in blocks).rename_columns(names)
    row_numbers = np.concatenate([block.row_numbers for block in blocks])
    frame: pd.DataFrame = numbers.read(cells, row_numbers).to_pandas(split_blocks=True)
    return frame.set_axis(row_numbers)


def _is_blank(cells: "pd.Series[Any]") -> bool:
    return bool((cells.isna() if cells.dtype.kind in "fi" else cells.str.strip() == "").all())


def _refuse_totals_row(frame: pd.DataFrame) -> None:
    if len(frame) < 3:
        return
    sums, n_numbers, labels = list[Any](), 0, []
    for name, cells in frame.items():
        last, rest = cells.iloc[-1], cells.iloc[:-1]
        if isinstance(last, str):
            if pc.match_substring_regex(last.strip(), TOTALS_LABELS).as_py() and not (rest == last).any():
                labels.append(name)
        elif not pd.isna(last):
            n_numbers += 1
            if n_numbers - len(sums) > frame.shape[1] / 2:
                continue  # too few can be sums now
            total = rest.to_numpy().sum()  # four times as quick as pandas' sum, which only gaps need
            if np.isclose(last, rest.sum() if np.isnan(total) else total, rtol=1e-4, atol=0) and (rest != 0).sum() >= 8:
                sums.append(name)
    if labels or 2 * len(sums) > n_numbers:
        raise DataError(
            f"Row {frame.index[-1]} looks like totals, not a case (see column {(labels or sums)[0]!r}). "
            f"Leave it out with --skip-row {frame.index[-1]}, or keep it with --keep-last-row."
        )
