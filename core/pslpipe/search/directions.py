"""Columns whose higher values may move the risk only one way."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import attrs
import numpy as np

from pslpipe.arrays import BoolArray, IntArray
from pslpipe.binning.bins import Bins
from pslpipe.errors import SettingError, no_such
from pslpipe.search.candidates import Candidates

SPELLINGS = {1: 1, "up": 1, "+": 1, -1: -1, "down": -1, "-": -1, 0: 0}


@attrs.frozen(eq=False)
class Directions:
    """`by_column` is 1 if a higher value may only raise the risk, -1 if it may only lower it, and 0 if it is free.

    A test for a gap is always free.
    """

    by_column: IntArray

    @classmethod
    def of(cls, bins: Bins, declared: Mapping[str | int, Any]) -> Self:
        by_column = np.zeros(len(bins.columns), np.int64)
        for name, direction in declared.items():
            if direction not in list(SPELLINGS):
                raise SettingError(no_such(f"direction for {name!r} called", direction, SPELLINGS))
            if bins.is_category[column := bins.find(name)]:
                raise SettingError(
                    f"The categories of {name!r} have no order, so it takes no direction. "
                    "Give them an order with --ordered (ordered=)."
                )
            by_column[column] = SPELLINGS[direction]
        return cls(by_column)

    @cached_property
    def any_set(self) -> bool:
        """Whether any column has one."""
        return bool(self.by_column.any())

    def allow(self, candidates: Candidates, positions: IntArray, points: IntArray) -> BoolArray:
        """Whether each of `points[condition, choice]` keeps to its column's direction."""
        direction = self.by_column[candidates.span.column[positions]]
        return np.asarray(candidates.tests_for_gap(positions)[:, None] | (points * direction[:, None] >= 0))
