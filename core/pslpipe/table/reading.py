"""The one way in for files: it picks a reader plugin, and hands it what is known beforehand."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import attrs
import pandas as pd

from pslpipe.errors import DataError, SettingError
from pslpipe.plugin.registry import registry
from pslpipe.table.frames import find_name
from pslpipe.table.spelling import cell_key

FALLBACK_READER = "csv"


@attrs.frozen
class ReadOptions:
    """The user's answers to what a file leaves open, and what the caller knows of its columns.

    Rows and columns are numbered from 1, as in the file. The header names some of the `expected` columns. Those in
    `text` stay as they are written. If `numbers` is given, only those columns are read as numbers. `missing` holds
    markers for a gap in any predictor, and `missing_in` those of single columns. None applies to the `outcomes`.
    """

    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    no_header: bool = False
    skip_rows: Collection[int] = ()
    keep_last_row: bool = False
    rename: Mapping[int, str] = attrs.field(factory=dict)
    missing: Collection[str] = ()
    missing_in: Mapping[str, Collection[str]] = attrs.field(factory=dict)
    outcomes: Collection[str] = ()
    expected: Collection[str] = ()
    text: Collection[str] = ()
    numbers: Collection[str] | None = None
    chunk_rows: int | None = None

    def markers_for(self, column: str) -> list[str]:
        """The values that stand for a gap in this column."""
        key = cell_key(column)
        if key in map(cell_key, self.outcomes):
            return []
        declared = [marker for name, markers in self.missing_in.items() if cell_key(name) == key for marker in markers]
        return [*self.missing, *declared]

    def markers_by_column(self, columns: Sequence[str]) -> dict[str, list[str]]:
        """`markers_for` each of a table's predictors that has any. A marker for another column is refused."""
        for name in self.missing_in:
            if cell_key(name) in map(cell_key, self.outcomes):
                raise SettingError(f"--missing does not apply to {name!r}. Correct those rows, or remove them.")
            find_name(columns, name)
        if not (self.missing or self.missing_in):
            return {}
        return {name: markers for name in columns if (markers := self.markers_for(name))}


class Reader(Protocol):
    """Reads files with one of its `suffixes`, or optional leading `signatures`, as frames with the same columns.

    The index is each row's number in the file, for messages. With `options.chunk_rows` set, memory should not grow
    with the file. A file that can be read in more than one way raises `DataError`.
    """

    @property
    def suffixes(self) -> tuple[str, ...]: ...

    def __call__(self, path: Path, options: ReadOptions, /) -> Iterator[pd.DataFrame]: ...


def read_chunks(source: str | os.PathLike[str], options: ReadOptions) -> Iterator[pd.DataFrame]:
    """The file, or standard input for `-`, as frames. There is at least one, though it may have no rows."""
    if str(source) != "-" and Path(source).is_file():
        yield from _reader_for(Path(source))(Path(source), options)
        return
    if str(source) != "-" and (Path(source).is_dir() or not Path(source).exists()):
        raise DataError(f"There is no file {source}.")
    # Readers look at a file more than once, which a pipe does not allow.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with sys.stdin.buffer if str(source) == "-" else Path(source).open("rb") as pipe, copy.open("wb") as stream:
            shutil.copyfileobj(pipe, stream)
        yield from read_chunks(copy, options)


def read_table(source: str | os.PathLike[str], options: ReadOptions | None = None) -> pd.DataFrame:
    """A whole file, read as the command line reads it. The index is each row's number in the file."""
    first, *rest = read_chunks(source, options or ReadOptions())
    return pd.concat([first, *rest]) if rest else first


def _reader_for(path: Path) -> Reader:
    family = registry().family("readers")
    readers: list[Reader] = family.working()
    with path.open("rb") as stream:
        head = stream.read(16)
    by_name = [reader for reader in readers if path.name.lower().endswith(reader.suffixes)]
    by_content = [reader for reader in readers if head.startswith(getattr(reader, "signatures", ()))]
    ranked = [reader for reader in by_name if reader in by_content] + by_content + by_name
    return ranked[0] if ranked else family.create(FALLBACK_READER)
