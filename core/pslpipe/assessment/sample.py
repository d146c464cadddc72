"""Rows with their outcomes, weights and groups."""

from collections.abc import Sequence
from typing import Any, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.card.model import Card
from pslpipe.plugin.parameters import as_labels
from pslpipe.table.columns import Column
from pslpipe.table.frames import Table, take_rows
from pslpipe.table.weights import effective_scale, read_weights, weight_sums

MOST_CASES = 500_000
TALLY_REPEATS = 0.05  # of the rows, which may repeat another with its outcome
TALLY_SHARE = 0.25  # of the weight, in combinations that have more than one outcome


@attrs.frozen(eq=False)
class Sample:
    """Rows with their outcomes. Rows that share a group, such as one patient's visits, are never split up."""

    X: Any
    y: Any = attrs.field(converter=as_labels)
    weights: Any = None
    groups: Any = None
    unlabelled: bool = False  # whether rows that are not marked as events may be events all the same
    survey: bool | None = None  # whether even whole weights are sampling weights, if the user has said
    _encoded: dict[Any, IntArray] = attrs.field(factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Any) -> Self:
        y = self.y.iloc[rows] if isinstance(self.y, pd.Series) else self.y[rows]
        weights, groups = (None if part is None else np.asarray(part)[rows] for part in (self.weights, self.groups))
        return type(self)(take_rows(self.X, rows), y, weights, groups, self.unlabelled, self.survey)

    def row_weights(self) -> FloatArray:
        return np.ones(len(self)) if self.weights is None else read_weights(self.weights, len(self))

    def labels(self, card: Card) -> IntArray:
        if card.outcome not in self._encoded:
            self._encoded[card.outcome] = card.outcome.encode(self.y)
        return self._encoded[card.outcome]

    @property
    def units(self) -> IntArray:
        """Each row's group, counted from 0. Without groups, each row is its own."""
        return (
            np.arange(len(self))
            if self.groups is None
            else pd.factorize(np.asarray(self.groups), use_na_sentinel=False)[0]
        )

    @property
    def frequencies(self) -> bool:
        return effective_scale(weight_sums(self.row_weights()), bool(self.survey)) is None

    def is_tally(self, columns: Sequence[Column] | None = None) -> bool:
        """Whether the rows are counts of cases: a combination of the columns' values comes once for each outcome."""
        X, weights = pd.DataFrame(take_rows(self.X, slice(None))), self.row_weights()
        if columns is not None:
            X = X.iloc[:, list(map(Table(X).find, (column.name for column in columns)))]
        values = pd.util.hash_pandas_object(X, index=False).to_numpy()
        rows = pd.DataFrame({"values": values, "outcome": np.asarray(self.y)})
        shared = rows["values"].duplicated(keep=False).to_numpy()
        return bool(rows.duplicated().mean() <= TALLY_REPEATS and weights[shared].sum() >= TALLY_SHARE * weights.sum())

    def unfolded(self, columns: Sequence[Column]) -> Self:
        """Counts of cases with a row for each case, so that resampling draws cases. Past `MOST_CASES`, as near as fits.

        Other weighted rows stay whole: copies of one patient on both sides of a split would flatter the card.
        """
        if self.weights is None or self.groups is not None or not self.frequencies:
            return self
        if self.survey is None and not self.is_tally(columns):
            return self
        weights = self.row_weights()
        copies = np.minimum(weights, np.ceil(weights * MOST_CASES / weights.sum())).astype(int)
        # The cases that are left over go to a row's first copies, so that each weight stays whole.
        place = np.arange(copies.sum()) - np.repeat(np.cumsum(copies) - copies, copies)
        shares = np.repeat(weights // copies, copies) + (place < np.repeat(weights % copies, copies))
        return attrs.evolve(self.take(np.repeat(np.arange(len(self)), copies)), weights=shares)

    def counted(self) -> Self:
        """Without the rows of weight 0, and with weights whose sum says how many rows' worth of evidence there is."""
        if self.weights is None:
            return self
        weights = self.row_weights()
        scale = effective_scale(weight_sums(weights), bool(self.survey)) or 1.0
        return attrs.evolve(self, weights=weights * scale).take(weights > 0)
