"""From a user's table, outcome and weights to typed training rows."""

import functools
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.errors import DataError, PslpipeWarning, SettingError, listed
from pslpipe.table.captions import Caption, Entry, read_codebook
from pslpipe.table.columns import Column, Kind, Special, read_as_in_training
from pslpipe.table.evidence import Evidence, WeightSums
from pslpipe.table.frames import Table
from pslpipe.table.inference import by_codebook, infer_column
from pslpipe.table.left_out import IGNORED, left_out_notices
from pslpipe.table.outcome import Label, Outcome, as_labels, read_outcome
from pslpipe.table.spelling import cell_key
from pslpipe.table.triage import remarks_on_values, survey
from pslpipe.table.weights import are_frequencies, at_event_rate, read_weights, require_explained

SAMPLE_ROWS = 32_768
AUTO = "auto"
Name = str | int


class Drawn(NamedTuple):
    """Where a large table's sampled rows stand among those at hand, and how many rows the whole table has."""

    rows: IntArray
    n_rows: int


@attrs.frozen(eq=False)
class Cohort:
    """Training rows, typed. Rows of weight 0 are gone, and `weights` is None if each row counts once.

    `sample` holds the rows that fix the cuts, or None for all. `identifiers` are the columns that may group the rows.
    """

    table: Table
    columns: dict[str, Column]
    values: dict[str, FloatArray]
    outcome: Outcome
    labels: IntArray
    weights: FloatArray | None = None
    evidence: Evidence = Evidence()  # noqa: RUF009
    sample: IntArray | None = None
    identifiers: Sequence[str] = ()
    left_out: dict[str, str] = attrs.field(factory=dict)
    remarks: list[str] = attrs.field(factory=list)
    y: Any = None  # as it was given, for a kind of outcome that needs more than the `labels`

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(self.table.names)

    @property
    def named_inputs(self) -> bool:
        return self.table.named

    def row_weights(self) -> FloatArray:
        return np.ones(len(self.labels)) if self.weights is None else self.weights

    def warn_of_columns(self) -> None:
        for notice in [*self.remarks, *left_out_notices(self.left_out)]:
            warnings.warn(notice, PslpipeWarning, stacklevel=3)


@attrs.frozen(kw_only=True)
class CohortReader:
    """The settings that decide how a table is read. `read_outcome` takes `y` and `positive`."""

    positive: Label | None = None
    read_outcome: Callable[[Any, Label | None], tuple[Outcome, IntArray]] = read_outcome
    kinds: Mapping[Name, Kind] = attrs.field(factory=dict)
    orders: Mapping[Name, Sequence[Any]] = attrs.field(factory=dict)
    missing_values: Collection[Any] | Mapping[Name, Collection[Any]] = ()
    include: Collection[Name] = ()
    ignore: Collection[Name] = ()
    possibly_missing: Mapping[Name, float] = attrs.field(factory=dict)
    captions: Mapping[str, Any] = attrs.field(factory=dict)
    special_values: Mapping[Name, Sequence[Special]] = attrs.field(factory=dict)
    event_rate: float | None = None
    known: Sequence[Column] = ()  # whose types are settled, as on a card
    balanced: bool = True  # see `Evidence`; soft labels that mix the classes must not be
    typed: bool = True  # False reads only the outcome and the weights
    sampled: bool = True  # whether a large table's columns are judged by a sample of its rows
    survey_weights: bool | None = None
    group: Name | None = AUTO
    random_state: int = 0

    def read(self, X: Any, y: Any, sample_weight: Any = None, drawn: Drawn | None = None) -> Cohort:
        """The typed cohort.

        With `drawn`, the rows are part of a larger table, whose effective size the caller works out.
        """
        # A frame or a structured array may hold an outcome of several fields.
        y = y if isinstance(y, pd.DataFrame) or getattr(getattr(y, "dtype", None), "names", None) else as_labels(y)
        table, weights = _checked_table(X, y), None
        if sample_weight is not None:
            table.require_aligned("weights", sample_weight)
            weights = read_weights(sample_weight, table.n_rows)
            if not weights.any():
                raise DataError("All the weights are zero, so there is nothing to learn from.")
            if not weights.all():
                kept = weights > 0
                table, y, weights = table.take(kept), y[kept], weights[kept]
        outcome, labels = self._captioned_outcome(y, table)
        if self.event_rate is not None:
            if drawn or outcome.event is None:
                raise SettingError("An event rate needs two classes, and all the rows in one place.")
            weights = at_event_rate(weights, labels, self.event_rate)
        frequencies = are_frequencies(weights, self.survey_weights or self.event_rate is not None)
        sample = drawn.rows if drawn else self._sample(table.n_rows, weights if frequencies else None)
        cohort = Cohort(table, {}, {}, outcome, labels, weights, sample=sample, y=y)
        if self.typed:
            cohort = self._with_columns(cohort, drawn.n_rows if drawn else table.n_rows)
        if drawn:
            return cohort
        if weights is not None and self.survey_weights is None and self.event_rate is None:
            require_explained(weights, list(cohort.values.values()), labels)
        groups = {name: table.cells(table.find(name)) for name in cohort.identifiers}
        evidence = WeightSums.of(labels, len(outcome.classes), weights, groups, table.n_rows).evidence(frequencies)
        evidence = evidence if self.balanced else evidence._replace(balance=None)
        if evidence.scale != 1:
            weights = (np.ones(table.n_rows) if weights is None else weights) * evidence.scale
        return attrs.evolve(cohort, weights=weights, evidence=evidence)

    def _captioned_outcome(self, y: Any, table: Table) -> tuple[Outcome, IntArray]:
        """The event may be given by its name, where the outcome is coded."""

        def caption_of(name: str, default: Caption) -> Caption:
            return read_codebook([name], table.codebook, self.captions).get(name, Entry(default)).caption

        named = caption_of(str(y.columns[-1] if isinstance(y, pd.DataFrame) else getattr(y, "name", "")), Caption())
        outcome, labels = self.read_outcome(y, named.code_of(self.positive) or self.positive)
        return attrs.evolve(outcome, caption=caption_of(outcome.name, outcome.caption)), labels

    def _with_columns(self, cohort: Cohort, n_rows: int) -> Cohort:
        table = cohort.table
        codebook = read_codebook(table.names, table.codebook, self.captions)
        group = [] if self.group in (AUTO, None) else [self.group]
        ignored = [table.names[table.find(name)] for name in (*self.ignore, *group)]
        found = survey(_sampled_rows(cohort), n_rows, cohort.outcome.name, self.vouched_for(table), ignored)
        left_out = found.left_out | dict.fromkeys(ignored, IGNORED)
        kinds: dict[int, Kind] = {table.find(name): "category" for name in found.codes}
        kinds |= {table.find(name): kind for name, kind in self.kinds.items()}
        markers, orders = self._markers(table), {table.find(name): order for name, order in self.orders.items()}
        specials = {table.find(name): values for name, values in self.special_values.items()}
        known = {table.find(column.name): column for column in self.known}
        columns, values, remarks = {}, {}, self._stray_labels(cohort)
        for position, (name, cells) in enumerate(zip(table.names, table.all_cells, strict=True)):
            if position in known:
                column = columns[known[position].name] = known[position]
                values[column.name] = read_as_in_training(table, position, column)
            elif name not in left_out:
                infer = functools.partial(
                    infer_column,
                    name,
                    cells,
                    table.row_name,
                    kind=kinds.get(position),
                    missing=[*markers.get(position, ()), *(special.value for special in specials.get(position, ()))],
                    labels=cohort.labels,
                    order=orders.get(position),
                )
                typed = by_codebook(infer, codebook[name]) if name in codebook else infer()
                is_percent = typed.column.kind == "number" and table.is_percent(position, cells)
                columns[name] = attrs.evolve(typed.column, percent=True) if is_percent else typed.column
                if position in specials:
                    columns[name] = _with_special_values(columns[name], specials[position])
                values[name] = typed.values
                remarks += typed.remarks
        sampled = values if cohort.sample is None else {name: read[cohort.sample] for name, read in values.items()}
        remarks += remarks_on_values(columns, sampled)
        for special in [column.special_column for column in columns.values() if column.special_values]:
            places = special.read(table.cells(table.find(special.cells_name)))
            columns[special.name], values[special.name] = special, places
            if absent := [
                repr(value) for place, value in enumerate(special.categories) if place and place not in places
            ]:
                remarks.append(f"No row of {special.cells_name!r} holds the special value {listed(absent)}.")
        return attrs.evolve(
            cohort,
            columns=columns,
            values=values | self._with_gaps_of_use(table, values),
            identifiers=found.identifiers if self.group == AUTO else ignored[len(self.ignore) :],
            left_out=left_out,
            remarks=remarks,
        )

    def _stray_labels(self, cohort: Cohort) -> list[str]:
        names = [*cohort.table.names, cohort.outcome.name, *getattr(cohort.y, "columns", ())]
        known = set(map(cell_key, names)) if self.captions else set()
        strays = [repr(name) for name in self.captions if cell_key(name) not in known]
        return [f"The labels name columns that are not among the predictors: {listed(strays, 8)}."] if strays else []

    def _with_gaps_of_use(self, table: Table, values: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
        """The `possibly_missing` columns, with as many gaps as they will have when the card is used."""
        thinned = {}
        for reference, rate in self.possibly_missing.items():
            position = table.find(reference)
            if (name := table.names[position]) in values:
                is_lost = np.random.default_rng([self.random_state, position]).random(table.n_rows) < rate
                thinned[name] = np.where(is_lost, np.nan, values[name])
        return thinned

    def sample_places(self, n_rows: int) -> IntArray:
        """The rising positions of the rows to find cuts on: all, or one from each of many equal stretches."""
        if n_rows <= SAMPLE_ROWS:
            return np.arange(n_rows)
        jitter = np.random.default_rng(self.random_state).random(SAMPLE_ROWS)
        return ((np.arange(SAMPLE_ROWS) + jitter) * (n_rows / SAMPLE_ROWS)).astype(np.int64)

    def vouched_for(self, table: Table) -> set[str]:
        """The columns that a setting names, which triage must keep."""
        named = [
            *self.include,
            *self.kinds,
            *self.orders,
            *self.possibly_missing,
            *self.special_values,
            *(c.name for c in self.known),
        ]
        return {table.names[table.find(name)] for name in named}

    def _markers(self, table: Table) -> dict[int, Collection[Any]]:
        if isinstance(self.missing_values, Mapping):
            return {table.find(name): markers for name, markers in self.missing_values.items()}
        return dict.fromkeys(range(len(table.names)), self.missing_values)

    def _sample(self, n_rows: int, frequencies: FloatArray | None) -> IntArray | None:
        """The rows to find cuts on, or None for all. A row of frequency 3 counts exactly as three rows would."""
        if not self.sampled or (frequencies is None and n_rows <= SAMPLE_ROWS):
            return None
        if frequencies is None:
            return self.sample_places(n_rows)
        return np.searchsorted(np.cumsum(frequencies), self.sample_places(round(frequencies.sum())), side="right")


def _with_special_values(column: Column, specials: Sequence[Special]) -> Column:
    """The column with these special values, which stood among its markers for a gap while its type was found."""
    codes = {special.code for special in specials}
    numbers, texts = (
        tuple(m for m in markers if m not in codes) for markers in (column.missing_values, column.missing_text)
    )
    return attrs.evolve(column, missing_values=numbers, missing_text=texts, special_values=tuple(specials))  # type: ignore[arg-type]


def _sampled_rows(cohort: Cohort) -> Table:
    if cohort.sample is None or len(rows := np.unique(cohort.sample)) == cohort.table.n_rows:
        return cohort.table
    return cohort.table.take(rows)


def _checked_table(X: Any, y: Any) -> Table:
    table = Table(X)
    table.require_distinct_names()
    if not table.n_rows:
        raise DataError("The table has no rows.")
    if not table.names:
        shape = (table.n_rows, 0)
        raise DataError(
            f"The table has no column to learn from: 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        )
    if len(y) != table.n_rows:
        raise DataError(f"The table has {table.n_rows:,} rows, but the outcome has {len(y):,}.")
    table.require_aligned("outcome", y)
    return table
