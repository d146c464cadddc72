"""From the counts of some columns to the count table of every (condition, points), without touching a row."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import Protocol

import attrs
import numpy as np

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.binning.bins import Span
from pslpipe.card.rules import NO, UNKNOWN, YES
from pslpipe.compiling import kernel
from pslpipe.counts.rules import CodedRule
from pslpipe.counts.tables import CountTables
from pslpipe.search.policy import SearchPolicy
from pslpipe.search.screening import RESIDUAL, screen


@attrs.frozen(eq=False)
class ColumnCuts:
    """One column at one stage, as a binarizer sees it. Cut `j` lies between bins `j` and `j + 1`.

    `objective(cuts)` gives each cut's lowest stage loss over the scores. The arrays hold one number a bin; `residuals`
    are the events less those that the rules so far expect. Categories come in the order of their residuals.
    """

    objective: Callable[[Sequence[int] | IntArray], FloatArray]
    events: FloatArray
    non_events: FloatArray
    residuals: FloatArray

    @property
    def n_cuts(self) -> int:
        return len(self.residuals) - 1


class Binarizer(Protocol):
    """Chooses the cuts of one column that are worth trying, given the rules so far.

    It is called once a column and stage, and returns at least one index from `range(column.n_cuts)`. The engine then
    tries each with every score. A binarizer with the attribute `every_cut = True` is never called.
    """

    def __call__(self, column: ColumnCuts, /) -> Sequence[int] | IntArray: ...


class Candidates:
    """The conditions on a span of columns, given some rules. `counts` and `totals` go by column of points."""

    def __init__(
        self,
        span: Span,
        counts: list[FloatArray],
        totals: list[IntArray],
        policy: SearchPolicy,
        members: IntArray | None = None,
    ) -> None:
        self.span, self.counts = span, counts
        self._columns: list[int] = span.columns.tolist()
        self._starts: list[int] = span.starts.tolist()
        self.stage = [CountTables(totals[k], *_over_bins(counts[k], self._starts[1])) for k in range(len(counts))]
        self.screen = screen(span, counts, self.stage, policy, members)

    def tests_for_gap(self, positions: IntArray) -> BoolArray:
        is_gap = np.zeros(len(self.span.column), bool)
        is_gap[self.span.starts[1:] - 1] = True
        return is_gap[positions]

    def sides(self, positions: IntArray, k: int) -> FloatArray:
        """The counts at `[condition, answer, total, is event]`. The positions must rise."""
        counts = self.counts[k]
        flat = _sides(counts.reshape(len(counts), -1), self.screen.order, self.span.starts, positions)
        return flat.reshape(len(positions), 3, -1, 2)

    def tables(self, sides: FloatArray, points: IntArray, missing: IntArray, k: int) -> CountTables:
        """One table for each of `points[condition, choice]` with its `missing`, in that order."""
        events, non_events, low = _shifted(sides, points, missing)
        low += int(self.stage[k].totals[0])
        return CountTables(np.arange(low, low + events.shape[1]), events, non_events)

    def bounds(self, position: int) -> tuple[int, int]:
        """The first and the last position of a position's column."""
        c = bisect_right(self._starts, position)
        return self._starts[c - 1], self._starts[c] - 1

    def answers(self, position: int) -> bytes:
        """The condition's answer in each bin of its column."""
        first, gap = self.bounds(position)
        answers = bytearray([NO]) * (gap - first + 1)
        for above in self.screen.order[position + 1 : gap].tolist():
            answers[above - first] = YES
        answers[-1] = YES if position == gap else UNKNOWN
        return bytes(answers)

    def position_of(self, rule: CodedRule) -> int | None:
        """Where a rule's condition, or its mirror, stands among these."""
        if rule.column not in self._columns:
            return None
        c = self._columns.index(rule.column)
        first, gap = self._starts[c : c + 2]
        if rule.tests_for_gap:
            return int(gap - 1)
        ranked = rule.answers[:-1]
        if self.span.is_category[c]:
            ranked = bytes([ranked[b - first] for b in self.screen.order[first : gap - 1].tolist()])
        below = ranked.count(ranked[0])
        return int(first + below - 1) if ranked[0] not in ranked[below:] else None

    def column_cuts(self, positions: IntArray, objective: Callable[[IntArray], FloatArray]) -> ColumnCuts:
        """The binarizer's view of one column, with the bins between the given cuts merged."""
        first, gap = self.bounds(int(positions[0]))
        bins, edges = self.screen.order[first:gap], np.concatenate([[0], positions + 1 - first])
        residuals = np.add.reduceat(self.screen.moments[:, bins, RESIDUAL], edges, axis=1)
        k = int(np.abs(residuals.cumsum(axis=1)).max(axis=1).argmax())  # the class that the column says most about
        non_events, events = np.add.reduceat(self.counts[k][bins].sum(axis=1), edges).T
        known = np.full(len(positions), np.nan)

        def remembering(cuts: Sequence[int] | IntArray) -> FloatArray:
            cuts = np.asarray(cuts, dtype=int)
            if len(new := np.unique(cuts[np.isnan(known[cuts])] % len(known))):
                known[new] = objective(positions[new])
            return known[cuts]

        return ColumnCuts(remembering, events, non_events, residuals[k])


@kernel
def _over_bins(counts: FloatArray, n_bins: int) -> tuple[FloatArray, FloatArray]:
    """The stage's own events and non-events: every row is in one of the first column's bins."""
    events, non_events = np.zeros((1, counts.shape[1])), np.zeros((1, counts.shape[1]))
    for b in range(n_bins):
        for t in range(counts.shape[1]):
            events[0, t] += counts[b, t, 1]
            non_events[0, t] += counts[b, t, 0]
    return events, non_events


@kernel
def _sides(counts: FloatArray, order: IntArray, starts: IntArray, positions: IntArray) -> FloatArray:
    """Running sums from each end of a column. Nothing is subtracted, so an empty cell stays exactly empty."""
    n_cells = counts.shape[1]
    sides, running = np.zeros((len(positions), 3, n_cells)), np.empty(n_cells)
    c = end = 0
    while end < len(positions):
        begin = end
        while positions[begin] >= starts[c + 1]:
            c += 1
        first, gap = starts[c], starts[c + 1] - 1
        while end < len(positions) and positions[end] <= gap:
            end += 1
        for answer in (NO, YES):
            step = 1 if answer == NO else -1
            i, next_bin = (begin, first) if answer == NO else (end - 1, gap - 1)
            for cell in range(n_cells):
                running[cell] = 0.0
            while begin <= i < end:
                while next_bin <= min(positions[i], gap - 1) if answer == NO else next_bin > positions[i]:
                    for cell in range(n_cells):
                        running[cell] += counts[order[next_bin], cell]
                    next_bin += step
                for cell in range(n_cells):
                    sides[i, answer, cell] = running[cell]
                i += step
        for i in range(begin, end):
            for cell in range(n_cells):
                sides[i, YES if positions[i] == gap else UNKNOWN, cell] = counts[gap, cell]
    return sides


@kernel
def _shifted(sides: FloatArray, points: IntArray, missing: IntArray) -> tuple[FloatArray, FloatArray, int]:
    n_conditions, n_choices = points.shape
    low = high = 0
    for i in range(n_conditions):
        for j in range(n_choices):
            low, high = min(low, points[i, j], missing[i, j]), max(high, points[i, j], missing[i, j])
    shape = (points.size, sides.shape[2] + high - low)
    events, non_events = np.zeros(shape), np.zeros(shape)
    for i in range(n_conditions):
        for j in range(n_choices):
            for answer in range(3):
                shift = (0, points[i, j], missing[i, j])[answer] - low
                for t in range(sides.shape[2]):
                    non_events[i * n_choices + j, t + shift] += sides[i, answer, t, 0]
                    events[i * n_choices + j, t + shift] += sides[i, answer, t, 1]
    return events, non_events, low
