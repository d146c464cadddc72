"""A user's follow-up times and events, checked."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pslpipe import DataError, FloatArray, IntArray, SettingError
from pslpipe.errors import listed, no_such
from pslpipe.table import YES_NO_SPELLINGS, Column, Label, Table, cell_key, plain

CENSORED, EVENT, COMPETING = 0, 1, 2
CENSORING_WORDS = {"censored", "censor", "alive", "living", "none"}


class Times(NamedTuple):
    """Each row's time and how it ended, and the names and labels that say so in the user's table."""

    times: FloatArray
    ends: IntArray
    time: str
    event: str
    positive: Label
    censored: Label | None


def read_times(y: Any, time: str | None, positive: Label | None, censored: Label | None) -> Times:
    frame = pd.DataFrame(y) if isinstance(y, np.ndarray) else y
    if not isinstance(frame, pd.DataFrame) or frame.shape[1] != 2:
        raise DataError("y must be a frame with two columns, the time and the event, or scikit-survival's array.")
    table, place = Table(frame), _place_of_time(frame, time)
    names = [str(name) for name in frame.columns] if table.named else ["time", "event"][:: 1 - 2 * place]
    times = np.asarray(Column(names[place]).read(table.cells(place), table.row_name), float)
    codes, found = pd.factorize(frame.iloc[:, 1 - place])
    labels: list[Any] = [plain(label) for label in found.tolist()]
    faults = {"time is missing": ~np.isfinite(times), "time is negative": times < 0, "event is missing": codes < 0}
    for fault, rows in faults.items():
        if rows.any():
            raise DataError(f"The {fault} in {rows.sum():,} row(s), first in {table.row_name(int(rows.argmax()))}.")
    positive, censored = _meanings(names[1 - place], labels, positive, censored)
    ends = [EVENT if _same(label, positive) else CENSORED if _same(label, censored) else COMPETING for label in labels]
    return Times(times, np.array(ends, np.uint8)[codes], names[place], names[1 - place], positive, censored)


def _place_of_time(frame: pd.DataFrame, time: str | None) -> int:
    """The column of that name, or else the one that is not true or false, or else the one with more values."""
    keys = list(map(cell_key, frame.columns))
    if cell_key(time or "time") in keys:
        return keys.index(cell_key(time or "time"))
    is_number = [dtype.kind in "fiu" for dtype in frame.dtypes]
    return is_number.index(True) if sum(is_number) == 1 else int(np.argmax(frame.head(10_000).nunique()))


def _meanings(
    name: str, labels: list[Label], positive: Label | None, censored: Label | None
) -> tuple[Label, Label | None]:
    """The labels for the event and for censoring. New rows need not hold both."""
    if positive is not None and censored is not None:
        if not any(_same(label, known) for label in labels for known in (positive, censored)):
            raise DataError(no_such(f"label of {name!r} called", positive, labels))
        return positive, censored
    if censored is None:
        censored = next((label for label in labels if _same(label, 0) or cell_key(label) in CENSORING_WORDS), None)
    others = [label for label in labels if not _same(label, censored)]
    if positive is None and (len(others) > 1 or (censored is None and not _same(others[0], 1))):
        raise SettingError(
            f"Which label of {name!r} is the event: {listed(map(repr, sorted(others, key=str)), 8)}? Name it with "
            "--positive (positive=). Where events are coded 1 and 2, as in R, that is usually 2."
        )
    positive = next(iter(others), 1) if positive is None else positive
    rest = [label for label in labels if not _same(label, positive)]
    if len(rest) == len(labels) and others:
        raise DataError(no_such(f"label of {name!r} called", positive, labels))
    if censored is None and len(rest) > 1:
        raise SettingError(
            f"Which label of {name!r} means censored: {listed(map(repr, rest), 8)}? Name it with --censored "
            "(censored=). The others then count as competing events."
        )
    return positive, next(iter(rest), 0) if censored is None else censored


def _same(label: Any, other: Any) -> bool:
    first, second = (YES_NO_SPELLINGS.get(cell_key(one), cell_key(one)) for one in (label, other))
    return other is not None and first == second
