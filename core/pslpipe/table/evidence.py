"""How many independent rows a table is worth, given its survey weights and its repeated people."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import attrs
import numpy as np
import pandas as pd

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.table.frames import Cells
from pslpipe.table.spelling import MISSING_SPELLINGS

# A larger table is judged by a share of its people, each with all their rows.
JUDGED_ROWS = 200_000
# An identifier groups the rows if this share of them repeats an earlier one's.
LEAST_REPEATS = 0.01


class Evidence(NamedTuple):
    """The rows' effective size. `scale` is 1 / design effect: weights times `scale` add up to the effective rows.

    `effective_rows` is each class's own effective size, or None if rows count as they are. `group` names the column
    whose values tie rows together. With two classes, `balance` takes the scaled weights of each on to its effective
    size: a search learns most from those, as from a case–control study, and its risks are then moved back.
    """

    scale: float = 1.0
    effective_rows: tuple[float, ...] | None = None
    group: str | None = None
    balance: tuple[float, float] | None = None

    def balanced(self, weights: FloatArray | None, labels: IntArray) -> FloatArray | None:
        return weights if weights is None or self.balance is None else weights * np.take(self.balance, labels)


@attrs.frozen(eq=False)
class WeightSums:
    """All that the evidence depends on, in a form that adds up over partitions.

    The arrays go by class. `by_group` holds, for each identifier, a frame of its values' rows and weight in each class.
    """

    weight: FloatArray
    squares: FloatArray
    by_group: dict[str, pd.DataFrame]

    @classmethod
    def of(
        cls, labels: IntArray, n_classes: int, weights: FloatArray | None, groups: Mapping[str, Cells], n_rows: int
    ) -> Self:
        """`n_rows` counts the whole table's, of which these may be a part."""
        weight = np.bincount(labels, weights, n_classes).astype(float)
        squares = weight if weights is None else np.bincount(labels, weights**2, n_classes).astype(float)
        by_group = {name: _by_group(cells, labels, n_classes, weights, n_rows) for name, cells in groups.items()}
        return cls(weight, squares, by_group)

    def __add__(self, other: Self) -> Self:
        by_group = {name: sums.add(other.by_group[name], fill_value=0) for name, sums in self.by_group.items()}
        return type(self)(self.weight + other.weight, self.squares + other.squares, by_group)

    def evidence(self, frequencies: bool) -> Evidence:
        """The effective size of the rows.

        Of the identifiers that repeat, the one with the largest design effect groups them.
        """
        if frequencies and not self.by_group:
            return Evidence()
        squares = self.weight if frequencies else self.squares
        row_effect = _design_effect(self.weight, squares)
        effects = {name: _group_effect(sums, row_effect) for name, sums in self.by_group.items() if _repeats(sums)}
        group = max(effects, key=effects.__getitem__, default=None)
        effect = row_effect if group is None else effects[group]
        if frequencies and effect == row_effect:
            return Evidence(group=group)
        # Kish's size, for each class apart: few non-events of great weight make the events no fewer.
        effective_rows = self.weight**2 / np.maximum(squares, 1e-300) * row_effect / effect
        balance = effective_rows * effect / np.maximum(self.weight, 1e-300)
        is_balanced = len(balance) != 2 or np.allclose(balance, 1)
        return Evidence(1 / effect, tuple(effective_rows.tolist()), group, None if is_balanced else tuple(balance))


def _by_group(cells: Cells, labels: IntArray, n_classes: int, weights: FloatArray | None, n_rows: int) -> pd.DataFrame:
    """Rows without a value are in no group."""
    codes, values = pd.factorize(pd.Series(cells))
    values = pd.Index(np.asarray(values))
    if values.dtype.kind in "iu" and np.abs(values.to_numpy()).max(initial=0) < 2**53:
        values = values.astype(float)  # as a part with gaps has them
    judged = ~values.isin(MISSING_SPELLINGS | {"NA", "N/A"})
    if n_rows > JUDGED_ROWS:
        judged &= pd.util.hash_array(values.to_numpy(), categorize=False) % -(-n_rows // JUDGED_ROWS) == 0
    known = codes >= 0
    cell = codes[known] * n_classes + labels[known]
    sums = np.bincount(cell, None if weights is None else weights[known], len(values) * n_classes)
    frame = pd.DataFrame(sums.reshape(-1, n_classes), values, dtype=float)
    frame["rows"] = np.bincount(codes[known], minlength=len(values))
    return frame.iloc[np.flatnonzero(judged)]


def _repeats(sums: pd.DataFrame) -> bool:
    return len(sums) > 1 and bool(len(sums) <= (1 - LEAST_REPEATS) * sums["rows"].sum())


def _design_effect(weight: FloatArray, squares: FloatArray) -> float:
    """The variance of a class's share, over that in as many plain rows as the weights add up to, for the worst class."""
    share = weight / weight.sum()
    if np.count_nonzero(share) < 2:
        return float(squares.sum() / weight.sum())
    residual_squares = (1 - share) ** 2 * squares + share**2 * (squares.sum() - squares)
    return _worst_ratio(residual_squares, weight)


def _group_effect(sums: pd.DataFrame, row_effect: float) -> float:
    """The cluster design effect: a group's size if its rows share their outcome, and 1 if they are independent."""
    weights = sums.drop(columns="rows").to_numpy()
    weight = weights.sum(axis=0)
    residuals = weights - weights.sum(axis=1, keepdims=True) * weight / weight.sum()
    effect = _worst_ratio((residuals**2).sum(axis=0), weight)
    by_chance = 1 + 2 * np.sqrt(2 / len(sums))  # two standard errors of a variance
    return effect if effect > row_effect * by_chance else row_effect


def _worst_ratio(residual_squares: FloatArray, weight: FloatArray) -> float:
    plain = weight * (1 - weight / weight.sum())
    return float((residual_squares[plain > 0] / plain[plain > 0]).max(initial=0))
