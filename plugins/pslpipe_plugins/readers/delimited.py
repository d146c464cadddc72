"""CSV, TSV and their kin: finds the encoding, the separator and the header, and streams the cells as text."""

import codecs
import contextlib
import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import attrs
import pandas as pd
import pyarrow as pa

from pslpipe import DataError, ReadOptions
from pslpipe.table import cell_key
from pslpipe_plugins.readers import splitting
from pslpipe_plugins.readers.encoding import encoding_of
from pslpipe_plugins.readers.grid import Block, checked_last, frames, number_reader, typed_frame
from pslpipe_plugins.readers.header import SAMPLE_ROWS, find_header
from pslpipe_plugins.readers.numbers import NumberReader
from pslpipe_plugins.readers.other_formats import refuse_other_formats
from pslpipe_plugins.readers.plain import Plain, PlainBlock, plain_blocks, plain_columns
from pslpipe_plugins.readers.splitting import TextFile

SEPARATORS = ",;\t|"
# The detector is slow, so it sees only the start of a file, and of each long line.
ENCODING_BYTES = 2**14
DETECTED_LINES, DETECTED_CHARACTERS = 30, 2000


@attrs.frozen
class Delimited:
    suffixes = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz")

    def __call__(self, path: Path, options: ReadOptions) -> Iterator[pd.DataFrame]:
        refuse_other_formats(path)
        encoding = options.encoding or encoding_of(_first_block_beyond_ascii(path), path.name)
        try:
            yield from _read(TextFile(path, codecs.lookup(encoding).name), options)
        except (UnicodeError, LookupError) as error:
            raise DataError(
                f"{path.name} cannot be read as {encoding} ({error}). Name its encoding with --encoding."
            ) from error


def _read(file: TextFile, options: ReadOptions) -> Iterator[pd.DataFrame]:
    n_sampled = (options.header_row or 0) + SAMPLE_ROWS
    lines = list(islice(file.lines(), n_sampled))
    separator = options.separator or _separator(lines, options)
    file = attrs.evolve(file, separator=separator, aligned=separator == " " and _is_aligned(lines))
    rows = list(islice(file.rows(), n_sampled))
    header = find_header(rows, options)
    width = _width(header.cells, rows[header.n_rows :])
    header = attrs.evolve(header, cells=[*header.cells, *[""] * width][:width])
    n_above, names = header.n_rows, header.names(options)

    def blocks(first: int = n_above) -> Iterator[Block]:
        return splitting.blocks(file, first, width, options.skip_rows, lines)

    numbers = number_reader(header, blocks, options, point_is_usual=separator in ", ")
    plain = None
    if splitting.is_regular(file, lines) and not options.skip_rows:
        marks = (options.decimal or ".,").replace(separator, "")
        plain = plain_columns(rows[n_above:], list(map(numbers.is_wanted, names)), marks, separator in ", ")
    if plain:
        # The last rows wait, since they may be totals.
        waiting = None
        try:
            for block in plain_blocks(file, n_above, width, plain, options.chunk_rows):
                if waiting is not None:
                    yield waiting
                waiting = _plain_frame(block, plain, names, n_above + 1, numbers)
                n_above += len(waiting)
            if waiting is not None:
                yield checked_last(waiting, header, options)
                return
        except pa.ArrowInvalid:
            if waiting is not None:
                yield waiting
    yield from frames(header, blocks(n_above), options, numbers)


def _plain_frame(
    block: PlainBlock, plain: Plain, names: list[str], first_row: int, numbers: NumberReader
) -> pd.DataFrame:
    index = pd.RangeIndex(first_row, first_row + block.numbers.shape[1])
    frame = pd.DataFrame(block.numbers.T, index, [names[position] for position in plain.positions], copy=False)
    numbers.settle(frame.columns, plain.mark)
    if not block.texts.num_columns:
        return frame
    others = typed_frame(
        [names[int(name)] for name in block.texts.column_names], [Block(block.texts, index.to_numpy())], numbers
    )
    frame = pd.concat([frame, others.set_axis(index)], axis=1)[names]
    frame.attrs = others.attrs
    return frame


def _first_block_beyond_ascii(path: Path) -> bytes:
    """Only such a block, or one with the zero bytes of UTF-16, tells the encodings apart. Empty if there is none."""
    with splitting.open_bytes(path) as stream:
        block: bytes = stream.read(ENCODING_BYTES)
        while block and block.isascii() and 0 not in block:
            block = stream.read(ENCODING_BYTES)
        # A little more, so that the first such character is not cut in two.
        return block + bytes(stream.read(ENCODING_BYTES // 4))


def _separator(lines: list[str], options: ReadOptions) -> str:
    sample = [line.strip("\r\n")[:DETECTED_CHARACTERS] for line in lines if line.strip()][:DETECTED_LINES]
    present = [separator for separator in SEPARATORS if 2 * sum(separator in line for line in sample) >= len(sample)]
    if len(present) > 1:
        import clevercsv  # only here: importing it takes longer than scoring a small file

        dialect = clevercsv.Detector().detect("\n".join(sample).replace("\0", ""), delimiters=present)
        return dialect.delimiter if dialect and dialect.delimiter else present[0]
    if present:
        return present[0]
    is_one_column = set(map(cell_key, options.expected)).intersection(cell_key(line).strip('"') for line in sample)
    if not is_one_column and all(" " in line.strip() for line in sample[1:]) and " " in sample[0].strip():
        return " "
    return max(SEPARATORS, key=sample[-1].count)


def _is_aligned(lines: list[str]) -> bool:
    """Whether a run of spaces is one separator. Otherwise two spaces enclose an empty cell."""
    with contextlib.suppress(csv.Error):
        rows = list(csv.reader((line for line in lines if line.strip()), delimiter=" "))
        return len(set(map(len, rows))) > 1 or all("" in row[1:] for row in rows)
    return False


def _width(names: list[str], body: list[list[str]]) -> int:
    """The header's width, unless it differs from the rows' only by separators that trail one or the other."""
    filled = [row for row in body if any(map(str.strip, row))]
    if not filled:
        return len(names)
    usual = Counter(map(len, filled)).most_common(1)[0][0]
    shared = min(usual, len(names))
    beyond = [*names[shared:], *(cell for row in filled if len(row) == usual for cell in row[shared:])]
    return len(names) if any(map(str.strip, beyond)) else usual
