"""People, identifiers, free text and dates among columns of text."""

import datetime
import re
from typing import Any

import numpy as np

from pslpipe import IntArray
from pslpipe.table import as_text
from pslpipe_plugins.triage.findings import Finding
from pslpipe_plugins.triage.names import Hint

PROBE = 50
# With fewer different values, a column is a choice among kinds, unless its cells say otherwise.
MANY_LEVELS = 20

_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_DAY = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?([-/.]) ?\d\d?\2 ?(\d\d|\d{{4}})|\d\d?(st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*\d{{2,4}}"
DATE = re.compile(
    rf"(?i)({_DAY}|{_MONTH}[- ](\d\d?(st|nd|rd|th)?,? )?\d{{2,4}}|(19|20)\d\d-(0\d|1[0-2]))([ t,]+\d\d?:\d\d.*)?"
)
TIME_OF_DAY = re.compile(r"(?i)\d\d?:[0-5]\d(:\d\d)?( ?[ap]m)?")
_STREET = r"street|st|road|rd|avenue|ave|lane|ln|drive|dr|way|boulevard|blvd|court|ct|place|close|rue|via|calle"
CONTACT = re.compile(
    r"(?i)[^@\s]+@[^@\s]+\.\w+"  # an e-mail address
    r"|\d{3}[- ]\d\d[- ]\d{4}"  # a social security number
    r"|(?=(\D*\d){7})(\+|\(|0|\d+[-. /]\d+[-. /]|\d{3}-\d{4}$)[-+()./ \dx]+"  # a phone number
    rf"|(.*, )?\d+[a-z]?,? (.+ )?({_STREET})\b.*|.+(stra(ß|ss)e|str\.|weg|gasse|platz|allee|straat) \d+.*"
)
_WORD = r"[^\W\d_a-z][^\W\d_]*([-'\u2019][^\W\d_]+)*\.?"
TITLED_NAME = re.compile(rf"(Dr|Mr|Mrs|Ms|Miss|Prof|Herr|Frau)\.? {_WORD}.*")
FULL_NAME = re.compile(rf"{_WORD},?( (van|von|de|der|da|al))*( {_WORD}){{1,2}}")
SERIAL = re.compile(r"(?i)([a-z]{1,12}[-_ #/]?)\d{3,}|(?=.*\d)(?=.*[a-z])[-a-z\d]{8,}")
UNIT_OR_SIGN = re.compile(r"(?i)(?!0\d|\w+[-/_]\w|\d+[a-z]+\d)[-+−.$€£¥<>\d]")


def finding_in_text(codes: IntArray, values: list[Any], hint: Hint) -> Finding | None:
    """`codes` holds each row's position among the distinct `values`."""
    probe = [as_text(cell) for cell in values[:PROBE]]
    is_many = len(values) >= MANY_LEVELS
    if isinstance(values[0], datetime.date | datetime.time | datetime.timedelta) or _share(DATE, probe) > 0.5:
        return Finding.DATES
    if len(values) > 2 and _are_people(probe, hint, is_many):
        return Finding.PERSON
    if not is_many:
        return None
    if _share(TIME_OF_DAY, probe) > 0.5 and not all(text.startswith("1:") for text in probe):  # 1:40 is a titre
        return Finding.DATES
    lone_share = np.count_nonzero(np.bincount(codes[codes >= 0]) == 1) / len(values)
    if np.mean([len(text.split()) for text in probe]) >= 4 and lone_share > 0.5:
        return Finding.FREE_TEXT
    if hint in (Hint.RECORD_KEY, Hint.OTHER_KEY) or (hint is Hint.NONE and _are_serial_numbers(probe)):
        return Finding.RECORD
    # Quantities with a unit are for the inference of types to judge.
    are_quantities = np.mean([bool(UNIT_OR_SIGN.match(text)) for text in probe]) >= 0.5
    return Finding.RECORD if lone_share > 0.9 and not are_quantities else None


def _share(pattern: re.Pattern[str], probe: list[str]) -> float:
    return sum(pattern.fullmatch(text[:200]) is not None for text in probe) / len(probe)


def _are_people(probe: list[str], hint: Hint, is_many: bool) -> bool:
    if hint in (Hint.PERSON_KEY, Hint.PERSON_NAME) or (is_many and hint in (Hint.PERSON, Hint.CONTACT)):
        return True
    if max(_share(CONTACT, probe), _share(TITLED_NAME, probe)) > 0.5 and hint is not Hint.CLASSIFICATION:
        return True
    return (hint is Hint.PERSON or (is_many and hint is Hint.NONE)) and _share(FULL_NAME, probe) >= 0.9


def _are_serial_numbers(probe: list[str]) -> bool:
    """Whether the cells are a prefix and a running number, as in P-0042, or long random tokens.

    Codes such as I21 are neither.
    """
    matches = [match for match in map(SERIAL.fullmatch, probe) if match]
    return len(matches) >= 0.8 * len(probe) and len({match[1] for match in matches} - {None}) <= 1
