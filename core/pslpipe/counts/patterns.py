"""Rows merged by their answers to a few rules: enough to try other points and other orders without the rows."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.rules import UNKNOWN
from pslpipe.compiling import kernel
from pslpipe.counts.tables import CountTables


@attrs.frozen(eq=False)
class Patterns:
    """`answers[rule, pattern]`, and the weight of each class at `[column of points, pattern]`."""

    answers: IntArray
    events: FloatArray
    non_events: FloatArray

    def __add__(self, other: Self) -> Self:
        parts = zip(attrs.astuple(self, recurse=False), attrs.astuple(other, recurse=False), strict=True)
        return type(self)(*(np.hstack(pair) for pair in parts))

    def of_rules(self, rules: Sequence[int], mirrored: Sequence[int] = ()) -> Self:
        """The patterns for only these rules, in this order, with yes and no swapped at the `mirrored` places."""
        answers = self.answers.take(np.array(rules, np.intp), axis=0)
        for place in mirrored:
            answers[place] ^= answers[place] != UNKNOWN
        return type(self)(answers, self.events, self.non_events)

    def tables(self, points: IntArray, k: int = 0) -> CountTables:
        """The count table of each scheme in `points[scheme, rule, answer]`, for column `k` of the points."""
        points = np.ascontiguousarray(points, dtype=np.int64)
        low, high = _bounds(points)
        events, non_events = np.zeros((2, len(points), high - low + 1))
        _tabulate(
            np.ascontiguousarray(self.answers), self.events[k], self.non_events[k], points, low, events, non_events
        )
        return CountTables(np.arange(low, high + 1), events, non_events)

    def stage_tables(self, points: IntArray) -> list[CountTables]:
        """For each column of `points[column of points, rule, answer]`, the tables before and after each rule."""
        asked = np.tri(points.shape[1] + 1, points.shape[1], -1, dtype=bool)[:, :, None]
        return [self.tables(asked * column, k) for k, column in enumerate(points)]


class Grouping(NamedTuple):
    """Each row's pattern, and `answers[rule, pattern]`. Adding a rule takes one pass, and nothing is sorted."""

    pattern: IntArray
    answers: IntArray

    @classmethod
    def of(cls, n_rows: int) -> Self:
        return cls(np.zeros(n_rows, np.uint32), np.empty((0, 1), np.uint8))

    def split(self, answers_by_row: IntArray) -> Self:
        return type(self)(*_split(self.pattern, self.answers, answers_by_row))

    def weighed(self, labels: IntArray, weights: FloatArray | None, scored: tuple[int, ...]) -> Patterns:
        by_class = np.zeros((max(scored) + 1, self.answers.shape[1]))
        _add_up(self.pattern, labels, np.empty(0) if weights is None else weights, by_class)
        events = by_class[list(scored)]
        return Patterns(self.answers, events, np.maximum(by_class.sum(axis=0) - events, 0))


@kernel
def _split(old: IntArray, old_answers: IntArray, answers_by_row: IntArray) -> tuple[IntArray, IntArray]:
    """Renumber the rows' patterns by one more answer, in the order of `3 * old pattern + answer`."""
    n_rules, n_old = old_answers.shape
    pattern, renumbered, n_patterns = np.empty(len(old), np.uint32), np.zeros(3 * n_old, np.uint32), 0
    for i in range(len(old)):
        pattern[i] = 3 * old[i] + answers_by_row[i]
        renumbered[pattern[i]] = 1
    keys = np.empty(min(len(renumbered), len(old)), np.uint32)
    for key in range(len(renumbered)):
        if renumbered[key]:
            keys[n_patterns], renumbered[key] = key, n_patterns
            n_patterns += 1
    answers = np.empty((n_rules + 1, n_patterns), np.uint8)
    for p in range(n_patterns):
        answers[n_rules, p], keys[p] = keys[p] % 3, keys[p] // 3
    for rule in range(n_rules):
        for p in range(n_patterns):
            answers[rule, p] = old_answers[rule, keys[p]]
    for i in range(len(old)):
        pattern[i] = renumbered[pattern[i]]
    return pattern, answers


@kernel
def _add_up(pattern: IntArray, labels: IntArray, weights: FloatArray, by_class: FloatArray) -> None:
    for i in range(len(pattern)):
        by_class[labels[i], pattern[i]] += weights[i] if len(weights) else 1.0


@kernel
def _bounds(points: IntArray) -> tuple[int, int]:
    """The lowest and the highest total of any scheme."""
    low = high = 0
    for scheme in points:
        least = most = 0
        for rule in scheme:
            least, most = least + min(0, rule[1], rule[2]), most + max(0, rule[1], rule[2])
        low, high = min(low, least), max(high, most)
    return low, high


@kernel
def _tabulate(
    answers: IntArray,
    pattern_events: FloatArray,
    pattern_non_events: FloatArray,
    points: IntArray,
    low: int,
    events: FloatArray,
    non_events: FloatArray,
) -> None:
    totals = np.empty(answers.shape[1], np.int32)
    for scheme in range(len(points)):
        for p in range(len(totals)):
            totals[p] = -low
        for rule in range(len(answers)):
            if_met, if_unknown = np.int32(points[scheme, rule, 1]), np.int32(points[scheme, rule, 2])
            if if_met or if_unknown:
                for p in range(len(totals)):
                    totals[p] += if_met * (answers[rule, p] == 1) + if_unknown * (answers[rule, p] == 2)
        for p in range(len(totals)):
            events[scheme, totals[p]] += pattern_events[p]
            non_events[scheme, totals[p]] += pattern_non_events[p]
