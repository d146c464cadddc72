"""When two differently written cells mean the same."""

import re

import numpy as np

PADDING = " \t\r\n\u00a0"
YES = ("yes", "y", "true", "t", "1", "1.0")
NO = ("no", "n", "false", "f", "0", "0.0")
YES_NO_SPELLINGS = dict.fromkeys(NO, 0.0) | dict.fromkeys(YES, 1.0)
# "None" and "nil" are left out on purpose: they are answers, as in "symptoms: None".
MISSING_SPELLINGS = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "nat", "null", "\\n", "missing"}
)
MISSING_SPELLINGS |= {"?", ".", "-", "--", "–", "—"}
# A comma that can only be a decimal mark: 1,500 and 1,125 may be thousands.
DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")


def with_decimal_point(cell: object) -> object:
    """One typed value, with no neighbours to show its decimal mark."""
    return cell.replace(",", ".") if isinstance(cell, str) and DECIMAL_COMMA.fullmatch(cell.strip()) else cell


def as_text(cell: object) -> str:
    """A cell as a category's name. A whole float loses its `.0`, which it gets only from a gap in its column."""
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return str(cell).strip(PADDING)


def cell_key(cell: object) -> str:
    """What is compared when categories, labels or headers are matched: the text, without case or padding."""
    return as_text(cell).lower()
