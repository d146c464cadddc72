"""Neighbouring totals whose risks a reader need not tell apart."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pslpipe.card import RiskTable

# Totals are joined if their risks are within both of these, or within the last.
WIDEST_RISKS, WIDEST_LOG_ODDS = 0.06, 0.4
NEGLIGIBLE = 0.005
# So many totals fit on a line as they are.
FEW_TOTALS = 14


class Run(NamedTuple):
    """The totals from `first` to `last`."""

    first: int
    last: int

    def mean(self, table: RiskTable) -> float:
        """The mean risk of their training cases."""
        own = slice(table.totals.index(self.first), table.totals.index(self.last) + 1)
        risks = table.risks[own]
        mean = np.average(risks, weights=np.add(table.events[own], table.non_events[own]) + 1e-9)
        return float(np.clip(mean, risks[0], risks[-1]))


def joined_totals(table: RiskTable, limits: Sequence[float], others: Sequence[RiskTable] = ()) -> list[Run]:
    """Runs of totals with near-equal risks, also among the `others`.

    No run has risks on both sides of one of the `limits`.
    """
    if len(table.totals) <= FEW_TOTALS:
        return [Run(total, total) for total in table.totals]
    runs, start = [], 0
    for end in range(1, len(table.totals)):
        are_near = all(_are_near(other.risks[start], other.risks[end], ()) for other in others)
        if not (are_near and _are_near(table.risks[start], table.risks[end], limits)):
            runs.append(Run(table.totals[start], table.totals[end - 1]))
            start = end
    return [*runs, Run(table.totals[start], table.totals[-1])]


def _are_near(lower: float, higher: float, limits: Sequence[float]) -> bool:
    if lower < higher and any(lower <= limit <= higher for limit in limits):
        return False
    has_near_odds = higher * (1 - lower) <= math.exp(WIDEST_LOG_ODDS) * lower * (1 - higher)
    return higher - lower <= (WIDEST_RISKS if has_near_odds else NEGLIGIBLE)
