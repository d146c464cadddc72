"""A look at all columns of a table, before any is used."""

from collections.abc import Collection, Mapping
from typing import Any

import attrs
import numpy as np
import pandas as pd

from pslpipe import DataError, FloatArray, IntArray
from pslpipe.errors import listed
from pslpipe.table import Cells, Column, Findings, Table, distinct, numeric, spread, to_number
from pslpipe_plugins.triage.findings import Finding
from pslpipe_plugins.triage.names import ANY_TIME, EVENT, FOLLOW_UP_TIME, Hint, hint_of, words_of
from pslpipe_plugins.triage.numbers import finding_in_numbers, is_numbered_in_blocks
from pslpipe_plugins.triage.special_codes import undeclared_codes
from pslpipe_plugins.triage.suspicions import suspicions
from pslpipe_plugins.triage.text import MANY_LEVELS, finding_in_text

COMPARED_PAIRS, COMPARED_COLUMNS = 200, 200
# A measurement that stays the same within a person has at least so many values, which rules out chance.
LEAST_VALUES = 10


@attrs.frozen
class Standard:
    """Finds people, identifiers, free text, dates, follow-up times and undeclared codes."""

    suspicions = staticmethod(suspicions)

    def survey(
        self, table: Table, n_rows: int, outcome: str, included: Collection[str], ignored: Collection[str]
    ) -> Findings:
        columns = dict(zip(table.names, table.all_cells, strict=True))
        findings = {}
        for name, cells in columns.items():
            if name not in included and (finding := _finding(name, cells, n_rows, columns)):
                findings[name] = finding
        _refuse_follow_up_time(columns, outcome, {*included, *ignored, *findings})

        def named(*kinds: Finding) -> list[str]:
            return [name for kind in kinds for name, finding in findings.items() if finding is kind]

        # Of several names for a person, the one with the most values is least likely to lump two together.
        people = sorted(named(Finding.PERSON), key=lambda name: -len(distinct(columns[name], name)[1]))
        return Findings(
            {name: finding.value for name, finding in findings.items() if finding is not Finding.CODES},
            named(Finding.CODES),
            people + named(Finding.RECORD),
        )

    def remarks(self, columns: Mapping[str, Column], values: Mapping[str, FloatArray]) -> list[str]:
        remarks = []
        for name, column in columns.items():
            if column.kind == "number" and (codes := [f"{code:.12g}" for code in undeclared_codes(values[name])]):
                options = " ".join(f"--missing '{name}={code}'" for code in codes)
                remarks.append(
                    f"{name!r} holds {listed(codes)}, apart from its other values. If these are codes for a gap, add "
                    f"{options} (missing_values=). To give each a band of its own, use --special (special_values=)."
                )
        return remarks


def _finding(name: str, cells: Cells, n_rows: int, columns: dict[str, Cells]) -> Finding | None:
    if cells.dtype.kind in "mM":
        return Finding.DATES
    hint, numbers = hint_of(name), numeric(cells)
    if numbers is None:
        try:
            codes, values = distinct(cells, name)
        except DataError:
            return Finding.NESTED
        numbers = _written_numbers(codes, values)
        if numbers is None:
            finding = finding_in_text(codes, values, hint)
            could_be_people = finding is None and len(values) >= MANY_LEVELS and hint is Hint.NONE
            return Finding.PERSON if could_be_people and _fixes_other_columns(codes, name, columns) else finding
    finding = finding_in_numbers(numbers, hint, n_rows)
    if finding is None and hint is Hint.NONE and is_numbered_in_blocks(numbers):
        return Finding.PERSON if _fixes_other_columns(pd.factorize(numbers)[0], name, columns) else None
    return finding


def _written_numbers(codes: IntArray, values: list[Any]) -> FloatArray | None:
    """The values of text that is all numbers, so that it is judged as those would be."""
    parsed = []
    for value in values:
        if (number := to_number(value)) is None:
            return None
        parsed.append(number)
    return spread(parsed, codes)


def _fixes_other_columns(codes: IntArray, name: str, columns: dict[str, Cells]) -> bool:
    """Whether rows with one code agree in two other columns, one a measurement, as a person's visits do in age and sex."""
    order = np.argsort(codes, kind="stable")
    repeats = np.flatnonzero((np.diff(codes[order]) == 0) & (codes[order[1:]] >= 0))
    repeats = repeats[:: len(repeats) // COMPARED_PAIRS + 1]
    if len(repeats) < MANY_LEVELS:
        return False
    n_fixed, has_measurement = 0, False
    for other, cells in list(columns.items())[:COMPARED_COLUMNS]:
        first, second = (pd.Series(cells[order[rows]]).astype(str) for rows in (repeats, repeats + 1))
        if other != name and first.equals(second) and (n_values := first.nunique()) > 1:
            n_fixed += 1
            has_measurement |= cells.dtype.kind in "fiu" and n_values >= LEAST_VALUES
    return n_fixed >= 2 and has_measurement


def _refuse_follow_up_time(columns: dict[str, Cells], outcome: str, settled: Collection[str]) -> None:
    """Refuse a column that looks like the follow-up time. It would predict the event without being known in advance."""
    pattern = ANY_TIME if EVENT.fullmatch(words_of(outcome)) else FOLLOW_UP_TIME
    for name, cells in columns.items():
        if name not in settled and pattern.fullmatch(words_of(name)) and len(distinct(cells, name)[1]) > 2:
            raise DataError(
                f"{name!r} looks like the follow-up time of {outcome!r}, which is not known when the card is used. Give "
                f"it as --time {name!r} with a --horizon (SurvivalScoringList), or leave it out with --ignore {name!r} "
                f"(ignore=). If it is known from the start, keep it with --include {name!r} (include=)."
            )
