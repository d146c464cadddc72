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

from pslpipe import DataError, ReadOptions
from pslpipe.table import cell_key
from pslpipe_plugins.readers import splitting
from pslpipe_plugins.readers.encoding import encoding_of
from pslpipe_plugins.readers.grid import frames
from pslpipe_plugins.readers.header import SAMPLE_ROWS, find_header
from pslpipe_plugins.readers.other_formats import refuse_other_formats
from pslpipe_plugins.readers.splitting import TextFile

SEPARATORS = ",;\t|"
# The detector is slow, so it sees only the start of a file, and of each long line.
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
    yield from frames(
        header,
        lambda: splitting.blocks(file, header.n_rows, width, options.skip_rows, lines),
        options,
        point_is_usual=separator in ", ",
    )


def _first_block_beyond_ascii(path: Path) -> bytes:
    """Only such a block tells the encodings apart. Without one, any block will do."""
    with splitting.open_bytes(path) as stream:
        block: bytes = stream.read(splitting.BLOCK_BYTES)
        while block.isascii() and (following := stream.read(splitting.BLOCK_BYTES)):
            block = following
    return block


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
