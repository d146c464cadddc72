"""How each database is told to read a cell. sqlglot writes names, text and functions in its dialect."""

import re
from typing import Any

import attrs
import sqlglot
from sqlglot import exp

from pslpipe.card import format_number
from pslpipe.table import PADDING

# What no plain decimal looks like, once it has only digits, points and the letter e.
MALFORMED = ("", ".", "e%", ".e%", "%e", "%e%e%", "%e%.%", "%.%.%")
DECIMAL = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$"


@attrs.frozen
class Dialect:
    """Without a `name`, it is the SQL that SQLite, DuckDB and PostgreSQL share. The templates take a cell.

    `as_text` must compare letter by letter. `is_nan` is for floats that have such a value, and `is_text` for databases
    that would take text for a number without an error.
    """

    name: str | None = None
    as_text: str | None = None
    is_nan: str | None = None
    is_text: str | None = None

    def identifier(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def literal(self, value: Any) -> str:
        if isinstance(value, str):
            return ("N" if self.name == "tsql" else "") + exp.Literal.string(value).sql(self.name)
        if isinstance(value, bool):
            return str(int(value)) if self.name == "tsql" else str(value).upper()
        text = format_number(value)
        # Without an exponent, DuckDB takes a literal for a decimal, and converts that inexactly.
        is_exact = "e" in text or (value % 1 == 0 and abs(value) < 1e9) or self.name not in (None, "duckdb")
        return text if is_exact else f"{text}e0"

    def double(self, value: str) -> str:
        return self._translated("CAST(x AS DOUBLE PRECISION)", value)

    def word(self, cell: str, case_matters: bool, letters: set[str]) -> str:
        """The cell's text without padding. `letters` are those that it will be compared with."""
        trimmed = self._translated(f"TRIM(CAST(x AS VARCHAR), '{PADDING}')", cell)
        word = self.as_text.format(cell) if self.as_text else trimmed
        if case_matters:
            return word
        word = f"LOWER({word})"
        # SQLite lowers only ASCII, and so does PostgreSQL in some locales.
        for letter in sorted(letter for letter in letters if letter.isalpha() and not letter.isascii()):
            for capital in sorted({letter.upper(), letter.title()} - {letter}):
                if capital.lower() == letter:
                    word = f"REPLACE({word}, {self.literal(capital)}, {self.literal(letter)})"
        return word

    def number_in(self, word: str, cell: str | None) -> str:
        """NULL unless the text is a plain decimal. Given the `cell` too, a float keeps the digits that its text has lost."""
        if self.name in (None, "sqlite"):
            return _portable_number(word, cell)
        bare = f"RTRIM(REPLACE({word}, '%', ' '))"
        if self.name == "tsql":
            return f"TRY_CAST({bare} AS FLOAT)"
        # sqlglot would write MySQL's own function, which MariaDB lacks.
        is_decimal = (
            f"{bare} REGEXP '{DECIMAL}'" if self.name == "mysql" else self._translated(f"x ~ '{DECIMAL}'", bare)
        )
        return f"CASE WHEN {is_decimal} THEN {self.double(bare)} END"

    def _translated(self, template: str, operand: str) -> str:
        """The template translated from PostgreSQL's dialect, with the operand in the place of `x`."""
        if self.name is not None:
            template = sqlglot.transpile(template, read="postgres", write=self.name)[0]
        return re.sub(r"\bx\b", lambda _: operand, template)


def _portable_number(word: str, cell: str | None) -> str:
    """SQLite has no regular expressions, and would cast any text: "<5" to 0, and "1-2" to 1."""
    bare = f"RTRIM({word}, ' %')"
    digits = f"REPLACE(REPLACE(LTRIM({bare}, '+-'), 'e-', 'e'), 'e+', 'e')"
    faults = [f"TRIM({digits}, '0123456789.e') <> ''", f"SUBSTR({word}, 1, 2) IN ('--', '++', '+-', '-+')"]
    faults += [f"{digits} LIKE '{pattern}'" for pattern in MALFORMED]
    cases = [f"WHEN {' OR '.join(faults)} THEN NULL"]
    cases += [f"WHEN {bare} = LOWER(CAST({cell} AS VARCHAR)) THEN CAST({cell} AS DOUBLE PRECISION)"] if cell else []
    return f"CASE {' '.join(cases)} ELSE CAST({bare} AS DOUBLE PRECISION) END"


EQUALS_NAN = "CAST({} AS DOUBLE PRECISION) = 'NaN'"
MYSQL = Dialect(
    "mysql",
    as_text="REGEXP_REPLACE(CONVERT({} USING utf8mb4), '^[[:space:]]+|[[:space:]]+$', '') COLLATE utf8mb4_bin",
    is_text="CAST({} AS CHAR) NOT REGEXP '" + DECIMAL + "'",
)
DIALECTS = {
    "postgresql": Dialect("postgres", is_nan=EQUALS_NAN),
    "mysql": MYSQL,
    "mariadb": MYSQL,
    "sqlserver": Dialect(
        "tsql",
        as_text="TRIM(NCHAR(32) + NCHAR(9) + NCHAR(10) + NCHAR(13) + NCHAR(160) FROM CAST({} AS NVARCHAR(4000))) "
        "COLLATE Latin1_General_100_BIN2",
    ),
    "bigquery": Dialect("bigquery", is_nan="IS_NAN({})"),
    "snowflake": Dialect("snowflake", is_nan=EQUALS_NAN),
    "spark": Dialect("spark", is_nan="ISNAN({})", is_text="TYPEOF({}) = 'string'"),
    "duckdb": Dialect("duckdb", is_nan=EQUALS_NAN),
    "sqlite": Dialect("sqlite", is_text="TYPEOF({}) = 'text'"),
}
