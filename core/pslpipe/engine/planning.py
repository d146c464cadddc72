"""From a user's table to its bins. A backend calls this, wherever the rows live."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.engine.binning import Bins
from pslpipe.engine.cuts import CutFinder
from pslpipe.errors import DataError, PslpipeWarning
from pslpipe.table.columns import Column, Kind
from pslpipe.table.frames import Table, take_rows
from pslpipe.table.inference import infer_column
from pslpipe.table.matrix import ColumnEncoder, MatrixEncoder
from pslpipe.table.outcome import Label, Outcome, read_outcome
from pslpipe.table.triage import IGNORED, Unfit, duplicates, left_out_notices, no_usable_column
from pslpipe.table.weights import effective_scale, read_weights, weight_sums
from pslpipe.threads import in_threads, thread_count

SAMPLE_ROWS = 32_768
Name = str | int


@attrs.frozen(eq=False)
class Cohort:
    """Training rows, typed. Rows of weight 0 are gone, and `weights` is None if each row counts once."""

    table: Table
    columns: dict[str, Column]
    values: dict[str, FloatArray]
    outcome: Outcome
    labels: IntArray
    weights: FloatArray | None
    frequencies: bool
    left_out: dict[str, str]
    remarks: list[str]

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
    survey_weights: bool = False
    random_state: int = 0
    n_jobs: int | None = None

    def read(self, X: Any, y: Any, sample_weight: Any = None) -> Cohort:
        table, weights, scale = _checked_table(X, y), None, None
        if sample_weight is not None:
            weights = read_weights(sample_weight, table.n_rows)
            scale = effective_scale(weight_sums(weights), self.survey_weights)
            if not weights.all():
                kept = weights > 0
                table, y, weights = Table(take_rows(X, kept)), y[kept], weights[kept]
            weights = weights * (scale or 1.0)
        outcome, labels = read_outcome(y, self.positive, self.unlabelled)
        cohort = Cohort(table, {}, {}, outcome, labels, weights, scale is None, {}, [])
        if self.typed:
            self._read_columns(cohort)
        return cohort

    def _read_columns(self, cohort: Cohort) -> None:
        table = cohort.table
        kinds = {table.find(name): kind for name, kind in self.kinds.items()}
        rates = {table.find(name): rate for name, rate in self.possibly_missing.items()}
        markers, ignored, wanted = self._markers(table), set(map(table.find, self.ignore)), self._wanted(table)
        for position, (name, cells) in enumerate(zip(table.names, table.all_cells(), strict=True)):
            try:
                if position in ignored:
                    raise Unfit(IGNORED)
                cohort.columns[name], values = infer_column(
                    name,
                    cells,
                    table.row_name,
                    kind=kinds.get(position),
                    missing=markers.get(position, ()),
                    triaged=name not in wanted,
                    remarks=cohort.remarks,
                )
            except Unfit as reason:
                cohort.left_out[name] = str(reason)
                continue
            if position in rates:
                lost = np.random.default_rng([self.random_state, position]).random(len(values)) < rates[position]
                values = np.where(lost, np.nan, values)
            cohort.values[name] = values

    def plan(self, cohort: Cohort, size: int | None = None, sample: IntArray | None = None) -> Bins:
        """If the cohort is drawn from a larger table, `size` is that table's weight, and `sample` the rows to cut by."""
        table = cohort.table
        if size is None:
            size = table.n_rows if cohort.weights is None else round(float(cohort.weights.sum()))
            sample = self._sample(cohort, size)
        labels = cohort.labels if sample is None else cohort.labels[sample]
        finder = CutFinder(
            self.max_bins, size, len(labels), [np.flatnonzero(labels == k) for k in cohort.outcome.scored]
        )
        columns = list(cohort.columns.values())
        # On short columns the threads would only wait for each other.
        n_threads = 1 if sample is None else thread_count(len(columns) * table.n_rows, self.n_jobs)
        by_column = in_threads(lambda own: _cuts(own, cohort.values[own.name], sample, finder), columns, n_threads)
        found = dict(zip(cohort.columns, by_column, strict=True))
        for reference, cut in self.fixed_cuts:
            name = table.names[table.find(reference)]
            if name in found and cohort.columns[name].kind == "number":
                cuts = np.union1d(found[name][0], [cut])
                found[name] = cuts, np.isin(cuts, [cut, *found[name][0][found[name][1]]])
        constant = [name for name, (cuts, _) in found.items() if not len(cuts) and _is_constant(cohort.values[name])]
        repeated = {} if self.keep_duplicates else duplicates(cohort.columns.values(), cohort.values)
        idle = repeated | dict.fromkeys(constant, "it is constant")
        wanted = self._wanted(table)
        bins = Bins(
            tuple(cohort.columns.values()),
            tuple(cuts for cuts, _ in found.values()),
            tuple(on_grid for _, on_grid in found.values()),
            cohort.outcome,
            tuple(table.names),
            table.named,
            cohort.left_out,
            cohort.remarks,
        ).without({name: reason for name, reason in idle.items() if name not in wanted})
        if not bins.columns:
            raise no_usable_column(bins.left_out)
        return bins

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

    def _sample(self, cohort: Cohort, size: int) -> IntArray | None:
        """The rows to find cuts on, or None for all. A row of frequency 3 counts exactly as three rows would."""
        repeats = cohort.weights if cohort.frequencies else None
        size = cohort.table.n_rows if repeats is None else size
        if self.max_bins is None or (repeats is None and size <= SAMPLE_ROWS):
            return None
        places = self.sample_places(size)
        return places if repeats is None else np.searchsorted(np.cumsum(repeats), places, side="right")


def _cuts(
    column: Column, values: FloatArray, sample: IntArray | None, finder: CutFinder
) -> tuple[FloatArray, BoolArray]:
    if column.kind != "number":
        limits.require_within(
            len(column.categories), limits.BINS, f"Categories in {column.name!r}", "Group them, or leave it out."
        )
        cuts: FloatArray = np.arange(max(len(column.categories) - 1, 0)) + 0.5
        return cuts, np.ones(len(cuts), bool)
    cuts, on_grid = finder(values if sample is None else values[sample])
    if sample is not None and len(sample) == SAMPLE_ROWS and len(cuts) < 8:
        # A column that is nearly constant may hold a finding too rare for the sample.
        cuts, on_grid = finder(np.append(values[sample], [np.fmin.reduce(values), np.fmax.reduce(values)]))
    limits.require_within(len(cuts) + 1, limits.BINS, f"Bins in {column.name!r}", "Lower max_bins.")
    return cuts, on_grid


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
    return table
