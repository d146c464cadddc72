"""One stage's table: the counts, risk and interval at each total."""

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from pslpipe.arrays import FloatArray, IntArray
from pslpipe.plugin.options import require_number

SPARSE_ROWS = 20
# On a scale with more totals than this, each has too few rows of its own, and pools so many equal parts of them.
MANY_TOTALS, POOLS = 100, 20


@attrs.frozen
class RiskTable:
    """Every total that a case can reach, rising, with the training weight of each class there and the risk.

    If some rows' classes are estimates, `certainty` holds the share of each total's weight that its interval rests on.
    """

    totals: tuple[int, ...]
    events: tuple[float, ...]
    non_events: tuple[float, ...]
    risks: tuple[float, ...]
    certainty: tuple[float, ...] = ()

    @cached_property
    def _dense_risks(self) -> FloatArray:
        return np.interp(np.arange(self.totals[0], self.totals[-1] + 1), self.totals, self.risks)

    def risk_at(self, totals: IntArray) -> FloatArray:
        return self._dense_risks.take(totals - self.totals[0], mode="clip")

    def bounds(
        self, level: float, label_frequency: float = 1.0, effective_rows: Sequence[float] | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """Clopper–Pearson bounds that hold for all totals at once (Bonferroni), widened to include the risk.

        Up to `MANY_TOTALS`, they also include the rate seen at the total. Beyond that, neighbouring totals are pooled.

        If only a share of the events is labelled as such, `label_frequency` is that share. `effective_rows` says how
        many rows the non-events and the events are worth, if not what they add up to.
        """
        require_number("level", level, 0.01, 0.999999)
        events, non_events = np.array(self.events), np.array(self.non_events)
        rows, risks = events + non_events, np.array(self.risks)
        non_event_scale, event_scale = (
            np.divide(effective_rows, (non_events.sum(), events.sum())) if effective_rows else (1, 1)
        )
        counts = np.array(self.certainty or 1.0) * np.array([events * event_scale, non_events * non_event_scale])
        is_pooled = len(rows) > MANY_TOTALS
        tail = (1 - level) / 2 / (POOLS if is_pooled else max(1, int(np.count_nonzero(rows))))
        sampled = _pooled_bounds(counts, tail) if is_pooled else _clopper_pearson(counts[0], counts[1], tail)
        # Back from the classes' shares among the effective rows to their shares in the population.
        lower, upper = sampled / (sampled + (1 - sampled) * event_scale / non_event_scale) / label_frequency
        lower, upper = np.minimum(lower, risks), np.clip(upper, risks, 1.0)
        if is_pooled:
            return lower, upper
        # A total with few rows borrows from its neighbours, since the risk rises with the total.
        is_sparse = counts.sum(axis=0) < SPARSE_ROWS
        lower = np.where(is_sparse, np.maximum.accumulate(lower), lower)
        upper = np.where(is_sparse, np.minimum.accumulate(upper[::-1])[::-1], upper)
        seen = np.divide(events / label_frequency, rows, out=risks.copy(), where=rows > 0).clip(max=1)
        return np.minimum(lower, seen), np.maximum(upper, seen)

    def interval(self, least: IntArray, most: IntArray, bounds: tuple[FloatArray, FloatArray]) -> FloatArray:
        """The widest of the `bounds` that a case can have, whose true total lies anywhere from `least` to `most`."""
        lower, upper = bounds
        first = (np.searchsorted(self.totals, least, side="right") - 1).clip(min=0)
        last = np.searchsorted(self.totals, most).clip(max=len(self.totals) - 1)
        interval = np.column_stack([lower[first], upper[last]])
        rows = np.flatnonzero(first < last)
        spans, span_of = np.unique(first[rows] * len(lower) + last[rows], return_inverse=True)
        stretches = [slice(span // len(lower), span % len(lower) + 1) for span in spans.tolist()]
        widest = np.array([(lower[stretch].min(), upper[stretch].max()) for stretch in stretches])
        interval[rows] = widest.reshape(-1, 2)[span_of]
        return interval


@attrs.frozen
class Curve:
    """The risks of one more event at a card's totals: its `name` on the card, its `column` in results, and its tables."""

    name: str
    column: str
    tables: tuple[RiskTable, ...]


def _pooled_bounds(counts: FloatArray, tail: float) -> FloatArray:
    """Lower and upper bounds from `counts[event or not, total]`.

    Risk rises with the total, so the rows just below a total bound it from below.
    """
    before = np.column_stack([np.zeros(2), counts.cumsum(axis=1)])
    rows, pool = before.sum(axis=0), counts.sum() / POOLS
    first = np.searchsorted(rows, rows[1:] - pool, side="right").clip(min=1) - 1
    end = np.searchsorted(rows, rows[:-1] + pool).clip(max=len(rows) - 1)
    below, above = before[:, 1:] - before[:, first], before[:, end] - before[:, :-1]
    return np.array([_clopper_pearson(below[0], below[1], tail)[0], _clopper_pearson(above[0], above[1], tail)[1]])


def _clopper_pearson(events: FloatArray, non_events: FloatArray, tail: float) -> FloatArray:
    from scipy.special import betaincinv  # only here: risks alone need no scipy

    lower = np.where(events > 0, betaincinv(events, non_events + 1, tail), 0.0)
    upper = np.where(non_events > 0, betaincinv(events + 1, non_events, 1 - tail), 1.0)
    return np.array([lower, upper])
