"""A user's follow-up times and events, checked."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pslpipe import DataError, FloatArray, IntArray, SettingError
from pslpipe.errors import listed, no_such
from pslpipe.table import YES_NO_SPELLINGS, Column, Label, Table, cell_key, plain

CENSORED, EVENT, COMPETING = 0, 1, 2
CENSORING_WORDS = {"censored", "censor", "alive", "living", "none", "lost", "lost to follow-up", "withdrawn"}


class Times(NamedTuple):
    """Each row's time and how it ended, and the names and labels that say so in the user's table."""

    times: FloatArray
    ends: IntArray
    time: str
    event: str
    positive: Label
    censored: list[Label]
    competing: list[Label]


def read_times(
    y: Any, time: str | None, positive: Label | None, censored: list[Label], competing: list[Label] | None
) -> Times:
    """The checked times and how they ended.

    With `competing`, all labels are known from training, and any other is refused.
    """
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
    name = names[1 - place]
    if competing is None or positive is None:
        positive, censored, competing = _meanings(name, labels, positive, censored)
    meanings = [
        (known, end)
        for end, some in ((EVENT, [positive]), (CENSORED, censored), (COMPETING, competing))
        for known in some
    ]
    ends = [next((end for known, end in meanings if _same(label, known)), None) for label in labels]
    if None in ends:
        raise DataError(
            no_such(f"label of {name!r} called", labels[ends.index(None)], [known for known, _ in meanings])
        )
    return Times(times, np.array(ends, np.uint8)[codes], names[place], name, positive, censored, competing)


def _place_of_time(frame: pd.DataFrame, time: str | None) -> int:
    """The column of that name, or else the one that is not true or false, or else the one with more values."""
    keys = list(map(cell_key, frame.columns))
    if cell_key(time or "time") in keys:
        return keys.index(cell_key(time or "time"))
    is_number = [dtype.kind in "fiu" for dtype in frame.dtypes]
    return is_number.index(True) if sum(is_number) == 1 else int(np.argmax(frame.head(10_000).nunique()))


def _meanings(
    name: str, labels: list[Label], positive: Label | None, censored: list[Label]
) -> tuple[Label, list[Label], list[Label]]:
    """The labels for the event, for censoring, and for competing events."""
    for label in censored if positive is None else [positive, *censored]:
        if not any(_same(label, known) for known in labels):
            raise DataError(no_such(f"label of {name!r} called", label, labels))
    is_said = bool(censored)
    censored = censored or [label for label in labels if _same(label, 0) or cell_key(label) in CENSORING_WORDS]
    censored = [label for label in censored if not _same(label, positive)]
    others = sorted((label for label in labels if not any(_same(label, known) for known in censored)), key=str)
    if positive is None and others and (len(others) > 1 or not (censored or _same(others[0], 1))):
        raise SettingError(
            f"Which label of {name!r} is the event: {listed(map(repr, others), 8)}? Name it with --positive "
            "(positive=). Where events are coded 1 and 2, as in R, that is usually 2."
        )
    positive = next(iter(others), 1) if positive is None else positive
    rest = [label for label in others if not _same(label, positive)]
    if not censored and len(rest) <= 1:
        return positive, rest or [0], []
    # A number beside 0 is a kind of event. A word may be anything.
    if not is_said and (not censored or any(isinstance(label, str) for label in rest)):
        raise SettingError(
            f"Which labels of {name!r} mean censored: {listed(map(repr, [*censored, *rest]), 8)}? Name each with "
            "--censored (censored=). The others then count as competing events."
        )
    return positive, censored, rest


def _same(label: Any, other: Any) -> bool:
    first, second = (YES_NO_SPELLINGS.get(cell_key(one), cell_key(one)) for one in (label, other))
    return other is not None and first == second
