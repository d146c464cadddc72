"""From typed training rows to their bins. A backend calls this, wherever the rows live."""

import functools
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from pslpipe import limits
from pslpipe.arrays import FloatArray, IntArray
from pslpipe.binning.bins import Bins, Extent
from pslpipe.binning.cuts import CutFinder, Cuts
from pslpipe.binning.tails import End, ends_of
from pslpipe.card.bands import Limit
from pslpipe.table.cohort import AUTO, SAMPLE_ROWS, Cohort, CohortReader, Name
from pslpipe.table.columns import Column
from pslpipe.table.left_out import CONSTANT, duplicates, no_usable_column
from pslpipe.threads import in_threads, thread_count


@attrs.frozen(kw_only=True)
class Planner(CohortReader):
    """The settings that decide how a table is read, and how it is binned."""

    max_bins: int | str | None = AUTO
    fixed_cuts: Sequence[tuple[Name, Limit]] = ()
    keep_duplicates: bool = False  # as when they may differ in cost
    n_jobs: int | None = None

    def plan(self, cohort: Cohort, weight: float | None = None, originals: Mapping[str, str] | None = None) -> Bins:
        """The bins of a cohort. If it is a sample of a larger table, pass that table's `weight` and duplicate columns."""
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
        found = {name: cuts for name, (cuts, _) in zip(cohort.columns, by_column, strict=True)}
        constant = [name for name in found if not len(found[name].cuts) and _is_constant(cohort.values[name])]
        if originals is None:
            originals = duplicates(columns, cohort.values)
        idle = {} if self.keep_duplicates else {name: f"it repeats {first!r}" for name, first in originals.items()}
        idle |= dict.fromkeys(constant, CONSTANT)
        wanted = self.vouched_for(table) | {column.name for column in columns if column.name != column.cells_name}
        bins = Bins(
            tuple(columns),
            tuple(column.cuts for column in found.values()),
            tuple(column.on_grid for column in found.values()),
            tuple(Extent(column.range, column.whole) for column in found.values()),
            cohort.outcome,
            tuple(table.names),
            table.named,
            cohort.left_out,
            cohort.remarks,
            weight,
            cohort.evidence,
            [end for _, ends in by_column for end in ends],
            cuts_tails=self.max_bins == AUTO,
        ).without({name: reason for name, reason in idle.items() if name not in wanted})
        if not bins.columns:
            raise no_usable_column(bins.left_out)
        fixed = [(table.names[table.find(name)], limit.highest) for name, limit in self.fixed_cuts]
        exclusive = frozenset(limit for _, limit in self.fixed_cuts if not limit.inclusive)
        return attrs.evolve(bins, exclusive=exclusive).with_cuts(fixed, on_grid=True)


def _cuts(column: Column, values: FloatArray, sample: IntArray | None, finder: CutFinder) -> tuple[Cuts, list[End]]:
    """The column's cuts from the sample, and the tails to check on the whole table."""
    if column.kind != "number":
        limits.require_within(
            len(column.categories), limits.BINS, f"Categories in {column.name!r}", "Group them, or leave it out."
        )
        return _between_categories(len(column.categories)), []
    sampled = values if sample is None else values[sample]
    found = finder(sampled)
    limits.require_within(len(found.cuts) + 1, limits.BINS, f"Bins in {column.name!r}", "Lower max_bins.")
    if sample is None or len(sample) < SAMPLE_ROWS:
        return found, []
    if len(found.cuts) < 8:  # a column that is nearly constant may hold a finding too rare for the sample
        found = finder(np.append(sampled, np.array([np.fmin.reduce(values), np.fmax.reduce(values)], sampled.dtype)))
    return found, ends_of(column.name, sampled, values)


@functools.lru_cache(maxsize=64)
def _between_categories(n_categories: int) -> Cuts:
    cuts = np.arange(max(n_categories - 1, 0)) + 0.5
    return Cuts(cuts, np.ones(len(cuts), bool))


def _is_constant(values: FloatArray) -> bool:
    """Whether a column without cuts is constant: its gaps must tell nothing either."""
    gaps = np.isnan(values)
    return bool(gaps.all() or not gaps.any())
