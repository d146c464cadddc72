"""A column of dates, however it is spelt."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd
from dateutil import parser

from pslpipe import DataError
from pslpipe.table import MISSING_SPELLINGS, Table, as_text, distinct

# Day and month in figures, with the year last. A point between them always means that the day comes first.
YEAR_LAST = re.compile(r"\d{1,2}([-/.]) ?\d{1,2}\1 ?(\d{4}|\d{2})\b.*")
YEAR_FIRST = r"\d{4}[-/.]\d{1,2}\b.*|\d{4} ?Q\d|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-3]\d)?"
WITH_MONTH_NAME = r"\d*[- ]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- .,]*[\d, ]{2,}"
LOOKS_LIKE_DATE = re.compile(f"{YEAR_LAST.pattern}|{YEAR_FIRST}|{WITH_MONTH_NAME}", re.IGNORECASE)


FIRST_DAY = datetime.datetime(2000, 1, 1)  # for a date that names only its month


def dates_in(table: Table, name: str) -> pd.Series[Any] | None:
    """The column as dates, or None if it holds none."""
    cells = table.cells(table.find(name))
    if cells.dtype.kind == "M":
        return pd.Series(pd.DatetimeIndex(cells).tz_localize(None))
    if cells.dtype.kind in "fiu" and not np.nanmin(np.asarray(cells, float), initial=np.inf) > 190_000:
        return None
    codes, values = distinct(cells, name)
    texts = pd.Series(map(as_text, values), dtype=object).mask(lambda found: found.str.lower().isin(MISSING_SPELLINGS))
    known = texts.dropna()
    if known.empty or not all(map(LOOKS_LIKE_DATE.fullmatch, known)):
        return None
    day_first = _is_day_first(name, [text for text in known if YEAR_LAST.fullmatch(text)])
    dates = [_date(name, text, day_first) if isinstance(text, str) else pd.NaT for text in texts]
    return pd.Series(pd.DatetimeIndex([*dates, pd.NaT])[codes])


def _is_day_first(name: str, texts: list[str]) -> bool:
    first, second = np.array([re.findall(r"\d+", text)[:2] for text in texts], int).reshape(-1, 2).T
    if (first > 12).any() and (second > 12).any():
        raise DataError(f"Column {name!r} has dates with the day first and dates with the month first.")
    if (first > 12).any() or any("." in text[:3] for text in texts):
        return True
    if (second > 12).any() or (first == second).all():
        return False
    raise DataError(
        f"In column {name!r}, {texts[0]} may have its day or its month first. Write the dates as 2024-01-31."
    )


def _date(name: str, text: str, day_first: bool) -> pd.Timestamp:
    try:
        if text.isdigit() and len(text) == len("202401"):
            text += "01"
        elif short := re.fullmatch(r"([a-z]+)\W*(\d\d)", text, re.IGNORECASE):  # a spreadsheet's Jan-24
            text = f"1 {short[1]} {short[2]}"
        elif "q" in text.lower():
            text = str(pd.Period(text.replace(" ", "")).start_time)
        is_day_first = day_first and bool(YEAR_LAST.fullmatch(text))
        found: pd.Timestamp = pd.Timestamp(parser.parse(text, default=FIRST_DAY, dayfirst=is_day_first, ignoretz=True))
        return found
    except (ValueError, OverflowError) as error:
        raise DataError(f"Column {name!r} holds dates, but {text!r} is none.") from error
