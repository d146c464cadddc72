"""What a column can turn out to hold."""

import enum


class Finding(enum.Enum):
    """Each holds its reason, as the user reads it."""

    PERSON = "it looks like an identifier of people, or their names or addresses"
    RECORD = "it looks like an identifier or a row number"
    DATES = "it holds dates or times"
    FREE_TEXT = "it looks like free text"
    NESTED = "it holds lists or records"
    CODES = "its numbers are codes"
