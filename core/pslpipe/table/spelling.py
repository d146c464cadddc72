"""When two differently written cells mean the same."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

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
# A number in a cell, after `cell_key`.
NUMBER = re.compile(r"([-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity))(?: ?%)?")
INFINITIES = tuple(sign + word for sign in ("", "+", "-") for word in ("inf", "infinity"))
# How Python writes a binary string, and so how it reaches a CSV file.
WRITTEN_BYTES = re.compile(r"b'([^'\\]*)'")
# A comma that can only be a decimal mark: 1,500 and 1,125 may be thousands.
DECIMAL_COMMA = re.compile(r"[-+]?(0,\d+|\d+,(\d{1,2}|\d{4,}))")


def with_decimal_point(cell: object) -> object:
    """One typed value, with a comma that can only be a decimal mark turned into a point."""
    return cell.replace(",", ".") if isinstance(cell, str) and DECIMAL_COMMA.fullmatch(cell.strip()) else cell


def as_text(cell: object) -> str:
    """A cell as a category's name, which does not depend on the type that a file or a database gave it."""
    if type(cell) is not str:
        cell = plain(cell)
        # A whole float has its `.0` only from a gap in its column.
        cell = int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    text = str(cell).strip(PADDING)
    if text.startswith("b'") and (written := WRITTEN_BYTES.fullmatch(text)):
        text = written[1].strip(PADDING)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def plain(cell: object) -> object:
    """A numpy scalar, a decimal or a binary string as Python's own number or text."""
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, Decimal):
        return int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
    return cell.item() if isinstance(cell, np.number | np.bool_ | np.str_) else cell


def cell_key(cell: object) -> str:
    """What is compared when categories, labels or headers are matched: the text, without case or padding."""
    return as_text(cell).lower()


def written_number(text: str) -> float | None:
    """The number that a key spells, if it spells one. `12%` is 12."""
    number = NUMBER.fullmatch(text)
    return float(number[1]) if number else None


def number_or_key(cell: object) -> float | str:
    """The number that a cell spells, or else its `cell_key`, so that the codes 1, 01 and 1.0 compare equal."""
    number = written_number(key := cell_key(cell))
    return key if number is None else number


def names_by_spelling(names: Sequence[str]) -> dict[str, str]:
    """Each column's name under itself and under its `cell_key`. Look up the exact spelling first."""
    return {cell_key(name): name for name in names} | {name: name for name in names}
