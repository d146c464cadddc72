"""Columns that are no predictors, whatever they seem to say about the outcome: identifiers, free text and dates."""

import datetime
import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pslpipe import limits
from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import DataError, listed
from pslpipe.table.columns import Column

IDENTIFIER = "it looks like an identifier or a row number"
IGNORED = "it is ignored"
DATES = "it holds dates or times"
_ENTITY = (
    "patient|pat|subject|participant|person|customer|client|account|case|record|member|loan|order|employee|serial|row"
)
ID_NAME = re.compile(
    rf"(.* )?(id|uid|uuid|guid|mrn|ssn)|id .*|({_ENTITY}) ?(id|no|nr|num|number|key|code|names?|index)"
    r"|unnamed \d+|pid|index|row|no|nr|"
)
# Alone, these may as well name an amount.
ENTITY_NAME = re.compile(rf"(?!loan|account|order)({_ENTITY})")
DATE_NAME = re.compile(r"(.* )?(?<!to )(date|datum|datetime|timestamp|dob)( .*)?")
_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.]) ?\d\d?\2 ?(\d\d|\d{{4}})|\d\d?(st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*\d{{2,4}}"
DATE = re.compile(
    rf"({_DAY}|{_MONTH}[- ](\d\d?(st|nd|rd|th)?,? )?\d{{2,4}}|(19|20)\d\d-(0\d|1[0-2]))"
    r"([ t,]+\d\d?:\d\d.*)?|\d\d?:\d\d(:\d\d)?( ?[ap]m)?",
    re.IGNORECASE,
)
PROBE = 50
LEAST_ROWS = 20
# Fewer consecutive whole numbers than this may well be ages or doses.
SHORTEST_RUN = 100


class Unfit(Exception):
    """A column is to be left out, for the reason that is the message."""


def check_numbers(name: str, values: FloatArray) -> None:
    """Being unique or sorted is not enough: it takes whole numbers, and a telling name or an unbroken run."""
    (words, named, is_date), head = _hints(name), values[:LEAST_ROWS].tolist()
    if not (named or is_date or (len(set(head)) == len(head) and not any(value % 1 for value in head))):
        return
    if not (named or is_date) and float(values.max()) - float(values.min()) != len(values) - 1:
        return
    known = np.unique(values[np.isfinite(values)])
    if is_date and len(known) and known[0] > 10_000:  # a day as a spreadsheet counts it, 20240131, or seconds
        raise Unfit(DATES)
    if len(known) < 3 or (known % 1).any():
        return
    unbroken = len(known) == len(values) == float(known[-1]) - float(known[0]) + 1
    mostly_distinct = len(known) > len(values) / 2
    if (unbroken and len(known) >= SHORTEST_RUN) or (
        named and (mostly_distinct or "id" in words.split() or len(known) > 200)
    ):
        raise Unfit(IDENTIFIER)


def check_text(name: str, codes: IntArray, values: list[Any]) -> None:
    probe = values[:PROBE]
    n_dates = sum(
        isinstance(cell, datetime.date | datetime.time | datetime.timedelta) or bool(DATE.fullmatch(str(cell).strip()))
        for cell in probe
    )
    if 2 * n_dates > len(probe):
        raise Unfit(DATES)
    if len(values) < LEAST_ROWS:
        return
    rows = np.bincount(codes[codes >= 0])
    lone_share = np.count_nonzero(rows == 1) / len(values)
    if np.mean([len(str(cell).split()) for cell in probe]) >= 4 and lone_share > 0.5:
        raise Unfit("it looks like free text")
    if ID_NAME.fullmatch(_words(name)) and len(values) > len(codes) / 20:
        raise Unfit(IDENTIFIER)
    # Numbers that were saved as text, with or without a unit, are for the type's inference to judge.
    is_code = [
        bool(re.match(r"0\d|[^-+−.$€£¥<>\d]|\w+[-/_]\w|\d+[a-z]+\d", str(cell).strip(), re.IGNORECASE))
        for cell in probe
    ]
    if lone_share > 0.9 and np.mean(is_code) > 0.5:
        raise Unfit(IDENTIFIER)


def duplicates(columns: Iterable[Column], values: Mapping[str, FloatArray]) -> dict[str, str]:
    """The reason for each column that repeats an earlier one, cell for cell."""
    alike: dict[Any, list[str]] = {}
    for column in columns:
        own = values[column.name]
        alike.setdefault((column.kind, column.categories, _bytes(own[:: len(own) // 256 + 1])), []).append(column.name)
    reasons = {}
    for names in alike.values():
        first_with: dict[int, str] = {}
        for name in names if len(names) > 1 else ():
            if (first := first_with.setdefault(hash(_bytes(values[name])), name)) != name:
                reasons[name] = f"it repeats {first!r}"
    return reasons


def left_out_notices(left_out: Mapping[str, str]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for name, reason in left_out.items():
        by_reason.setdefault(reason, []).append(repr(name))
    return [f"Left out {listed(names)}: {reason}." for reason, names in by_reason.items() if reason != IGNORED]


def no_usable_column(left_out: Mapping[str, str]) -> DataError:
    return DataError(f"No column is usable: {listed(f'{name} ({reason})' for name, reason in left_out.items())}.")


def _bytes(values: FloatArray) -> bytes:
    return values.astype(float, copy=False).tobytes()


@functools.lru_cache(maxsize=limits.COLUMNS)
def _hints(name: str) -> tuple[str, bool, bool]:
    """A name's words, and whether they suggest an identifier, or a date."""
    words = _words(name)
    return words, bool(ID_NAME.fullmatch(words) or ENTITY_NAME.fullmatch(words)), bool(DATE_NAME.fullmatch(words))


def _words(name: str) -> str:
    """`PatientID` and `patient_id` as `patient id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
