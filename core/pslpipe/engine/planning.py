"""From a user's table to its bins. A backend calls this, wherever the rows live."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.engine.binning import Bins
from pslpipe.engine.cuts import CutFinder
from pslpipe.engine.tails import End, ends_of
from pslpipe.errors import DataError, PslpipeWarning, listed
from pslpipe.table.columns import Column, Kind
from pslpipe.table.evidence import Evidence, WeightSums
from pslpipe.table.frames import Table
from pslpipe.table.inference import infer_column
from pslpipe.table.left_out import CONSTANT, IGNORED, duplicates, left_out_notices, no_usable_column
from pslpipe.table.matrix import ColumnEncoder, MatrixEncoder
from pslpipe.table.outcome import Label, Outcome, read_outcome
from pslpipe.table.weights import are_frequencies, read_weights, require_explained
from pslpipe.threads import in_threads, thread_count
from pslpipe.triage.special_codes import undeclared_codes
from pslpipe.triage.survey import survey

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

    def matrix_encoder(self) -> MatrixEncoder:
        if not self.columns:
            raise no_usable_column(self.left_out)
        encoders = [ColumnEncoder.learn(column, self.values[name]) for name, column in self.columns.items()]
        return MatrixEncoder(self.table.names, self.table.named, encoders)

    def warn_of_columns(self) -> None:
        for notice in [*self.remarks, *left_out_notices(self.left_out)]:
            warnings.warn(notice, PslpipeWarning, stacklevel=3)


@attrs.frozen
class Planner:
    """The settings that decide how a table is read and binned."""

    positive: Label | None = None
    max_bins: int | str | None = "auto"
    kinds: Mapping[Name, Kind] = attrs.field(factory=dict)
    missing_values: Collection[Any] | Mapping[Name, Collection[Any]] = ()
    include: Collection[Name] = ()
    ignore: Collection[Name] = ()
    possibly_missing: Mapping[Name, float] = attrs.field(factory=dict)
    fixed_cuts: Sequence[tuple[Name, float]] = ()
    keep_duplicates: bool = False  # as when they may differ in cost
    unlabelled: bool = False
    typed: bool = True  # False reads only the outcome and the weights
    survey_weights: bool | None = None
    group: Name | None = AUTO
    random_state: int = 0
    n_jobs: int | None = None

    def read(self, X: Any, y: Any, sample_weight: Any = None, drawn: Drawn | None = None) -> Cohort:
        """With `drawn`, the rows are a part of a larger table, whose evidence is for the caller to work out."""
        table, weights = _checked_table(X, y), None
        if sample_weight is not None:
            table.require_aligned("weights", sample_weight)
            weights = read_weights(sample_weight, table.n_rows)
            if not weights.any():
                raise DataError("All the weights are zero, so there is nothing to learn from.")
            if not weights.all():
                kept = weights > 0
                table, y, weights = table.take(kept), y[kept], weights[kept]
        frequencies = are_frequencies(weights, self.survey_weights)
        outcome, labels = read_outcome(y, self.positive, self.unlabelled)
        sample = drawn.rows if drawn else self._sample(table.n_rows, weights if frequencies else None)
        cohort = Cohort(table, {}, {}, outcome, labels, weights, sample=sample)
        if self.typed:
            cohort = self._with_columns(cohort, drawn.n_rows if drawn else table.n_rows)
        if drawn:
            return cohort
        if weights is not None and self.survey_weights is None:
            require_explained(weights, list(cohort.values.values()), labels)
        groups = {name: table.cells(table.find(name)) for name in cohort.identifiers}
        evidence = WeightSums.of(labels, len(outcome.classes), weights, groups, table.n_rows).evidence(frequencies)
        if evidence.scale != 1:
            weights = (np.ones(table.n_rows) if weights is None else weights) * evidence.scale
        return attrs.evolve(cohort, weights=weights, evidence=evidence)

    def _with_columns(self, cohort: Cohort, n_rows: int) -> Cohort:
        table, sample = cohort.table, cohort.sample
        ignored = [table.names[table.find(name)] for name in self.ignore]
        group = [] if self.group in (AUTO, None) else [table.names[table.find(self.group)]]
        surveyed = table if sample is None or len(rows := np.unique(sample)) == table.n_rows else table.take(rows)
        found = survey(surveyed, n_rows, cohort.outcome.name, self._wanted(table), ignored + group)
        left_out = found.left_out | dict.fromkeys(ignored + group, IGNORED)
        kinds: dict[int, Kind] = {table.find(name): "category" for name in found.codes}
        kinds |= {table.find(name): kind for name, kind in self.kinds.items()}
        rates = {table.find(name): rate for name, rate in self.possibly_missing.items()}
        markers = self._markers(table)
        columns, values, remarks = {}, {}, list[str]()
        for position, (name, cells) in enumerate(zip(table.names, table.all_cells(), strict=True)):
            if name in left_out:
                continue
            column, read, said = infer_column(
                name,
                cells,
                table.row_name,
                kind=kinds.get(position),
                missing=markers.get(position, ()),
                labels=cohort.labels,
            )
            remarks += said
            if column.kind == "number":
                column = attrs.evolve(column, percent=True) if table.is_percent(position, cells) else column
                remarks += _remarks_on_codes(name, read if sample is None else read[sample])
            if position in rates:
                lost = np.random.default_rng([self.random_state, position]).random(len(read)) < rates[position]
                read = np.where(lost, np.nan, read)
            columns[name], values[name] = column, read
        identifiers = found.identifiers if self.group == AUTO else group
        return attrs.evolve(
            cohort, columns=columns, values=values, identifiers=identifiers, left_out=left_out, remarks=remarks
        )

    def plan(self, cohort: Cohort, weight: float | None = None, originals: Mapping[str, str] | None = None) -> Bins:
        """For a cohort that is drawn from a larger table, give that table's `weight`, and its `duplicates`."""
        table, sample = cohort.table, cohort.sample
        if weight is None:
            weight = table.n_rows if cohort.weights is None else float(cohort.weights.sum())
        labels = cohort.labels if sample is None else cohort.labels[sample]
        class_rows = [np.flatnonzero(labels == k) for k in cohort.outcome.scored]
        finder = CutFinder(self.max_bins, round(weight), len(labels), class_rows)
        columns = list(cohort.columns.values())
        # On short columns the threads would only wait for each other.
        n_threads = 1 if sample is None else thread_count(len(columns) * table.n_rows, self.n_jobs)
        by_column = in_threads(lambda c: _cuts(c, cohort.values[c.name], sample, finder), columns, n_threads)
        found = dict(zip(cohort.columns, by_column, strict=True))
        constant = [name for name in found if not len(found[name].cuts) and _is_constant(cohort.values[name])]
        if originals is None:
            originals = duplicates(columns, cohort.values)
        idle = {} if self.keep_duplicates else {name: f"it repeats {first!r}" for name, first in originals.items()}
        idle |= dict.fromkeys(constant, CONSTANT)
        wanted = self._wanted(table)
        bins = Bins(
            tuple(columns),
            tuple(column.cuts for column in by_column),
            tuple(column.on_grid for column in by_column),
            cohort.outcome,
            tuple(table.names),
            table.named,
            cohort.left_out,
            cohort.remarks,
            cohort.evidence,
            [end for column in by_column for end in column.ends if self.max_bins == AUTO],
        ).without({name: reason for name, reason in idle.items() if name not in wanted})
        if not bins.columns:
            raise no_usable_column(bins.left_out)
        fixed = [(table.names[table.find(name)], cut) for name, cut in self.fixed_cuts]
        return bins.with_cuts(fixed, on_grid=True)

    def sample_places(self, n_rows: int) -> IntArray:
        """The rising positions of the rows to find cuts on: all, or one from each of many equal stretches."""
        if n_rows <= SAMPLE_ROWS:
            return np.arange(n_rows)
        jitter = np.random.default_rng(self.random_state).random(SAMPLE_ROWS)
        return ((np.arange(SAMPLE_ROWS) + jitter) * (n_rows / SAMPLE_ROWS)).astype(np.int64)

    def _wanted(self, table: Table) -> set[str]:
        """To say anything about a column is to vouch for it."""
        return {table.names[table.find(name)] for name in (*self.include, *self.kinds, *self.possibly_missing)}

    def _markers(self, table: Table) -> dict[int, Collection[Any]]:
        if isinstance(self.missing_values, Mapping):
            return {table.find(name): markers for name, markers in self.missing_values.items()}
        return dict.fromkeys(range(len(table.names)), self.missing_values)

    def _sample(self, n_rows: int, frequencies: FloatArray | None) -> IntArray | None:
        """The rows to find cuts on, or None for all. A row of frequency 3 counts exactly as three rows would."""
        if self.max_bins is None or (frequencies is None and n_rows <= SAMPLE_ROWS):
            return None
        if frequencies is None:
            return self.sample_places(n_rows)
        return np.searchsorted(np.cumsum(frequencies), self.sample_places(round(frequencies.sum())), side="right")


class ColumnPlan(NamedTuple):
    cuts: FloatArray
    on_grid: BoolArray
    ends: Sequence[End] = ()


def _cuts(column: Column, values: FloatArray, sample: IntArray | None, finder: CutFinder) -> ColumnPlan:
    if column.kind != "number":
        limits.require_within(
            len(column.categories), limits.BINS, f"Categories in {column.name!r}", "Group them, or leave it out."
        )
        cuts: FloatArray = np.arange(max(len(column.categories) - 1, 0)) + 0.5
        return ColumnPlan(cuts, np.ones(len(cuts), bool))
    sampled = values if sample is None else values[sample]
    cuts, on_grid = finder(sampled)
    limits.require_within(len(cuts) + 1, limits.BINS, f"Bins in {column.name!r}", "Lower max_bins.")
    if sample is None or len(sample) < SAMPLE_ROWS:
        return ColumnPlan(cuts, on_grid)
    if len(cuts) < 8:  # a column that is nearly constant may hold a finding too rare for the sample
        cuts, on_grid = finder(np.append(sampled, [np.fmin.reduce(values), np.fmax.reduce(values)]))
    return ColumnPlan(cuts, on_grid, ends_of(column.name, sampled, values))


def _remarks_on_codes(name: str, values: FloatArray) -> list[str]:
    codes = [f"{code:.12g}" for code in undeclared_codes(values)]
    if not codes:
        return []
    options = " ".join(f"--missing '{name}={code}'" for code in codes)
    return [
        f"{name!r} holds {listed(codes)}, apart from its other values. If these are codes for a gap, add {options} "
        "(missing_values=)."
    ]


def _is_constant(values: FloatArray) -> bool:
    """For a column without cuts: whether its gaps tell nothing either."""
    gaps = np.isnan(values)
    return bool(gaps.all() or not gaps.any())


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
