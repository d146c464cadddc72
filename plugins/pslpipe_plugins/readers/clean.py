"""A shortcut for a large, clean CSV: pandas parses its numbers at once, and anything else takes the long way as text."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pslpipe import MISSING_SPELLINGS, ReadOptions, cell_key
from pslpipe_plugins.readers.grid import Block

LEAST_BYTES = 2**20
GAPS = {case(text) for text in MISSING_SPELLINGS for case in (str.lower, str.upper)} | {"NaN"}
PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
WORD = re.compile(r"(?i)(?!true|false|inf|nan)[a-z]")
COMMA_IN_NUMBER = re.compile(r"\d,\d")


def clean_block(
    path: Path, encoding: str, head: Sequence[list[str]], header: int, options: ReadOptions
) -> Block | None:
    """All rows of a comma-separated file whose first ones are `head`, or None if it is not clean throughout."""
    names, body = head[header], head[header + 1 :]
    if options.chunk_rows or options.decimal == "," or path.stat().st_size < LEAST_BYTES:
        return None
    if not body or any(len(row) != len(names) or not row[-1] or COMMA_IN_NUMBER.search(" ".join(row)) for row in body):
        return None
    types = _types(names, body, options)
    gaps: Any = {i: GAPS for i, kind in types.items() if kind is float}
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                path,
                encoding=encoding,
                header=None,
                skiprows=header + 1,
                skip_blank_lines=False,
                dtype=types,
                na_values=gaps,
                keep_default_na=False,
            )
    except (ValueError, pd.errors.DtypeWarning):
        return None
    last = frame.iloc[:, -1]
    if (last.isna() | (last == "")).any():  # pandas fills up a short row in silence
        return None
    for i in gaps:
        # Whole numbers of one width may be codes, and a shorter one may have had a leading zero.
        widths = {len(row[i]) if row[i].isdigit() else 0 for row in body if row[i] not in GAPS}
        if len(widths) == 1 and (width := widths.pop()) > 1 and frame[i].min() < 10 ** (width - 1):
            return None
    columns = [pa.array(cells, from_pandas=False) for _, cells in frame.items()]
    return Block(pa.table(columns, list(map(str, frame))), np.arange(len(frame)) + header + 2)


def _types(names: list[str], body: Sequence[list[str]], options: ReadOptions) -> dict[Any, Any]:
    """Numbers, and text that pandas might take for something else. It reads words quickest when it is told nothing."""
    keys = [cell_key(" ".join(name.split())) for name in names]
    wanted = set(map(cell_key, keys if options.numbers is None else options.numbers)) - set(map(cell_key, options.text))
    types: dict[int, Any] = {}
    for i, cells in enumerate(zip(*body, strict=True)):
        known = set(cells) - GAPS
        if known and all(map(PLAIN_NUMBER.fullmatch, known)) and keys[i] in wanted and not options.rename:
            types[i] = float
        elif not any(map(WORD.match, known)):
            types[i] = "str"
    return types
