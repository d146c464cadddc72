"""One stage's table: the counts, risk and interval at each total."""

from functools import cached_property

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.plugin.options import require_number


@attrs.frozen
class RiskTable:
    """Every total that a case can reach, rising, with the training weight of each class there and the risk."""

    totals: tuple[int, ...]
    events: tuple[float, ...]
    non_events: tuple[float, ...]
    risks: tuple[float, ...]

    @cached_property
    def _dense_risks(self) -> FloatArray:
        return np.interp(np.arange(self.totals[0], self.totals[-1] + 1), self.totals, self.risks)

    def risk_at(self, totals: IntArray) -> FloatArray:
        return self._dense_risks.take(totals - self.totals[0], mode="clip")

    def bounds(self, level: float = 0.95, label_frequency: float = 1.0) -> tuple[FloatArray, FloatArray]:
        """Clopper–Pearson bounds that hold for all totals at once (Bonferroni), hold the risk, and never fall.

        If only a share of the events is labelled as such, `label_frequency` is that share.
        """
        from scipy.special import betaincinv  # only here: risks alone need no scipy

        require_number("level", level, 0.01, 0.999999)
        events, non_events = np.array(self.events), np.array(self.non_events)
        tail = (1 - level) / 2 / max(1, int(np.count_nonzero(events + non_events)))
        lower = np.where(events > 0, betaincinv(events, non_events + 1, tail), 0.0) / label_frequency
        upper = np.where(non_events > 0, betaincinv(events + 1, non_events, 1 - tail), 1.0) / label_frequency
        lower, upper = np.minimum(lower, self.risks), np.clip(upper, self.risks, 1.0)
        return np.maximum.accumulate(lower), np.minimum.accumulate(upper[::-1])[::-1]

    def interval(self, least: IntArray, most: IntArray, level: float, label_frequency: float = 1.0) -> FloatArray:
        """Bounds for cases whose true total lies anywhere from `least` to `most`."""
        lower, upper = self.bounds(level, label_frequency)
        first = np.searchsorted(self.totals, least, side="right") - 1
        last = np.searchsorted(self.totals, most)
        return np.column_stack([lower.take(first, mode="clip"), upper.take(last, mode="clip")])
