"""The only pass over rows that a search causes: from codes to `counts[bin, total, class]`."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.binning.bins import Bins
from pslpipe.binning.tails import End, Tail, tail_of
from pslpipe.compiling import kernel
from pslpipe.counts.patterns import Grouping, Patterns
from pslpipe.counts.rules import CodedRule, total_range
from pslpipe.table.cohort import Cohort
from pslpipe.threads import in_threads, thread_count

MANY_ROWS = 200_000


@attrs.define(eq=False)
class CodedRows:
    """Binned rows in memory: `codes[column, row]`, with each row's class and weight. It keeps the `Counts` contract."""

    bins: Bins
    codes: IntArray
    labels: IntArray
    weights: FloatArray | None = None
    n_jobs: int | None = None
    # What the last calls worked out by row. They only save time.
    _grouped: tuple[list[tuple[int, bytes]], Grouping] | None = attrs.field(default=None, init=False)
    _last: tuple[Sequence[CodedRule], IntArray] | None = attrs.field(default=None, init=False)

    @classmethod
    def of(cls, cohort: Cohort, bins: Bins, n_jobs: int | None = None) -> Self:
        values = [cohort.values[column.name] for column in bins.columns]
        weights = bins.evidence.balanced(cohort.weights, cohort.labels)
        rows = cls(bins, bins.encode(values, n_jobs), cohort.labels, weights, n_jobs)
        finer = bins.with_tails([rows.tails(values)])
        codes = rows.codes if np.array_equal(finer.sizes, bins.sizes) else finer.encode(values, n_jobs)
        return cls(finer, codes, rows.labels, weights, n_jobs)

    def row_weights(self) -> FloatArray:
        return np.ones(len(self.labels)) if self.weights is None else self.weights

    def gathered(self) -> Self:
        return self

    def tails(self, values: Sequence[FloatArray]) -> list[Tail]:
        """The rows at each of the bins' `ends`. `values` are those that the codes were made from."""
        bins = self.bins

        def tail_at(end: End) -> Tail:
            c, n_classes = bins.position_of[end.column], len(bins.outcome.classes)
            return tail_of(end, bins.cuts[c], values[c], self.codes[c], self.labels, self.weights, n_classes)

        return in_threads(tail_at, bins.ends, thread_count(len(bins.ends) * len(self.labels), self.n_jobs))

    def with_soft_labels(self, shares: FloatArray) -> Self:
        """The rows repeated once for each class, with their weight divided by `shares[row, class]`."""
        n_rows, n_classes = shares.shape
        labels = np.repeat(np.arange(n_classes, dtype=np.uint8), n_rows)
        weights = shares if self.weights is None else shares * self.weights[:, None]
        return type(self)(self.bins, np.tile(self.codes, n_classes), labels, weights.T.ravel(), self.n_jobs)

    def with_mixed_labels(self, shares: FloatArray) -> Self:
        """As `with_soft_labels`, but for two classes a row that is wholly of one comes only once."""
        if shares.shape[1] > 2:
            return self.with_soft_labels(shares)
        is_event = shares[:, 0] == 0
        mixed = np.flatnonzero(~is_event & (shares[:, 1] > 0))
        labels = np.append(is_event, np.ones(len(mixed), bool)).view(np.uint8)
        weights = np.append(shares[:, 0] + is_event, shares[mixed, 1])
        weights *= 1 if self.weights is None else np.append(self.weights, self.weights[mixed])
        return type(self)(
            self.bins, np.hstack([self.codes, self.codes.take(mixed, axis=1)]), labels, weights, self.n_jobs
        )

    def counts(self, rules: Sequence[CodedRule], columns: IntArray) -> list[FloatArray]:
        starts = self.bins.starts(columns)
        weights: Any = self.weights
        if weights is None:
            # Small integers keep more of a large table's counts in the cache, which repays converting them.
            weights = np.empty(0, np.uint32 if len(self.labels) > MANY_ROWS else float)
        n_threads = thread_count(len(columns) * len(self.labels), self.n_jobs)
        step, results = -(-len(columns) // n_threads), []
        for k, cells in enumerate(self._cells(rules)):
            totals = total_range(rules, k)
            counts = np.zeros((starts[-1], len(totals), 2), weights.dtype)
            shared = (self.codes, cells, weights, int(totals[0]), 2 * len(totals), counts.reshape(-1))
            parts = [(*shared, columns[i : i + step], starts[i:]) for i in range(0, len(columns), step)]
            in_threads(lambda part: _count(*part), parts, len(parts))
            results.append(counts.astype(float, copy=False))
        return results

    def patterns(self, rules: Sequence[CodedRule]) -> Patterns:
        conditions = [(rule.column, rule.answers) for rule in rules]
        done, grouping = self._grouped or ([], None)
        if grouping is None or done != conditions[: len(done)]:
            done, grouping = [], Grouping.of(len(self.labels))
        for column, answers in conditions[len(done) :]:
            grouping = grouping.split(_look_up(np.frombuffer(answers, np.uint8), self.codes[column]))
        self._grouped = conditions, grouping
        return grouping.weighed(self.labels, self.weights, self.bins.outcome.scored)

    def _cells(self, rules: Sequence[CodedRule]) -> IntArray:
        """`2 * total + is event` at `[column of points, row]`, found from the last call's by the rules that differ."""
        if self._last is None:
            self._last = (), (self.labels == np.array(self.bins.outcome.scored)[:, None]).astype(np.int16)
        applied, cells = self._last
        removed, added = list(applied), []
        for rule in rules:
            if rule in removed:
                removed.remove(rule)
            else:
                added.append(rule)
        cells = cells.copy()  # another thread may be counting with the last ones
        for change, changed in ((-2, removed), (2, added)):
            for rule in changed:
                codes, answers = self.codes[rule.column], np.frombuffer(rule.answers, np.uint8)
                for k, points in enumerate(rule.points):
                    _add_points(cells[k], codes, answers, change * points, change * rule.missing[k])
        self._last = tuple(rules), cells
        return cells


@kernel
def _look_up(answers: IntArray, codes: IntArray) -> IntArray:
    found = np.empty(len(codes), np.uint8)
    for i in range(len(codes)):
        found[i] = answers[codes[i]]
    return found


@kernel
def _add_points(cells: IntArray, codes: IntArray, answers: IntArray, if_met: int, if_unknown: int) -> None:
    by_bin = np.empty(len(answers), np.int16)
    for code in range(len(answers)):
        by_bin[code] = if_met * (answers[code] == 1) + if_unknown * (answers[code] == 2)
    for i in range(len(codes)):
        cells[i] += by_bin[codes[i]]


@kernel
def _count(
    codes: IntArray,
    cells: IntArray,
    weights: FloatArray,
    lowest: int,
    stride: int,
    counts: FloatArray,
    columns: IntArray,
    starts: IntArray,
) -> None:
    """O(rows × columns). Four columns at a time, so that an addition need not wait for the last one to the same cell."""
    offsets = np.empty(len(columns), np.int64)
    for j in range(len(columns)):
        offsets[j] = starts[j] * stride - 2 * lowest
    in_fours, one = len(columns) - len(columns) % 4, counts.dtype.type(1)
    for j in range(0, in_fours, 4):
        a, b, c, d = codes[columns[j]], codes[columns[j + 1]], codes[columns[j + 2]], codes[columns[j + 3]]
        at_a, at_b, at_c, at_d = offsets[j], offsets[j + 1], offsets[j + 2], offsets[j + 3]
        for i in range(len(cells)):
            weight, cell = weights[i] if len(weights) else one, cells[i]
            # Unsigned indices spare numba its check for negative ones.
            counts[np.uint64(at_a + a[i] * stride + cell)] += weight
            counts[np.uint64(at_b + b[i] * stride + cell)] += weight
            counts[np.uint64(at_c + c[i] * stride + cell)] += weight
            counts[np.uint64(at_d + d[i] * stride + cell)] += weight
    for j in range(in_fours, len(columns)):
        a, at_a = codes[columns[j]], offsets[j]
        for i in range(len(cells)):
            counts[np.uint64(at_a + a[i] * stride + cells[i])] += weights[i] if len(weights) else one
