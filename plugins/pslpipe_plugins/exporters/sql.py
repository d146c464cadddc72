"""A card as one SELECT. Its subqueries take the steps that `Lookup` describes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import attrs

from pslpipe import Card, SettingError
from pslpipe.card import Lookup, ScoringTable
from pslpipe.errors import no_such
from pslpipe.table import find_name
from pslpipe_plugins.exporters.dialects import DIALECTS, Dialect

# What each part of a question with `either` comes to.
MET, NOT_MET, NOT_KNOWN = 1, 0, -1
FEW_RUNS = 5
Columns = dict[str, str]  # each one's expression, by its name


def _names(names: Any) -> list[str]:
    return [str(name) for name in (names if isinstance(names, list | tuple) else [names])]


@attrs.frozen
class Sql:
    """Gives the results of `pslpipe predict` for each row of `table`, after the columns in `keep`.

    With a `dialect`, numbers are taken to be stored as such, except in the columns that `text` names. Without one, any
    column may be text. A row with text where a number is needed gets NULL, or an error from the database.
    """

    table: str = attrs.field(default="data", converter=str)
    keep: list[str] = attrs.field(factory=list, converter=_names)
    dialect: str | None = None
    text: list[str] = attrs.field(factory=list, converter=_names)
    suffix = ".sql"

    def __call__(self, card: Card, stage: int) -> str:
        sql, scoring = self._dialect(), ScoringTable.of(card, stage)
        as_text = {card.inputs[find_name(card.inputs, name)] for name in self.text} if self.dialect else card.inputs
        kept = {f"psl_kept_{i}": sql.identifier(name) for i, name in enumerate(self.keep, 1)}
        reading = Reading(sql, {lookup.column: lookup for lookup in _of_cells(scoring.lookups)}, set(as_text))

        # Qualified, because SQLite reads a quoted name that matches no column as a string.
        cells = {alias: f"source.{name}" for alias, name in kept.items()} | reading.cells()
        query = _select(cells, ".".join(map(sql.identifier, self.table.split("."))))
        for step in (reading.numbers(), reading.parts(scoring.lookups)):
            if step:
                cells = _passed_on(cells) | step
                query = _select(cells, f"({query})")
        totals = {f"points_{k}": reading.total(scoring.lookups, k) for k in range(len(scoring.risks))}
        query = _select(_passed_on(kept) | totals, f"({query})")

        found = {f"risk_{k}": _by_total(sql, f"points_{k}", risks) for k, risks in enumerate(scoring.risks)}
        if card.multiclass:
            query = _select(_passed_on(kept | totals) | found, f"({query})")
            results = _of_classes(sql, card.outcome.classes)
        else:
            results = {"points": "points_0", "probability": found["risk_0"]}
            results |= {name: _by_total(sql, "points_0", values) for name, values in scoring.results.items()}
        shown = [
            *((name, alias) for alias, name in kept.items()),
            *((sql.identifier(n), e) for n, e in results.items()),
        ]
        return _select(shown, f"({query})") + "\n"

    def _dialect(self) -> Dialect:
        if self.dialect is None:
            return Dialect()
        known = DIALECTS | {str(dialect.name): dialect for dialect in DIALECTS.values()}
        if (name := self.dialect.lower().replace(" ", "")) not in known:
            raise SettingError(no_such("dialect", self.dialect, DIALECTS))
        return known[name]


@attrs.frozen
class Reading:
    """From the table's cells to points. `lookups` has one for each column, and `as_text` names those that may be text."""

    sql: Dialect
    lookups: Mapping[str, Lookup]
    as_text: set[str]

    def cells(self) -> Columns:
        """Each column under its own name: as it is if it holds numbers, and else as a word."""
        found = {}
        for name, lookup in self.lookups.items():
            cell, letters = f"source.{self.sql.identifier(name)}", set("".join(lookup.words))
            found[self.sql.identifier(name)] = (
                cell if self._is_typed(lookup) else self.sql.word(cell, lookup.case_matters, letters)
            )
            if lookup.is_number and self.sql.name is None:
                found[self._alias("cell", name)] = cell
        return found

    def numbers(self) -> Columns:
        found = {}
        for name, lookup in self.lookups.items():
            if not self._is_typed(lookup) and (lookup.is_number or lookup.numbers):
                cell = self._alias("cell", name) if lookup.is_number and self.sql.name is None else None
                found[self._alias("number", name)] = self.sql.number_in(self.sql.identifier(name), cell)
        return found

    def parts(self, lookups: Sequence[Lookup]) -> Columns:
        found = {}
        for i, lookup in enumerate(lookups):
            for j, part in enumerate(lookup.either):
                states = [MET if points else NOT_MET for (points,) in part.points[:-1]]
                found[f"psl_part_{i}_{j}"] = self._case(part, [*states, NOT_KNOWN])
        return found

    def total(self, lookups: Sequence[Lookup], k: int) -> str:
        terms = []
        for i, lookup in enumerate(lookups):
            points = [by_class[k] for by_class in lookup.points]
            terms.append(_either(i, lookup, points) if lookup.either else self._case(lookup, points))
        return "\n+ ".join(terms) or "0"

    def _is_typed(self, lookup: Lookup) -> bool:
        return lookup.is_number and lookup.column not in self.as_text

    def _alias(self, kind: str, column: str) -> str:
        return f"psl_{kind}_{list(self.lookups).index(column) + 1}"

    def _case(self, lookup: Lookup, points: Sequence[Any]) -> str:
        sql, cell = self.sql, self.sql.identifier(lookup.column)
        cases: list[tuple[str, Any]] = [(f"{cell} IS NULL", points[-1])]
        if self._is_typed(lookup):
            number = cell
            cases += [(sql.is_text.format(cell), "NULL")] if sql.is_text else []
            cases += [(sql.is_nan.format(cell), points[-1])] if sql.is_nan else []
        else:
            number = self._alias("number", lookup.column)
            cases += self._among(cell, lookup.words, points)
            cases += [(f"{number} IS NULL", "NULL")] if lookup.is_number else []
        cases += self._among(number, lookup.numbers, points)
        for cut, inclusive, answer in lookup.ranges:
            cases.append((f"{number} {'<=' if inclusive else '<'} {sql.literal(cut)}", points[answer]))
        return _case(cases, points[lookup.above])

    def _among(self, value: str, answers: Mapping[Any, int], points: Sequence[Any]) -> Iterator[tuple[str, Any]]:
        for answer in sorted(set(answers.values())):
            listed = ", ".join(self.sql.literal(key) for key in answers if answers[key] == answer)
            yield f"{value} IN ({listed})", points[answer]


def _of_cells(lookups: Sequence[Lookup]) -> list[Lookup]:
    return [part for lookup in lookups for part in lookup.either or [lookup]]


def _either(place: int, lookup: Lookup, points: Sequence[Any]) -> str:
    parts = ", ".join(f"psl_part_{place}_{j}" for j in range(len(lookup.either)))
    cases = [(f"{parts.replace(',', ' +')} IS NULL", "NULL"), (f"{MET} IN ({parts})", points[lookup.words["yes"]])]
    return _case([*cases, (f"{NOT_KNOWN} IN ({parts})", points[-1])], points[lookup.words["no"]])


def _by_total(sql: Dialect, total: str, values: Mapping[Any, Any]) -> str:
    """NULL where the total is. It names the total as seldom as it can, since a database may work it out each time."""
    literals = {}
    for reached, value in values.items():
        literal = sql.literal(value)
        # Some databases take a long decimal for an exact one, which then overflows in a division.
        literals[reached] = literal + "e0" * (isinstance(value, float) and "e" not in literal)
    runs = [(list(run)[-1], literal) for literal, run in groupby(literals, key=literals.__getitem__)]
    if len(runs) <= FEW_RUNS:
        return _case([(f"{total} <= {last}", literal) for last, literal in runs])
    return _case([(str(reached), literal) for reached, literal in literals.items()]).replace("CASE", f"CASE {total}", 1)


def _of_classes(sql: Dialect, classes: Sequence[Any]) -> Columns:
    risks = [f"risk_{k}" for k in range(len(classes))]
    results = {f"points_{label}": f"points_{k}" for k, label in enumerate(classes)}
    results |= {
        f"probability_{label}": f"{risk} / ({' + '.join(risks)})" for label, risk in zip(classes, risks, strict=True)
    }
    leads = [" AND ".join(f"{risk} >= {other}" for other in risks if other != risk) for risk in risks]
    return results | {"prediction": _case(list(zip(leads, map(sql.literal, classes), strict=True)))}


def _case(cases: Sequence[tuple[str, Any]], otherwise: Any = None) -> str:
    lines = [f"    WHEN {test} THEN {value}" for test, value in cases] + [f"    ELSE {otherwise}"] * (
        otherwise is not None
    )
    return "\n".join(["CASE", *lines, "END"])


def _passed_on(columns: Columns) -> Columns:
    return {name: name for name in columns}


def _select(columns: Columns | Sequence[tuple[str, str]], source: str) -> str:
    """One SELECT. It is not indented, since users' text may hold line breaks."""
    pairs = columns.items() if isinstance(columns, dict) else columns
    listed = ",\n".join(name if name == value else f"{value} AS {name}" for name, value in pairs)
    return f"SELECT\n{listed or '1 AS one'}\nFROM {source} AS source"
