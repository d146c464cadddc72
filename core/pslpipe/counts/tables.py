"""Count tables: all that calibrators and losses ever see of the data."""

from typing import Any, Self

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.compiling import kernel

SMALLEST_RISK = 1e-15


@attrs.frozen(eq=False)
class CountTables:
    """A batch of tables: the weight of each class at `[table, total]`. The tables share their rising `totals`."""

    totals: IntArray
    events: FloatArray
    non_events: FloatArray

    @classmethod
    def from_rows(cls, y_true: Any, scores: Any, sample_weight: Any = None) -> tuple[Self, FloatArray]:
        """One table with a total for each distinct score, and those scores."""
        distinct, position = np.unique(np.asarray(scores, dtype=float), return_inverse=True)
        weights = np.ones(len(position)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        y = np.asarray(y_true, dtype=float)
        events, non_events = (np.bincount(position, weights * share).astype(float)[None] for share in (y, 1 - y))
        return cls(np.arange(len(distinct)), events, non_events), distinct[None]

    @property
    def rows(self) -> FloatArray:
        """The weight of both classes at `[table, total]`."""
        return self.events + self.non_events

    @property
    def weight(self) -> FloatArray:
        """Each table's whole weight."""
        weight: FloatArray = self.rows.sum(axis=-1)
        return weight

    def nats(self, risk: FloatArray) -> FloatArray:
        """Each table's negative log-likelihood under these risks."""
        return _nats(self.events, self.non_events, np.ascontiguousarray(risk, dtype=float))

    def in_population(self, risk: FloatArray, balance: tuple[float, float] | None) -> tuple[Self, FloatArray]:
        """These tables and risks as they were before the non-events and the events were multiplied by `balance`."""
        if balance is None:
            return self, risk
        tables = type(self)(self.totals, self.events / balance[1], self.non_events / balance[0])
        return tables, risk / (risk + (1 - risk) * balance[1] / balance[0])

    def __len__(self) -> int:
        return len(self.events)


@kernel
def _nats(events: FloatArray, non_events: FloatArray, risk: FloatArray) -> FloatArray:
    nats = np.zeros(len(events))
    for i in range(len(events)):
        for t in range(events.shape[1]):
            if events[i, t] > 0:
                nats[i] -= events[i, t] * np.log(max(risk[i, t], SMALLEST_RISK))
            if non_events[i, t] > 0:
                nats[i] -= non_events[i, t] * np.log(max(1 - risk[i, t], SMALLEST_RISK))
    return nats
