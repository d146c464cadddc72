"""The contracts of what supplies the rows: readers and backends."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pslpipe import CodedRule, ReadOptions
from pslpipe.binning import Planner
from pslpipe.card import UNKNOWN
from pslpipe.counts import InMemory, points_array
from pslpipe.testing import require, same
from pslpipe_plugins.checks.examples import planted_table


def check_reader(reader: Any, path: str | Path) -> None:
    require(Path(path).name.lower().endswith(reader.suffixes), f"{path} must have one of the reader's suffixes")
    whole, chunked = (pd.concat(reader(Path(path), ReadOptions(chunk_rows=rows))) for rows in (None, 2))
    require(whole.index.is_unique and whole.index.is_monotonic_increasing, "the index must be the rows' numbers")
    require(whole.equals(chunked), "the chunks must add up to the whole file")


def check_backend(backend: Any, convert: Callable[[Any], Any]) -> None:
    X, y = planted_table()
    parts = X, pd.Series(y), pd.Series(np.arange(len(y)) % 3)
    require(backend.accepts(convert(X)), "it must accept its own kind of data")
    theirs, plain = backend.prepare(*map(convert, parts), Planner()), InMemory().prepare(*parts, Planner())
    require(theirs.bins.columns == plain.bins.columns, "it must find the same columns as in memory")
    columns = np.arange(len(plain.bins.columns))
    answers = bytes(np.arange(plain.bins.sizes[0] - 1, dtype=np.uint8) > 3) + bytes([UNKNOWN])
    for rules in ([], [CodedRule(0, answers, (-2,), (-1,), 0.5, 0.0)]):
        require(same(theirs.counts(rules, columns), plain.counts(rules, columns)), "the counts must be those in memory")
        tables = [rows.patterns(rules).stage_tables(points_array(rules, 1))[0] for rows in (theirs, plain)]
        require(same(*(table.events for table in tables)), "the patterns must be those in memory")
