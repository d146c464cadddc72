"""What it costs to ask for each column, and how that weighs on the search."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import BoolArray, FloatArray
from pslpipe.binning.bins import Bins
from pslpipe.counts.rules import CodedRule
from pslpipe.errors import PslpipeWarning, SettingError, listed, no_such
from pslpipe.plugin.options import require_number
from pslpipe.table.spelling import cell_key


@attrs.frozen(eq=False)
class Costs:
    """`by_column` follows `Bins.columns`. A column is paid for once, however many rules read it."""

    by_column: FloatArray
    weight: float = 0.0
    budget: float | None = None

    @classmethod
    def of(cls, bins: Bins, costs: Any, weight: float, budget: float | None) -> Self:
        """Without `costs`, each column costs 1, which only a budget heeds."""
        require_number("cost_weight", weight, 0.0, 1e9)
        if budget is not None:
            require_number("budget", budget, 0.0)
        if costs is None:
            return cls(np.ones(len(bins.columns)), 0.0, budget)
        if not isinstance(costs, Mapping | pd.Series):
            if np.shape(costs) != (len(bins.inputs),):
                raise SettingError(f"costs must be a mapping by column, or a list of {len(bins.inputs)}.")
            costs = dict(zip(bins.inputs, costs, strict=True))
        given = {
            cell_key(name if bins.named_inputs or not isinstance(name, int) else f"x{name}"): cost
            for name, cost in costs.items()
        }
        if unlisted := [column.cells_name for column in bins.columns if cell_key(column.cells_name) not in given]:
            for stray in given.keys() - set(map(cell_key, bins.inputs)):  # a misspelling, most likely
                raise SettingError(f"The costs do not fit the table. {no_such('column', stray, bins.inputs)}")
            warnings.warn(
                f"These columns have no cost, and count as free: {listed(unlisted)}.", PslpipeWarning, stacklevel=4
            )
        for name, cost in given.items():
            require_number(f"The cost of {name!r}", cost, 0.0, 1e300)
        return cls(
            np.array([given.get(cell_key(column.cells_name), 0) for column in bins.columns], float), weight, budget
        )

    @property
    def count(self) -> bool:
        """Whether the columns' costs can change which of them are chosen."""
        return bool(np.ptp(self.by_column)) and (self.weight > 0 or self.budget is not None)

    def prices(self, rules: Sequence[CodedRule]) -> FloatArray:
        """What a gain is divided by: 1 + weight × cost / mean cost, so that the unit of cost cancels."""
        if not (self.weight and self.by_column.any()):
            return np.ones(len(self.by_column))
        return np.asarray(1 + self.weight * self._still_to_pay([rule.column for rule in rules]) / self.by_column.mean())

    def affordable(self, paid: Sequence[int]) -> BoolArray:
        """The columns that fit the budget beside those already paid for."""
        due = self._still_to_pay(paid)
        return np.asarray(
            self.by_column[list(set(paid))].sum() + due <= (np.inf if self.budget is None else self.budget * (1 + 1e-9))
        )

    def _still_to_pay(self, paid: Sequence[int]) -> FloatArray:
        due = self.by_column.copy()
        due[list(paid)] = 0
        return due
