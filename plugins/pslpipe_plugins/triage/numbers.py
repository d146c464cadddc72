"""Identifiers, row numbers and dates among columns of numbers."""

import numpy as np

from pslpipe import FloatArray
from pslpipe_plugins.triage.findings import Finding
from pslpipe_plugins.triage.names import Hint

HEAD = 20
MOST_CODES = 20
# Fewer different whole numbers than this may well be ages or doses, unless they also rise row by row.
SHORTEST_RUN, SHORTEST_RISING_RUN = 100, 30
# So many repeats must be missing before "all different" is more than chance.
MISSING_REPEATS = 10
SHORTEST_PHONE, LONG_NUMBER = 1e5, 1e8
FIRST_DAY_NUMBER = 10_000  # a day as a spreadsheet counts it, 20240131, or seconds


def finding_in_numbers(values: FloatArray, hint: Hint, n_rows: int) -> Finding | None:
    """`values` may be a sample of `n_rows`. Being unique or sorted is not enough: an identifier is whole."""
    if hint in (Hint.NONE, Hint.CLASSIFICATION) and not _may_be_identifiers(values[:HEAD].tolist()):
        return None
    known = values[np.isfinite(values)].astype(float)
    levels = np.unique(known)
    if hint is Hint.DATE and len(levels) and levels[0] > FIRST_DAY_NUMBER:
        return Finding.DATES
    if len(levels) < 3 or (levels % 1).any():
        return None
    if hint is Hint.PERSON_KEY or (hint is Hint.CONTACT and np.median(levels) > SHORTEST_PHONE):
        return Finding.PERSON
    if hint is Hint.PERSON and len(levels) > MOST_CODES:
        return Finding.PERSON
    if hint is Hint.OTHER_KEY and len(levels) <= min(MOST_CODES, len(known) / 2):
        return Finding.CODES
    if hint is Hint.OTHER_KEY or (hint is Hint.RECORD_KEY and len(levels) > min(MOST_CODES, len(known) / 2)):
        return Finding.RECORD
    if _are_row_numbers(known, levels, n_rows):
        return Finding.RECORD
    # Nine digits or more, of nearly one length and not round: a phone, insurance or account number.
    is_long = levels[0] >= LONG_NUMBER and levels[-1] < 10 * levels[0] and np.mean(levels % 100 == 0) < 0.5
    return Finding.PERSON if is_long and len(levels) >= MOST_CODES and hint is Hint.NONE else None


def is_numbered_in_blocks(values: FloatArray) -> bool:
    """Whether the column counts upward in even steps, with some rows for each number, as people's numbers do."""
    if len(values) < SHORTEST_RISING_RUN or not values[0] <= values[1] <= values[2] <= values[HEAD] <= values[-1]:
        return False
    steps = np.diff(values.astype(float))
    rises = steps[steps > 0]
    return len(rises) >= SHORTEST_RISING_RUN and bool((steps >= 0).all() and np.median(rises) == rises.min() >= 1)


def _may_be_identifiers(head: list[float]) -> bool:
    """A quick look that rules out nearly every measurement."""
    known = [value for value in head if value == value]
    if len(set(known)) < 0.9 * len(known) and min(known) < LONG_NUMBER:
        return False
    return not any(value % 1 for value in known)


def _are_row_numbers(known: FloatArray, levels: FloatArray, n_rows: int) -> bool:
    """Measurements repeat by chance, once for every two times their range in pairs of rows. Row numbers do not."""
    rises = bool((np.diff(known) > 0).all())
    if len(levels) < (SHORTEST_RISING_RUN if rises else SHORTEST_RUN):
        return False
    extent = levels[-1] - levels[0] + 1
    expected_repeats = min(len(known) ** 2 / (2 * extent), len(known) / 2)
    if expected_repeats > MISSING_REPEATS and len(known) - len(levels) < expected_repeats / MISSING_REPEATS:
        return True
    return rises and extent < 2 * n_rows
