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
    """The totals from `first` to `last`, and the mean risk of their training cases."""

    first: int
    last: int
    risk: float


def joined_totals(table: RiskTable, limits: Sequence[float]) -> list[Run]:
    """No run has risks on both sides of one of the `limits`."""
    if len(table.totals) <= FEW_TOTALS:
        return [Run(total, total, risk) for total, risk in zip(table.totals, table.risks, strict=True)]
    weights = np.add(table.events, table.non_events) + 1e-9
    runs, start = [], 0
    for end in range(1, len(table.totals) + 1):
        if end == len(table.totals) or not _are_near(table.risks[start], table.risks[end], limits):
            risk = np.average(table.risks[start:end], weights=weights[start:end])
            runs.append(Run(table.totals[start], table.totals[end - 1], float(risk)))
            start = end
    return runs


def _are_near(lower: float, higher: float, limits: Sequence[float]) -> bool:
    if lower < higher and any(lower <= limit <= higher for limit in limits):
        return False
    has_near_odds = higher * (1 - lower) <= math.exp(WIDEST_LOG_ODDS) * lower * (1 - higher)
    return higher - lower <= (WIDEST_RISKS if has_near_odds else NEGLIGIBLE)
