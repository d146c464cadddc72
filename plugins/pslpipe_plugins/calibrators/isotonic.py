import attrs
import numpy as np

from pslpipe import CountTables, FloatArray, kernel


@attrs.frozen
class Isotonic:
    """The rising steps that fit best. A total that holds no weight gets a straight line between its neighbours."""

    def fit(self, tables: CountTables) -> FloatArray:
        return pool_adjacent_violators(tables.totals.astype(float), tables.events, tables.rows)


@kernel
def pool_adjacent_violators(totals: FloatArray, events: FloatArray, rows: FloatArray) -> FloatArray:
    """Linear in the totals, for each table."""
    n_totals = len(totals)
    risk = np.empty(events.shape)
    pool_events, pool_rows, pool_end = np.empty(n_totals), np.empty(n_totals), np.empty(n_totals, np.int64)
    for i in range(len(events)):
        top = -1
        for t in range(n_totals):
            if rows[i, t] > 0:
                top += 1
                pool_events[top], pool_rows[top], pool_end[top] = events[i, t], rows[i, t], t
                while top > 0 and pool_events[top - 1] * pool_rows[top] >= pool_events[top] * pool_rows[top - 1]:
                    top -= 1
                    pool_events[top] += pool_events[top + 1]
                    pool_rows[top] += pool_rows[top + 1]
                    pool_end[top] = t
        pool, last = 0, -1
        for t in range(n_totals):
            if pool < top and t > pool_end[pool]:
                pool += 1
            risk[i, t] = pool_events[pool] / pool_rows[pool]
            if rows[i, t] > 0:
                for empty in range(last + 1, t if last >= 0 else 0):
                    along = (totals[empty] - totals[last]) / (totals[t] - totals[last])
                    risk[i, empty] = risk[i, last] + along * (risk[i, t] - risk[i, last])
                last = t
    return risk
