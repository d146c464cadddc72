from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import Card
from pslpipe.card import Lookup, ScoringTable, Stopping, format_number
from pslpipe.table import PADDING

INDENT = "\n        "
# What no plain decimal looks like, once it has only digits, points and the letter e.
MALFORMED = ("", ".", "e%", ".e%", "%e", "%e%e%", "%e%.%", "%.%.%")


@attrs.frozen
class Sql:
    """One SELECT that gives `points` and `probability` for each row of `table`, after the columns in `keep`.

    Its subqueries take the steps that `Lookup` describes. A row with text where a number is needed gets NULL.
    """

    table: str = attrs.field(default="data", converter=str)
    keep: str | Sequence[str] = ()
    suffix = ".sql"

    def __call__(self, card: Card, stage: int) -> str:
        card.require_two_classes("SQL export")
        lookups, (risks,) = ScoringTable.of(card, stage)
        names = self.keep if isinstance(self.keep, list | tuple) else [self.keep]
        kept = {f"kept_{i}": _name(str(name)) for i, name in enumerate(names, 1)}
        # Qualified, because SQLite reads a quoted name that matches no column as a string.
        cells = [f"source.{name} AS {alias}" for alias, name in kept.items()]
        numbers, points = list(kept), []
        for i, lookup in enumerate(lookups, 1):
            cell = f"source.{_name(lookup.column)}"
            cells += [f"{cell} AS cell_{i}", f"{_word(cell, lookup)} AS word_{i}"]
            numbers += [f"word_{i}", f"{_number_in(f'cell_{i}', f'word_{i}')} AS number_{i}"]
            points.append(_points(lookup, f"word_{i}", f"number_{i}"))
        query = _select(cells, ".".join(map(_name, self.table.split("."))), "source")
        query = _select(numbers, f"({query})", "words")
        query = _select([*kept, f"{f'{INDENT}+ '.join(points) or 0} AS points"], f"({query})", "numbers")
        risk = "".join(f"{INDENT}WHEN {total} THEN {_number(risk)}" for total, risk in risks.items())
        results = [f"{alias} AS {name}" for alias, name in kept.items()]
        results += ["points AS points", f"CASE points{risk}\n    END AS probability"]
        if card.risk_groups:
            by_total = card.risk_groups.names_of(list(risks.values()))
            groups = [
                f"WHEN points <= {total} THEN {_text(name)}"
                for name, total in dict(zip(by_total, risks, strict=True)).items()
            ]
            results.append(f'CASE {" ".join(groups)} END AS "group"')
        results += [] if card.threshold is None else [_prediction(Stopping(card, last=stage))]
        return _select(results, f"({query})", "scored") + "\n"


def _prediction(stopping: Stopping) -> str:
    """NULL where the points are."""
    labels = stopping.labels_of(np.array([False, True])).tolist()
    other, event = (_text(label) if isinstance(label, str) else str(label).upper() for label in labels)
    acted = "" if stopping.high[-1] is None else f"WHEN points >= {stopping.high[-1]} THEN {event} "
    return f"CASE {acted}WHEN points IS NOT NULL THEN {other} END AS prediction"


def _select(columns: list[str], source: str, alias: str) -> str:
    listed = ",\n    ".join(columns or ["1 AS one"])
    return f"SELECT\n    {listed}\nFROM {source} AS {alias}"


def _word(cell: str, lookup: Lookup) -> str:
    word = f"TRIM(CAST({cell} AS VARCHAR), {_text(PADDING)})"
    if lookup.case_matters:
        return word
    word = f"LOWER({word})"
    # SQLite lowers only ASCII.
    for letter in sorted(
        {letter for known in lookup.words for letter in known if letter.isalpha() and not letter.isascii()}
    ):
        for capital in sorted({letter.upper(), letter.title()} - {letter}):
            if capital.lower() == letter:
                word = f"REPLACE({word}, {_text(capital)}, {_text(letter)})"
    return word


def _number_in(cell: str, word: str) -> str:
    """NULL unless the text is a plain decimal. SQLite would cast any text, and read "<5" as 0 and "1-2" as 1."""
    bare = f"RTRIM({word}, ' %')"
    digits = f"REPLACE(REPLACE(LTRIM({bare}, '+-'), 'e-', 'e'), 'e+', 'e')"
    faults = [f"TRIM({digits}, '0123456789.e') <> ''", f"SUBSTR({word}, 1, 2) IN ('--', '++', '+-', '-+')"]
    faults += [f"{digits} LIKE {_text(pattern)}" for pattern in MALFORMED]
    # From the cell itself where it is bare, since a float's text may have lost digits.
    return (
        f"CASE WHEN {f'{INDENT}OR '.join(faults)} THEN NULL"
        f"{INDENT}WHEN {bare} = LOWER(CAST({cell} AS VARCHAR)) THEN CAST({cell} AS DOUBLE PRECISION)"
        f"{INDENT}ELSE CAST({bare} AS DOUBLE PRECISION) END"
    )


def _points(lookup: Lookup, word: str, number: str) -> str:
    points = [points for (points,) in lookup.points]
    cases = [f"WHEN {word} IS NULL THEN {points[-1]}"]
    tables: list[tuple[str, Mapping[Any, int], Callable[[Any], str]]]
    tables = [(word, lookup.words, _text), (number, lookup.numbers, _number)]
    for value, known, literal in tables:
        for answer in sorted(set(known.values())):
            listed = ", ".join(literal(key) for key in known if known[key] == answer)
            cases.append(f"WHEN {value} IN ({listed}) THEN {points[answer]}")
    if lookup.is_number:
        cases.append(f"WHEN {number} IS NULL THEN NULL")
    for cut, inclusive, answer in lookup.ranges:
        cases.append(f"WHEN {number} {'<=' if inclusive else '<'} {_number(cut)} THEN {points[answer]}")
    return f"CASE {f'{INDENT}    '.join(cases)} ELSE {points[lookup.above]} END"


def _number(value: Any) -> str:
    """With an exponent, a literal is a double. Without, DuckDB takes it for a decimal, and converts that inexactly."""
    text = format_number(value)
    return text if "e" in text or (value % 1 == 0 and abs(value) < 1e9) else f"{text}e0"


def _name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _text(text: Any) -> str:
    return "'" + str(text).replace("'", "''") + "'"
