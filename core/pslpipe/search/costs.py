"""What it costs to ask for each column, and how that weighs on the search."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import BoolArray, FloatArray, IntArray
from pslpipe.binning.bins import Bins
from pslpipe.counts.rules import CodedRule
from pslpipe.errors import PslpipeWarning, SettingError, listed, no_such
from pslpipe.plugin.options import require_number
from pslpipe.table.spelling import cell_key, names_by_spelling


@attrs.frozen(eq=False)
class Costs:
    """`by_column` follows `Bins.columns`. A column is paid for once, however many rules read it.

    `owners` gives each column's own position, or for a column of special values that of the column that holds them.
    """

    by_column: FloatArray
    owners: IntArray
    weight: float = 0.0
    budget: float | None = None

    @classmethod
    def of(cls, bins: Bins, costs: Any, weight: float, budget: float | None) -> Self:
        """Without `costs`, each column costs 1, which only a budget heeds."""
        require_number("cost_weight", weight, 0.0, 1e9)
        if budget is not None:
            require_number("budget", budget, 0.0)
        names = [column.cells_name for column in bins.columns]
        owners = np.array([bins.position_of[name] for name in names])
        if costs is None:
            return cls(np.ones(len(names)), owners, 0.0, budget)
        given = _by_name(costs, bins.inputs)
        if unlisted := [name for name in names if name not in given]:
            for stray in given.keys() - set(bins.inputs):  # a misspelling, most likely
                raise SettingError(f"The costs do not fit the table. {no_such('column', stray, bins.inputs)}")
            warnings.warn(
                f"These columns have no cost, and count as free: {listed(unlisted)}.", PslpipeWarning, stacklevel=4
            )
        for name, cost in given.items():
            require_number(f"The cost of {name!r}", cost, 0.0, 1e300)
        return cls(np.array([given.get(name, 0) for name in names], float), owners, weight, budget)

    @property
    def affect_choice(self) -> bool:
        """Whether the columns' costs can change which of them are chosen."""
        return bool(np.ptp(self.by_column)) and (self.weight > 0 or self.budget is not None)

    def prices(self, rules: Sequence[CodedRule]) -> FloatArray:
        """What a gain is divided by: 1 + weight × cost / mean cost, so that the unit of cost cancels."""
        if not (self.weight and self.by_column.any()):
            return np.ones(len(self.by_column))
        return np.asarray(1 + self.weight * self._still_to_pay([rule.column for rule in rules]) / self.by_column.mean())

    def affordable(self, paid: Sequence[int]) -> BoolArray:
        """The columns that fit the budget beside those already paid for."""
        spent = self.by_column[np.unique(self.owners[list(paid)])].sum()
        return np.asarray(
            spent + self._still_to_pay(paid) <= (np.inf if self.budget is None else self.budget * (1 + 1e-9))
        )

    def is_asked(self, columns: Sequence[int]) -> BoolArray:
        """For each column, whether asking for these gives its value too."""
        is_owner = np.zeros(len(self.owners), bool)
        is_owner[self.owners[list(columns)]] = True
        return np.asarray(is_owner[self.owners])

    def _still_to_pay(self, paid: Sequence[int]) -> FloatArray:
        return np.asarray(self.by_column * ~self.is_asked(paid))


def _by_name(costs: Any, inputs: Sequence[str]) -> dict[str, Any]:
    """The costs by column, from a list or from a mapping by name or position. A name that no column has stays as it is."""
    if not isinstance(costs, Mapping | pd.Series):
        if np.shape(costs) != (len(inputs),):
            raise SettingError(f"costs must be a mapping by column, or a list of {len(inputs)}.")
        return dict(zip(inputs, costs, strict=True))
    own_name, found = names_by_spelling(inputs), {}
    for key, cost in costs.items():
        at_position = inputs[key] if isinstance(key, int) and 0 <= key < len(inputs) else None
        found[own_name.get(str(key)) or own_name.get(cell_key(key)) or at_position or str(key)] = cost
    return found
