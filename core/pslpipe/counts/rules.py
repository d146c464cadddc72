"""Rules as searches hold them: over bins, not values."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pslpipe.arrays import IntArray
from pslpipe.binning.bins import Bins
from pslpipe.card.rules import NO, UNKNOWN, YES, Condition, Rule

NOT_REQUIRED = -1
_MIRROR = bytes.maketrans(bytes([NO, YES]), bytes([YES, NO]))


class CodedRule(NamedTuple):
    """Hashable and sortable, so that a set of rules can be a key."""

    column: int
    answers: bytes  # NO, YES or UNKNOWN for each of the column's bins
    points: tuple[int, ...]  # one for each column of points
    missing: tuple[int, ...]
    share: float  # of the rows with a value, those that meet the condition
    multiplicity: float  # ln of the number of conditions like it, among which a search could choose
    penalty: float = 0.0  # in nats, when it was chosen
    place: int = NOT_REQUIRED  # in the user's prefix

    @property
    def is_required(self) -> bool:
        return self.place != NOT_REQUIRED

    @property
    def by_answer(self) -> list[tuple[int, int, int]]:
        """The points at `[column of points][answer]`."""
        return [(0, points, self.missing[k]) for k, points in enumerate(self.points)]

    @property
    def tests_for_gap(self) -> bool:
        return self.answers[-1] != UNKNOWN

    def with_points(self, points: Sequence[int], least: int, most: int) -> Self:
        """The same condition with other points. Neutral missing points stay neutral, and learned ones keep their ratio."""
        missing = []
        for new, (_, old, if_missing) in zip(points, self.by_answer, strict=True):
            if if_missing == round(old * self.share):
                missing.append(round(new * self.share))
            else:
                scaled = round(if_missing * new / old) if old else if_missing
                missing.append(min(max(scaled, least), most))
        return self._replace(points=tuple(points), missing=tuple(missing))

    def mirrored(self) -> Self:
        """The opposite condition with the opposite points, which only shifts the totals."""
        return self._replace(
            answers=self.answers.translate(_MIRROR),
            points=tuple(-points for points in self.points),
            missing=tuple(missing - points for _, points, missing in self.by_answer),
            share=1 - self.share,
        )

    def decoded(self, bins: Bins) -> Rule:
        column, answers = bins.columns[self.column], self.answers
        if self.tests_for_gap:
            return Rule(Condition(column.name, "missing"), self.points)
        if column.kind == "number":
            limit = bins.limit_at(float(bins.cuts[self.column][answers.count(answers[0]) - 1]))
            return Rule(limit.condition(column.name, above=answers[0] == NO), self.points)
        members = tuple(category for category, answer in zip(column.categories, answers, strict=False) if answer == YES)
        return Rule(Condition(column.name, "in", categories=members), self.points)


def points_array(rules: Sequence[CodedRule], width: int) -> IntArray:
    """The points at `[column of points, rule, answer]`."""
    return np.array([rule.by_answer for rule in rules], np.int64).reshape(len(rules), width, 3).transpose(1, 0, 2)


def total_range(rules: Sequence[CodedRule], k: int) -> IntArray:
    """All whole numbers between the lowest and the highest total that the rules could give in column `k`."""
    low = high = 0
    for rule in rules:
        least, _, most = sorted((0, rule.points[k], rule.missing[k]))
        low, high = low + least, high + most
    return np.arange(low, high + 1)
